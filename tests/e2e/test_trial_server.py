"""Trials on a server: beside submissions, and in the team's browsers."""

import json
import threading

import pytest
from fake_hub import COMMIT
from harness import CHAT, TINY, wait_for
from selenium.webdriver.common.keys import Keys
from trials import QUICK, Lab, chat, starred_host, write_lines

MARKUP = '<img src=x onerror="alert(1)"></style><script>alert(2)</script>'
SCROLLS_SIDEWAYS = "e.scrollWidth > e.clientWidth"


def lab_on(server, folder, key=None):
    return Lab(folder, JOUST_URL=server.url, JOUST_KEY=key or server.key)


def test_a_submission_meets_a_checkpoint_on_the_servers_own_chats(server, tmp_path):
    key = server.new_key("ann", "developer")
    shipped = server.deploy("tiny/llama", key, **QUICK)
    for number in range(3):
        history = [{"sender": "user", "message": f"Dish {number}?"}]
        server.ok(f"models/{shipped}/chat", CHAT | {"chat_history": history}, key)
    server.ok(f"models/{shipped}/chat", CHAT)  # With another key.
    width = json.loads((TINY / "llama" / "config.json").read_text())["hidden_size"]
    head = {"base_repo": "tiny/llama", "base_commit": COMMIT, "context_tokens": 64}
    server.ok("rewards", {"name": "taste", "head": head | {"weights": [1] * width}})

    lab = lab_on(server, tmp_path, key)
    trial = {"conversations": "stored", "contenders": [shipped, "tiny/gpt2"], "baseline": shipped}
    report = lab.run(**trial, judge="trained:taste")
    assert report["conversations"] == report["judge"]["verdicts"] == 3
    assert list(server.ok("models/")) == [shipped]
    wait_for(lambda: len(server.workers()) == 1)

    entered = json.loads(lab.cli("promote", report["trial_id"], "--json").stdout)["submissions"]
    by_name = {each["contender"]: each["submission_id"] for each in entered}
    assert by_name[shipped] == shipped
    assert server.settled(by_name["gpt2"])["status"] == "deployed"
    first, second = (server.record(by_name[name])["estimate"] for name in report["ranking"])
    assert first > 1000 > second  # Before any vote, from the judge.

    refused = lab.cli("run", lab.write(contenders=[str(tmp_path)], judge="http://127.0.0.1:1#m"))
    assert refused.stderr.count("only an admin may name") == 2
    assert "trained:absent" in lab.cli("run", lab.write(**trial, judge="trained:absent")).stderr


def test_a_trial_shows_its_progress_and_a_cancelled_one_keeps_its_replies(server, tmp_path):
    go_on = threading.Event()
    lab = lab_on(server, tmp_path)
    with starred_host(slow=lambda text: "Yes." if "1" in text or go_on.wait(60) else "") as host:
        trial = {"conversations": lab.log(3), "contenders": [host.model("slow")]}
        path = f"trials/{lab.run('--detach', **trial)['trial_id']}"
        assert lab.run("--detach", **trial)["resumed"]
        wait_for(lambda: server.ok(f"{path}/status")["progress"]["done"] == 1)
        assert server.ok(f"{path}/status")["progress"]["seconds_left"] > 0
        assert server.ok(f"{path}/cancel", {})["state"] == "cancelled"
        go_on.set()
        wait_for(lambda: server.workers() == [])
        assert not server.ok(path)["passed"]
        assert lab.run(**trial)["contenders"]["hosted:slow"]["reused_replies"] >= 1
    server.ok(f"{path}/delete", {})
    assert server.api(path)[0] == 404


def test_without_a_key_it_hands_the_trial_to_the_server_that_has_the_folder(server, hub, tmp_path):
    lab = Lab(tmp_path, **hub.env)
    report = lab.run(conversations=lab.log(2), contenders=["tiny/llama"])
    assert "Another process is using the data folder" in lab.said
    assert server.ok(f"trials/{report['trial_id']}")["best"] == "llama"


@pytest.fixture
def judged(server, tmp_path):
    """A finished trial in which every text is hostile. Its report is also in report.html."""
    lab = lab_on(server, tmp_path)
    logs = [chat(f"{MARKUP} {i} " + "long" * 40) | {"tags": [MARKUP]} for i in range(4)]
    with starred_host(tags=lambda _: f"{MARKUP} **") as host:
        return lab.run(
            "--report",
            tmp_path / "report.html",
            name=MARKUP,
            conversations=write_lines(tmp_path / "logs.jsonl", logs),
            grid={"model_repo": [host.model(name) for name in ("one", "tags", "three")]},
            judge=host.model("judge"),
            rubric=MARKUP,
            require=["empty_rate<0.1"],
        )


def assert_shows_the_report(browser, report):
    assert browser.texts("#conclusion") == [report["conclusion"]]
    assert browser.texts(".ranking .name")[:3] == report["ranking"]
    low, middle, high = browser.each("#factors circle", "e.getBoundingClientRect().x")
    assert low < middle < high
    assert f"{MARKUP} **" in browser.texts("#examples .answer p")
    assert browser.texts("main img, main script") == []
    assert browser.each("html", SCROLLS_SIDEWAYS) == [False]


def test_the_team_votes_blind_by_keyboard_and_reads_the_report(server, judged, browser, tmp_path):
    assert judged["ranking"] == ["hosted:three", "hosted:tags", "hosted:one"]
    trial = judged["trial_id"]
    ballot = server.ok(f"trials/{trial}/status")["vote_path"]
    wait_for(lambda: server.workers() == [])
    browser.log_in(server, server.new_key("teammate", "app"))

    def answer(*keys):
        shown = browser.each('[name="battle"]', "e.value")
        browser.press(*keys)
        wait_for(lambda: browser.each('[name="battle"]', "e.value") not in (shown, []))
        wait_for(lambda: browser.driver.execute_script("return document.readyState") == "complete")

    def key_for_fewer_stars():
        a, b = (text.count("*") for text in browser.texts(".reply span"))
        return "1" if a < b else Keys.ARROW_RIGHT

    for width in (1280, 390):
        browser.driver.set_window_size(width, 800)
        browser.open(server, ballot)
        assert "hosted:" not in browser.driver.page_source
        assert browser.each("html", SCROLLS_SIDEWAYS) == [False]
        a, b = browser.each(".reply", "e.getBoundingClientRect().y")
        assert (a == b) == (width == 1280)
        answer("s")
        answer("n", f"At {width}: 1 <b>note</b>", Keys.ESCAPE, key_for_fewer_stars())
        answer(key_for_fewer_stars())
    assert browser.texts("#tally") == ["Your votes: 4. Everyone's: 4."]
    assert server.workers() == []

    report = server.ok(f"trials/{trial}")
    three = report["contenders"]["hosted:three"]
    assert three["rating"] == judged["contenders"]["hosted:three"]["rating"]
    # People reverse the judge's order. Four votes on random pairs may leave one contender out.
    by_people = [report["contenders"][name]["people_rating"] for name in judged["ranking"]]
    lowest, *_, highest = [rating for rating in by_people if rating is not None]
    assert lowest < highest
    assert server.export("votes.jsonl") == []

    browser.go("#logout")
    browser.log_in(server, server.key)
    for width in (1280, 390):
        browser.driver.set_window_size(width, 800)
        browser.open(server, "/trials")
        browser.go("#trials a")
        assert_shows_the_report(browser, report)
        assert browser.texts("#notes blockquote") == [f"At {w}: 1 <b>note</b>" for w in (1280, 390)]
        browser.go("#all-replies")
        assert len(browser.texts(".answer")) == 12
        assert browser.each("html", SCROLLS_SIDEWAYS) == [False]
        browser.driver.get((tmp_path / "report.html").as_uri())
        assert_shows_the_report(browser, judged)
        assert browser.texts("[src], [href], script") == []
    assert ballot.rpartition("/")[2] not in (tmp_path / "report.html").read_text()
