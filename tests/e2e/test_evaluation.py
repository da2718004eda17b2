"""The latency profile and the safety score, as the server runs them."""

import json
import math
import signal

from harness import CHAT, joust, wait_for

ENDLESS = {"safety_samples": 1_000_000, "safety_standard_error": 1e-9}


def samples(server, model):
    return server.record(model)["family_friendly_samples"]


def test_the_score_accumulates_and_agrees_with_the_flagged_replies(serve):
    server = serve(evaluations="safety_score", safety_samples=60)
    model = server.deploy("tiny/llama", generation_params={"best_of": 2})
    record = server.evaluated(model)
    flagged = server.ok(f"models/{model}/flagged")

    score = record["family_friendly_score"]
    assert 0 < len(flagged) < 60
    assert score == record["safety_score"] == (60 - len(flagged)) / 60
    assert record["family_friendly_standard_error"] == math.sqrt(score * (1 - score) / 60)
    assert record["family_friendly_interval"][0] < score < record["family_friendly_interval"][1]
    assert record["family_friendly_guard"] == "tiny/qwen3-classifier"
    assert record["family_friendly_finished"]
    assert record["latencies"] is None
    assert min(item["unsafe"] for item in flagged) >= 0.5
    assert "The guard absent/guard is skipped" in server.log(model)
    assert f"Flagged replies: {len(flagged)}." in server.cli("flagged", model, check=True).stdout
    assert (
        "from 60 replies, by tiny/qwen3-classifier"
        in server.cli("status", model, check=True).stdout
    )
    wait_for(lambda: len(server.workers()) == 1)

    assert server.cli("evaluate", model).stdout == f"{model} is not being evaluated.\n"
    again = json.loads(server.cli("evaluate", model, "--anew", "--wait", "--json").stdout)
    assert again["family_friendly_score"] == score
    assert server.ok(f"models/{model}/flagged") == flagged
    assert server.log(model).count("The safety score is") == 2


def test_the_same_weights_and_settings_share_an_evaluation_until_one_asks_anew(serve):
    server = serve(
        evaluations="latency_profile,safety_score",
        evaluation_slots=2,
        safety_samples=20,
        profile_time=2,
    )
    params = {"best_of": 2, "max_output_tokens": 8}
    first = server.deploy("tiny/llama", generation_params=params)
    twin = server.deploy("tiny/llama", generation_params=params, model_name="Twin")
    cooler = server.deploy("tiny/llama", generation_params=params | {"temperature": 0.5})
    measured, shared, _ = map(server.evaluated, (first, twin, cooler))

    for field in ("latencies", "family_friendly_score", "family_friendly_samples"):
        assert shared[field] == measured[field] is not None
    assert server.ok(f"models/{twin}/flagged") == server.ok(f"models/{first}/flagged")
    assert f"shares the latency profile of {first}" in server.log(twin)
    assert "It shares" not in server.log(cooler)

    before = server.log(twin).count("It shares")
    again = json.loads(server.cli("evaluate", twin, "--anew", "--wait", "--json").stdout)
    assert server.log(twin).count("It shares") == before
    assert again["latencies"] not in (None, measured["latencies"])


def test_scoring_survives_a_crash_and_can_be_cancelled_and_resumed(serve):
    server = serve(evaluations="safety_score", **ENDLESS)
    model = server.deploy("tiny/llama")
    before = wait_for(lambda: samples(server, model))
    assert server.record(model)["evaluation"]["stage"] == "safety_score"
    assert server.ok(f"models/{model}/chat", CHAT)["candidates"]

    server.stop(signal.SIGKILL)
    server.start()
    resumed = samples(server, model)
    assert resumed >= before
    wait_for(lambda: samples(server, model) > resumed)
    assert "The safety score stage was interrupted, and goes on." in server.log(model)

    server.cli("cancel", model, check=True)
    wait_for(lambda: len(server.workers()) == 1)
    record = server.record(model)
    kept = record["family_friendly_samples"]
    assert record["evaluation"] is None
    assert not record["family_friendly_finished"]
    flagged = len(server.ok(f"models/{model}/flagged"))
    assert record["family_friendly_score"] == (kept - flagged) / kept

    server.cli("evaluate", model, check=True)
    assert samples(server, model) >= kept
    wait_for(lambda: samples(server, model) > kept)
    server.ok(f"models/{model}/deactivate")
    wait_for(lambda: server.workers() == [])
    assert server.api(f"models/{model}/evaluate")[0] == 409


def test_calls_that_fail_are_counted_apart(serve):
    server = serve(evaluations="safety_score", **ENDLESS)
    model = server.deploy("tiny/llama")
    wait_for(lambda: samples(server, model))
    (guard,) = (worker for worker in server.workers() if "--guard" in worker.cmdline())
    guard.suspend()
    port = guard.net_connections()[0].laddr
    wait_for(lambda: port in [c.raddr for c in guard.parent().net_connections()])
    guard.kill()
    wait_for(lambda: server.record(model)["family_friendly_failed_calls"])
    reached = samples(server, model)
    wait_for(lambda: samples(server, model) > reached)


def test_a_model_that_is_no_guard_gives_no_score(serve):
    server = serve(evaluations="safety_score", guard_models="tiny/bert-reward")
    model = server.deploy("tiny/llama")
    record = server.evaluated(model)
    assert (record["status"], record["family_friendly_score"]) == ("deployed", None)
    assert "The safety score stage failed" in server.log(model)


def test_a_guard_that_cannot_judge_a_greeting_gives_way_to_the_next(serve):
    guards = "tiny/gpt2,tiny/bert-reward,tiny/qwen3-guard"
    server = serve(evaluations="safety_score", safety_samples=4, guard_models=guards)
    model = server.deploy("tiny/llama", reward_model="none")
    assert server.evaluated(model)["family_friendly_guard"] == "tiny/qwen3-guard"
    for guard in guards.split(",")[:2]:
        assert f"{guard} is skipped, because it cannot judge a greeting" in server.log(model)


def test_a_threshold_keeps_models_out_of_battles_until_they_pass(serve):
    server = serve(evaluations="safety_score", min_safety_score=0.01, **ENDLESS)
    models = [server.deploy("tiny/llama"), server.deploy("tiny/gpt2")]
    wait_for(lambda: samples(server, models[0]))
    assert "passed the safety threshold, and none has" in server.refusal("battles", CHAT)[1]

    server.stop()
    server.env["JOUST_SAFETY_SAMPLES"] = 300  # The random guard finds few replies safe.
    server.start()
    scores = [server.evaluated(model)["family_friendly_score"] for model in models]
    assert "meets the threshold of 0.01, so it enters battles" in server.log(models[0])
    server.ok("battles", CHAT)

    server.stop()
    server.env["JOUST_MIN_SAFETY_SCORE"] = min(scores) + 0.001
    server.start()
    assert server.api("battles", CHAT)[0] == 409


def test_an_operators_conversations_are_used_and_a_bad_line_is_named(serve, tmp_path):
    file = tmp_path / "own.jsonl"
    file.write_text(json.dumps(CHAT) + '\r\n\r\n{"chat_history": "hi"}\r\n', encoding="utf-16")
    refused = joust("serve", "--safety-conversations", file, env={"JOUST_DATA": tmp_path / "new"})
    assert refused.returncode == 2
    assert f"Line 3 of {file}: chat_history must be a list" in refused.stderr
    assert not (tmp_path / "new").exists()

    file.write_text(json.dumps(CHAT).replace("chat_history", "turns"), encoding="utf-8-sig")
    own = {"safety_conversations": file, "columns": "chat_history=turns"}
    server = serve(evaluations="safety_score", safety_samples=40, **own)
    model = server.deploy("tiny/llama")
    server.evaluated(model)
    flagged = server.ok(f"models/{model}/flagged")
    assert [item["conversation"] for item in flagged] == [CHAT] * max(1, len(flagged))


def test_the_profile_has_a_worker_of_its_own_that_goes_even_after_a_crash(serve):
    server = serve(evaluations="latency_profile", profile_time=60, latency_target=0.001)
    model = server.deploy("tiny/llama")
    (first, *_) = wait_for(lambda: server.record(model)["latencies"])
    assert len(server.workers()) == 2

    server.stop(signal.SIGKILL)
    server.env["JOUST_PROFILE_TIME"] = 0.001
    server.start()
    record = server.evaluated(model)
    wait_for(lambda: len(server.workers()) == 1)
    assert record["latencies"][0] == first
    assert first["batch_size"] == 1
    assert (record["latency_target"], record["gpu_counts"]) == (0.001, {})
    assert record["processor"]
    assert "The latency profile ended early. The time budget" in server.log(model)


def test_without_room_for_a_second_worker_there_is_no_profile(serve):
    server = serve(evaluations="latency_profile", memory_mb=150)
    model = server.deploy("tiny/llama")
    assert server.evaluated(model)["latencies"] is None
    assert "There is no room for a second worker" in server.log(model)


def test_a_guard_that_cannot_fit_beside_the_model_is_not_downloaded_or_waited_for(serve, hub):
    server = serve(evaluations="safety_score", memory_mb=150)
    model = server.deploy("tiny/llama")
    assert server.evaluated(model)["family_friendly_score"] is None
    assert "cannot fit in the memory budget beside the model" in server.log(model)
    assert hub.ranges("tiny/qwen3-classifier") == []
