"""A/B tests and feedback, as an application and a developer use them."""

import hashlib
import re
import signal
import statistics

import pytest
from harness import CHAT, wait_for
from visitor import Visitor


def expected_arm(experiment, user):
    point = int(hashlib.sha256(f"{experiment}:{user}".encode()).hexdigest()[:13], 16) / 2**52
    return "old" if point < 0.25 else "new"


def test_users_keep_their_arm_and_the_report_adds_up_their_feedback(server):
    small = {"best_of": 1, "max_output_tokens": 4}
    models = {
        "old": server.deploy("tiny/llama", generation_params=small),
        "new": server.deploy("tiny/gpt2", generation_params=small),
    }
    arms = [f"old={models['old']}:25%", f"new={models['new']}:75%"]
    server.cli("experiment", "create", "tone", *arms, check=True)
    app = server.new_key("app", "app")
    server.ok("battles", CHAT, app)  # The arms were deployed, so they go on battling.

    def chat(user, **feedback):
        answer = server.ok("experiments/tone/chat", CHAT | {"user_id": user}, app)
        assert answer["arm"] == expected_arm("tone", user)
        assert answer["served_by"] == models[answer["arm"]]
        server.ok(f"replies/{answer['reply_id']}/feedback", feedback, app)

    users = range(24)
    for user in users:
        chat(user, thumbs_up=user % 3 > 0)
    server.stop(signal.SIGKILL)
    server.start()
    for user in users:
        chat(user, retried=user % 2 == 0)

    report = server.ok("experiments/tone")
    for arm in report["arms"]:
        own = [user for user in users if expected_arm("tone", user) == arm["name"]]
        retries = sum(user % 2 == 0 for user in own)
        metrics = arm["metrics"]
        assert (arm["users"], arm["replies"]) == (len(own), 2 * len(own))
        assert metrics["retry_rate"]["value"] == retries / (2 * len(own))
        assert metrics["conversation_length"]["value"] == (2 * len(own) - retries) / len(own)
        assert metrics["next_day_return"] is None
        assert metrics["thumbs_up_rate"]["value"] == sum(user % 3 > 0 for user in own) / len(own)
    old, new = (arm["metrics"]["thumbs_up_rate"]["value"] for arm in report["arms"])
    difference = report["arms"][1]["differences"]["thumbs_up_rate"]
    assert difference["interval"][0] < difference["value"] == new - old < difference["interval"][1]
    assert report["warnings"] == []

    # An application that loses one arm's users.
    for user in [u for u in range(100, 300) if expected_arm("tone", u) == "old"]:
        chat(user, retried=False)
    shown = server.cli("experiment", "show", "tone", check=True).stdout
    assert "minus old" in shown
    assert "Warning: The users are not split as the weights say" in shown


def test_the_queue_moves_on_by_itself(server):
    model = server.deploy("tiny/llama")
    arms = [{"name": name, "submission": model} for name in "ab"]
    server.ok("experiments", {"name": "first", "arms": arms})
    queued = server.ok("experiments", {"name": "second", "arms": arms, "duration": "1s"})
    assert (queued["state"], queued["started"]) == ("queued", None)
    user = CHAT | {"user_id": "u"}
    assert "has not started" in server.refusal("experiments/second/chat", user)[1]
    assert "user_id is missing" in server.refusal("experiments/first/chat", CHAT)[1]

    server.ok("experiments/first/stop", {})
    wait_for(lambda: server.ok("experiments/second")["state"] == "ended")
    assert server.record(model)["status"] == "deployed"
    assert "has ended" in server.refusal("experiments/second/chat", user)[1]
    assert server.cli("experiment", "list", check=True).stdout.count("ended") == 2


def test_all_faults_of_an_experiment_come_in_one_message(server):
    arms = [{"submission": "x", "weight": 0}, {"submission": "x"}]
    status, message = server.refusal("experiments", {"name": "a b", "arms": arms, "duration": "x"})
    assert status == 400
    for fault in ("name must be", "arms[0].weight must be", "two named x", "duration: 'x'"):
        assert fault in message
    assert server.ok("experiments") == []


def test_a_developer_reads_feedback_unless_it_is_private(server):
    model = server.deploy("tiny/llama")
    app = server.new_key("app", "app")
    said, private = (
        f"replies/{server.ok(f'models/{model}/chat', CHAT | {'user_id': 'a_b'}, app)['reply_id']}"
        for _ in range(2)
    )
    server.ok(f"{said}/feedback", {"thumbs_up": False}, app)
    server.ok(f"{said}/feedback", {"thumbs_up": True, "text": "Lovely\x1b[2J"}, app)
    server.ok(f"{private}/feedback", {"thumbs_up": False, "text": "Secret", "public": False}, app)
    assert server.api(f"{said}/feedback", {"text": "x"}, server.new_key("other", "app"))[0] == 404
    assert server.api(f"{said}/feedback", {}, app)[0] == 400
    assert server.api(f"{said}/feedback", {"thumbs_up": "yes"}, app)[0] == 400

    page, record = server.ok(f"feedback/{model}"), server.record(model)
    assert page["thumbs_up"] == page["thumbs_down"] == record["thumbs_up"] == 1
    items = {item["public"]: item for item in page["feedback"].values()}
    assert items[True]["messages"][0]["content"] == "How do I boil an egg?"
    assert not re.search("Secret|egg", str(items[False]))
    for key in page["feedback"]:
        assert re.fullmatch(r"_bot_[0-9a-f-]{36}_[0-9a-f]{16}_\d{13}_\d{10}", key)
    shown = server.cli("feedback", model, check=True).stdout
    assert "Lovely" in shown
    assert "\x1b" not in shown


def test_the_applications_own_metrics_are_compared_by_user(arena):
    server = arena.server
    server.cli(
        "experiment", "create", "tone", f"old={arena.steady}", f"new={arena.patchy}", check=True
    )
    spent = {"old": [], "new": []}
    for user in range(30):
        arm = server.ok("experiments/tone/chat", CHAT | {"user_id": user}, arena.app)["arm"]
        prices = [2.5] * (user % 3) if arm == "new" else [1.0] * (user % 2)
        spent[arm].append(sum(prices))
        for number, price in enumerate(prices):
            event = {"user_id": user, "metric": "spend", "value": price, "event_id": number}
            sent = [server.ok("experiments/tone/metrics", event, arena.app) for _ in range(2)]
            assert [answer["duplicate"] for answer in sent] == [False, True]
    server.ok("experiments/tone/stop", {})
    server.ok(
        "experiments/tone/metrics", {"user_id": 0, "metric": "day7", "value": True}, arena.app
    )

    report = server.ok("experiments/tone")
    assert report["own_metrics"] == [
        name + suffix for name in ("day7", "spend") for suffix in ("", ".reported", ".share")
    ]
    for arm in report["arms"]:
        totals = spent[arm["name"]]
        assert arm["metrics"]["spend"]["value"] == pytest.approx(statistics.mean(totals))
        assert arm["metrics"]["spend.reported"]["value"] == pytest.approx(
            statistics.mean(filter(None, totals))
        )
        assert arm["metrics"]["spend.share"]["value"] == pytest.approx(
            statistics.mean(map(bool, totals))
        )
    difference = report["arms"][1]["differences"]["spend"]
    assert difference["value"] == pytest.approx(
        statistics.mean(spent["new"]) - statistics.mean(spent["old"])
    )
    error = sum(statistics.variance(each) / len(each) for each in spent.values()) ** 0.5
    assert 1.96 < (difference["interval"][1] - difference["value"]) / error < 2.3  # Student's t.
    assert "spend.share" in server.cli("experiment", "show", "tone", check=True).stdout
    assert "spend, per user" in Visitor(server, server.key).get("/experiments/tone").text

    def refusal(**event):
        return server.refusal("experiments/tone/metrics", {"user_id": 0} | event, arena.app)

    assert "has not chatted" in refusal(user_id="stranger", metric="spend")[1]
    assert "Joust measures itself" in refusal(metric="retry_rate")[1]
    for number in range(14):
        server.ok("experiments/tone/metrics", {"user_id": 0, "metric": f"m{number}"}, arena.app)
    assert refusal(metric="one-too-many")[0] == 422
    server.ok("experiments/tone/metrics", {"user_id": 0, "metric": "spend"}, arena.app)
