"""The access matrix of a worker: every route, with its token, with another, and with none."""

import pytest
from harness import CHAT, TINY, Daemon, fetch, joust, scrape

TOKEN = "the worker's own"
ASKED = {"message": "Hello?", "reply": "Hello!"}
# A probe carries no token. Any other route gives this status with one: 404 where another kind of
# worker serves it, and 400 for a body that is not its own.
PROBES = {("GET", path) for path in ("/", "/health", "/v2/health/live", "/v2/health/ready")}
GUARDED = {
    ("GET", "/metrics"): (None, 200),
    ("GET", "/v1/machine"): (None, 200),
    ("GET", "/v1/models"): (None, 200),
    ("GET", "/v1/models/{}"): (None, 200),
    ("POST", "/v1/completions"): ({"prompt": "Hi", "max_tokens": 1}, 200),
    ("POST", "/v1/models/{}:predict"): (CHAT, 200),
    ("POST", "/v1/models/{}:stream"): (CHAT, 200),
    ("POST", "/v1/models/{}:explain"): (CHAT, 501),
    ("POST", "/v1/models/{}:judge"): (ASKED, 404),
    ("POST", "/v1/models/{}:compare"): (CHAT, 404),
    ("POST", "/v1/models/{}:score"): (CHAT, 404),
    ("GET", "/v1/adapters"): (None, 200),
    ("POST", "/v1/adapters"): ({"keep": []}, 200),
    ("POST", "/v1/adapters/{}"): (b"", 400),
    ("GET", "/v2"): (None, 200),
    ("GET", "/v2/models"): (None, 200),
    ("GET", "/v2/models/{}"): (None, 200),
    ("GET", "/v2/models/{}/ready"): (None, 200),
    ("POST", "/v2/models/{}/infer"): ({}, 400),
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worker")
    joust("convert", TINY / "llama", folder / "pip.gguf", check=True)
    arguments = ("worker", folder / "pip.gguf", "--scratch", folder / "scratch")
    with Daemon(folder, *arguments, env={"JOUST_WORKER_TOKEN": TOKEN}) as worker:
        yield worker.url


def test_the_table_has_every_route(url):
    samples = scrape(url, TOKEN)["joust_http_requests_in_flight"]
    routes = {(sample.labels["method"], sample.labels["route"]) for sample in samples}
    assert routes == PROBES | set(GUARDED)


@pytest.mark.parametrize("route", sorted(PROBES), ids=" ".join)
def test_a_probe_needs_no_token(url, route):
    assert fetch(url + route[1]).status == 200


@pytest.mark.parametrize("route", GUARDED, ids=" ".join)
def test_only_the_token_gets_through(url, route):
    body, status = GUARDED[route]
    address = url + route[1].format("pip")
    for key in (None, TOKEN[:-1], TOKEN + "x"):
        assert fetch(address, body, key).status == 401
    assert fetch(address, body, TOKEN).status == status
