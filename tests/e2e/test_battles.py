"""Reading battles, their tags and slices, and why a model lost."""

import json

import pytest
from harness import CHAT, ROOT, call
from scripted_arena import asking
from test_arena import QUICK
from visitor import Visitor

CARDS = ROOT / "tests" / "fixtures" / "cards"


def test_a_battle_is_read_whole_and_its_voter_is_blind_until_the_vote(arena):
    server = arena.server
    more = {"user_id": 7, "conversation_id": "c-1", "tags": {"plan": "free", "age": 31, "no": None}}
    battle = arena.battle("Is soup a meal?", **more)
    blind = server.ok(f"battles/{battle}", key=arena.app)
    assert [blind[side]["model"] for side in "ab"] == [None, None]
    assert "hosted" not in json.dumps(blind)
    assert arena.find(arena.app) == [battle]
    assert arena.find(arena.app, model=arena.patchy) == []
    assert arena.find(arena.app, model=arena.patchy, outcome="unvoted") == []

    full = server.ok(f"battles/{battle}")
    sides = {full[side]["model"]: full[side] for side in "ab"}
    assert (sides[arena.patchy]["text"], sides[arena.patchy]["flaws"]) == ("", ["empty"])
    assert sides[arena.steady]["text"] == "Steady on: Is soup a meal?"
    assert full["conversation"] == asking("Is soup a meal?")
    assert (full["key"], full["user_id"], full["conversation_id"]) == ("shop", "7", "c-1")
    assert full["tags"] == {"plan": "free", "age": "31"}

    vote = {"winner": "tie", "reason": " Neither cooks. "}
    assert "warnings" not in server.ok(f"battles/{battle}/vote", vote, arena.app)
    again = server.ok(f"battles/{battle}/vote", vote | {"reason": "Other."}, arena.app)
    assert "The reason was not stored" in again["warnings"][0]
    seen = server.ok(f"battles/{battle}", key=arena.app)
    assert (seen["a"], seen["b"]) == (full["a"], full["b"])
    assert [(v["voter"], v["winner"], v["reason"]) for v in seen["votes"]] == [
        ("shop/7", "tie", "Neither cooks.")
    ]
    assert "The voter's reason: Neither cooks." in server.cli("battles", battle, check=True).stdout

    long = arena.battle("word " * 100 + "end")
    assert server.cli("battles", long, check=True).stdout.count("word end\n") == 3

    other = server.new_key("rival shop", "app")
    assert server.api(f"battles/{battle}", key=other)[0] == 404
    assert arena.find(other) == arena.find(other, words="soup") == []


def test_battles_are_filtered_paged_and_exported(arena):
    server = arena.server
    won = arena.battle("Bake bread", "patchy", tags={"lang": "en", "url": "http://x"})
    lost = arena.battle("Café soup", "steady", "Too quiet", tags={"lang": "fr"}, bot_name="Zoé")
    drawn = arena.battle("今天吃什么", "both_bad", tags={"lang": "en"})
    long_chat = [{"sender": "user", "message": "More"}] * 17
    unvoted = arena.battle("", chat_history=long_chat)
    everything = [unvoted, drawn, lost, won]
    cases = [
        ({}, everything),
        ({"model": arena.patchy, "rival": arena.steady}, everything),
        ({"model": arena.patchy, "outcome": "win"}, [won]),
        ({"model": arena.patchy, "outcome": "loss"}, [lost]),
        ({"model": arena.steady, "outcome": "loss"}, [won]),
        ({"outcome": "draw"}, [drawn]),
        ({"outcome": "tie"}, []),
        ({"outcome": "unvoted"}, [unvoted]),
        ({"model": arena.patchy, "flaw": "empty"}, [lost]),
        ({"model": arena.steady, "flaw": "empty"}, []),
        ({"words": "SOUP, cafe\u0301!"}, [lost]),
        ({"words": "quiet"}, [lost]),
        ({"words": "什么"}, [drawn]),
        ({"words": 'bread" OR "soup'}, []),
        ({"tag": "lang:en"}, [drawn, won]),
        ({"tag": ["lang:en", "url:http://x"]}, [won]),
        ({"character": "Zoé"}, [lost]),
        ({"depth": "16+"}, [unvoted]),
        ({"start_date": "2020-01-01", "end_date": "2999-01-01", "tag": "lang:fr"}, [lost]),
        ({"end_date": "2020-01-01"}, []),
    ]
    for query, expected in cases:
        assert arena.find(**query) == expected, query

    first = server.ok("battles?limit=2")
    arena.battle("A newer one moves no page")
    second = server.ok(f"battles?limit=2&cursor={first['next']}")
    assert [each["battle_id"] for each in first["battles"] + second["battles"]] == everything
    assert second["next"] is None

    exported = server.cli("export", "battles.jsonl", "--tag", "lang:en", check=True).stdout
    assert [json.loads(line) for line in exported.splitlines()] == [
        server.ok(f"battles/{battle}") for battle in (drawn, won)
    ]
    listed = server.cli("battles", "--model", arena.patchy, "--outcome", "loss", check=True).stdout
    assert "  Patchy [empty]:" in listed
    assert "  Steady [won]: Steady on: Café soup" in listed


def test_wrong_filters_tags_and_pools_are_refused_with_their_cause(arena):
    server = arena.server
    for query, status, said in [
        ("modle=x", 400, "There is no parameter 'modle'"),
        ("model=nobody", 404, "There is no submission 'nobody'"),
        ("outcome=loss", 400, "Give model too"),
        ("outcome=tie&outcome=draw", 400, "outcome is given twice"),
        ("tag=lang", 400, "tag must be KEY:VALUE"),
        ("words=%3F", 400, "words of letters or digits"),
        ("limit=201", 400, "from 1 to 200"),
        ("cursor=x", 400, "the `next` of an earlier page"),
        ("start_date=yesterday", 400, "start_date:"),
    ]:
        refusal = server.refusal(f"battles?{query}")
        assert (refusal[0], said in refusal[1]) == (status, True), refusal
    for more, status, said in [
        ({"tags": {str(i): "x" for i in range(17)}}, 422, "the limit is 16"),
        ({"tags": {"note": "x" * 129}}, 422, "a value 128"),
        ({"tags": {"a:b": "x"}}, 400, "without a colon"),
        ({"tags": {"a": ["x"]}}, 400, "give a text"),
        ({"pair": [arena.steady, arena.steady]}, 400, "two different"),
        ({"pair": [arena.steady, "nobody"]}, 404, "There is no submission 'nobody'"),
        ({"pair": [arena.steady, arena.patchy], "pool": []}, 400, "cannot go with pool"),
    ]:
        refusal = server.refusal("battles", CHAT | more)
        assert (refusal[0], said in refusal[1]) == (status, True), refusal
    assert arena.find() == []
    arena.battle("Hi", tags={f"{i:064}": "é" * 64 for i in range(16)})
    assert "tags" in arena.server.ok("battles", CHAT | {"tags": ["free"]})["warnings"][0]


def test_a_battle_keeps_to_its_pool_or_its_pair(arena):
    server = arena.server
    third = server.deploy("tiny/llama", generation_params=QUICK)

    def sides(**more):
        battle = server.ok(f"battles/{server.ok('battles', CHAT | more)['battle_id']}")
        return battle["a"]["model"], battle["b"]["model"]

    pair = [arena.steady, third]
    assert {sides(pair=pair) for _ in range(30)} == {tuple(pair), tuple(reversed(pair))}
    server.ok(f"models/{arena.patchy}/deactivate", {})
    held = server.ok("battles", CHAT | {"pool": [*pair, arena.patchy]})
    assert held["warnings"] == [f"{arena.patchy} is inactive, so it cannot battle."]
    assert server.refusal("battles", CHAT | {"pair": [third, arena.patchy]})[0] == 409
    visitors = call(f"{server.url}/arena/battles", CHAT | {"pair": pair, "tags": {"a": "b"}})[1]
    assert "pair" in visitors["warnings"][0]
    assert server.ok(f"battles/{visitors['battle_id']}")["tags"] == {}


@pytest.mark.parametrize("owners_read", ["none", "replies", "all"])
def test_a_developer_reads_what_the_setting_allows(serve, owners_read):
    server = serve(owners_read=owners_read)
    ann, bob = (server.new_key(name, "developer") for name in ("ann", "bob"))
    for key in (ann, None):
        server.deploy("tiny/llama", key, generation_params=QUICK)
    body = asking("A secret", user_id="eve", tags={"plan": "paid"})
    voted, unvoted = (server.ok("battles", body)["battle_id"] for _ in range(2))
    server.ok(f"battles/{voted}/vote", {"winner": "a", "reason": "Mine"})
    if owners_read == "none":
        for path in ("battles", f"battles/{voted}", "ratings/slices", "exports/battles.jsonl"):
            assert "set owners-read" in server.refusal(path, key=ann)[1]
        return

    (battle,) = server.ok("battles", key=ann)["battles"]
    assert (battle["battle_id"], battle["winner"]) == (voted, "a")
    assert battle["a"] == server.ok(f"battles/{voted}")["a"]
    assert "eve" not in json.dumps([battle[name] for name in battle if name not in ("a", "b")])
    reads_all = owners_read == "all"
    assert [words in json.dumps(battle) for words in ("A secret", "paid", "Mine")] == [
        reads_all
    ] * 3
    assert server.api("battles?words=secret", key=ann)[0] == (200 if reads_all else 403)
    assert ("paid" in json.dumps(server.ok("ratings/slices", key=ann))) == reads_all
    assert server.api(f"battles/{unvoted}", key=ann)[0] == 404
    assert server.api(f"battles/{voted}", key=bob)[0] == 404
    assert server.ok("battles", key=bob)["battles"] == []


def test_the_checks_and_the_slices_say_why_a_model_lost(arena):
    server = arena.server
    arena.let_patchy_lose_on_soup()
    evidence = server.ok(f"models/{arena.patchy}/evidence", key="")
    (rival,) = evidence["rivals"]
    assert (rival["model_name"], rival["wins"], rival["draws"], rival["losses"]) == (
        "Steady",
        26,
        0,
        46,
    )
    empty, *others = evidence["checks"]
    assert (empty["flaw"], empty["replies"], empty["losses"]) == ("empty", 24, 24)
    assert (empty["score"], empty["score_otherwise"]) == (0, pytest.approx(26 / 48))
    assert [check["goes_with_losses"] is True for check in evidence["checks"]] == [True] + [
        False
    ] * len(others)
    assert evidence["verdict"].startswith("It is 99 points behind Steady")  # 400 log10(46 / 26)
    assert "24 of its 72 latest replies failed it" in evidence["verdict"]

    slices = server.ok("ratings/slices")
    assert {split["by"] for split in slices["splits"]} == {
        "character",
        "depth",
        "tag:topic",
        "tag:day",
    }
    assert slices["comparisons"] == 8
    found = {
        (each["by"], each["value"], each["is_better"])
        for each in slices["differences"]
        if each["model"] == arena.patchy
    }
    assert found == {("tag:topic", "soup", False), ("tag:topic", "bread", True)}
    (split,) = server.ok("ratings/slices?by=tag:topic")["splits"]
    bread = split["slices"][0]["ratings"]
    assert bread[arena.patchy]["rating"] - bread[arena.steady]["rating"] == pytest.approx(
        29.02, abs=0.01
    )
    low, high = bread[arena.patchy]["interval"]
    assert low < 1000 < high
    assert "Patchy does worse with the tag topic:soup" in server.cli("slices", check=True).stdout
    assert "No voted battle has that" in server.cli("slices", "--by", "tag:topci").stdout

    server.ok("voters/exclude", {"voter": "shop/0"})
    assert server.ok("ratings/slices")["votes"] == 71
    assert server.ok(f"models/{arena.patchy}/evidence")["checks"][0]["replies"] == 23


def test_the_leaderboards_show_names_and_differences_and_hide_failures(server):
    for name, temperature in (("Cool", 0.5), ("Warm", 0.9)):
        server.deploy(
            "tiny/llama", model_name=name, generation_params=QUICK | {"temperature": temperature}
        )
    failed = server.settled(server.submit("no/such", profile="q4"))["submission_id"]
    table = server.cli("leaderboard", check=True)
    rows = [line.removesuffix("champion").split()[-2:] for line in table.stdout.splitlines()[1:]]
    assert rows == [["Cool", "temperature=0.5"], ["Warm", "temperature=0.9"]]
    assert "Failed submissions not shown: 1" in table.stderr
    for flag in ("--all", "--json"):
        assert failed in server.cli("leaderboard", flag, check=True).stdout
    page = Visitor(server).get("/")
    assert page.find('class="settings">(.*?)<') == ["temperature=0.5", "temperature=0.9"]
    assert failed not in page.text


def test_installed_characters_replace_the_built_in_ones(server, tmp_path):
    def offered():
        return Visitor(server).get("/arena").find('data-greeting="[^"]*">(.*?)<')

    built_in = offered()
    (tmp_path / "odd.json").write_text(
        json.dumps({"name": "<i>O\u0308", "description": "{{char}} sings."})
    )
    said = server.cli(
        "characters", "add", CARDS / "v2.png", tmp_path / "odd.json", check=True
    ).stdout
    installed = {each["name"]: each for each in server.ok("characters", key="")["characters"]}
    assert said.count("Installed") == 2
    assert offered() == list(installed)
    assert "<i>O\u0308 sings." in installed["<i>Ö"]["memory"]
    name = call(f"{server.url}/arena/character", (CARDS / "v2.png").read_bytes())[1]
    assert installed[name["name"]] | {"warnings": name["warnings"]} == name

    assert server.ok("characters", (CARDS / "v2.png").read_bytes())["replaced"]
    assert server.refusal("characters", {"name": "Big", "description": "x" * 70_000})[0] == 422
    assert server.cli("characters", "add", CARDS / "v1.json", CARDS / "none.png").returncode != 0
    assert offered() == list(installed)
    for each in installed:
        server.cli("characters", "remove", each, check=True)
    assert offered() == built_in
