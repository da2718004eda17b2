"""Pairing, retirement, voters and exports, on a running server."""

import csv
import io
import json
import urllib.request
from collections import Counter

import pytest
from harness import CHAT, DIRECT, call, joust, wait_for

QUICK = {"best_of": 1, "max_output_tokens": 4, "max_input_tokens": 100}


def deploy(server, count):
    return [server.deploy("tiny/llama", generation_params=QUICK) for _ in range(count)]


def deploy_known(server, count):
    """Submissions whose replies a voter can tell apart: each is greedy, to another length."""
    replies = {}
    for tokens in range(2, 2 + 3 * count, 3):
        params = QUICK | {"temperature": 0, "max_output_tokens": tokens, "stopping_words": []}
        model = server.deploy("tiny/llama", generation_params=params, reward_model="none")
        replies[server.ok(f"models/{model}/chat", CHAT)["model_output"]] = model
    assert len(replies) == count
    return replies


def vote(server, prefer, key=None, **more):
    """One battle, won by the reply that `prefer` rates higher. Gives the two submissions."""
    battle = server.ok("battles", CHAT | more, key)
    winner = max("ab", key=lambda side: prefer(battle[side]["text"]))
    names = server.ok(f"battles/{battle['battle_id']}/vote", {"winner": winner}, key)
    return names["a"], names["b"]


def test_losers_are_retired_on_evidence_but_not_the_anchor_nor_a_protected_one(serve):
    server = serve(keep=1, retirement="dry_run", pairing="uniform", anchor="tiny-llama_v1=1200")
    anchor, held, loser, best = deploy_known(server, 4).values()
    server.cli("experiment", "create", "hold", f"a={held}", f"b={held}", check=True)
    for _ in range(400):
        vote(server, len)
    assert server.record(anchor)["celo_rating"] == 1200
    assert server.record(best)["rank_range"] == [1, 1]

    decisions = server.ok("retirement", key="")["decisions"]
    rulings = [decisions[model]["ruling"] for model in (anchor, held, loser, best)]
    assert rulings == ["exempt", "exempt", "below_cut", "in_top"]
    assert "It has lost" in server.cli("retirement", check=True).stdout
    wait_for(lambda: "This is a dry run, so it stays." in server.log(loser))
    assert server.record(loser)["status"] == "deployed"

    server.stop()
    server.env["JOUST_RETIREMENT"] = "on"
    server.start()
    wait_for(lambda: server.record(loser)["status"] == "inactive")
    assert f"below the cut, which {best} sets" in server.record(loser)["logs"][-1]["entry"]
    statuses = server.ok("models/")
    assert [statuses[m] for m in (anchor, held, best)] == ["deployed", "protected", "deployed"]
    assert loser not in {model for _ in range(20) for model in vote(server, len)}


def test_adaptive_pairing_favours_the_leaders_and_lets_a_newcomer_in(serve):
    server = serve(retirement="off", keep=1)
    worst, *_, best = deploy_known(server, 4).values()
    for _ in range(500):
        vote(server, len)
    late = [vote(server, len) for _ in range(200)]
    shown = Counter(model for pair in late for model in pair)
    assert shown[best] > 2 * shown[worst]
    assert 0.3 < sum(a == best for a, _ in late) / shown[best] < 0.7

    (newcomer,) = deploy(server, 1)
    assert any(newcomer in vote(server, len) for _ in range(60))


def test_history_matrix_and_the_controlled_rating(server):
    short, long = deploy_known(server, 2).values()
    for i in range(30):
        vote(server, len if i % 3 else lambda text: -len(text))
    server.ok(f"battles/{server.ok('battles', CHAT)['battle_id']}/vote", {"winner": "both_bad"})

    cell = {"wins": 20, "losses": 10, "ties": 0, "both_bad": 1, "score": 20.5 / 31}
    assert server.ok("ratings/matrix", key="")[long] == {short: cell}
    assert server.ok(f"ratings/matrix?ids={short}") == {short: {}}
    assert server.api("ratings/matrix?ids=nobody")[0] == server.api("ratings/history/x")[0] == 404

    history, record = server.ok(f"ratings/history/{long}", key=""), server.record(long)
    assert [point["num_battles"] for point in history[:3]] == [1, 2, 3]
    assert (history[-1]["num_battles"], history[-1]["rating"]) == (31, record["celo_rating"])
    low, high = record["controlled_rating_interval"]
    assert low < record["controlled_rating"] < high
    fit = server.ok("ratings", key="")
    assert fit["votes"] == 31
    assert fit["length_effect"]["provisional"]  # One model is always the longer.


def test_a_timeout_voids_the_battle_and_counts_against_that_model_alone(serve):
    server = serve(request_timeout=3)
    stuck, fine = (server.deploy(f"tiny/{m}", generation_params=QUICK) for m in ("llama", "gpt2"))
    vote(server, len)
    worker = next(w for w in server.workers() if "tiny-llama" in " ".join(w.cmdline()))
    worker.suspend()
    wait_for(lambda: worker.status() == "stopped")
    status, message = server.refusal("battles", CHAT)
    worker.resume()
    assert status == 504
    assert "tiny" not in message
    board = server.ok("leaderboard")
    assert [(board[m]["num_errors"], board[m]["error_rate"]) for m in (stuck, fine)] == [
        (1, 0.5),
        (0, 0),
    ]
    assert board[stuck]["num_battles"] == 1


def test_a_visitors_seed_is_ignored_and_a_long_conversation_is_stored_in_part(server):
    deploy(server, 2)
    history = [{"sender": "user", "message": "so " * 100_000}] * 3
    body = CHAT | {"seed": 7, "chat_history": history}
    battles = [call(f"{server.url}/arena/battles", body)[1] for _ in range(4)]
    assert len({battle[side]["text"] for battle in battles for side in "ab"}) > 2
    for battle in battles:
        call(f"{server.url}/arena/battles/{battle['battle_id']}/vote", {"winner": "a"})
    line = server.cli("export", "preferences.jsonl").stdout.splitlines()[0]
    assert 60_000 < len(line) < 70_000


def test_each_voter_has_a_rate_and_their_own_battles(serve):
    server = serve(voter_rate=2, address_header="X-Forwarded-For")
    deploy(server, 2)
    answers = [server.api("battles", CHAT | {"user_id": "ann"}) for _ in range(3)]
    assert [status for status, _ in answers] == [200, 200, 429]
    assert "2 battles a minute" in answers[2][1]["error"]["message"]
    server.ok("battles", CHAT | {"user_id": "bob"})

    ballot = f"battles/{answers[0][1]['battle_id']}/vote"
    assert server.api(ballot, {"winner": "a", "user_id": "bob"})[0] == 404
    server.ok(ballot, {"winner": "a", "user_id": "ann"})

    page = f"{server.url}/arena/battles"
    assert [call(page, CHAT | {"user_id": name})[0] for name in "xyz"] == [200, 200, 429]
    headers = {"Content-Type": "application/json", "X-Forwarded-For": "127.0.0.1, 192.0.2.7"}
    with DIRECT.open(urllib.request.Request(page, json.dumps(CHAT).encode(), headers)) as answer:
        assert answer.status == 200


def test_exports_read_back_to_the_same_ratings_and_follow_exclusions(server, tmp_path):
    _, long = deploy_known(server, 2).values()
    assert server.cli("export", "votes.csv").stdout == "id,model_a,model_b,winner,judge,tstamp\n"
    app = server.new_key("=cmd|x", "app")
    for i in range(9):
        vote(server, len if i % 3 else lambda text: -len(text), user_id=i)
    fair = server.record(long)["celo_rating"]
    for _ in range(5):
        vote(server, lambda text: -len(text), app, user_id='a,"b"')
    swayed = server.record(long)["celo_rating"]
    assert swayed < 1000 < fair

    def exported(name):
        server.cli("export", name, "-o", tmp_path / name, check=True)
        return (tmp_path / name).read_text()

    def rated(name):
        exported(name)
        return json.loads(joust("rate", tmp_path / name, "--json").stdout)[long]["rating"]

    assert rated("votes.csv") == rated("votes.jsonl") == pytest.approx(swayed)
    cells = [cell for row in csv.reader(io.StringIO(exported("votes.csv"))) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]

    voter = json.loads(exported("votes.jsonl").splitlines()[-1])["judge"]
    done = server.cli("voters", "exclude", voter, "--reason", "A script", check=True)
    assert "Votes taken out: 5." in done.stdout
    assert "A script" in server.cli("voters", "excluded", check=True).stdout
    assert server.record(long)["celo_rating"] == fair == pytest.approx(rated("votes.csv"))

    pairs = [json.loads(line) for line in exported("preferences.jsonl").splitlines()]
    longer = [len(p["chosen"][0]["content"]) > len(p["rejected"][0]["content"]) for p in pairs]
    assert longer == [i % 3 > 0 for i in range(9)]
    assert pairs[0]["prompt"] == [
        {"role": "system", "content": "Pip is a cook."},
        {"role": "user", "content": "How do I boil an egg?"},
    ]

    server.cli("voters", "include", voter, check=True)
    assert server.record(long)["celo_rating"] == swayed
    assert server.api("voters/exclude", {"voter": voter}, app)[0] == 403
    assert server.api("exports/votes.csv", key=app)[0] == 403
    missing = server.cli("export", "votes.xls", "-o", tmp_path / "none")
    assert (missing.returncode, (tmp_path / "none").exists()) == (4, False)
