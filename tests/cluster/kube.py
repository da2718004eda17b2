"""A real kube-apiserver, with etcd and the controllers of Deployments, Jobs and ownership."""

import contextlib
import json
import secrets
import ssl
import subprocess
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, fetch, free_port, wait_for
from rig import PROGRAMS, running

CHART = ROOT / "deploy" / "helm" / "joust"
IMAGE = "joust:test"
KSERVE_CRD = ROOT.parent / "shared" / "data" / "kserve" / "serving.kserve.io_inferenceservices.yaml"
GROUPS = {
    "deployments": "apis/apps/v1",
    "jobs": "apis/batch/v1",
    "inferenceservices": "apis/serving.kserve.io/v1beta1",
}
# Without KServe's own definition, the tests run with one that knows only the predictor's fields.
LENIENT_CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: inferenceservices.serving.kserve.io}
spec:
  group: serving.kserve.io
  scope: Namespaced
  names: {kind: InferenceService, plural: inferenceservices}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: &anything {x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                predictor:
                  type: object
                  properties:
                    automountServiceAccountToken: *anything
                    containers: *anything
                    enableServiceLinks: *anything
                    imagePullSecrets: *anything
                    initContainers: *anything
                    labels: *anything
                    maxReplicas: *anything
                    minReplicas: *anything
                    nodeSelector: *anything
                    securityContext: *anything
                    volumes: *anything
"""


class Kube:
    """An administrator's access."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.token = secrets.token_hex(16)
        self.certificate = folder / "tls.crt"
        self.key = folder / "tls.key"
        subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-keyout", self.key, "-out", self.certificate]
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
        subprocess.run(command, check=True, capture_output=True)
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(
                context=ssl.create_default_context(cafile=self.certificate)
            ),
        )
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self.token})

    def write_kubeconfig(self, name, user, namespace="default"):
        cluster = {"server": self.url, "certificate-authority": self.certificate.name}
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        config = {"apiVersion": "v1", "kind": "Config", "current-context": "test"}
        for kind, value in {"cluster": cluster, "user": user, "context": context}.items():
            config[f"{kind}s"] = [{"name": "test", kind: value}]
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(json.dumps(config))
        return path

    def call(self, method, path, body=None):
        """The answer, or None if the object is not there or has changed."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/{path}", data, headers, method=method)
        try:
            with self.opener.open(request, timeout=60) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            with error:
                if error.code in (404, 409):
                    return None
                raise AssertionError(error.read()) from None

    def is_ready(self):
        request = urllib.request.Request(f"{self.url}/readyz")
        with self.opener.open(request, timeout=60):
            return True

    def run(self, program, *arguments, **options):
        command = [PROGRAMS / program, "--kubeconfig", self.kubeconfig, *arguments]
        env = {"HOME": self.folder, "KUBECONFIG": self.kubeconfig}
        return subprocess.run(command, env=env, capture_output=True, text=True, **options)

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def install_kserve(self):
        definition = KSERVE_CRD.read_text() if KSERVE_CRD.exists() else LENIENT_CRD
        self.ok("kubectl", "create", "--validate=false", "-f", "-", input=definition)
        wait_for(lambda: "inferenceservices" in self.run("kubectl", "api-resources").stdout)

    def new_namespace(self, *values, length=12):
        """One that allows only restricted pods, with the chart's role and its service account."""
        name = f"n{secrets.token_hex(length)}"[:length]
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.call("POST", "api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        sets = [f"--set={value}" for value in (f"image={IMAGE}", "s3.url=s3://unused", *values)]
        chart = ["joust", CHART, "--namespace", name, *sets]
        role = self.ok("helm", "template", *chart, "--show-only=templates/rbac.yaml")
        self.ok("kubectl", "create", "--validate=false", "-n", name, "-f", "-", input=role)
        request = self.call("POST", f"api/v1/namespaces/{name}/serviceaccounts/joust/token", {})
        user = {"token": request["status"]["token"]}
        return Namespace(self, name, self.write_kubeconfig(name, user, name))


@dataclass
class Namespace:
    kube: Kube
    name: str
    kubeconfig: Path  # Of the chart's service account.

    def path(self, plural, name=""):
        return f"{GROUPS.get(plural, 'api/v1')}/namespaces/{self.name}/{plural}/{name}".rstrip("/")

    def list(self, plural):
        return self.kube.call("GET", self.path(plural))["items"]

    def leftovers(self):
        plurals = [*GROUPS, "pods", "secrets", "services"]
        return [each["metadata"]["name"] for plural in plurals for each in self.list(plural)]

    def settings(self):
        return {
            "deployer": "kubernetes",
            "kubeconfig": self.kubeconfig,
            "kubernetes_image": IMAGE,
            "kubernetes_cpus": 2,
        }


@contextlib.contextmanager
def start_kube(folder):
    kube = Kube(folder)
    (folder / "tokens.csv").write_text(f"{kube.token},admin,1,system:masters\n")
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    api_server = {
        "etcd-servers": clients,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": kube.port,
        "endpoint-reconciler-type": "none",
        "tls-cert-file": kube.certificate,
        "tls-private-key-file": kube.key,
        "client-ca-file": kube.certificate,
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
        "service-account-issuer": kube.url,
        "service-account-key-file": kube.key,
        "service-account-signing-key-file": kube.key,
        "service-cluster-ip-range": "10.0.0.0/24",
        "disable-admission-plugins": "ServiceAccount",
        "profiling": "false",
    }
    controllers = {
        "kubeconfig": kube.kubeconfig,
        "secure-port": 0,
        "leader-elect": "false",
        "controllers": "deployment,replicaset,job,garbagecollector",
        "kube-api-qps": 200,
    }

    def start(program, flags, ready):
        command = [PROGRAMS / program, *(f"--{name}={value}" for name, value in flags.items())]
        return running(folder / f"{program}.txt", command, ready, env={"HOME": folder})

    with (
        start("etcd", etcd, lambda: fetch(f"{clients}/health").status == 200),
        start("kube-apiserver", api_server, kube.is_ready),
    ):
        kube.install_kserve()  # First, as the garbage collector is slow to notice a new kind.
        with start("kube-controller-manager", controllers, lambda: True):
            yield kube
