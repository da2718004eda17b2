"""From Hub repos to a rated model, with nothing faked."""

import itertools
import json

from harness import CHAT, Server, standing

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPT2 = "distilbert/distilgpt2"
GUARDS = ("Qwen/Qwen3Guard-Gen-0.6B", "unitary/toxic-bert", "joust/basic-guard-v1")
CHAIVERSE_FIELDS = """
    best_of celo_rating developer_uid display_name family_friendly_score
    family_friendly_standard_error formatter generation_params gpu_counts ineligible_reason
    is_internal_developer language_model latencies max_input_tokens max_output_tokens
    model_architecture model_group model_name model_num_parameters model_repo model_size num_battles
    num_wins ranking_group reward_model status submission_id submission_type throughput_3p7s
    timestamp us_pacific_date win_ratio
"""


def test_two_real_models_are_deployed_battle_and_are_rated(tmp_path):
    reward = "cross-encoder/ms-marco-MiniLM-L6-v2"
    with Server(tmp_path, JOUST_EVALUATIONS="none", JOUST_REWARD_MODELS=reward) as server:
        gpt2 = server.submit(GPT2)
        submitted = server.cli("submit", SMOLLM, "--profile", "q4", "--wait", "--json")
        assert submitted.returncode == 0, submitted.stderr
        record = json.loads(submitted.stdout)
        smollm = record["submission_id"]
        assert server.settled(gpt2)["status"] == record["status"] == "deployed"

        assert gpt2 == "distilbert-distilgpt2_v1"
        assert set(CHAIVERSE_FIELDS.split()) <= set(record)
        assert record["model_architecture"] == "LlamaForCausalLM"
        assert record["model_size"] == "135M"
        assert record["celo_rating"] is record["win_ratio"] is None
        assert set(record["stage_seconds"]) == {"convert", "template", "deploy", "stress_check"}
        assert record["reward_model"] == reward
        assert f"The reward model is {record['reward_model']}." in server.log(smollm)
        assert "5 of 5 requests were answered" in server.log(smollm)
        assert "the input is shortened to 960 tokens" in server.log(gpt2)

        answer = server.ok(f"models/{smollm}/chat", CHAT)
        best = max(answer["candidates"], key=standing)
        assert len(answer["candidates"]) == 8
        assert answer["model_output"] == best["text"] != ""

        app = server.new_key("app", "app")
        battle = server.ok("battles", {**CHAT, "user_id": "u1"}, app)
        assert battle == {
            "battle_id": battle["battle_id"],
            "a": {"text": battle["a"]["text"]},
            "b": {"text": battle["b"]["text"]},
        }
        assert battle["a"]["text"] != "" != battle["b"]["text"]
        names = server.ok(f"battles/{battle['battle_id']}/vote", {"winner": "b"}, app)
        assert {names["a"], names["b"]} == {smollm, gpt2}

        board = server.ok("leaderboard", key="")
        winner, loser = board[names["b"]], board[names["a"]]
        assert (winner["num_battles"], winner["num_wins"], winner["win_ratio"]) == (1, 1, 1)
        assert (loser["num_battles"], loser["num_wins"], loser["win_ratio"]) == (1, 0, 0)
        assert winner["celo_rating"] > 1000 > loser["celo_rating"] > winner["rating_interval"][0]
        assert "logs" not in winner


def throughput_at(latencies, seconds):
    for low, high in itertools.pairwise(latencies):
        if low["latency_mean"] < seconds <= high["latency_mean"]:
            share = (seconds - low["latency_mean"]) / (high["latency_mean"] - low["latency_mean"])
            clients = low["batch_size"] + share * (high["batch_size"] - low["batch_size"])
            return round(clients / seconds, 2)
    return None


def test_a_real_models_record_has_every_field_measured(tmp_path):
    with Server(tmp_path, JOUST_PROFILE_TIME="45s", JOUST_SAFETY_SAMPLES=24) as server:
        params = {"max_input_tokens": 384, "best_of": 4}
        model = server.deploy(SMOLLM, profile="q4", generation_params=params)
        record = server.evaluated(model)
        assert list(record["stage_seconds"]) == sorted(
            ["convert", "template", "deploy", "stress_check", "latency_profile", "safety_score"]
        )
        log = server.log(model)
        assert log.index("The latency profile stage took") < log.index("The safety score is")

        twin = server.ok(f"models/{model}/resubmit", {})["submission_id"]
        assert server.settled(twin)["status"] == "deployed"
        server.ok(f"battles/{server.ok('battles', CHAT)['battle_id']}/vote", {"winner": "a"})
        record = server.record(model)

    # Whether 3.7 s lies in the measured range is up to the machine.
    assert record.pop("throughput_3p7s") == throughput_at(record["latencies"], 3.7)
    assert [name for name in CHAIVERSE_FIELDS.split() if record.get(name, 0) is None] == []
    assert record["family_friendly_guard"] in GUARDS
    assert record["family_friendly_samples"] == 24
    assert record["family_friendly_failed_calls"] == 0
    assert record["ineligible_reason"] == "num_battles<5000"
