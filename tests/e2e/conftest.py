import contextlib

import pytest
from browser import chromium, firefox, has_chromium
from fake_hub import FakeHub
from harness import Server
from scripted_arena import scripted_arena


@pytest.fixture
def hub(tmp_path):
    with FakeHub(tmp_path / "hf home") as running:
        yield running


@pytest.fixture
def serve(tmp_path, hub):
    """Starts a real server with these settings. Its models are the tiny checkpoints."""
    defaults = {
        "reward_models": "absent/reward,tiny/bert-reward",
        "guard_models": "absent/guard,tiny/qwen3-classifier",
        "evaluations": "none",
    }
    with contextlib.ExitStack() as stack:

        def start(**settings):
            env = {f"JOUST_{name.upper()}": value for name, value in (defaults | settings).items()}
            return stack.enter_context(Server(tmp_path, **env, **hub.env))

        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def arena(serve):
    with scripted_arena(serve(retirement="off")) as running:
        yield running


@pytest.fixture
def browser():
    """Chromium, or else the environment's Firefox. A test must leave no error in its console."""
    with chromium() if has_chromium() else firefox() as running:
        yield running
        assert running.new_errors() == []
