"""Webhooks, received by a server on loopback."""

import base64
import hashlib
import hmac
import http.server
import json
import signal
import threading

import pytest
from harness import CHAT, wait_for
from test_arena import QUICK, deploy_known
from trials import chat


class Receiver(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status = 200
        self.calls = []  # The path, the headers and the body of each.
        self.hangs = threading.Semaphore(0)
        self.hung_port = None  # That of the caller who gets no answer.

    def hang_next(self):
        self.hung_port = None
        self.hangs.release()

    def events(self, path):
        return [json.loads(body) for where, _, body in self.calls if where == path]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.hangs.acquire(blocking=False):
            self.server.hung_port = self.client_address[1]
            self.rfile.read()
            return
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.server.calls.append((self.path, self.headers, body))

    def log_request(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def is_signed(secret, headers, body):
    """As the Standard Webhooks specification says to check it."""
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    key = base64.b64decode(secret.removeprefix("whsec_"))
    code = base64.b64encode(hmac.digest(key, signed, hashlib.sha256)).decode()
    return headers["webhook-signature"] == f"v1,{code}"


def test_every_event_is_told_once_and_signed(serve, receiver):
    server = serve(keep=1)
    secret = server.ok("webhooks", {"url": f"{receiver.url}/all"})["secret"]
    flags = ["--developer", "ann", "--event", "submission.failed"]
    server.cli("webhooks", "add", *flags, f"{receiver.url}/ann", check=True)
    short, long = deploy_known(server, 2).values()
    failed = [server.submit("no/such", key) for key in (server.new_key("ann", "developer"), None)]
    given = [{"model_name": name, "replies": [name]} for name in ("one", "two")]
    trial = server.ok(
        "trials", {"conversations": [chat("Hi")], "contenders": given, "judge": "none"}
    )
    battles = [server.ok("battles", CHAT) for _ in range(120)]
    for battle in battles:
        winner = "a" if len(battle["a"]["text"]) > len(battle["b"]["text"]) else "b"
        server.ok(f"battles/{battle['battle_id']}/vote", {"winner": winner})

    expected = [
        *(("submission.deployed", model) for model in (short, long)),
        *(("submission.failed", model) for model in failed),
        *(("champion.changed", model) for model in (short, long)),
        ("submission.retired", short),
        ("trial.finished", trial["trial_id"]),
    ]
    wait_for(lambda: len(receiver.calls) > len(expected))
    told = [
        (e["type"], e["data"].get("trial_id") or e["data"]["submission_id"])
        for e in receiver.events("/all")
    ]
    assert sorted(told) == sorted(expected)
    assert [event["data"]["submission_id"] for event in receiver.events("/ann")] == failed[:1]
    assert all(is_signed(secret, *call) == (path == "/all") for path, *call in receiver.calls)
    assert secret not in json.dumps(server.ok("webhooks"))


def test_a_delivery_outlasts_a_refusal_and_a_crash_and_follows_no_redirect(server, receiver):
    hook = server.ok("webhooks", {"url": f"{receiver.url}/hook", "events": ["submission.deployed"]})

    def deliveries():
        return server.ok("webhooks")["webhooks"][0]["deliveries"]

    receiver.status = 307
    server.deploy("tiny/llama", generation_params=QUICK)
    wait_for(lambda: deliveries()[0]["error"] == "It answered with the status 307")
    server.stop(signal.SIGKILL)
    receiver.status = 204
    receiver_had = len(receiver.calls)
    server.start()
    wait_for(lambda: deliveries()[0]["state"] == "delivered")
    assert len(receiver.calls) == receiver_had + 1
    assert len({(path, headers["webhook-id"], body) for path, headers, body in receiver.calls}) == 1

    server.cli("webhooks", "test", hook["webhook_id"], check=True)
    wait_for(lambda: "test  delivered" in server.cli("webhooks", "list").stdout)
    server.cli("webhooks", "remove", hook["webhook_id"], check=True)
    assert server.ok("webhooks") == {"webhooks": []}


def test_a_webhook_needs_a_web_address_and_known_events(server, receiver):
    for url in ("ftp://127.0.0.1/x", "127.0.0.1", "http://", f"{receiver.url}/a\r\nb"):
        assert "url must be an address" in server.refusal("webhooks", {"url": url})[1]
    said = server.refusal("webhooks", {"url": receiver.url, "events": ["deployed"]})[1]
    assert "choose among trial.finished" in said
