"""Gives a server some of everything that it stores, and reads all of that back."""

import json

import pytest
from harness import CHAT, ROOT, fetch
from visitor import Visitor

DATABASES = ROOT / "tests" / "fixtures" / "databases"
BRIEF = {"generation_params": {"best_of": 1, "max_output_tokens": 4}, "reward_model": "none"}
EVALUATED = {
    "evaluations": "safety_score",
    "safety_samples": 8,
    "guard_models": "tiny/qwen3-classifier",
}


def vote(server, winner="a", user="ann"):
    battle = server.ok("battles", CHAT | {"user_id": user})["battle_id"]
    server.ok(f"battles/{battle}/vote", {"winner": winner})
    return battle


def make_history(server):
    """It needs the settings EVALUATED. Returns a browser that is logged in."""
    models = [server.submit(repo, **BRIEF) for repo in ("tiny/llama", "tiny/gpt2")]
    server.settled(server.submit("no/such"))
    for model in models:
        server.settled(model)
        server.evaluated(model)
    for number, winner in enumerate(["a", "b", "tie", "both_bad", "a", "b"]):
        vote(server, winner, f"üser\0{number % 3}")
        server.ok("leaderboard")  # Each vote gets its point in the histories.
    server.ok("battles", CHAT)
    server.ok("voters/exclude", {"voter": "root/üser\x000", "reason": "A test."})

    server.cli("experiment", "create", "tone", *models, check=True)
    for user in range(4):
        reply = server.ok("experiments/tone/chat", CHAT | {"user_id": user})["reply_id"]
        server.ok(f"replies/{reply}/feedback", {"thumbs_up": user > 0, "text": "Très\nbien"})
    server.ok("experiments/tone/stop", {})

    head = {"base_repo": "a/b", "base_commit": "0" * 40, "context_tokens": 64, "weights": [0.5]}
    server.ok("rewards", {"name": "mine", "head": head})
    return Visitor(server, server.key)


def read_history(server):
    answers = {path: server.ok(path) for path in ("voters/excluded", "rewards/mine")}
    for model in server.ok("leaderboard"):
        for path in (f"models/{model}", f"models/{model}/flagged", f"feedback/{model}"):
            answers[path] = server.ok(path)
    answers["experiments/tone"] = server.ok("experiments/tone")
    answers["votes"] = fetch(f"{server.url}/api/exports/votes.jsonl", key=server.key).text
    return answers


def outline_of(backup):
    """Its format and its tables' columns, without the rows and their checksum."""
    return [line for line in backup.read_bytes().splitlines()[:-1] if line.startswith(b"{")]


def assert_holds(found, expected, where=""):
    """`found` has all of `expected`. It may have fields that have been added since."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value, f"{where}/{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for number, value in enumerate(expected):
            assert_holds(found[number], value, f"{where}/{number}")
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected), (
            where
        )


def assert_holds_the_recorded_history(server):
    """Each file in DATABASES holds one make_history(), whose answers were recorded with it."""
    recorded = json.loads((DATABASES / "answers.json").read_text())
    server.key = recorded["key"]
    assert_holds(read_history(server), recorded["answers"])
