"""Roles, the lifecycle and votes, over HTTP."""

import shutil

from harness import CHAT, TINY, call, wait_for


def test_each_role_may_do_only_its_own(server):
    keys = {
        "nobody": "",
        "forger": "jk_" + "0" * 48,
        "owner": server.new_key("ann", "developer"),
        "rival": server.new_key("bob", "developer"),
        "app": server.new_key("ann", "app"),
        "admin": server.key,
    }
    model = server.deploy("tiny/llama", keys["owner"])
    server.deploy("tiny/gpt2")
    allowed = [
        ("leaderboard", None, set(keys)),
        ("models/submit", {"model_repo": "no/such"}, {"owner", "rival", "admin"}),
        ("models/", None, {"owner", "rival", "admin"}),
        (f"models/{model}", None, {"owner", "admin"}),
        (f"models/{model}/flagged", None, {"owner", "admin"}),
        (f"feedback/{model}", None, {"owner", "admin"}),
        (f"models/{model}/cancel", {}, {"owner", "admin"}),
        (f"models/{model}/resubmit", {"model_repo": "no/such"}, {"owner", "admin"}),
        ("experiments", None, {"owner", "rival", "admin"}),
        (f"models/{model}/chat", CHAT, {"owner", "rival", "app", "admin"}),
        ("battles", CHAT, {"app", "admin"}),
        (f"models/{model}/deactivate", None, {"owner", "admin"}),
        (f"models/{model}/teardown", {}, {"owner", "admin"}),
    ]
    for path, body, holders in allowed:
        for holder, key in keys.items():
            refusal = 401 if holder in ("nobody", "forger") else 403
            assert server.api(path, body, key)[0] == (200 if holder in holders else refusal), path
    assert model not in server.ok("models/", key=keys["rival"])


def test_deactivate_redeploy_and_teardown(server, hub):
    first = server.deploy("tiny/llama")
    second = server.deploy("tiny/llama", generation_params={"temperature": 0.5})
    assert (first, second) == ("tiny-llama_v1", "tiny-llama_v2")
    assert len(server.workers()) == 1
    server.ok(f"battles/{server.ok('battles', CHAT)['battle_id']}/vote", {"winner": "tie"})

    status, answer = server.api(f"models/{first}/teardown")
    assert status == 409
    assert "Deactivate it first" in answer["error"]["message"]
    for action in ("deactivate", "deactivate", "teardown", "teardown"):
        server.ok(f"models/{first}/{action}")
    assert server.log(first).count("The status is now") == 3
    assert server.api(f"models/{first}/chat", CHAT)[0] == server.api("battles", CHAT)[0] == 409
    assert server.api(f"models/{first}/redeploy")[0] == 409
    server.ok(f"models/{second}/chat", CHAT)

    server.ok(f"models/{second}/deactivate")
    wait_for(lambda: server.workers() == [])
    hub.requests.clear()
    server.ok(f"models/{second}/redeploy")
    assert server.settled(second)["status"] == "deployed"
    assert hub.requests == []

    server.ok(f"models/{second}/deactivate")
    server.ok(f"models/{second}/teardown")
    wait_for(lambda: server.workers() == [] and server.files() == [])
    assert [row["num_battles"] for row in server.ok("leaderboard").values()] == [1, 1]


def test_a_redeployment_that_fails_goes_back_to_inactive(server, tmp_path):
    source = shutil.copytree(TINY / "llama", tmp_path / "source")
    model = server.deploy(str(source), reward_model="none")
    server.ok(f"models/{model}/deactivate")
    wait_for(lambda: server.workers() == [])
    next((server.data / "artifacts").glob("*.gguf")).write_bytes(b"damaged")
    moved = source.rename(tmp_path / "elsewhere")
    server.ok(f"models/{model}/redeploy")
    assert server.settled(model)["status"] == "inactive"
    moved.rename(source)
    server.ok(f"models/{model}/redeploy")
    assert server.settled(model)["status"] == "deployed"


def test_files_that_are_not_jousts_stay(server):
    mine = server.data / "artifacts" / "my-model-q8.gguf"
    mine.touch()
    model = server.deploy("tiny/llama")
    server.ok(f"models/{model}/deactivate")
    server.ok(f"models/{model}/teardown")
    wait_for(lambda: server.files() == [mine.name])


def test_a_repos_name_does_not_change_its_tokenizer(server, hub):
    hub.add("x/llama-phi3-distill")
    assert server.ok(f"models/{server.deploy('x/llama-phi3-distill')}/chat", CHAT)["candidates"]


def test_the_record_and_log_name_the_reward_model_really_used(server):
    model = server.deploy("tiny/mistral")
    assert server.ok(f"models/{model}")["reward_model"] == "tiny/bert-reward"
    assert "absent/reward is skipped" in server.log(model)
    custom = server.deploy("tiny/mistral", reward_repo="tiny/llama-reward")
    assert server.ok(f"models/{custom}")["reward_model"] == "tiny/llama-reward"
    assert "tiny/bert-reward" not in server.log(custom)


def test_a_developers_token_is_used_erased_and_not_shared(server, hub):
    hub.add("gated/model", token="hf_verysecret")
    model = server.deploy("gated/model", hf_auth_token="hf_verysecret")
    assert "hf_verysecret" not in str(server.ok(f"models/{model}")) + server.output()
    for path in server.data.rglob("*"):
        assert not path.is_file() or b"hf_verysecret" not in path.read_bytes()
    assert (server.data / "joust.db").stat().st_mode & 0o777 == 0o600
    assert "is gated" in str(server.settled(server.submit("gated/model"))["logs"])


def test_a_vote_is_final_and_belongs_to_whoever_asked(server):
    models = {server.deploy("tiny/llama"), server.deploy("tiny/gpt2")}
    battle = server.ok("battles", CHAT)["battle_id"]
    vote = f"battles/{battle}/vote"
    assert server.api(vote, {"winner": "c"})[0] == server.api(vote, {})[0] == 400
    assert server.api(vote, {"winner": "a"}, server.new_key("other", "app"))[0] == 404
    assert call(f"{server.url}/arena/{vote}", {"winner": "a"})[0] == 404
    assert call(f"{server.url}/arena/battles", CHAT, content_type="text/plain")[0] == 400
    assert [row["num_battles"] for row in server.ok("leaderboard").values()] == [0, 0]
    assert server.ok(vote, {"winner": "both_bad"}) == server.ok(vote, {"winner": "both_bad"})
    assert server.api(vote, {"winner": "a"})[0] == 409
    assert [row["num_battles"] for row in server.ok("leaderboard").values()] == [1, 1]

    battles = (server.ok("battles", CHAT)["battle_id"] for _ in range(24))
    assert {server.ok(f"battles/{b}/vote", {"winner": "a"})["a"] for b in battles} == models
