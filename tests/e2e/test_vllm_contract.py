"""What Joust relies on in vLLM. The fake and the real one must both pass."""

import json
import signal
import subprocess

import psutil
import pytest
from fake_hub import FakeHub
from harness import CHAT, Server, environment, fetch, free_port, is_gone, wait_for
from vllms import KINDS, ROPE, flags_of, greedy, vllm_program, vllms_of

QUICK = {"best_of": 3, "max_input_tokens": 200, "max_output_tokens": 8}


class Managed:
    """A server with the tiny model on vLLM. The tests share it, since vLLM takes long to start."""

    def __init__(self, server, program):
        self.server = server
        self.program = program
        self.model = server.deploy(
            "tiny/llama3-rope", profile="f16", reward_model="none", generation_params=QUICK
        )

    @property
    def vllm(self):
        (process,) = wait_for(lambda: vllms_of(self.server))
        return process

    def call(self, route, body=None, key=None):
        port = flags_of(self.vllm.cmdline())["--port"]
        key = self.vllm.environ()["VLLM_API_KEY"] if key is None else key
        return fetch(f"http://127.0.0.1:{port}{route}", body, key)

    def choices(self, body):
        fixed = {"model": "model", "stream": True, "return_token_ids": True, "logprobs": 0}
        response = self.call("/v1/completions", fixed | {"return_tokens_as_token_ids": True} | body)
        *events, last = (line[6:] for line in response.text.splitlines() if line)
        assert last == "[DONE]", response.text
        return [choice for event in events for choice in json.loads(event)["choices"]]

    def completion(self):
        body = {"model": self.model} | greedy(ROPE)
        return fetch(f"{self.server.url}/v1/completions", body, self.server.key)

    def start_another(self, *more):
        """The end of a vLLM that gets the same arguments, and some more."""
        words = self.vllm.cmdline()
        arguments = [*words[words.index("serve") :], f"--port={free_port()}", *more]
        return subprocess.run(
            [self.program, *arguments],
            env=environment(**self.vllm.environ()),
            cwd=self.vllm.cwd(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )


@pytest.fixture(scope="module", params=KINDS)
def managed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vllm")
    program = vllm_program(request.param, folder)
    settings = {"JOUST_RUNTIME": "vllm", "JOUST_VLLM_COMMAND": program, "JOUST_EVALUATIONS": "none"}
    with FakeHub(folder / "hf") as hub, Server(folder, **settings, **hub.env) as server:
        yield Managed(server, program)


def test_llama_3s_rope_scaling_gives_transformers_tokens(managed):
    choices = managed.choices(greedy(ROPE))
    assert [token for choice in choices for token in choice["token_ids"]] == ROPE["tokens"]
    assert choices[-1]["finish_reason"] == "length"
    assert all(len(c["logprobs"]["token_logprobs"]) == len(c["token_ids"]) for c in choices)
    assert json.loads(managed.completion().text)["choices"][0]["text"] == ROPE["text"]


def test_it_stops_at_a_token_and_sends_that_token_too(managed):
    stop = ROPE["tokens"][2]
    choices = managed.choices(greedy(ROPE) | {"stop_token_ids": [stop]})
    tokens = [token for choice in choices for token in choice["token_ids"]]
    assert tokens == ROPE["tokens"][: ROPE["tokens"].index(stop) + 1]
    assert choices[-1]["finish_reason"] == "stop"


def test_one_call_gives_several_candidates_at_any_priority(managed):
    more = {"n": 3, "temperature": 1, "seed": 5, "priority": 1, "cache_salt": "a1"}
    choices = managed.choices(greedy(ROPE) | more)
    assert sorted(choice["index"] for choice in choices if choice["finish_reason"]) == [0, 1, 2]
    assert len(managed.server.ok(f"models/{managed.model}/chat", CHAT)["candidates"]) == 3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"temperature": 2.5}, "temperature must be in [0, 2]"),
        ({"n": 2}, "n must be 1 when using greedy"),
        ({"prompt": "A text"}, "Tokenizer not available"),
    ],
)
def test_what_it_refuses(managed, change, words):
    response = managed.call("/v1/completions", {"model": "model"} | greedy(ROPE) | change)
    assert (response.status, words in response.text) == (400, True), response.text


def test_it_listens_on_loopback_alone_and_needs_its_key(managed):
    assert managed.call("/health", key="").status == 200
    assert managed.call("/v1/models", key="").status == 401
    assert managed.call("/v1/completions", greedy(ROPE), key=managed.server.key).status == 401
    (card,) = json.loads(managed.call("/v1/models").text)["data"]
    assert (card["id"], card["max_model_len"]) == ("model", 512)
    family = [managed.vllm, *managed.vllm.children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_it_says_why_it_cannot_start_in_the_words_that_joust_looks_for(managed):
    # The flags for GPUs come first, so these are known to it.
    for_gpus = ["--tensor-parallel-size=2", "--gpu-memory-utilization=0.3", "--quantization=fp8"]
    unknown = managed.start_another(*for_gpus, "--no-such-flag")
    assert unknown.stdout.strip().endswith("error: unrecognized arguments: --no-such-flag")
    small = managed.start_another("--kv-cache-memory-bytes=100000")
    assert small.returncode == 1
    first = next(x for x in small.stdout.splitlines() if "Error: " in x and "WARNING" not in x)
    assert "KV cache is needed" in first


@pytest.mark.parametrize("victim", ["server", "engine"])
def test_a_killed_vllm_leaves_nothing_behind_and_is_restarted(managed, victim):
    family = [managed.vllm, *managed.vllm.children(recursive=True)]
    restarts = managed.server.log(managed.model).count("is being restarted. vLLM ")
    family[0 if victim == "server" else -1].kill()
    wait_for(lambda: all(is_gone(process) for process in family))
    wait_for(lambda: managed.completion().status == 200, 600)
    assert json.loads(managed.completion().text)["choices"][0]["text"] == ROPE["text"]
    assert managed.server.log(managed.model).count("is being restarted. vLLM ") == restarts + 1


def test_a_killed_server_leaves_no_vllm_behind(managed):
    assert managed.vllm.children()
    managed.server.stop(signal.SIGKILL)  # It waits for all that descend from the server.
