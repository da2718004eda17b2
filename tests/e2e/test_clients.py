"""What real clients send: their defaults, their conversations, and their calls from a browser."""

import contextlib
import json
import math
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from fake_hub import FakeHub
from harness import CHAT, TINY, Server, call, environment, fetch

MESSAGES = [
    {"role": "system", "content": "Pip is a cook."},
    {"role": "user", "content": "How do I boil an egg?"},
]
QUICK = {"max_input_tokens": 160, "max_output_tokens": 8, "best_of": 1}


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def another_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as pages:
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{pages.server_port}"
        pages.shutdown()


@pytest.fixture(scope="module")
def site():
    """Its pages may call the server."""
    with another_site() as origin:
        yield origin


@pytest.fixture(scope="module")
def shared(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("clients")
    settings = {"JOUST_EVALUATIONS": "none", "JOUST_CORS_ORIGINS": site + "/"}
    with FakeHub(folder / "hf") as hub, Server(folder, **settings, **hub.env) as server:
        yield server


@pytest.fixture(scope="module")
def model(shared):
    return shared.deploy("tiny/llama", generation_params=QUICK, reward_model="none", profile="f16")


def post(server, route, **body):
    status, answer = call(f"{server.url}/v1/{route}", body, server.key)
    assert status == 200, answer
    return answer


def events(server, route, **body):
    response = fetch(f"{server.url}/v1/{route}", body | {"stream": True}, server.key)
    *data, last = [line.removeprefix("data: ") for line in response.text.splitlines() if line]
    assert last == "[DONE]"
    return [json.loads(each) for each in data]


def test_langchain_and_litellm_chat_and_stream(shared, model):
    variables = environment(
        PYTHONPATH=os.environ["JOUST_TEST_PACKAGES"],
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        no_proxy="127.0.0.1",
    )
    program = [sys.executable, Path(__file__).with_name("frameworks.py")]
    run = subprocess.run(
        [*program, f"{shared.url}/v1", shared.key, model],
        env=variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stderr
    replies = json.loads(run.stdout.splitlines()[-1])
    chat = post(shared, "chat/completions", model=model, messages=MESSAGES, temperature=0)
    text = post(shared, "completions", model=model, prompt="Eggs are", temperature=0, max_tokens=8)
    assert replies["chats"] == 4 * [chat["choices"][0]["message"]["content"]] != 4 * [""]
    assert replies["texts"] == 2 * [text["choices"][0]["text"]] != 2 * [""]
    assert "A client was told" not in shared.output()


def test_a_prompt_is_scored_as_transformers_scores_it(shared, model):
    """This is how lm-evaluation-harness asks for a log-likelihood."""
    expected = json.loads((TINY.parent / "logits.json").read_text())["tiny/llama"]
    total = math.log(sum(map(math.exp, expected["logits"])))
    request = {"model": model, "prompt": [[*expected["tokens"], 7]], "echo": True, "logprobs": 1}
    for drawn in (1, 0):
        answer = post(shared, "completions", **request, max_tokens=drawn, temperature=0, seed=1234)
        logprobs = answer["choices"][0]["logprobs"]
        first, *scores = logprobs["token_logprobs"]
        assert (first, len(scores)) == (None, 150 + drawn)
        assert scores[149] == pytest.approx(expected["logits"][7] - total, abs=0.01)
        (best,) = logprobs["top_logprobs"][150].values()
        assert best == pytest.approx(max(expected["logits"]) - total, abs=0.01)


def test_a_text_completion_streams_what_it_would_return(shared, model):
    request = {"model": "champion", "prompt": ["a", "b"], "seed": 1, "mirostat": 2}
    plain = post(shared, "completions", **request)
    assert plain["model"] == model
    chunks = events(shared, "completions", **request)
    for choice in plain["choices"]:
        parts = [c["choices"][0] for c in chunks if c["choices"][0]["index"] == choice["index"]]
        assert "".join(part["text"] for part in parts) == choice["text"] != ""
    assert {(chunk["id"], chunk["model"]) for chunk in chunks} == {(chunks[0]["id"], model)}
    warned = [chunk["warnings"] for chunk in chunks if "warnings" in chunk]
    assert warned == [plain["warnings"]] == [["Joust did not use this field: mirostat."]]
    last = events(shared, "completions", **request, stream_options={"include_usage": True})[-1]
    assert last["usage"] == plain["usage"]


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"model": None}, 400, "model is missing"),
        ({"prompt": ["a"] * 129}, 422, "the limit is 128"),
        ({"prompt": "a " * 5000}, 400, "exceed the model's context"),
        ({"prompt": [10**6]}, 400, "Use ids from 0 to"),
    ],
)
def test_a_text_completion_is_refused_with_its_cause(shared, model, changes, status, words):
    body = {"model": model, "prompt": "a"} | changes
    got, answer = call(f"{shared.url}/v1/completions", body, shared.key)
    assert (got, words in answer["error"]["message"]) == (status, True), answer


def test_the_model_reads_who_spoke_and_a_note_where_it_stands(shared, model):
    messages = [
        {"role": "system", "content": "Pip is a cook. " * 100},
        {"role": "user", "name": "Ann", "content": "Eggs?"},
        {"role": "user", "name": "Bo", "content": "Ham?"},
        {"role": "system", "content": "Rhyme."},
    ]
    read = shared.ok(f"models/{model}/chat", {"messages": messages})["model_input"]
    assert read.endswith("Bo: Ham?\nSystem: Rhyme.\nBot:")
    read = shared.ok(f"models/{model}/chat", {"messages": messages[1:]})["model_input"]
    assert read.endswith("Ann: Eggs?\nBo: Ham?\nSystem: Rhyme.\nBot:")


def test_an_unfinished_message_is_continued_like_a_raw_prompt(shared, model):
    messages = [*MESSAGES, {"role": "assistant", "content": "Put it"}]
    request = {"messages": messages, "continue_final_message": True}
    read = shared.ok(f"models/{model}/chat", request)["model_input"]
    assert read.endswith("egg?\nBot: Put it")
    options = {"model": model, "max_tokens": 4, "top_k": 0, "stop": "\n"}

    def raw(seed):
        return post(shared, "completions", prompt=read, seed=seed, **options)["choices"][0]["text"]

    seed = next(seed for seed in range(1000) if re.fullmatch(r" .*\S", raw(seed)))
    chunks = events(shared, "chat/completions", seed=seed, **request, **options)
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == raw(seed)


def test_a_battle_takes_messages_and_names_what_it_passed_over(shared, model):
    shared.deploy("tiny/llama", generation_params=QUICK, reward_model="none", profile="f16")
    messages = [*MESSAGES, {"role": "system", "content": "Rhyme."}]
    battle = shared.ok("battles", {"messages": messages, "models": [model], "metadata": {"a": 1}})
    assert battle["warnings"] == ["Joust did not use these fields: metadata, models."]
    vote = shared.ok(f"battles/{battle['battle_id']}/vote", {"winner": "a", "mood": "Funny"})
    assert vote["warnings"] == ["Joust did not use this field: mood."]
    assert "did not use this field: mood" in shared.output()
    assert [pair["prompt"] for pair in shared.export("preferences.jsonl")] == [messages]
    assert "warnings" not in shared.ok("battles", CHAT)


def test_only_a_listed_site_calls_the_api_from_a_browser(shared, model, site, browser):
    script = """
        const [url, key, body, done] = arguments;
        const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
        fetch(url, { method: "POST", headers, body }).then((r) => done(r.status), () => done(null));
    """
    body = json.dumps({"model": model, "messages": MESSAGES})

    def status(path, key=shared.key):
        return browser.driver.execute_async_script(script, shared.url + path, key, body)

    browser.driver.get(site)
    assert status("/v1/chat/completions") == 200
    assert status("/v1/chat/completions", "wrong") == 401
    assert status("/arena/battles") is None
    with another_site() as stranger:
        browser.driver.get(stranger)
        assert status("/v1/chat/completions") is None
    browser.new_errors()  # Chromium reports each refusal.
