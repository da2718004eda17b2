# The servers that ./run test cluster starts on loopback, and their clients.
channels:
  - conda-forge
dependencies:
  - postgresql=18.6
  - minio-server=2025.01.20
  - etcd=3.4
  - kubernetes-server=1.34
  - kubernetes-client=1.34
  - kubernetes-helm=4.2
