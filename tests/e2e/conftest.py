import pytest
from fake_hub import FakeHub
from harness import Server


@pytest.fixture
def hub(tmp_path):
    with FakeHub(tmp_path / "hf home") as running:
        yield running


@pytest.fixture
def server(tmp_path, hub):
    """A real server, whose models are the tiny checkpoints."""
    with Server(
        tmp_path, JOUST_REWARD_MODELS="absent/reward,tiny/bert-reward", **hub.env
    ) as running:
        yield running
