"""Runs the real binaries as a user would."""

import contextlib
import itertools
import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from email.message import Message
from pathlib import Path
from typing import NamedTuple

import psutil
from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / os.environ.get("JOUST_SANITIZER", "")
JOUST = BUILD / "bin" / "joust"
TINY = ROOT / "tests" / "fixtures" / "tiny"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# Under another id in a user namespace, root keeps its files, but is bound by permissions as anyone
# is, and may run PostgreSQL.
AS_A_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
CHAT = {
    "memory": "Pip is a cook.",
    "prompt": "",
    "bot_name": "Pip",
    "user_name": "You",
    "chat_history": [{"sender": "user", "message": "How do I boil an egg?"}],
}


def standing(candidate):
    """Orders candidates as a worker does, with the best as the greatest."""
    return candidate["text"] != "", not candidate.get("is_echo"), candidate["reward"]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Response(NamedTuple):
    status: int
    headers: Message
    text: str


def fetch(url, body=None, key=None, headers=None, method=None):
    """The response, whatever its status. A body makes it a POST, of JSON unless it is bytes."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    bearer = {"Authorization": f"Bearer {key}"} if key else {}
    headers = {"Content-Type": "application/json"} | bearer | (headers or {})
    request = urllib.request.Request(url, data, headers, method=method)
    try:
        response = DIRECT.open(request, timeout=300)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Response(
            response.status, response.headers, response.read().decode(errors="surrogateescape")
        )


def call(url, body=None, key=None, content_type="application/json"):
    """The status and the JSON of a response."""
    response = fetch(url, body, key, {"Content-Type": content_type})
    return response.status, json.loads(response.text)


def scrape(url, key=None):
    """The samples of /metrics, by name."""
    response = fetch(f"{url}/metrics", key=key)
    assert response.status == 200, response.text
    samples = {}
    for family in text_string_to_metric_families(response.text):
        for sample in family.samples:
            samples.setdefault(sample.name, []).append(sample)
    return samples


def reading(url, name, key=None, **labels):
    """The value of the one sample that has this name and these labels."""
    (value,) = (s.value for s in scrape(url, key)[name] if labels.items() <= s.labels.items())
    return value


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("JOUST_")}
    inherited["JOUST_GPUS"] = "none"  # Or results would depend on the machine's cards.
    return inherited | {name: str(value) for name, value in variables.items()}


def joust(*arguments, env=None, **options):
    command = [JOUST, *arguments]
    env = environment(**(env or {}))
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=600, **options)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Daemon:
    """A joust command that listens on a free port."""

    def __init__(self, folder, *arguments, env=None):
        self.arguments = arguments
        self.env = env or {}
        self.output_path = folder / "output.txt"
        self.process = None
        self.url = None

    def start(self, address="127.0.0.1:0", **options):
        with self.output_path.open("w") as output:
            self.process = subprocess.Popen(
                [JOUST, *self.arguments, "--listen", address],
                env=environment(**self.env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **options,
            )

        def address_printed():
            assert self.process.poll() is None, self.output()
            return re.search(r"http://127\.0\.0\.1:\d+", self.output())

        self.url = wait_for(address_printed, 600)[0]
        return self

    def output(self):
        return self.output_path.read_text()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, how=signal.SIGTERM):
        """Ends it, and checks that no child outlives it."""
        if self.process.poll() is not None:
            return
        children = self.children()
        self.process.send_signal(how)
        assert self.process.wait(60) == (-how if how == signal.SIGKILL else 0)
        wait_for(lambda: all(is_gone(child) for child in children), 10)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Server(Daemon):
    def __init__(self, folder, command="serve", **env):
        self.data = folder / "data folder"
        defaults = {"JOUST_DATA": self.data, "JOUST_QUANTIZATION_CHECK": "off"}
        super().__init__(folder, command, env=defaults | env)
        self.key = self.new_key("root", "admin")

    def new_key(self, name, role):
        created = joust("keys", "create", name, "--role", role, env=self.env, check=True)
        (key,) = created.stdout.splitlines()
        return key

    def api(self, path, body=None, key=None):
        return call(f"{self.url}/api/{path}", body, self.key if key is None else key)

    def ok(self, path, body=None, key=None):
        status, answer = self.api(path, body, key)
        assert status == 200, answer
        return answer

    def cli(self, *arguments, **options):
        return joust(*arguments, env={"JOUST_URL": self.url, "JOUST_KEY": self.key}, **options)

    def submit(self, repo, key=None, **settings):
        return self.ok("models/submit", {"model_repo": repo, **settings}, key)["submission_id"]

    def settled(self, submission):
        """The record, once it is no longer pending."""
        wait_for(lambda: self.ok(f"models/{submission}")["status"] != "pending", 600)
        return self.ok(f"models/{submission}")

    def record(self, submission):
        return self.ok(f"models/{submission}")

    def evaluated(self, submission):
        """The record, once its latency profile and safety score are done."""
        wait_for(lambda: self.record(submission)["evaluation"] is None, 900)
        return self.record(submission)

    def refusal(self, path, body=None, key=None):
        """The status and the message of a call that fails."""
        status, answer = self.api(path, body, key)
        return status, answer["error"]["message"]

    def deploy(self, repo, key=None, **settings):
        record = self.settled(self.submit(repo, key, **settings))
        assert record["status"] == "deployed", record["logs"]
        return record["submission_id"]

    def log(self, submission):
        return "\n".join(line["entry"] for line in self.ok(f"models/{submission}")["logs"])

    def export(self, file):
        return [
            json.loads(line) for line in self.cli("export", file, check=True).stdout.splitlines()
        ]

    def workers(self):
        """Its child processes, but for those that only run a shared reward model."""
        rewards = self.reward_workers()
        return [child for child in self.children() if not is_gone(child) and child not in rewards]

    def reward_workers(self):
        found = []
        for child in self.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                words = child.cmdline()
                if ("worker", "--reward") in itertools.pairwise(
                    words
                ) and "--upstream" not in words:
                    found.append(child)
        return found

    def files(self):
        """All in the data folder but the database, the locks, and the digests of these files."""
        # Unlike rglob, os.walk passes over a folder that the server has just removed.
        paths = (Path(folder, name) for folder, _, names in os.walk(self.data) for name in names)
        found = (path for path in paths if path.is_file())
        names = {p.name for p in found if "joust.db" not in p.name and p.suffix != ".lock"}
        return sorted(names - {f"{name}.sha256" for name in names})
