"""No caller can keep the others from the server, or have another's model blamed."""

import contextlib
import json
import resource
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from harness import BUILD, CHAT, Server, call, fetch, reading, wait_for
from history import BRIEF
from trials import QUICK, Host

HELLO = [{"role": "user", "content": "Hi"}]


@contextlib.contextmanager
def unanswered(server, count, path, body, key=None):
    """Requests whose sender stays connected, and never reads."""
    data = json.dumps(body)
    bearer = f"Authorization: Bearer {key}\r\n" if key else ""
    request = (
        f"POST {path} HTTP/1.1\r\n{bearer}Content-Type: application/json\r\n"
        f"Content-Length: {len(data)}\r\n\r\n{data}"
    )
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(socket.create_connection(address)).sendall(request.encode())
        yield


def queue_length(server):
    return reading(server.url, "joust_generation_queue_length", server.key)


def add_long_context(hub, repo, tokens):
    files = hub.add(repo).files
    config = json.loads(files["config.json"]) | {"max_position_embeddings": tokens}
    files["config.json"] = json.dumps(config).encode()


COSTLY_BODIES = {
    "too many values": b'{"chat_history":[],"x":[' + b"{}," * 2_790_000 + b"{}]}",
    "empty objects": b'{"chat_history":[],"x":[' + b"{}," * 990_000 + b"{}]}",
    "unknown members": b'{"chat_history":[],%b}'
    % b",".join(b'"%x":[]' % number for number in range(700_000)),
}


@pytest.mark.parametrize("kind", COSTLY_BODIES)
def test_costly_bodies_are_refused_or_take_turns_under_a_cap_on_memory(tmp_path, hub, kind):
    def cap():
        if BUILD.name == "build":  # A sanitizer reserves terabytes.
            resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    server = Server(tmp_path, JOUST_EVALUATIONS="none", **hub.env).start(preexec_fn=cap)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(10) as pool:
        stack.callback(server.stop)
        url, body = f"{server.url}/arena/battles", COSTLY_BODIES[kind]
        answers = list(pool.map(lambda _: fetch(url, body), range(10)))
        # A body that is read meets an arena without models.
        handled = 422 if kind == "too many values" else 409
        assert {answer.status for answer in answers} - {429} == {handled}
        assert max(len(answer.text) for answer in answers) < 10_000
        server.ok("leaderboard")


def test_a_form_of_countless_fields_is_refused(server):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    refusal = fetch(f"{server.url}/login", b"a&" * 4_000_000, headers=form)
    assert refusal.status == 422
    assert "over 10000 fields" in refusal.text


def test_visitors_cannot_keep_an_application_from_the_queue(serve):
    server = serve(generation_queue=16, address_header="X-Real-IP", request_timeout=300)
    app, go_on = server.new_key("shop", "app"), threading.Event()
    go_on.set()

    def reply(said):
        return "Soon." if said == "Hi" or go_on.wait(120) else ""

    def visit(address):
        return fetch(f"{server.url}/arena/battles", CHAT, headers={"X-Real-IP": address})

    with Host(one=reply, two=reply) as host, ThreadPoolExecutor(8) as pool:
        for name in ("one", "two"):
            server.deploy(host.model(name), **QUICK)
        go_on.clear()
        try:
            waiting = [pool.submit(visit, "first") for _ in range(2)]
            wait_for(lambda: queue_length(server) == 4)
            assert "all that one visitor may" in visit("first").text
            waiting += [pool.submit(visit, f"other {number}") for number in range(6)]
            wait_for(lambda: queue_length(server) == 16)
            chat = {"model": "champion", "messages": HELLO}
            assert call(f"{server.url}/v1/chat/completions", chat, app)[0] == 200
            wait_for(lambda: any(each.done() for each in waiting[:2]))
        finally:
            go_on.set()
        assert sorted(each.result().status for each in waiting) == [200] * 7 + [429]
    assert [row["num_errors"] for row in server.ok("leaderboard").values()] == [0, 0]


def test_a_developers_long_chats_neither_stop_nor_blame_a_rivals_model(server, hub):
    add_long_context(hub, "bob/long", 16384)
    bob, eve = (server.new_key(name, "developer") for name in ("bob", "eve"))
    victim = server.deploy("bob/long", bob, **BRIEF)
    server.deploy("tiny/qwen2", eve, **BRIEF)
    long_chat = {"model": victim, "n": 16, "max_tokens": 8192, "temperature": 0, "messages": HELLO}
    with unanswered(server, 24, "/v1/chat/completions", long_chat, eve):
        wait_for(lambda: queue_length(server) == 24)
        server.ok("battles", CHAT, server.new_key("shop", "app"))
        assert fetch(f"{server.url}/arena/battles", CHAT).status == 200
        assert queue_length(server) > 0
    assert server.record(victim)["num_errors"] == 0


def test_a_model_that_refuses_costs_no_battle_and_is_set_aside(serve):
    server = serve(pairing="uniform")
    for repo in ("tiny/llama", "tiny/qwen2"):
        server.deploy(repo, **BRIEF)
    fussy = server.deploy("tiny/llama", formatter={"memory_template": "{bot_name}" * 50}, **BRIEF)
    app, long_name = server.new_key("shop", "app"), CHAT | {"bot_name": "Captain Sable"}
    for _ in range(40):
        server.ok("battles", long_name, app)
    errors = {model: row["num_errors"] for model, row in server.ok("leaderboard").items()}
    assert errors.pop(fussy) == 3
    assert set(errors.values()) == {0}
    assert "keeps refusing" in server.log(fussy)

    def meets_it():
        battle = server.ok("battles", CHAT)["battle_id"]
        return fussy in server.ok(f"battles/{battle}/vote", {"winner": "tie"}).values()

    wait_for(meets_it)  # Other callers still get it.


def test_a_model_that_fails_costs_no_battle_and_is_set_aside(serve):
    server, broken = serve(pairing="uniform"), threading.Event()

    def flaky(_):
        return (401, {"error": {"message": "No."}}) if broken.is_set() else "Fine."

    with Host(one=lambda _: "One.", two=lambda _: "Two.", flaky=flaky) as host:
        *_, failing = [server.deploy(host.model(name), **QUICK) for name in ("one", "two", "flaky")]
        broken.set()
        for _ in range(40):
            server.ok("battles", CHAT)
    assert server.record(failing)["num_errors"] == 3
    assert "keeps failing" in server.log(failing)
    (problem,) = wait_for(lambda: server.ok("health").get("problems"))
    assert "cannot reply: 1 of 3" in problem["message"]


def test_long_submissions_do_not_keep_another_developers_waiting(server, hub):
    eve, bob = (server.new_key(name, "developer") for name in ("eve", "bob"))
    for name in ("eve/one", "eve/two"):
        hub.add(name, faults=["hang"])
    held = [server.submit(name, eve, **BRIEF) for name in ("eve/one", "eve/two", "tiny/gpt2")]
    wait_for(lambda: not any(hub.repos[name].faults for name in ("eve/one", "eve/two")))
    own_niceness = psutil.Process(server.process.pid).nice()
    assert {child.nice() for child in server.children()} == {min(own_niceness + 10, 19)}
    server.deploy("tiny/qwen2", bob, **BRIEF)
    assert [server.record(model)["status"] for model in held] == ["pending"] * 3


def test_developers_take_turns_at_experiments(server):
    def arms_of(key):
        return [{"submission": server.deploy("tiny/llama", key, **BRIEF)} for _ in range(2)]

    eve, bob = (server.new_key(name, "developer") for name in ("eve", "bob"))
    arms = arms_of(eve)
    for number in range(21):
        server.ok("experiments", {"name": f"eve-{number}", "arms": arms}, eve)
    status, message = server.refusal("experiments", {"name": "more", "arms": arms}, eve)
    assert (status, "20 queued experiments" in message) == (422, True)
    server.ok("experiments", {"name": "bobs", "arms": arms_of(bob)}, bob)
    server.ok("experiments/eve-0/stop", {})
    assert server.ok("experiments/bobs")["state"] == "running"
