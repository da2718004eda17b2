"""Stands in for the scheduler, a kubelet and KServe's controller.

Each container's own command runs as a local process. A pod has a loopback address of its own, and
a folder for each volume. Limits and security contexts are not applied.
"""

import base64
import contextlib
import itertools
import os
import re
import shutil
import ssl
import subprocess
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from harness import JOUST, fetch
from kube import GROUPS, IMAGE

NODE = "stand-in"
# What an operator would build into the image.
SITE_VARIABLES = ("CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


def expand(text, variables):
    """As a kubelet does: $(NAME) is a variable, if there is one, and $$ is $."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda m: variables.get(m[1], m[0]) if m[1] else "$", text)


class Deleted(Exception):
    pass


class Pod(threading.Thread):
    def __init__(self, node, manifest, address):
        super().__init__(daemon=True)
        self.node = node
        self.metadata = manifest["metadata"]
        self.spec = manifest["spec"]
        self.name = self.metadata["name"]
        self.namespace = f"api/v1/namespaces/{self.metadata['namespace']}"
        self.path = f"{self.namespace}/pods/{self.name}"
        self.address = address
        self.url = f"http://{address}:8080"
        self.was_ready = False
        self.folder = node.folder / self.name
        self.deleted = threading.Event()
        self.processes = {}
        self.statuses = {"initContainers": {}, "containers": {}}

    def until(self, condition):
        while not (value := condition()):
            if self.deleted.wait(0.05):
                raise Deleted
        return value

    def secret(self, name):
        found = self.until(lambda: self.node.kube.call("GET", f"{self.namespace}/secrets/{name}"))
        data = found.get("data", {})
        return {key: base64.b64decode(value or "").decode() for key, value in data.items()}

    def report(self, phase, ready=False, **more):
        status = {
            "phase": phase,
            "podIP": self.address,
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "initContainerStatuses": list(self.statuses["initContainers"].values()),
            "containerStatuses": list(self.statuses["containers"].values()),
        }
        self.node.kube.call("PATCH", f"{self.path}/status", {"status": status | more})

    def note(self, container, state, ready=False):
        kind = "containers" if container in self.spec["containers"] else "initContainers"
        name = container["name"]
        fixed = {"name": name, "image": container["image"], "imageID": "", "restartCount": 0}
        self.statuses[kind][name] = fixed | {"state": state, "ready": ready}

    def mounted(self, container, text):
        for mount in container.get("volumeMounts", []):
            # This machine's own paths may begin alike.
            if not os.path.lexists(text) or text == mount["mountPath"]:
                pattern = f"^{mount['mountPath']}(?=/|$)"
                text = re.sub(pattern, str(self.folder / mount["name"]), text)
        return text

    def localize(self, container, word):
        """In a command, 127.0.0.1 means the pod itself."""
        return self.mounted(container, word).replace("127.0.0.1", self.address)

    def launch(self, container):
        if container["image"] not in self.node.images:
            message = f'Back-off pulling image "{container["image"]}"'
            self.note(container, {"waiting": {"reason": "ImagePullBackOff", "message": message}})
            self.report("Pending")
            self.until(lambda: False)
        env = {name: os.environ[name] for name in SITE_VARIABLES if name in os.environ}
        env |= {"PATH": self.node.images[container["image"]], "HOME": str(self.folder)}
        for source in container.get("envFrom", []):
            env |= self.secret(source["secretRef"]["name"])
        for variable in container.get("env", []):
            if key := variable.get("valueFrom", {}).get("secretKeyRef"):
                env[variable["name"]] = self.secret(key["name"])[key["key"]]
            elif "valueFrom" in variable:
                assert variable["valueFrom"]["fieldRef"]["fieldPath"] == "status.podIP"
                env[variable["name"]] = self.address
            else:
                env[variable["name"]] = variable["value"]
        env = {name: self.mounted(container, value) for name, value in env.items()}
        words = container["command"] + container.get("args", [])
        command = [self.localize(container, expand(word, env)) for word in words]
        with self.log(container["name"]).open("w") as log:
            self.processes[container["name"]] = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.node.commands.append(command)
        self.note(container, {"running": {}})

    def log(self, container):
        return self.folder / f"{container}.log"

    def has_ended(self, container):
        code = self.processes[container["name"]].poll()
        if code is not None:
            ending = {"exitCode": 128 - code if code < 0 else code, "reason": "Completed"}
            if code != 0:
                ending["reason"] = "OOMKilled" if code == -9 else "Error"
                if container.get("terminationMessagePolicy") == "FallbackToLogsOnError":
                    ending["message"] = self.log(container["name"]).read_text()[-2048:]
            self.note(container, {"terminated": ending}, ready=code == 0)
        return code is not None

    def passes(self, container, probe):
        if "exec" in probe:
            command = [self.localize(container, word) for word in probe["exec"]["command"]]
            env = {"PATH": self.node.images[container["image"]]}
            return subprocess.run(command, env=env, capture_output=True).returncode == 0
        get = probe["httpGet"]
        with contextlib.suppress(OSError):
            return fetch(f"http://{self.address}:{get['port']}{get['path']}").status == 200

    def run_container(self, container):
        """Whether it ends well, or if it is a sidecar, whether it starts."""
        self.launch(container)
        self.report("Running" if container in self.spec["containers"] else "Pending")
        if probe := container.get("startupProbe") or container.get("readinessProbe"):
            self.until(lambda: self.has_ended(container) or self.passes(container, probe))
            if not self.has_ended(container):
                self.note(container, {"running": {}}, ready=True)
                if container.get("restartPolicy") == "Always":
                    return True
                self.was_ready = True
                self.report("Running", ready=True)
        self.until(lambda: self.has_ended(container))
        return self.processes[container["name"]].returncode == 0

    def live(self):
        for volume in self.spec["volumes"]:
            (self.folder / volume["name"]).mkdir(parents=True)
            if "secret" in volume:
                for name, text in self.secret(volume["secret"]["secretName"]).items():
                    (self.folder / volume["name"] / name).write_text(text)
        (main,) = self.spec["containers"]
        for container in [*self.spec["initContainers"], main]:
            self.note(container, {"waiting": {"reason": "PodInitializing"}})
        succeeded = all(self.run_container(each) for each in [*self.spec["initContainers"], main])
        if self.spec["restartPolicy"] == "Never":
            self.report("Succeeded" if succeeded else "Failed")
        else:
            self.report("Running" if main["name"] in self.processes else "Pending")

    def run(self):
        with self.node.noting_errors(), contextlib.suppress(Deleted):
            self.live()
        self.deleted.wait()
        with self.node.noting_errors():
            for process in self.processes.values():
                process.terminate()
                process.wait()
            shutil.rmtree(self.folder, ignore_errors=True)
            self.node.kube.call("DELETE", self.path, {"gracePeriodSeconds": 0})


class LogHandler(BaseHTTPRequestHandler):
    """The API server asks for /containerLogs/NAMESPACE/POD/CONTAINER."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        pod, container = urlsplit(self.path).path.split("/")[3:]
        try:
            status, body = 200, (self.server.folder / pod / f"{container}.log").read_bytes()
        except FileNotFoundError:
            status, body = 400, b"The container is waiting to start."
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Node(ThreadingHTTPServer):
    def __init__(self, kube, folder):
        super().__init__(("127.0.0.1", 0), LogHandler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(kube.certificate, kube.key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.kube = kube
        self.folder = folder
        self.images = {IMAGE: str(JOUST.parent)}  # Each is a PATH.
        self.pods = {}  # By UID.
        self.commands = []  # All that have been run.
        self.errors = []
        self.closing = threading.Event()
        # The port is ours alone, so no other run of the tests has these addresses.
        subnet = f"127.{self.server_port >> 8}.{self.server_port & 255}"
        self.addresses = (f"{subnet}.{host}" for host in itertools.cycle(range(2, 255)))
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.server_port}},
        }
        kube.call("POST", "api/v1/nodes", {"metadata": {"name": NODE}, "status": status})
        self.keeper = threading.Thread(target=self.keep)
        self.keeper.start()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @contextlib.contextmanager
    def noting_errors(self):
        try:
            yield
        except Exception:
            self.errors.append(traceback.format_exc())

    def workers(self, namespace):
        """The pods whose worker has become ready, and still runs."""
        return [
            pod
            for pod in list(self.pods.values())
            if pod.metadata["namespace"] == namespace.name
            and pod.was_ready
            and pod.processes[pod.spec["containers"][0]["name"]].poll() is None
        ]

    def keep(self):
        while not self.closing.wait(0.1):
            with self.noting_errors():
                self.deploy_inference_services()
                self.follow_pods()

    def follow_pods(self):
        listed = {
            pod["metadata"]["uid"]: pod for pod in self.kube.call("GET", "api/v1/pods")["items"]
        }
        for uid, pod in self.pods.items():
            if uid not in listed or "deletionTimestamp" in listed[uid]["metadata"]:
                pod.deleted.set()
        for uid, manifest in listed.items():
            if uid not in self.pods and "deletionTimestamp" not in manifest["metadata"]:
                self.place(manifest)

    def place(self, manifest):
        pod = Pod(self, manifest, next(self.addresses))
        if manifest["spec"].get("nodeSelector"):
            if "conditions" not in manifest["status"]:
                message = "0/1 nodes are available: 1 node(s) didn't match Pod's node selector."
                unplaced = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
                status = {"conditions": [unplaced | {"message": message}]}
                self.kube.call("PATCH", f"{pod.path}/status", {"status": status})
            return
        binding = {"metadata": {"name": pod.name}, "target": {"name": NODE}}
        if self.kube.call("POST", f"{pod.path}/binding", binding):
            self.pods[manifest["metadata"]["uid"]] = pod
            pod.start()

    def deploy_inference_services(self):
        """As KServe does in its Standard mode."""
        found = self.kube.call("GET", f"{GROUPS['inferenceservices']}/inferenceservices")
        for service in found["items"]:
            metadata, pod = service["metadata"], service["spec"]["predictor"]
            if "status" in service:
                continue
            assert len(f"{metadata['name']}-predictor-{metadata['namespace']}") <= 63
            assert metadata["annotations"]["serving.kserve.io/deploymentMode"] == "Standard"
            assert pod["containers"][0]["name"] == "kserve-container"
            labels, replicas = pod.pop("labels"), pod.pop("minReplicas")
            del pod["maxReplicas"]
            owner = {
                key: (service | metadata)[key] for key in ("apiVersion", "kind", "name", "uid")
            }
            deployment = {
                "metadata": {
                    "name": f"{metadata['name']}-predictor",
                    "labels": labels,
                    "ownerReferences": [owner],
                },
                "spec": {
                    "replicas": replicas,
                    "selector": {"matchLabels": labels},
                    "template": {"metadata": {"labels": labels}, "spec": pod},
                },
            }
            place = f"namespaces/{metadata['namespace']}"
            path = f"{GROUPS['deployments']}/{place}/deployments?fieldValidation=Strict"
            if self.kube.call("POST", path, deployment):
                path = f"{GROUPS['inferenceservices']}/{place}/inferenceservices/{metadata['name']}"
                self.kube.call("PATCH", f"{path}/status", {"status": {"observedGeneration": 1}})

    def __exit__(self, *_):
        self.closing.set()
        self.keeper.join()
        for plural in reversed(GROUPS):  # Else the next test's node would get their pods.
            for each in self.kube.call("GET", f"{GROUPS[plural]}/{plural}")["items"]:
                place = "namespaces/{namespace}/{plural}/{name}".format(
                    plural=plural, **each["metadata"]
                )
                self.kube.call("DELETE", f"{GROUPS[plural]}/{place}?propagationPolicy=Background")
        self.kube.call("DELETE", f"api/v1/nodes/{NODE}")
        for pod in self.pods.values():
            pod.deleted.set()
            pod.join()
        self.shutdown()
        self.server_close()
        assert self.errors == []
