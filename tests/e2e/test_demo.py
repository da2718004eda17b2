"""The demo on real models, and its page in a real browser."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import Server, environment, wait_for
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=alert(1)><b>hi</b>"


@pytest.fixture
def browser():
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    tools = Path(shutil.which("firefox")).parents[1]
    options.binary_location = str(tools / "bin" / "FirefoxApp" / "firefox")
    # The package does not know where the environment keeps GTK.
    libraries = environment(LD_LIBRARY_PATH=tools / "lib")
    service = webdriver.FirefoxService(shutil.which("geckodriver"), env=libraries)
    with webdriver.Firefox(options, service) as driver:
        yield driver


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return browser.execute_script(script, selector)


def say(browser, message):
    browser.find_element(By.ID, "message").send_keys(message, Keys.ENTER)


def test_a_person_chats_votes_and_sees_the_leaderboard_move(tmp_path, browser):
    with Server(tmp_path, "demo") as demo:
        wait_for(lambda: "Ctrl-C" in demo.output())
        assert "how relevant a reply is" in demo.output()
        board = demo.ok("leaderboard")
        assert [(r["status"], r["num_battles"]) for r in board.values()] == [("deployed", 0)] * 2

        browser.get(demo.url)
        wait_for(lambda: texts(browser, ".votes") == ["0", "0"])
        say(browser, "What do you do on quiet nights?")
        wait_for(browser.find_element(By.ID, "battle").is_displayed)
        reply = browser.find_element(By.ID, "reply-b").text
        assert "SmolLM" not in browser.find_element(By.ID, "battle").text
        browser.find_element(By.CSS_SELECTOR, "[data-winner=b]").click()
        wait_for(lambda: "B was SmolLM2" in texts(browser, "#notice")[0])
        assert texts(browser, ".votes") == ["1", "1"]
        first, second = (int(text.rstrip("*")) for text in texts(browser, ".rating"))
        assert first > 1000 > second
        assert texts(browser, "#messages li")[-1].startswith(reply)

        command = re.search(r"JOUST_URL=.* submit OWNER/MODEL --wait", demo.output())[0]
        command = command.replace("OWNER/MODEL", "distilbert/distilgpt2")
        subprocess.run(command, shell=True, check=True, env=environment(), capture_output=True)

        demo.stop()
        demo.start()
        assert sorted(row["num_battles"] for row in demo.ok("leaderboard").values()) == [0, 1, 1]


def test_the_page_shows_markup_as_text_and_loses_no_message(server, browser):
    server.deploy("tiny/llama", model_name=MARKUP)
    browser.get(server.url)
    say(browser, MARKUP)
    wait_for(lambda: "needs two deployed models" in texts(browser, "#notice")[0])

    server.deploy("tiny/gpt2")
    say(browser, "")
    wait_for(browser.find_element(By.ID, "battle").is_displayed)
    browser.find_element(By.CSS_SELECTOR, "[data-winner=tie]").click()
    wait_for(lambda: MARKUP in texts(browser, "#notice")[0])
    assert texts(browser, "#messages .user") == [MARKUP]
    assert MARKUP in texts(browser, "#standings")[0]
    assert texts(browser, "img, b") == []
