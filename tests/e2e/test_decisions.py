"""The champion, screening and a key's exclusion, on a running server."""

import json

from harness import CHAT, call, reading, wait_for
from test_arena import deploy_known, vote
from visitor import Visitor


def champion(server):
    return server.ok("champion", key="")["submission_id"]


def test_the_champion_changes_on_evidence_or_by_hand_and_outlasts_a_restart(serve):
    server = serve(retirement="off")
    assert "There is no champion" in server.cli("champion", check=True).stdout
    short, long = deploy_known(server, 2).values()
    for _ in range(5):
        vote(server, len)
    assert server.ok("ratings")["outlook"]["leader"] == long
    assert "20 to 1 is needed" in server.cli("champion", "history", check=True).stdout
    assert champion(server) == short

    for _ in range(25):
        vote(server, len, user_id="ann")
    assert "cannot decide yet" in server.ok("champion")["challenge"]["explanation"]
    assert "root/ann is trusted" in server.cli("voters", "trust", "root/ann", check=True).stdout
    wait_for(lambda: champion(server) == long)
    board = server.ok("leaderboard")
    assert [board[model]["is_champion"] for model in (short, long)] == [False, True]
    assert board[long]["p_best"] > 0.99
    assert 1000 < board[long]["estimate"] < board[long]["celo_rating"]
    table = server.cli("leaderboard")
    assert table.stdout.splitlines()[1].split()[-1] == "champion"
    assert table.stderr.startswith(f"{long} is the best")

    said = server.cli("champion", "rollback", "--reason", "<b>Slow</b>", check=True).stdout
    assert f"The champion is {short}, and it is pinned." in said
    assert "&lt;b&gt;Slow" in Visitor(server, server.key).get("/admin").text
    server.stop()
    server.start()
    assert call(f"{server.url}/v1/models/champion", key=server.key)[1]["parent"] == short
    assert server.cli("champion", "set", "nobody").returncode == 4
    server.cli("champion", "unpin", check=True)
    wait_for(lambda: champion(server) == long)
    shown = json.loads(server.cli("champion", "set", long, "--pin", "--json").stdout)
    causes = [change["cause"] for change in shown["history"]]
    assert causes == ["set", "votes", "unpin", "rollback", "votes", "oldest"]


def test_a_visitor_who_skips_to_their_model_is_left_out_and_can_be_put_back(serve):
    server = serve(voter_rate="none", pairing="uniform", keep=1)
    replies = deploy_known(server, 4)
    first, *_, own = replies.values()
    for user in range(40):
        battle = server.ok("battles", CHAT | {"user_id": user})["battle_id"]
        server.ok(f"battles/{battle}/vote", {"winner": "tie"})
    for _ in range(80):
        battle = call(f"{server.url}/arena/battles", CHAT)[1]
        for side in (side for side in "ab" if replies[battle[side]["text"]] == own):
            call(f"{server.url}/arena/battles/{battle['battle_id']}/vote", {"winner": side})

    (flagged,) = wait_for(lambda: server.ok("voters/excluded"))
    assert f"battles with {own} that they were dealt, and on 0 of the other" in flagged["reason"]
    assert flagged["reason"] in server.cli("voters", "status", check=True).stdout
    assert reading(server.url, "joust_flagged_voters") == 1
    assert server.ok("ratings")["votes"] == 40

    admin = Visitor(server, server.key)
    (digest,) = admin.get("/admin").find('name="digest" value="(.*?)"')
    assert admin.post("/admin/voters/include", digest=digest).status == 303
    assert server.ok("ratings")["votes"] > 60
    wait_for(lambda: server.ok("voters")["busiest"][0]["voter"] == flagged["voter"])
    assert not any(each["retire"] for each in server.ok("retirement")["decisions"].values())
    assert (champion(server), server.ok("voters/excluded")) == (first, [])


def test_a_whole_key_is_excluded_and_the_retirement_that_it_caused_is_undone(serve):
    server = serve(keep=1)
    short, long = deploy_known(server, 2).values()
    shop = server.new_key("shop", "app")
    battles = [server.ok("battles", CHAT | {"user_id": user}, shop) for user in range(90)]
    for user, battle in enumerate(battles):
        winner = (max if user % 6 == 0 else min)("ab", key=lambda side: len(battle[side]["text"]))
        server.ok(f"battles/{battle['battle_id']}/vote", {"winner": winner}, shop)

    wait_for(lambda: server.record(long)["status"] == "inactive")
    page = Visitor(server).get("/").text
    assert page.index(short) < page.index("No longer serving") < page.rindex(long)

    assert "KEY/*" in server.cli("voters", "exclude", "shop").stderr
    said = server.cli("voters", "exclude", "shop/*", check=True).stdout
    assert "Votes taken out: 90." in said
    assert f"would not have retired: {long}." in said
    assert server.ok("ratings")["votes"] == 0
    server.cli("voters", "exclude", "shop/*", "--undo-retirements", check=True)
    assert server.settled(long)["status"] == "deployed"
