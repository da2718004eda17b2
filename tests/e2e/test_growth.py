"""What one caller stores is bounded, and what is of no use can go."""

import contextlib
import json
import re
import sqlite3

from fake_hub import COMMIT
from harness import CHAT, TINY, call, fetch, wait_for
from history import BRIEF
from trials import chat
from visitor import Visitor

HEAD = {"base_repo": "tiny/llama", "base_commit": COMMIT, "context_tokens": 64, "weights": [1]}


def query(server, select):
    with contextlib.closing(sqlite3.connect(server.data / "joust.db")) as database:
        return database.execute(select).fetchall()


def test_an_id_is_refused_past_its_limit(server):
    model = server.deploy("tiny/llama", **BRIEF)
    for field in ("user_id", "conversation_id"):
        server.ok(f"models/{model}/chat", CHAT | {field: "x" * 4096})
        status, message = server.refusal(f"models/{model}/chat", CHAT | {field: "x" * 4097})
        assert (status, field in message, "4096" in message) == (422, True, True)
    body = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "user": "x" * 4097}
    assert call(f"{server.url}/v1/chat/completions", body, server.key)[0] == 422
    assert query(server, "SELECT count(*) FROM replies") == [(2,)]


def test_a_visitor_stores_bounded_battles_up_to_a_daily_amount(serve):
    server = serve(visitor_storage_mb=1, address_header="X-Real-IP")
    for repo in ("tiny/llama", "tiny/qwen2"):
        server.deploy(repo, **BRIEF)
    # Each of these characters is stored as six bytes.
    history = [{"sender": "user", "message": "\1" * 70_000}]
    body = CHAT | {"memory": "\1" * 20_000, "prompt": "\1" * 20_000, "chat_history": history}

    def visit(address):
        return fetch(f"{server.url}/arena/battles", body, headers={"X-Real-IP": address})

    assert [visit("greedy").status for _ in range(13)] == [200] * 11 + [429] * 2
    assert query(server, "SELECT max(length(conversation)) FROM battles")[0][0] < 97 << 10
    refusal = visit("greedy")
    assert "visitor_storage_mb" in refusal.text
    assert int(refusal.headers["Retry-After"]) > 60
    assert visit("another").status == 200
    server.ok("battles", body)


def test_reasons_feedback_and_events_count_as_stored(serve):
    server = serve(application_storage_mb=1)
    arms = [f"{name}={server.deploy(f'tiny/{name}', **BRIEF)}" for name in ("llama", "qwen2")]
    server.cli("experiment", "create", "tone", *arms, check=True)

    def rounds_until_refused(name, send):
        key = server.new_key(name, "app")
        return next(done for done in range(400) if send(key) == 429)

    def give_feedback(key):
        status, answer = server.api("experiments/tone/chat", CHAT | {"user_id": "u"}, key)
        if status == 200:
            server.ok(f"replies/{answer['reply_id']}/feedback", {"text": "x" * 8000}, key)
        return status

    def give_reason(key):
        status, answer = server.api("battles", CHAT, key)
        if status == 200:
            vote = {"winner": "a", "reason": "x" * 2000}
            server.ok(f"battles/{answer['battle_id']}/vote", vote, key)
        return status

    def report(key):
        user = {"user_id": "x" * 4000}
        status, _ = server.api("experiments/tone/metrics", user | {"metric": "m"}, key)
        if status == 404:  # Only a user who has chatted has metrics.
            server.ok("experiments/tone/chat", CHAT | user, key)
        return status

    # Each row counts 1,000 bytes beside its texts.
    assert 80 < rounds_until_refused("feedback", give_feedback) <= (1 << 20) // 10_000 + 1
    assert 150 < rounds_until_refused("reasons", give_reason) <= (1 << 20) // 4000 + 1
    assert 200 < rounds_until_refused("events", report) <= (1 << 20) // 5000 + 1


def test_a_battle_without_a_vote_expires(serve):
    server = serve(unvoted_retention=2)
    for repo in ("tiny/llama", "tiny/qwen2"):
        server.deploy(repo, **BRIEF)
    voted, skipped, newest = (server.ok("battles", CHAT)["battle_id"] for _ in range(3))
    server.ok(f"battles/{voted}/vote", {"winner": "a"})
    assert len(server.ok("battles?words=egg")["battles"]) == 3
    wait_for(lambda: server.api(f"battles/{skipped}")[0] == 404)
    assert server.api(f"battles/{skipped}/vote", {"winner": "a"})[0] == 404
    found = server.ok("battles?words=egg")["battles"]
    assert [battle["battle_id"] for battle in found] == [newest, voted]
    assert server.ok("ratings")["votes"] == 1


def test_a_developers_records_are_limited_and_failed_ones_can_be_deleted(serve):
    server = serve(developer_records_mb=1)
    eve = server.new_key("eve", "developer")
    large = {"model_repo": "no/such", "formatter": {"memory_template": "\1" * 50_000}}
    failed = [server.ok("models/submit", large, eve)["submission_id"] for _ in range(3)]
    status, message = server.refusal("models/submit", large, eve)
    assert (status, "joust delete" in message) == (422, True)
    assert len(fetch(f"{server.url}/api/leaderboard").text) < 1 << 20

    for model in failed:
        server.settled(model)
    assert "deleted" in server.cli("delete", failed[2], check=True).stdout
    owner = Visitor(server, eve)
    assert "Delete" in owner.get(f"/models/{failed[1]}").text
    assert owner.post(f"/models/{failed[1]}/delete").status == 303
    assert list(server.ok("leaderboard")) == failed[:1]
    assert server.api(f"models/{failed[2]}")[0] == 404
    assert query(server, "SELECT DISTINCT submission FROM log") == [(failed[0],)]
    assert server.ok("models/submit", large, eve)["submission_id"] == "no-such_v4"

    served = server.deploy("tiny/llama", eve, **BRIEF)
    for action in ("deactivate", "teardown"):
        server.ok(f"models/{served}/{action}", {})
    assert "has served" in server.refusal(f"models/{served}/delete", {})[1]


def test_a_developers_files_are_limited(serve):
    server = serve(developer_disk_mb=1)
    eve, bob = (server.new_key(name, "developer") for name in ("eve", "bob"))
    server.deploy("tiny/llama", eve, **BRIEF)
    server.stop()
    (file,) = (server.data / "artifacts").glob("*.gguf")
    with file.open("ab") as grown:
        grown.write(bytes(1 << 20))
    file.with_suffix(".gguf.sha256").unlink()
    server.start()
    refused = server.settled(server.submit("tiny/qwen2", eve, **BRIEF))
    assert "developer_disk_mb" in refused["logs"][-1]["entry"]
    server.deploy("tiny/qwen2", bob, **BRIEF)


def test_a_trained_head_can_be_deleted_once_nothing_needs_it(server):
    ann = server.new_key("ann", "developer")
    width = json.loads((TINY / "llama" / "config.json").read_text())["hidden_size"]
    server.ok("rewards", {"name": "taste", "head": HEAD | {"weights": [1] * width}}, ann)
    model = server.deploy("tiny/llama", **BRIEF | {"reward_model": "trained:taste"})
    for action in ("deactivate", "teardown"):
        assert f"in use by {model}" in server.refusal("rewards/taste/delete", {}, ann)[1]
        server.ok(f"models/{model}/{action}", {})
    deleted = server.cli("reward", "delete", "trained:taste", check=True)
    assert deleted.stdout == "trained:taste is deleted.\n"

    for number in range(100):
        server.ok("rewards", {"name": f"r{number}", "head": HEAD}, ann)
    assert server.refusal("rewards", {"name": "taste", "head": HEAD}, ann)[0] == 422
    server.ok("rewards/r0/delete", {}, ann)
    server.ok("rewards", {"name": "taste", "head": HEAD}, ann)


def pages_of(server, path):
    pages = []
    while path:
        response = fetch(server.url + path, key=server.key)
        pages.append(json.loads(response.text))
        (path,) = re.findall(r'<(.*)>; rel="next"', response.headers["Link"] or "") or [None]
    return pages


def test_each_long_listing_can_be_paged(server):
    arms = [{"submission": server.deploy("tiny/llama", **BRIEF)} for _ in range(3)]
    given = [{"model_name": name, "replies": [name]} for name in ("one", "two")]
    trial = {"conversations": [chat("Hi")], "contenders": given, "judge": "none", "guard": "none"}
    for name in ("c", "a", "b"):
        server.ok("rewards", {"name": name, "head": HEAD})
        server.ok("trials", trial | {"name": name})
        server.ok("experiments", {"name": name, "arms": arms})
        server.ok("battles", CHAT | {"user_id": f"{name} & é"})
        server.ok("voters/exclude", {"voter": f"root/{name} & é"})

    for path, ids_in in {
        "leaderboard": list,
        "latest_leaderboard": lambda page: list(page["leaderboard_dict"]),
        "models": list,
        "rewards": lambda page: [each["name"] for each in page["trained"]],
        "trials": lambda page: [each["trial_id"] for each in page],
        "experiments": lambda page: [each["name"] for each in page],
        "voters/excluded": lambda page: [each["voter"] for each in page],
    }.items():
        (whole,) = map(ids_in, pages_of(server, f"/api/{path}"))
        first, second = map(ids_in, pages_of(server, f"/api/{path}?limit=2"))
        assert (len(first), first + second) == (2, sorted(whole)), path
        assert "from 1 to 1000" in server.refusal(f"{path}?limit=0")[1]


def test_a_huge_config_is_refused_before_it_is_downloaded(server, hub):
    hub.add("a/huge").files["config.json"] = b'{"x": [%b{}]}' % (b"{}," * 6_000_000)
    log = server.log(server.settled(server.submit("a/huge", **BRIEF))["submission_id"])
    assert "config.json of a/huge has 18" in log
    assert "The converter died" not in log
    assert not [path for path, _ in hub.requests if path.endswith("/config.json")]
