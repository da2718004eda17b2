"""`joust worker` alone."""

import pytest
from harness import CHAT, TINY, Daemon, call, joust


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name in ("llama", "gpt2-reward"):
        joust("convert", TINY / name, folder / f"{name}.gguf", check=True)
    return folder


@pytest.fixture(scope="module")
def url(models):
    reward = models / "gpt2-reward.gguf"
    with Daemon(models, "worker", models / "llama.gguf", "--reward", reward) as worker:
        yield worker.url


def test_completions(url):
    request = {"prompt": [1, 50, 60], "n": 4, "max_tokens": 9, "ignore_eos": True, "seed": 3}
    status, answer = call(f"{url}/v1/completions", request)
    assert status == 200
    counts = {"prompt_tokens": 3, "completion_tokens": 36, "total_tokens": 39}
    assert answer["usage"] == counts | {"prompt_tokens_details": {"cached_tokens": 0}}
    assert [choice["index"] for choice in answer["choices"]] == [0, 1, 2, 3]
    assert {choice["finish_reason"] for choice in answer["choices"]} == {"length"}
    assert len({choice["text"] for choice in answer["choices"]}) == 4
    assert call(f"{url}/v1/completions", request)[1]["choices"] == answer["choices"]
    assert (
        call(f"{url}/v1/completions", request | {"seed": None})[1]["choices"] != answer["choices"]
    )


def test_a_long_body_labelled_as_a_form_is_read_as_curl_sends_it(url):
    form = "application/x-www-form-urlencoded"
    assert call(f"{url}/v1/completions", {"prompt": "a", "user": "x" * 20000}, None, form)[0] == 200


def test_predict_takes_a_bare_request_or_kserves_instances(url):
    request = CHAT | {
        "formatter": {"memory_template": "", "prompt_template": "", "response_template": ">"},
        "generation_params": {"best_of": 3},
        "seed": 1,
    }
    status, answer = call(f"{url}/v1/models/any:predict", request)
    assert status == 200
    assert answer["model_input"] == "You: How do I boil an egg?\n>"
    assert answer["reward_input"].startswith("Pip's Persona")
    assert len(answer["candidates"]) == 3
    assert call(f"{url}/v1/models/any:predict", {"instances": [request]})[1] == {
        "predictions": [answer]
    }


def test_errors_come_in_each_protocols_shape(url):
    status, answer = call(f"{url}/v1/completions", {"prompt": [99999]})
    assert status == 400
    assert "ids from 0 to 447" in answer["error"]["message"]
    assert call(f"{url}/v1/models/m:predict", {}) == (
        400,
        {"error": "chat_history is missing; add it."},
    )


def test_a_token_guards_all_but_health(models, tmp_path):
    with Daemon(tmp_path, "worker", models / "llama.gguf", "--token", "t") as worker:
        assert call(f"{worker.url}/health")[0] == 200
        assert call(f"{worker.url}/v1/completions", {"prompt": "a"})[0] == 401
        assert call(f"{worker.url}/v1/completions", {"prompt": "a"}, "t")[0] == 200


def test_a_model_that_cannot_load_ends_the_worker(models):
    result = joust("worker", models / "llama.gguf", "--reward", models / "absent.gguf")
    assert result.returncode == 4
    assert "absent.gguf" in result.stderr
