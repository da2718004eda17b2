"""The console in a real browser."""

from harness import CHAT, TINY, Server, call, wait_for
from selenium.webdriver.common.keys import Keys

MARKUP = "\"'><img src=x onerror=alert(1)><b id=bold>hi</b>{{ csrf }}&amp;"
QUICK = {"best_of": 2, "max_output_tokens": 4, "max_input_tokens": 100}
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def only_refusals(browser, status):
    """Chromium logs every refused request, even one that the page expects."""
    return all(f"status of {status}" in error for error in browser.new_errors())


def test_a_real_model_goes_from_the_form_to_the_leaderboard(tmp_path, browser):
    with Server(tmp_path, JOUST_EVALUATIONS="none") as server:
        server.submit("distilbert/distilgpt2", generation_params=QUICK, reward_model="none")
        browser.open(server, "/")
        browser.go("nav a[href='/submit']")
        browser.fill({"key": server.new_key("ada", "developer")})
        browser.go("main button")

        browser.fill({"model_repo": SMOL, "model_name": "Smol", "preset": "chatml"})
        browser.await_text("#preview", "<|im_start|>user\nDo ships still pass here?<|im_end|>\n")
        browser.fill({"reward_model": "cross-encoder/ms-marco-MiniLM-L6-v2"})
        browser.fill({f"generation_params.{name}": str(value) for name, value in QUICK.items()})
        browser.go("#submit")
        assert browser.texts("#status") == ["pending"]
        browser.await_text("#status", "deployed", 600)
        assert browser.each("#timeline li", "e.className") == ["done"] * 4
        browser.await_text("#log", "The stress check stage took")

        browser.say("Hello!")
        browser.await_text("#messages summary", "Candidates and rewards (2)")
        rewards = [float(text) for text in browser.texts(".candidates .number")]
        flaws = browser.each(".candidates tr", "e.querySelector('.tag')?.textContent ?? ''")
        worth = [(-["", "echo", "empty"].index(f), r) for f, r in zip(flaws, rewards, strict=True)]
        assert worth == sorted(worth, reverse=True)
        prompt = browser.each("#messages .prompt", "e.textContent")[0]
        assert prompt.endswith("<|im_start|>user\nHello!<|im_end|>\n<|im_start|>assistant\n")

        browser.go("#logout")
        wait_for(lambda: set(server.ok("models/").values()) == {"deployed"}, 600)
        browser.open(server, "/")
        assert browser.texts(".votes") == ["0", "0"]
        browser.go("nav a[href='/arena']")
        browser.say("Who are you?")
        _, second_reply = browser.await_battle()
        assert "smol" not in browser.driver.page_source.lower().replace(second_reply.lower(), "")
        browser.press("2")
        browser.await_text(".reveal", " beat ")
        winner, loser = browser.texts(".reveal a")
        assert browser.each("#messages p", "e.textContent")[-1] == second_reply

        browser.press("And then?", Keys.ENTER)
        browser.await_battle()
        browser.find("[data-winner=tie]").click()
        browser.await_text(".reveal", " drew with ")
        browser.go("nav a[href='/']")
        assert browser.texts("#standings .name") == [winner, loser]
        assert browser.texts(".votes") == ["2", "2"]
        first, second = map(int, browser.texts(".rating"))
        assert first > 1000 > second


def test_markup_is_text_on_every_page(server, browser):
    key = server.new_key(MARKUP, "admin")
    # The model's own replies cannot be steered, so the last step puts markup into one on its way.
    model = server.deploy("tiny/llama", key, model_name=MARKUP, generation_params=QUICK)
    rival = server.deploy("tiny/gpt2", key, formatter={"prompt_template": MARKUP[:38]})
    chat = CHAT | {"chat_history": [{"sender": "user", "message": MARKUP}]}
    reply = server.ok(f"models/{model}/chat", chat)["reply_id"]
    server.ok(f"replies/{reply}/feedback", {"thumbs_up": False, "text": MARKUP})
    browser.log_in(server, key)

    def shows_only_text(selector, expression="e.textContent"):
        assert any(MARKUP in text for text in browser.each(selector, expression)), selector
        assert browser.texts("main img, header img[onerror], #bold") == []

    browser.open(server, "/arena")
    browser.fill({"character": "own", "name": MARKUP[:38], "memory": MARKUP, "greeting": MARKUP})
    browser.find("#own-character button").click()
    browser.driver.execute_script(
        """const [markup, real] = [arguments[0], Response.prototype.json];
        Response.prototype.json = async function () {
          const answer = await real.call(this);
          if (answer.a?.text !== undefined) answer.a.text = markup;
          return answer;
        };""",
        MARKUP,
    )
    browser.say(MARKUP)
    assert browser.await_battle()[0] == MARKUP
    shows_only_text("#persona")
    browser.press(Keys.ARROW_LEFT)
    browser.await_text(".reveal", MARKUP)
    assert browser.texts("#messages p") == [MARKUP] * 3
    shows_only_text(".reveal")

    for path, selectors in {
        "/": ["#viewer", "#standings .name", "#standings small"],
        f"/models/{model}": ["title", "h1", "#log", "#feedback", "#facts"],
        f"/models/{rival}": ["#rivals"],
        f"/compare?a={model}&b={rival}": ["option", "#comparison"],
        "/experiments": ["option"],
        "/blend": ["label"],
        "/admin": ["#keys .name"],
    }.items():
        browser.open(server, path)
        for selector in selectors:
            shows_only_text(selector)
    browser.open(server, f"/models/{rival}")
    browser.say(MARKUP)
    browser.await_text("#messages summary", "Candidates")
    shows_only_text("#messages .prompt")
    browser.open(server, f"/submit?from={model}")
    shows_only_text("#model_name", "e.value")
    browser.open(server, "/")
    browser.fill({"q": MARKUP})
    browser.go("[role=search] button")
    browser.go("th[aria-sort] a")
    shows_only_text("[name=q]", "e.value")


def test_the_form_marks_faults_keeps_what_was_typed_and_resubmits(server, browser):
    browser.log_in(server, server.key)
    browser.open(server, "/submit")
    browser.fill({"model_repo": "tiny/llama", "preset": "vicuna", "generation_params.top_p": "2"})
    browser.fill({"generation_params.max_input_tokens": "100", "hf_auth_token": "hf_secret"})
    fault = "[id='generation_params.top_p.fault']"
    browser.await_text(fault, "Top p must be a number from 0 to 1")
    browser.go("#submit")
    assert only_refusals(browser, 400)
    browser.await_text(fault, "Top p must be a number from 0 to 1")
    assert browser.driver.switch_to.active_element.get_attribute("name").endswith("top_p")
    assert "Hub token again" in browser.texts("#problem")[0]
    assert "hf_secret" not in browser.driver.page_source
    assert server.ok("models/") == {}

    browser.fill({"generation_params.top_p": "0.9", "generation_params.truncation_step": "40"})
    browser.go("#submit")
    browser.await_text("#status", "deployed")
    browser.go("#resubmit")
    assert browser.each("#preset", "e.value") == ["vicuna"]
    browser.go("#submit")
    first, second = (server.settled(f"tiny-llama_v{i}") for i in (1, 2))
    assert first["generation_params"]["stopping_words"] == ["\n", "</s>", "USER:"]
    assert first["generation_params"]["truncation_step"] == 40
    assert first["formatter"]["user_template"] == "USER: {message} "
    for settings in ("generation_params", "formatter", "reward_formatter"):
        assert first[settings] == second[settings]

    browser.open(server, "/models/tiny-llama_v2")
    browser.go("#deactivate")
    assert not browser.find("#chat").is_displayed()
    browser.go("#teardown", confirm=True)
    assert browser.texts("#status") == ["torndown"]


def test_the_arena_loses_no_message_and_goes_on_from_the_chosen_reply(server, browser):
    server.deploy("tiny/llama", generation_params=QUICK)
    browser.open(server, "/arena")
    browser.say("Anyone there?")
    browser.await_text("#notice", "needs two deployed models")
    assert only_refusals(browser, 409)

    server.deploy("tiny/gpt2", generation_params=QUICK)
    browser.say("")
    _, chosen = browser.await_battle()
    browser.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    browser.await_text(".reveal", " beat ")
    browser.say("Go on.")
    browser.await_battle()
    browser.press("1")
    wait_for(lambda: len(browser.texts(".reveal")) == 2)
    last = server.export("preferences.jsonl")[-1]
    assert [turn["content"] for turn in last["prompt"][-3:]] == ["Anyone there?", chosen, "Go on."]


def test_an_admin_runs_an_experiment_and_manages_keys(server, browser):
    control, variant = (server.deploy("tiny/llama", generation_params=QUICK) for _ in range(2))
    browser.log_in(server, server.key)
    browser.open(server, "/experiments")
    browser.fill({"name": "warmer", "control": control, "variant": variant, "duration": "2 days"})
    browser.go("#create")
    assert browser.texts("#state") == ["running"]
    for user in range(12):
        reply = server.ok("experiments/warmer/chat", CHAT | {"user_id": user})
        thumb = {"thumbs_up": reply["arm"] == "variant"}
        server.ok(f"replies/{reply['reply_id']}/feedback", thumb)
    browser.go("#stop", confirm=True)
    assert browser.texts("#state") == ["ended"]
    assert browser.texts("#arms tbody tr:nth-child(5) b") == ["0.0%", "100.0%"]

    browser.go("nav a[href='/admin']")
    assert browser.texts("#workers .name") == [control, variant] * 2  # With the reward model's.
    assert browser.texts("#workers .tag") == ["ready"] * 2
    browser.fill({"name": "grace"})
    browser.go("#create")
    (key,) = browser.texts("#new-key")
    assert call(f"{server.url}/api/models/", key=key) == (200, {})
    browser.go("#keys tbody tr:last-child button", confirm=True)
    assert browser.texts("#keys .name") == ["root"]
    assert call(f"{server.url}/api/models/", key=key)[0] == 401


def test_every_page_fits_a_phone_and_the_theme_is_remembered(serve, browser):
    server = serve(evaluations="latency_profile,safety_score", profile_time=1, safety_samples=5)
    model = server.deploy("tiny/llama", model_name="W" * 120, generation_params=QUICK)
    rival = server.deploy("tiny/gpt2", generation_params=QUICK)
    server.ok(f"battles/{server.ok('battles', CHAT)['battle_id']}/vote", {"winner": "a"})
    server.evaluated(model)
    browser.log_in(server, server.key)

    (light,) = browser.each("body", "getComputedStyle(e).backgroundColor")
    browser.find("#theme").click()
    browser.driver.set_window_size(360, 740)
    pages = ["/", "/arena", "/submit", "/blend", "/experiments", "/admin"]
    for path in [*pages, f"/compare?a={model}&b={rival}", f"/models/{model}"]:
        browser.open(server, path)
        assert browser.each("html", "e.scrollWidth - e.clientWidth") == [0], path
        assert browser.each("body", "getComputedStyle(e).backgroundColor") != [light]
    assert len(browser.texts("#latency circle")) == len(server.record(model)["latencies"])
    assert len(browser.texts("#history circle")) == 1


def test_a_character_card_fills_the_form(serve, browser, tmp_path):
    server = serve()
    model = server.deploy("tiny/llama", reward_model="none")
    browser.log_in(server, server.key)
    browser.open(server, f"/models/{model}")
    browser.fill({"character": "own"})
    browser.find("#card").send_keys(str(TINY.parent / "cards" / "none.png"))
    browser.await_text("#card-notes", "This file is an image without a character card")
    assert only_refusals(browser, 400)
    (tmp_path / "lore.json").write_text('{"name": "Old", "<b>lore": "Salt."}')
    browser.find("#card").send_keys(str(tmp_path / "lore.json"))
    browser.await_text("#card-notes", "are not used: <b>lore.")
    browser.find("#card").send_keys(str(TINY.parent / "cards" / "v2.png"))
    wait_for(lambda: browser.texts("#card-notes") == [""])
    browser.find("#own-character button").click()
    assert browser.texts("#messages p") == ["Hello, You!\nSit down."]
    browser.say("Hi")
    browser.await_text("#messages .prompt", "Pip runs a café, and likes You.")
