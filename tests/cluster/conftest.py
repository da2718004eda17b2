import contextlib
import itertools

import pytest
from fake_hub import FakeHub
from harness import Server
from kube import start_kube
from minio import FaultyProxy, start_minio
from node import Node
from postgres import Postgres


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as running:
        yield running


@pytest.fixture
def hub(tmp_path):
    with FakeHub(tmp_path / "hf home") as running:
        yield running


@pytest.fixture
def serve(tmp_path, hub):
    """Starts a real server, each in a folder of its own. Its models are the tiny checkpoints."""
    defaults = {"reward_models": "tiny/bert-reward", "evaluations": "none"}
    numbers = itertools.count(1)
    with contextlib.ExitStack() as stack:

        def start(variables=None, **settings):
            folder = tmp_path / f"server {next(numbers)}"
            folder.mkdir()
            env = {f"JOUST_{name.upper()}": value for name, value in (defaults | settings).items()}
            return stack.enter_context(Server(folder, **(hub.env | env | (variables or {}))))

        yield start


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with start_minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture
def proxy(minio):
    with FaultyProxy(minio.url) as running:
        yield running


@pytest.fixture(scope="session")
def kube(tmp_path_factory):
    with start_kube(tmp_path_factory.mktemp("kube")) as running:
        yield running


@pytest.fixture
def node(kube, tmp_path):
    with Node(kube, tmp_path / "node") as running:
        yield running


@pytest.fixture
def namespace(kube, node):
    return kube.new_namespace()
