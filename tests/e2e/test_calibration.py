"""The profile q4cal, on the built-in chats and on a team's own log."""

import json

from harness import CHAT, TINY, joust

LLAMA = TINY / "llama"


def convert(folder, name, *flags):
    return joust("convert", LLAMA, folder / name, "--profile", "q4cal", *flags)


def write_log(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_a_submission_is_calibrated_and_has_a_file_of_its_own(server):
    plain = server.deploy("tiny/llama", profile="q4")
    model = server.deploy("tiny/llama", profile="q4cal")
    assert "Calibrating on" in server.log(model)
    assert "Calibrating on" not in server.log(plain)
    assert server.ok(f"models/{model}")["profile"] == "q4cal"
    assert server.ok(f"models/{model}/chat", CHAT)["candidates"]


def test_a_log_changes_the_weights_and_the_number_of_threads_does_not(tmp_path):
    chats = [{"prompt": f"What is {n} times {n}?", "reply": f"It is {n * n}."} for n in range(20)]
    tool = {"messages": [{"role": "tool", "content": "{}"}]}
    log = write_log(tmp_path / "log.jsonl", [*chats, tool])
    done = convert(tmp_path, "own.gguf", "--calibration", log)
    assert done.returncode == 0, done.stderr
    assert "20 of your 20 conversations" in done.stderr
    assert "Line 21 of" in done.stderr
    convert(tmp_path, "alone.gguf", "--calibration", log, "--threads", "1")
    convert(tmp_path, "built-in.gguf")
    own, alone, built_in = (
        (tmp_path / f"{name}.gguf").read_bytes() for name in ("own", "alone", "built-in")
    )
    assert own == alone
    assert own != built_in
    assert len(own) == len(built_in)


def test_a_log_that_cannot_be_used_is_refused_before_any_work(tmp_path):
    log = write_log(tmp_path / "log.jsonl", [{"prompt": "Hi", "reply": "Hello"}])
    wrong_profile = joust("convert", LLAMA, tmp_path / "out.gguf", "--calibration", log)
    assert "--profile q4cal" in wrong_profile.stderr
    empty = write_log(tmp_path / "empty.jsonl", [])
    for path in (empty, tmp_path / "missing.jsonl"):
        done = convert(tmp_path, "out.gguf", "--calibration", path)
        assert done.returncode != 0
        assert path.name in done.stderr
    assert not (tmp_path / "out.gguf").exists()
