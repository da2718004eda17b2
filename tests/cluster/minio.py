"""A real MinIO, and a proxy before it that fails as it is told to."""

import contextlib
import http.client
import secrets
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from harness import fetch, free_port
from rig import PROGRAMS, running

ACCESS_KEY = "tester"
SECRET_KEY = "se:cr/et+" + secrets.token_hex(8)


@dataclass
class Minio:
    url: str
    folder: Path

    def settings(self, **changes):
        """A server's, for a bucket that does not exist yet."""
        return {
            "artifacts_url": f"s3://joust-{secrets.token_hex(4)}/models",
            "s3_endpoint": self.url,
            "s3_access_key": ACCESS_KEY,
            "s3_secret_key": SECRET_KEY,
        } | changes

    def suite_variables(self, url=None):
        return {
            "JOUST_TEST_S3_ENDPOINT": url or self.url,
            "JOUST_TEST_S3_ACCESS_KEY": ACCESS_KEY,
            "JOUST_TEST_S3_SECRET_KEY": SECRET_KEY,
        }

    def models(self, settings):
        """What MinIO has on its disk, where each object is a folder."""
        prefix = self.folder / settings["artifacts_url"].removeprefix("s3://")
        return sorted(path.name for path in prefix.glob("*.gguf"))

    def uploads(self):
        """The unfinished ones, of all buckets."""
        return set((self.folder / ".minio.sys" / "multipart").glob("*/*"))


@contextlib.contextmanager
def start_minio(folder):
    address = f"127.0.0.1:{free_port()}"
    command = [PROGRAMS / "minio", "server", folder / "data", "--address", address]
    env = {
        "HOME": folder,
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_UPDATE": "off",
    }

    def ready():
        return fetch(f"http://{address}/minio/health/cluster").status == 200

    with running(folder / "log.txt", command, ready, env=env):
        yield Minio(f"http://{address}", folder / "data")


def flipped(body):
    return body[:-1] + bytes([body[-1] ^ 1])


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def step(self):
        if self.command == "POST":
            return "complete" if "uploadId=" in self.path else "begin"
        if "partNumber=" in self.path:
            return "part"
        return "read" if self.command == "GET" and self.path.endswith(".gguf") else "other"

    def answer(self, status, body, headers=None):
        self.send_response_only(status)
        for name, value in headers or [("Content-Length", str(len(body)))]:
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    def forward(self, body):
        with contextlib.closing(http.client.HTTPConnection(self.server.target)) as connection:
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            headers = [h for h in response.getheaders() if h[0] != "Transfer-Encoding"]
            return response.status, response.read(), headers

    def relay(self):
        if self.server.severed.is_set():
            return
        step = self.step()
        fault = None if self.path == "/faults" else self.server.take(step)
        length = int(self.headers["Content-Length"] or 0)
        body = self.rfile.read(length // 2 if fault in ("cut", "sever") else length)
        if fault == "sever":
            self.server.severed.set()
        if len(body) < length:
            return
        if self.path == "/faults":
            self.answer(200, str(self.server.inject(body.decode())).encode())
        elif fault == "hang":
            self.server.hung_port = self.client_address[1]
            self.server.hanging.set()
            self.server.closing.wait()
        elif fault == "error-in-200":
            self.answer(200, b"<?xml version='1.0'?>\n \n<Error><Code>InternalError</Code></Error>")
        elif fault and fault.isdigit():
            self.answer(int(fault), b"<html>")
        else:
            status, answer, headers = self.forward(
                flipped(body) if fault == "flip" and body else body
            )
            if step == "read" and fault:
                answer = answer[: len(answer) // 2] if fault == "cut" else flipped(answer)
            if fault != "lose":
                self.answer(status, answer, headers)

    do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = relay


class FaultyProxy(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.target = urlsplit(target).netloc
        self.faults = []
        self.lock = threading.Lock()
        self.hanging = threading.Event()
        self.hung_port = None  # The client's.
        self.severed = threading.Event()  # While it is set, no request gets an answer.
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def inject(self, faults):
        """Takes "STEP FAULT,...", and returns how many earlier faults were never met."""
        with self.lock:
            left, self.faults = self.faults, [each.split() for each in faults.split(",") if each]
        return len(left)

    def take(self, step):
        with self.lock:
            for each in self.faults:
                if each[0] == step:
                    self.faults.remove(each)
                    return each[1]
        return None

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
