import contextlib
import json
import os
import pty
import subprocess

from harness import JOUST, ROOT, TINY, environment, joust, wait_for


def test_a_submissions_life_from_the_command_line(server, tmp_path):
    settings = tmp_path / "my settings.yaml"
    settings.write_bytes(
        b'\xef\xbb\xbfmodel_name: "a\\e[2Jb"\r\ngeneration_params:\r\n  best_of: 3\r\n'
    )
    submitted = server.cli("submit", "tiny/llama", "--file", settings, "--wait")
    assert (submitted.returncode, submitted.stdout) == (0, "tiny-llama_v1\n")
    assert "The status is now deployed" in submitted.stderr
    assert "\x1b" not in submitted.stderr

    model = "tiny-llama_v1"
    assert json.loads(server.cli("status", model, "--json").stdout)["best_of"] == 3
    assert server.cli("status").stdout.split()[-2:] == [model, "deployed"]
    assert "tiny/bert-reward" in server.cli("status", model).stdout
    assert "The convert stage took" in server.cli("logs", model).stdout
    assert json.loads(server.cli("logs", model, "--json").stdout)[0]["level"] == "INFO"
    assert model in server.cli("leaderboard").stdout

    character = ROOT / "examples" / "character.json"
    chat = server.cli("chat", model, "--character", character, "--json", input="one\n\ntwo\n")
    first, second = (json.loads(line) for line in chat.stdout.splitlines())
    assert first["model_input"].endswith("You: one\nPip:")
    assert second["model_input"].endswith(f"{first['model_output'][-8:]}\nYou: two\nPip:")

    assert server.cli("teardown", model).returncode == 5
    assert server.cli("deactivate", model).stdout == f"{model} is inactive.\n"
    assert server.cli("redeploy", model, "--wait").returncode == 0
    server.cli("deactivate", model)
    assert json.loads(server.cli("teardown", model, "--json").stdout)["status"] == "torndown"


def test_the_leaderboard_names_settings_only_if_they_differ(server):
    for repo in ("tiny/llama", "tiny/gpt2"):
        server.deploy(repo, reward_model="none", generation_params={"max_input_tokens": 64})
    assert server.cli("leaderboard").stdout.splitlines()[0].endswith("Name")
    server.deploy("tiny/llama", reward_model="none", generation_params={"max_input_tokens": 48})
    board = server.cli("leaderboard").stdout
    assert board.splitlines()[0].endswith("Settings that differ")
    assert "max_input_tokens=48" in board


def test_the_example_settings_are_accepted(server):
    assert server.cli("submit", "--file", ROOT / "examples" / "submission.yaml").returncode == 0


def test_failures_have_a_message_and_an_exit_status(server):
    failed = server.cli("submit", "tiny/lama", "--wait")
    assert failed.returncode == 1
    assert failed.stderr.count("Check the spelling") == 1
    assert server.cli("status", "x y/..").returncode == 4
    assert server.cli("status", "--key", "wrong").returncode == 3
    assert server.cli("submit", "--frobnicate").returncode == 2
    server.stop()
    assert "Start it with `joust serve`" in server.cli("status").stderr


def test_a_terminal_gets_progress_bars(server, hub):
    hub.add("slow/model", faults=["hang"])
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    env = environment(JOUST_URL=server.url, JOUST_KEY=server.key, TERM="xterm")
    command = [JOUST, "submit", "slow/model", "--wait"]
    shown = bytearray()

    def bar_is_shown():
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(screen, 4096))
        return b"% Downloading model.safetensors" in shown and b"[####" in shown

    with subprocess.Popen(command, env=env, stdout=terminal, stderr=terminal) as process:
        try:
            wait_for(bar_is_shown, 30)
        finally:
            process.kill()
    os.close(screen)
    os.close(terminal)
    assert "%" not in server.log("slow-model_v1")


def test_convert_a_folder_and_tokenize(tmp_path):
    gguf = tmp_path / "a model.gguf"
    assert joust("convert", TINY / "mistral", gguf).returncode == 0
    expected = json.loads((TINY.parent / "token_ids.json").read_text())
    for index in (0, 7, 17, 18):
        printed = joust("tokenize", gguf, input=expected["texts"][index]).stdout
        assert json.loads(printed) == expected["tiny/mistral"][index]
    assert "Choose q8, q4, f16 or q4cal" in joust("convert", TINY, gguf, "--profile", "q5").stderr
