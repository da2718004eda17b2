"""From "one model beat another" to the battles that show why, in a real browser."""

import json

import pytest
from harness import wait_for
from selenium.webdriver.common.keys import Keys
from test_battles import CARDS
from test_console import MARKUP


def fits(browser):
    return browser.driver.execute_script(
        "return document.documentElement.scrollWidth <= innerWidth"
    )


def tab_to(browser, selector):
    for _ in range(200):
        browser.press(Keys.TAB)
        if browser.driver.execute_script(
            "return document.activeElement.matches(arguments[0])", selector
        ):
            return
    pytest.fail(f"The keyboard does not reach {selector}")


def enter(browser):
    browser.driver.execute_script("window.left = true")
    browser.press(Keys.ENTER)
    wait_for(
        lambda: browser.driver.execute_script(
            "return !window.left && document.readyState == 'complete'"
        )
    )


@pytest.mark.parametrize("width", [1280, 390])
def test_the_keyboard_leads_from_the_leaderboard_to_the_cause(arena, browser, width):
    arena.let_patchy_lose_on_soup()
    browser.driver.set_window_size(width, 900)
    browser.log_in(arena.server, arena.server.key)

    def follow(selector):
        assert fits(browser)
        tab_to(browser, selector)
        enter(browser)

    follow(f"a[href='/models/{arena.patchy}']")
    assert "points behind Steady" in browser.texts("#verdict")[0]
    assert browser.texts("#checks .tag") == ["goes with losses"]
    tops = [browser.find(part).location["y"] for part in ("#verdict", "#checks", "#facts", "#log")]
    assert tops == sorted(tops)

    follow("#rivals .lost")
    assert browser.texts("#battles .answer:first-child .name") == ["Patchy"] * 20
    assert browser.texts("#battles .answer:first-child .result") == ["lost"] * 20
    tab_to(browser, "[name=words]")
    browser.press("soup")
    enter(browser)
    assert browser.texts("#battles .failed") == ["empty"] * 20
    follow("#older")
    assert len(browser.texts("#battles article")) == 4

    follow("#battles .open")
    assert browser.texts("#votes blockquote") == ["It said nothing."]
    assert browser.texts("#battle .messages p") == ["How do I make soup number 9?"]
    follow("nav a[href='/slices']")
    assert "Patchy does worse with the tag topic:soup" in browser.texts("#differences")[0]
    follow("#differences a[href*='soup']")
    assert browser.each("[name=tag]", "e.value") == ["topic:soup", ""]

    browser.open(arena.server, f"/compare?a={arena.patchy}&b={arena.steady}")
    assert (
        browser.texts("#replies .answer:last-child p")[0]
        == "Steady on: How do I make bread number 71?"
    )
    assert fits(browser)
    browser.go("#verdict .split")
    assert browser.each("#filter select", "e.value")[:2] == [arena.patchy, arena.steady]


def test_markup_in_a_battle_is_text_and_a_wrong_filter_keeps_the_form(arena, browser):
    server = arena.server
    tags = {"k": MARKUP, "long": "w" * 128}
    battle = arena.battle(MARKUP, "steady", MARKUP, user_id=MARKUP, bot_name=MARKUP[:50], tags=tags)
    browser.driver.set_window_size(390, 900)
    browser.log_in(server, server.key)
    for page in (
        "/battles",
        f"/battles/{battle}",
        "/slices",
        f"/compare?a={arena.steady}&b={arena.patchy}",
    ):
        browser.open(server, page)
        assert MARKUP in browser.texts("main")[0]
        assert browser.texts("#bold, main img") == []
        assert fits(browser), page

    browser.open(server, "/battles")
    browser.fill({"words": MARKUP, "outcome": "loss"})
    browser.go("#search")
    assert "Give model too" in browser.texts("#problem")[0]
    assert browser.each("[name=words]", "e.value") == [MARKUP]
    assert all("status of 400" in error for error in browser.new_errors())


def test_an_admin_installs_a_card_and_a_voter_gives_a_reason(arena, browser, tmp_path):
    server = arena.server
    (tmp_path / "odd.json").write_text(json.dumps({"name": "<b id=bold>Ö", "first_mes": "Well?"}))
    browser.log_in(server, server.key)
    browser.open(server, "/admin")
    browser.find("#cards").send_keys(f"{CARDS / 'none.png'}\n{tmp_path / 'odd.json'}")
    browser.await_text("#installed", "<b id=bold>Ö")
    assert "none.png was not installed" in browser.texts("#card-results")[0]
    assert all("status of 4" in error for error in browser.new_errors())

    browser.open(server, "/arena")
    browser.say("Hello")
    browser.await_battle()
    browser.find("#reason").send_keys("1 is kinder")
    browser.find("[data-winner=b]").click()
    browser.await_text(".reveal", "beat")
    (battle,) = server.ok("battles")["battles"]
    assert (battle["character"], battle["winner"]) == ("<b id=bold>Ö", "b")
    assert battle["votes"][0]["reason"] == "1 is kinder"
