"""Erasing a user, keeping texts for a while or not at all, and private submissions."""

import json

from harness import CHAT, call, fetch, joust, wait_for
from scripted_arena import asking, scripted_arena
from test_arena import QUICK
from trials import Host, Lab, chat, write_lines
from visitor import Visitor

EVE = "eve-4f1c9a"


def stored_bytes(server, folder):
    """Those of the data folder, and of a new backup."""
    joust("backup", folder / "backup", env=server.env, check=True)
    files = [folder / "backup", *(path for path in server.data.rglob("*") if path.is_file())]
    return b"".join(path.read_bytes() for path in files)


def export(server, user):
    lines = server.cli("users", "export", user, check=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def ratings(server):
    fields = ("celo_rating", "rating_se", "num_battles", "num_voters", "thumbs_up")
    return {
        model: [row[field] for field in fields] for model, row in server.ok("leaderboard").items()
    }


def use_everything(arena, user, word, rounds):
    """`word` gets into every text, tag and id that a user can leave behind."""
    server = arena.server
    more = {"user_id": user, "conversation_id": f"talk-{word}", "tags": {"name": word}}
    for i in rounds:
        said = f"My {word} {'long ' * 150 * (i % 9)}story {i}"
        arena.battle(
            said, ("steady", "patchy", "tie")[i % 3], f"Because {word}", bot_name=word, **more
        )
        reply = server.ok("experiments/tone/chat", asking(f"{said} again", **more), arena.app)[
            "reply_id"
        ]
        server.ok(f"replies/{reply}/feedback", {"thumbs_up": True, "text": f"{word}!"}, arena.app)
        event = {"user_id": user, "metric": "tip", "event_id": f"{word}{i}"}
        server.ok("experiments/tone/metrics", event, arena.app)


def finished_trial(arena, conversations):
    server = arena.server
    contenders = [{"submission": model} for model in (arena.steady, arena.patchy)]
    draft = {"conversations": conversations, "contenders": contenders, "judge": "length"}
    trial = server.ok("trials", draft)["trial_id"]
    wait_for(lambda: server.ok(f"trials/{trial}/status")["state"] == "finished")
    return trial


def figures(server, trial):
    fields = ("rating", "replies", "flawed_rate", "empty_rate", "mean_length")
    contenders = server.ok(f"trials/{trial}")["contenders"]
    return {name: [each[field] for field in fields] for name, each in contenders.items()}


def check_erasure(arena, folder):
    """It serves the tests of both databases."""
    server = arena.server
    server.cli("experiment", "create", "tone", arena.steady, arena.patchy, check=True)
    # Their rows share pages, which the database splits and moves as they fill.
    for i in range(12):
        use_everything(arena, EVE, "zanzibar", [i])
        use_everything(arena, "bob", "timbuktu", [i])
    other_shop = server.new_key("other", "app")
    arena.battle("Another Eve", "tie", key=other_shop, user_id="7")
    server.ok("voters/trust", {"voter": f"shop/{EVE}"})
    server.ok("voters/exclude", {"voter": f"shop/{EVE}", "reason": f"{EVE} asked."})
    own_log = [chat("zanzibar soup") | {"user_id": EVE}, asking("My zanzibar story 0"), chat("Hi")]
    trials = [finished_trial(arena, source) for source in ("stored", own_log)]
    assert len(arena.find(words="zanzibar")) == 12

    def all_else():
        report = server.ok("experiments/tone")
        return (
            export(server, "shop/bob"),
            ratings(server),
            report,
            [figures(server, t) for t in trials],
        )

    before = all_else()
    kinds = [line["type"] for line in export(server, f"shop/{EVE}")]
    assert [kinds.count(kind) for kind in ("battle", "reply", "metric", "trial_conversation")] == [
        12,
        12,
        12,
        26,
    ]
    assert b"zanzibar" in stored_bytes(server, folder)
    assert server.refusal("users/erase", {"user": f"shop/{EVE}"}, other_shop)[0] == 403

    said = server.cli("users", "erase", f"shop/{EVE}", check=True)
    assert (
        "Battles: 12. Replies: 12. Metric events: 12. Conversations in trials: 26." in said.stdout
    )
    assert ("VACUUM FULL" in said.stderr) == ("JOUST_DATABASE_URL" in server.env)
    stored = stored_bytes(server, folder)
    assert [text in stored for text in (b"zanzibar", EVE.encode(), b"timbuktu")] == [
        False,
        False,
        True,
    ]
    assert all_else() == before
    assert export(server, f"shop/{EVE}") == arena.find(words="zanzibar") == []
    assert arena.find(tag="name:zanzibar") == []
    assert len(arena.find(words="timbuktu")) == 12
    assert EVE not in json.dumps(server.ok("voters"))
    (excluded,) = server.ok("voters/excluded")
    assert server.ok("voters/include", {"voter": excluded["voter"]})["votes"] == 12
    assert "Nothing is stored" in server.cli("users", "erase", f"shop/{EVE}", check=True).stdout
    assert "KEY_NAME/USER_ID" in server.cli("users", "erase", EVE).stderr
    assert server.ok("users/erase", {"user": "other/7"}, other_shop)["erased"]["battles"] == 1


def test_an_erasure_leaves_no_byte_of_the_user_and_all_of_the_others(arena, tmp_path):
    check_erasure(arena, tmp_path)


def test_what_comes_after_an_erasure_does_not_bring_the_user_back(arena, tmp_path):
    server = arena.server
    battle = arena.battle("zanzibar", user_id=EVE)
    reply = server.ok(f"models/{arena.steady}/chat", CHAT | {"user_id": EVE}, arena.app)["reply_id"]
    visitors = call(f"{server.url}/arena/battles", asking("zanzibar"))[1]["battle_id"]
    for user in (f"shop/{EVE}", server.ok(f"battles/{visitors}")["user_id"]):
        assert server.ok("users/erase", {"user": user})["files_are_clean"]
    voted = server.ok(f"battles/{battle}/vote", {"winner": "a", "reason": "zanzibar"}, arena.app)
    told = server.ok(f"replies/{reply}/feedback", {"text": "zanzibar"}, arena.app)
    assert all("not stored" in answer["warnings"][0] for answer in (voted, told))
    assert b"zanzibar" not in stored_bytes(server, tmp_path)


def test_a_user_is_erased_from_a_trial_of_a_log_file(server, tmp_path):
    lab = Lab(tmp_path, **server.env, JOUST_URL=server.url, JOUST_KEY=server.key)
    log = write_lines(
        tmp_path / "log.jsonl", [chat("zanzibar") | {"user_id": 42}, chat("timbuktu")]
    )
    lab.run(conversations=log, contenders=["tiny/llama"])
    assert server.ok("users/erase", {"user": "shop/42"})["erased"]["trial_conversations"] == 1
    stored = stored_bytes(server, tmp_path)
    assert (b"zanzibar" in stored, b"timbuktu" in stored) == (False, True)


def test_a_hosts_refusal_that_quotes_the_user_goes_with_them(server, tmp_path):
    def picky(said):
        return (400, {"error": {"message": f"No: {said}"}}) if "zanzibar" in said else "Fine."

    with Host(picky=picky) as host:
        log = [chat("zanzibar") | {"user_id": 42}, chat("timbuktu")]
        draft = {"conversations": log, "contenders": [host.model("picky")], "judge": "none"}
        trial = server.ok("trials", draft | {"settings": {"reward_model": "none"}})["trial_id"]
        wait_for(lambda: server.ok(f"trials/{trial}/status")["state"] == "finished")
    assert "No: zanzibar" in json.dumps(server.ok(f"trials/{trial}/status"))
    # An application cannot reach into a file of someone else's trial.
    assert not any(
        server.ok("users/erase", {"user": "shop/42"}, server.new_key("shop", "app"))[
            "erased"
        ].values()
    )
    assert [line["matched_by"] for line in export(server, "shop/42")] == ["id"]
    server.ok("users/erase", {"user": "shop/42"})
    assert b"zanzibar" not in stored_bytes(server, tmp_path)


def test_a_login_is_erased_from_the_arena_from_chats_and_from_trial_votes(serve, tmp_path):
    server = serve(voters="logged_in")
    with scripted_arena(server) as arena:
        trial = finished_trial(arena, [chat("Hi")])
        ann = Visitor(server, server.new_key("ann", "developer"))
        for path in ("/arena/battles", f"/models/{arena.steady}/chat"):
            assert ann.call(path, asking("zanzibar")).status == 200
        ballot = server.ok(f"trials/{trial}/status")["vote_path"]
        (battle,) = ann.get(ballot).find('name="battle" value="(.*?)"')
        assert ann.post(ballot, battle=battle, winner="a", note="zanzibar").status == 303
    server.ok("users/erase", {"user": "account-ann"})
    assert b"zanzibar" not in stored_bytes(server, tmp_path)


def test_promoting_a_submission_that_has_become_private_makes_no_public_copy(arena):
    trial = finished_trial(arena, [chat("Hi")])
    arena.server.ok(f"models/{arena.steady}/audience", {"private": True})
    entered = arena.server.ok(f"trials/{trial}/promote", {"top": 2})["submissions"]
    assert {each["submission_id"] for each in entered} == {arena.steady, arena.patchy}


def test_old_texts_go_only_if_asked_and_leave_the_ratings_whole(arena, tmp_path):
    server = arena.server
    for i in range(9):
        arena.battle(
            f"zanzibar soup {i}",
            ("steady", "patchy")[i % 3 == 0],
            "zanzibar",
            tags={"plan": "free"},
        )
    reply = server.ok(f"models/{arena.steady}/chat", asking("zanzibar"))["reply_id"]
    server.ok(f"replies/{reply}/feedback", {"thumbs_up": True, "text": "zanzibar"})
    trial = finished_trial(arena, "stored")

    def evidence():
        checks = server.ok(f"models/{arena.patchy}/evidence")
        return ratings(server), checks, server.ok("ratings/slices"), figures(server, trial)

    before = evidence()
    for retention in ("1d", "1s"):
        assert b"zanzibar" in stored_bytes(server, tmp_path)
        server.stop()
        server.env["JOUST_TEXT_RETENTION"] = retention
        server.start()
    wait_for(lambda: b"zanzibar" not in stored_bytes(server, tmp_path))
    assert evidence() == before
    assert arena.find(words="zanzibar") == server.export("preferences.jsonl") == []
    (battle,) = server.ok("battles?tag=plan:free&limit=1")["battles"]
    assert (battle["has_texts"], battle["conversation"], battle["a"]["text"]) == (False, None, None)
    visitor = Visitor(server, server.key)
    for page in (f"/battles/{battle['battle_id']}", "/battles", f"/models/{arena.steady}"):
        assert "not kept" in visitor.get(page).text
    assert "This text was removed" in visitor.get(f"/trials/{trial}/replies").text


def test_a_server_that_stores_no_texts_still_rates_and_checks(serve, tmp_path):
    server = serve(store_texts="off")
    with scripted_arena(server) as arena:
        arena.battle("zanzibar soup", "steady", "zanzibar")
        messages = [{"role": "user", "content": "zanzibar"}]
        answer = call(
            f"{server.url}/v1/chat/completions",
            {"model": "champion", "messages": messages},
            server.key,
        )[1]
        assert "zanzibar" in answer["choices"][0]["message"]["content"]
        server.ok(f"replies/{answer['id']}/feedback", {"thumbs_up": True, "text": "zanzibar"})
        assert b"zanzibar" not in stored_bytes(server, tmp_path)
        assert (
            server.record(arena.steady)["num_wins"],
            server.record(arena.steady)["thumbs_up"],
        ) == (1, 1)
        assert server.ok(f"models/{arena.patchy}/evidence")["checks"][0]["flaw"] == "empty"
        assert len(arena.find(model=arena.patchy, flaw="empty")) == 1


def test_a_private_submission_is_known_only_to_its_owner_and_its_readers(serve):
    server = serve(
        owners_read="all", anchor="tiny-gpt2_v1", min_voters=1, keep=1, retirement="dry_run"
    )
    ann, bob = (server.new_key(name, "developer") for name in ("ann", "bob"))
    reader, stranger = (server.new_key(name, "app") for name in ("shop", "stranger"))
    secret = server.deploy(
        "tiny/gpt2", ann, generation_params=QUICK, private=True, readers=["shop"]
    )
    public = [server.deploy("tiny/llama", key, generation_params=QUICK) for key in (ann, bob)]
    for rival in public * 5:
        battle = server.ok("battles", CHAT | {"pair": [secret, rival]}, reader)["battle_id"]
        winner = "a" if server.ok(f"battles/{battle}")["a"]["model"] == secret else "b"
        server.ok(f"battles/{battle}/vote", {"winner": winner}, reader)
    server.ok(
        "experiments",
        {"name": "hush", "arms": [{"submission": m} for m in (secret, public[0])]},
        ann,
    )
    for _ in range(10):
        battle = server.ok("battles", CHAT, stranger)["battle_id"]
        assert secret not in server.ok(f"battles/{battle}/vote", {"winner": "a"}, stranger).values()

    lists = [
        "leaderboard",
        "latest_leaderboard",
        "competitions",
        "ratings",
        "ratings/matrix",
        "retirement",
        "champion",
    ]
    lists += [
        "battles",
        "ratings/slices",
        "exports/battles.jsonl",
        f"models/{public[1]}/evidence",
        "../v1/models",
    ]
    for key in (None, bob, stranger):
        for path in lists:
            url = f"{server.url}/api/{path}".replace("/api/..", "")
            assert "gpt2" not in fetch(url, key=key).text, path
        visitor = Visitor(server, key)
        for page in ("/?show=all", "/compare", "/battles", "/slices", f"/models/{public[1]}"):
            assert "gpt2" not in visitor.get(page).text, page
        for page in (f"/models/{secret}", f"/compare?a={secret}&b={public[0]}"):
            assert visitor.get(page).status == 404
        for path in (
            f"ratings/history/{secret}",
            f"ratings/matrix?ids={secret}",
            f"models/{secret}/evidence",
        ):
            assert server.api(path, key=key or "")[0] == 404

    def tries(key):
        ask = {"model": secret, "messages": [{"role": "user", "content": "Hi"}]}
        return [
            server.api(f"models/{secret}/chat", CHAT, key)[0],
            call(f"{server.url}/v1/chat/completions", ask, key)[0],
            call(f"{server.url}/v1/completions", {"model": secret, "prompt": "Hi"}, key)[0],
            Visitor(server, key).call(f"/models/{secret}/chat", CHAT).status,
            200 if secret in server.ok("leaderboard", key=key) else 404,
        ]

    assert [set(tries(key)) for key in (ann, reader, server.key, bob, stranger)] == [{200}] * 3 + [
        {404}
    ] * 2
    assert server.api(f"models/{secret}", key=bob)[0] == 404
    assert server.api("battles", CHAT | {"pair": [secret, public[0]]}, stranger)[0] == 404
    chats = [
        server.api("experiments/hush/chat", CHAT | {"user_id": 1}, key)[0]
        for key in (reader, stranger)
    ]
    assert chats == [200, 403]
    assert "Make it public first" in server.refusal("champion/set", {"submission_id": secret})[1]
    blend = {"submissions": [secret, public[0]]}
    assert "must be private too" in server.refusal("models/submit_blend", blend, ann)[1]
    again = server.ok(f"models/{secret}/resubmit", {}, ann)["submission_id"]
    assert (server.record(again)["private"], server.record(again)["readers"]) == (True, ["shop"])

    server.cli("audience", secret, "--reader", "bob", check=True)
    assert [set(tries(key)) for key in (bob, reader)] == [{200}, {404}]
    assert server.cli("audience", secret, "--public", check=True).stdout == f"{secret} is public.\n"
    assert set(tries(stranger)) == {200}
