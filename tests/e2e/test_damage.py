"""Damage is found, reported and mended."""

import hashlib
import json
import resource
import shutil
from pathlib import Path

import psutil
import pytest
from doctor import doctor
from fake_hub import COMMIT, Repo, files_in
from harness import CHAT, TINY, reading, wait_for
from history import BRIEF, EVALUATED
from test_adapters import ADAPTER, config_with


def candidates(server, model):
    """None while it cannot reply."""
    return server.api(f"models/{model}/chat", CHAT | {"seed": 1})[1].get("candidates")


def zero_some_weights(file):
    with file.open("r+b") as open_file:
        open_file.seek(-20_000, 2)
        open_file.write(bytes(4096))


def problems(server):
    health = server.ok("health")
    assert (health["status"] == "ok") == ("problems" not in health)
    return {each["problem"] for each in health.get("problems", [])}


@pytest.mark.parametrize("while_stopped", [True, False])
def test_a_damaged_model_is_converted_again_and_not_served(server, while_stopped):
    model = server.deploy("tiny/llama", **BRIEF)
    sound, (worker,) = candidates(server, model), server.workers()
    (file,) = (server.data / "artifacts").glob("*.gguf")
    whole = file.read_bytes()
    digest = f"{hashlib.sha256(whole).hexdigest()}  {file.name}\n"
    assert file.with_suffix(".gguf.sha256").read_text() == digest

    if while_stopped:
        server.stop()
    zero_some_weights(file)
    if while_stopped:
        assert file.name in doctor(server.env)["models"]
        server.start()
    wait_for(lambda: worker not in server.workers())
    assert wait_for(lambda: candidates(server, model)) == sound
    assert file.read_bytes() == whole
    assert "is damaged, so it is converted again" in server.log(model)
    assert candidates(server, server.deploy("tiny/llama", **BRIEF)) == sound
    wait_for(lambda: not problems(server))


def test_a_new_submission_does_not_reuse_a_damaged_file(server):
    model = server.deploy("tiny/llama", **BRIEF)
    sound = candidates(server, model)
    server.ok(f"models/{model}/deactivate", {})
    wait_for(lambda: not server.workers())
    zero_some_weights(next((server.data / "artifacts").glob("*.gguf")))
    assert candidates(server, server.deploy("tiny/llama", **BRIEF)) == sound


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_bytes(bytes(100))])
def test_a_file_without_a_readable_digest_gets_one(server, lose):
    model = server.deploy("tiny/llama", **BRIEF)
    server.stop()
    (digest,) = (server.data / "artifacts").glob("*.sha256")
    written = digest.read_text()
    lose(digest)
    assert candidates(server.start(), model)
    assert digest.read_text() == written
    assert "converted again" not in server.log(model)


def test_after_a_restore_without_files_every_kind_of_model_comes_back(server, hub):
    hub.add("a/base", "mistral")
    config = config_with(base_model_name_or_path="a/base")
    hub.repos["a/lora"] = Repo(files_in(ADAPTER) | {"adapter_config.json": config})
    width = json.loads((TINY / "llama" / "config.json").read_text())["hidden_size"]
    head = {"base_repo": "tiny/llama", "base_commit": COMMIT, "context_tokens": 64}
    server.ok("rewards", {"name": "taste", "head": head | {"weights": [1] * width}})
    models = [
        server.deploy("a/lora", **BRIEF),
        server.deploy("tiny/gpt2", profile="q4"),
        server.deploy("tiny/qwen2", reward_model="trained:taste"),
    ]
    before = [candidates(server, model) for model in models]
    server.ok(f"models/{models[2]}/deactivate", {})
    for name, arms in (("running", models[:2]), ("queued", models[1:])):
        server.ok("experiments", {"name": name, "arms": [{"submission": arm} for arm in arms]})
    files = server.files()

    server.stop()
    shutil.rmtree(server.data / "artifacts")
    server.start()
    wait_for(lambda: server.files() == files)
    assert server.record(models[0])["status"] == "protected"
    assert wait_for(lambda: candidates(server, models[0])) == before[0]
    server.ok("experiments/running/stop", {})
    assert [wait_for(lambda m=model: candidates(server, m)) for model in models] == before


def test_a_model_that_cannot_be_converted_again_is_reported_until_it_can(server, hub):
    model = server.deploy("tiny/llama", **BRIEF)
    assert doctor(server.env)["server"].startswith("ok: ")
    server.stop()
    shutil.rmtree(server.data / "artifacts")
    repo = hub.repos.pop("tiny/llama")
    server.start()
    wait_for(lambda: problems(server) == {"artifacts", "models", "no_model"})
    assert reading(server.url, "joust_problems", problem="no_model") == 1
    checks = doctor(server.env)
    assert "failed: These converted files are missing" in checks["models"]
    assert "No deployed model is working" in checks["server"]
    wait_for(lambda: "cannot be converted again" in server.log(model))
    assert server.api(f"models/{model}/chat", CHAT)[0] == 503

    hub.repos["tiny/llama"] = repo
    wait_for(lambda: candidates(server, model))
    wait_for(lambda: not problems(server))
    assert server.log(model).count("cannot be converted again") == 1


def test_a_full_disk_shows_in_health_metrics_and_the_doctor(server):
    process = psutil.Process(server.process.pid)
    ordinary = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (1, ordinary[1]))
    try:
        wait_for(lambda: problems(server) == {"disk"})
        assert reading(server.url, "joust_problems", problem="disk") == 1
        assert "disk is full" in doctor(server.env)["server"]
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, ordinary)
    wait_for(lambda: not problems(server))


def test_a_finished_evaluation_stands_until_a_new_one_has_finished(serve):
    server = serve(**EVALUATED | {"safety_samples": 40})
    eve = server.new_key("eve", "developer")
    model = server.deploy("tiny/llama", eve, **BRIEF)

    def results():
        record = server.record(model)
        shown = {name: value for name, value in record.items() if name.startswith("family_")}
        return shown, server.ok(f"models/{model}/flagged")

    server.evaluated(model)
    first = results()
    assert first[0]["family_friendly_finished"]
    assert first[1]
    (worker,) = [each for each in server.workers() if "--guard" not in each.cmdline()]
    worker.suspend()
    for action in ("reevaluate", "reevaluate", "cancel"):
        server.ok(f"models/{model}/{action}", {}, eve)
        assert results() == first
    worker.resume()

    # The samples are seeded, so each new evaluation finds the same, and adds nothing to the last.
    for done, action in enumerate(("evaluate", "reevaluate"), 2):
        server.ok(f"models/{model}/{action}", {}, eve)
        server.evaluated(model)
        assert server.log(model).count("The safety score is") == done
        assert results() == first
