# Built from deploy/Dockerfile. The server, its workers and its jobs all run it.
image: ""
imagePullSecrets: []

# An existing Secret, whose keys become the server's variables: AWS_ACCESS_KEY_ID and
# AWS_SECRET_ACCESS_KEY, and perhaps JOUST_DATABASE_URL and HF_TOKEN.
secret: joust

s3:
  url: ""  # s3://BUCKET/PREFIX
  endpoint: ""
  region: ""
  # On EKS, a role can take the place of the keys. Workers and jobs then get an account of their
  # own, RELEASE-workers. Name the role here, or give both accounts a Pod Identity.
  useRole: false
  roleArn: ""

# With sqlite, one server keeps its database on a volume. With postgresql, the Secret must have
# JOUST_DATABASE_URL.
database: sqlite
storage:
  size: 10Gi
  className: ""

server:
  replicas: 1
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}

service:
  type: ClusterIP
  port: 80

workers:
  serving: deployment  # Or kserve. The server's role covers only the chosen kind.
  runtime: joust  # Or vllm.
  replicas: 1
  cpus: 4
  gpus: 0

# Laid over the templates of workers and jobs. See docs/operations/kubernetes.md.
templates: {}

# Any of the server's other settings, by the names that they have in a file.
settings: {}
