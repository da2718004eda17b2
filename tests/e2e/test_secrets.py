"""Hub tokens and the server's paths reach nobody."""

import contextlib
import json
import signal
import sqlite3

from harness import CHAT, wait_for

TOKEN = "hf_" + "sEcReT" * 5 + "abcd"
PART = TOKEN[3:12]


def files_with_the_token(folder):
    found = set()
    for path in folder.rglob("*"):
        with contextlib.suppress(IsADirectoryError, FileNotFoundError):
            found |= {path.name} if PART.encode() in path.read_bytes() else set()
    return found


def test_a_token_is_only_in_the_database_and_only_while_it_may_be_needed(server, hub, tmp_path):
    hub.add("gated/model", token=TOKEN, faults=["hang"])
    model = server.submit("gated/model", hf_auth_token=TOKEN)
    wait_for(lambda: hub.ranges("gated/model"))
    (converter,) = server.workers()
    assert "gated/model" in str(converter.cmdline())
    assert PART not in str(converter.cmdline())
    answers = [server.ok(path) for path in (f"models/{model}", "models/", "leaderboard")]
    assert PART not in str(answers)
    assert files_with_the_token(tmp_path) in ({"joust.db"}, {"joust.db-wal"})
    for path, headers in hub.requests:
        assert PART not in path
        assert (TOKEN in str(headers)) == ("gated/model" in path)

    server.stop(signal.SIGKILL)
    server.start()
    assert server.settled(model)["status"] == "deployed"
    assert files_with_the_token(tmp_path) == set()
    (worker,) = server.workers()
    assert PART not in str((worker.cmdline(), worker.environ(), server.record(model)))


def test_a_token_is_erased_on_failure_and_at_teardown_even_under_a_reader(server, hub, tmp_path):
    assert server.settled(server.submit("no/such", hf_auth_token=TOKEN))["status"] == "failed"
    assert files_with_the_token(tmp_path) == set()

    hub.add("gated/model", token=TOKEN, faults=["hang"])
    model = server.submit("gated/model", hf_auth_token=TOKEN)
    server.ok(f"models/{model}/deactivate")
    with contextlib.closing(sqlite3.connect(server.data / "joust.db")) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM submissions").fetchall()
        server.ok(f"models/{model}/teardown")
    wait_for(lambda: files_with_the_token(tmp_path) == set())


def test_no_refusal_quotes_a_token(server, tmp_path):
    whole = json.dumps({"hf_auth_token": TOKEN}).encode()
    for body in (
        whole[:-20],
        b"[%s]" % whole,
        {"hf_auth_tokn": TOKEN},
        {"hf_auth_token": [TOKEN]},
        {"hf_auth_token": f"Bearer {TOKEN}"},
        {f"hf_auth_token:{TOKEN}": 1},
        {"profile": TOKEN},
        {"model_repo": f"a/b {TOKEN}"},
        {"model_repo": f"https://ann:{TOKEN}@huggingface.co/a/b"},
    ):
        status, message = server.refusal("models/submit", body)
        assert status in (400, 422)
        assert PART not in message
    (tmp_path / "settings.yaml").write_text(f"hf_auth_token: {TOKEN}\n  profile: q4\n")
    refused = server.cli("submit", "--file", tmp_path / "settings.yaml")
    assert "line 2" in refused.stderr
    assert PART not in refused.stderr + server.output()


def test_only_the_operator_learns_where_the_servers_files_lie(server, hub, tmp_path):
    hub.cache.mkdir(parents=True)
    (hub.cache / "models--tiny--gpt2").touch()
    log = server.log(server.settled(server.submit("tiny/gpt2"))["submission_id"])
    assert "Cannot create .../models--tiny--gpt2" in log
    assert str(tmp_path) not in log
    wait_for(lambda: str(hub.cache) in server.output())

    model = server.deploy("tiny/llama", reward_model="none")
    (artifact,) = (server.data / "artifacts").glob("*.gguf")
    artifact.unlink()
    artifact.write_bytes(b"damaged")
    server.workers()[0].kill()
    answer = str(server.api(f"models/{model}/chat", CHAT))  # A refusal, unless it is mended by now.
    wait_for(lambda: artifact.name in server.log(model))
    assert str(tmp_path) not in answer + server.log(model)
