"""The prefix cache, stepped truncation, and what becomes of abandoned and surplus requests."""

import contextlib
import json
import shutil
import socket
from typing import NamedTuple

import pytest
from harness import CHAT, TINY, Daemon, call, fetch, joust, reading, wait_for

QUICK = {"best_of": 1, "max_output_tokens": 4, "max_input_tokens": 400}
# It fills the batch for many minutes, so all later requests wait.
ENDLESS = {"prompt": [1, 50], "n": 32, "max_tokens": 60_000, "ignore_eos": True}


class Worker(NamedTuple):
    url: str
    token: str | None = None

    def metric(self, name, lane="live"):
        return reading(self.url, f"joust_worker_{name}", self.token, lane=lane)

    def await_load(self, running, waiting):
        def load():
            return self.metric("requests_running"), self.metric("requests_waiting")

        wait_for(lambda: load() == (running, waiting))

    def pending(self, body):
        return pending(f"{self.url}/v1/completions", body, self.token)


def worker_of(server):
    (process,) = server.workers()
    (port,) = {each.laddr.port for each in process.net_connections()}
    return Worker(f"http://127.0.0.1:{port}", process.environ()["JOUST_WORKER_TOKEN"])


@contextlib.contextmanager
def pending(url, body, key):
    """Sends a request, and hangs up at the end of the block."""
    address, path = url.removeprefix("http://").split("/", 1)
    host, port = address.split(":")
    data = json.dumps(body)
    head = f"POST /{path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {key}\r\n"
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(f"{head}Content-Length: {len(data)}\r\n\r\n{data}".encode())
        yield


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long") / "llama"
    shutil.copytree(TINY / "llama", folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 131_072}))
    return folder


@pytest.fixture(scope="module")
def gguf(checkpoint):
    path = checkpoint.parent / "llama.gguf"
    joust("convert", checkpoint, path, check=True)
    return path


@pytest.fixture
def worker(gguf, tmp_path):
    with Daemon(tmp_path, "worker", gguf) as running:
        yield Worker(running.url)


@pytest.fixture
def repo(hub, checkpoint):
    hub.add("long/llama").files["config.json"] = (checkpoint / "config.json").read_bytes()
    return "long/llama"


def chat_of(messages):
    lines = [
        {"sender": "Pip" if i % 2 else "user", "message": f"Step {i}: stir."}
        for i in range(messages)
    ]
    return CHAT | {"chat_history": lines}


def test_a_worker_reports_what_it_found_in_its_cache(worker):
    def complete(**more):
        request = {"prompt": list(range(10, 210)), "n": 3, "seed": 1} | more
        answer = call(f"{worker.url}/v1/completions", request)[1]
        assert answer["usage"]["prompt_tokens"] == 200
        return answer["choices"], answer["usage"]["prompt_tokens_details"]["cached_tokens"]

    choices, cached = complete()
    assert cached == 0
    assert complete() == (choices, 199)
    assert complete(cache_prompt=False) == (choices, 0)
    assert worker.metric("input_tokens_total") == 200 + 1 + 200
    assert worker.metric("cached_tokens_total") == 199
    assert worker.metric("cache_idle_tokens") == 4 * 64


def test_background_requests_leave_nothing_behind(worker):
    request = chat_of(21) | {"generation_params": QUICK, "background": True}
    for _ in range(2):
        assert call(f"{worker.url}/v1/models/m:predict", request)[1]["cached_tokens"] == 0
    assert worker.metric("cache_idle_tokens", "background") == 0


def test_a_truncation_step_keeps_a_long_chat_in_the_cache(server, repo, tmp_path):
    settings = tmp_path / "stepped.yaml"
    params = QUICK | {"truncation_step": 200}
    settings.write_text(f"formatter: auto\ngeneration_params: {params}")
    server.cli("submit", repo, "--file", settings, "--wait", check=True)
    (stepped,) = server.ok("models/")
    exact = server.deploy(repo, formatter="auto", generation_params=QUICK)
    assert server.record(stepped)["generation_params"]["truncation_step"] == 200
    assert "truncation_step" not in server.record(exact)["generation_params"]
    # The two stress checks sent one worker the same requests.
    assert worker_of(server).metric("cached_tokens_total") == 0

    def computed(model):
        answers = [server.ok(f"models/{model}/chat", chat_of(41 + 2 * i)) for i in range(30)]
        assert all(150 < answer["input_tokens"] <= 400 for answer in answers)
        return sum(answer["input_tokens"] - answer["cached_tokens"] for answer in answers)

    assert computed(stepped) <= computed(exact) / 4

    body = {"model": stepped, "messages": [{"role": "user", "content": "Stir it. " * 30}]}
    for _ in range(2):
        usage = call(f"{server.url}/v1/chat/completions", body, server.key)[1]["usage"]
    assert usage["prompt_tokens_details"] == {"cached_tokens": usage["prompt_tokens"] - 1}

    wrong = {"model_repo": repo, "generation_params": {"truncation_step": -1}}
    assert "truncation_step must be a whole number" in server.refusal("models/submit", wrong)[1]


def test_the_operator_can_turn_the_prefix_cache_off(serve, repo):
    server = serve(prefix_cache_mb=0)
    chat = f"models/{server.deploy(repo, generation_params=QUICK)}/chat"
    assert [server.ok(chat, chat_of(21))["cached_tokens"] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("stream", [False, True])
def test_a_worker_drops_a_request_whose_client_hangs_up(worker, stream):
    with worker.pending(ENDLESS | {"stream": stream}):
        worker.await_load(running=1, waiting=0)
        with worker.pending(ENDLESS | {"stream": stream}):
            worker.await_load(running=1, waiting=1)
        worker.await_load(running=1, waiting=0)
    worker.await_load(running=0, waiting=0)
    assert worker.metric("cache_reserved_tokens") == 0
    assert worker.metric("input_tokens_total") == len(ENDLESS["prompt"])
    assert worker.metric("output_tokens_total") < ENDLESS["n"] * ENDLESS["max_tokens"]


# A full batch holds up only the caller who fills it.
ENDLESS_OF_ROOT = ENDLESS | {"joust_caller": {"kind": "application", "name": "root"}}


def test_a_hang_up_at_the_server_reaches_the_worker(serve, repo):
    server = serve(request_timeout=300)
    model = server.deploy(repo, generation_params=QUICK)
    worker = worker_of(server)
    stream = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "stream": True}
    with worker.pending(ENDLESS_OF_ROOT):
        for path, body in [(f"/api/models/{model}/chat", CHAT), ("/v1/chat/completions", stream)]:
            worker.await_load(running=1, waiting=0)
            with pending(server.url + path, body, server.key):
                worker.await_load(running=1, waiting=1)
        worker.await_load(running=1, waiting=0)
    wait_for(lambda: reading(server.url, "joust_generation_queue_length") == 0)


def test_a_deadline_and_a_full_queue_at_the_worker(serve, repo):
    server = serve(request_timeout=3)
    chat = f"/api/models/{server.deploy(repo, generation_params=QUICK)}/chat"
    worker = worker_of(server)
    with contextlib.ExitStack() as clients:
        clients.enter_context(worker.pending(ENDLESS_OF_ROOT))
        worker.await_load(running=1, waiting=0)
        assert fetch(server.url + chat, CHAT, server.key).status == 504
        worker.await_load(running=1, waiting=0)

        for _ in range(256):
            clients.enter_context(worker.pending(ENDLESS_OF_ROOT))
        worker.await_load(running=1, waiting=256)
        for refusal in (
            fetch(f"{worker.url}/v1/completions", {"prompt": "a"}, worker.token),
            fetch(f"{worker.url}/v1/completions", {"prompt": "a", "stream": True}, worker.token),
            fetch(f"{worker.url}/v1/models/m:predict", CHAT, worker.token),
            fetch(server.url + chat, CHAT, server.key),
        ):
            assert (refusal.status, refusal.headers["Retry-After"]) == (429, "1")
            assert "too many requests waiting" in refusal.text
    worker.await_load(running=0, waiting=0)
    assert fetch(server.url + chat, CHAT, server.key).status == 200
