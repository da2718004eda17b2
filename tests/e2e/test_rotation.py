"""More deployed models than the memory budget holds."""

import json
import math
import time

import pytest
from fake_hub import Repo, files_in
from harness import CHAT, TINY, fetch, joust, reading, wait_for

QUICK = {"best_of": 1, "max_input_tokens": 80, "max_output_tokens": 2}
PLAIN = {"reward_model": "none", "generation_params": QUICK}
ROOM_FOR_THREE = 340  # In MB. A tiny model's worker is estimated at about 100.


@pytest.fixture
def repos(hub):
    for number in range(8):
        hub.repos[f"a/m{number}"] = Repo(files_in(TINY / "llama"))
    return [f"a/m{number}" for number in range(8)]


def loaded(server):
    return {each["submission_id"] for each in server.ok("leaderboard").values() if each["loaded"]}


def champion(server):
    return server.ok("champion")["submission_id"]


def test_eight_models_battle_in_room_for_three(serve, repos):
    server = serve(rotation="on", memory_mb=ROOM_FOR_THREE, retirement="off", pairing="uniform")
    models = [server.deploy(repo, **PLAIN) for repo in repos]
    assert len(loaded(server)) == 3
    seen = set()

    def all_have_battled():
        battle = server.ok("battles", CHAT)
        vote = server.ok(f"battles/{battle['battle_id']}/vote", {"winner": "tie"})
        seen.update(model for model in models if model in json.dumps(vote))
        assert champion(server) in loaded(server)
        assert reading(server.url, "joust_worker_memory_reserved_bytes") <= ROOM_FOR_THREE << 20
        return seen == set(models)

    wait_for(all_have_battled, 180)
    wait_for(lambda: len(server.workers()) == 3)
    assert [server.record(model)["num_errors"] for model in models] == [0] * 8


def test_a_chat_a_pool_and_an_experiment_have_their_models_loaded(serve, repos):
    server = serve(rotation="on", memory_mb=ROOM_FOR_THREE)
    models = {server.deploy(repo, **PLAIN) for repo in repos[:5]}

    arms = sorted(models - loaded(server))
    server.ok(
        "experiments", {"name": "e", "arms": [{"name": arm, "submission": arm} for arm in arms]}
    )
    wait_for(lambda: loaded(server) == {champion(server), *arms})
    wanted, rival = sorted(models - loaded(server))
    refusal = fetch(f"{server.url}/api/models/{wanted}/chat", CHAT, server.key)
    assert (refusal.status, "takes turns" in refusal.text) == (503, True)
    time.sleep(int(refusal.headers["Retry-After"]))
    assert loaded(server) == {champion(server), *arms}

    server.ok("experiments/e/stop", {})
    wait_for(lambda: server.api(f"models/{wanted}/chat", CHAT)[0] == 200)
    battle = CHAT | {"pool": [wanted, rival]}
    assert server.refusal("battles", battle)[0] == 503
    wait_for(lambda: server.api("battles", battle)[0] == 200)
    assert loaded(server) == {champion(server), wanted, rival}


def test_all_are_evaluated_and_all_return_once_there_is_room(serve, repos):
    evaluations = {"evaluations": "latency_profile,safety_score", "profile_time": 2}
    server = serve(rotation="on", memory_mb=ROOM_FOR_THREE, safety_samples=2, **evaluations)
    models = [server.submit(repo, **PLAIN) for repo in repos[:5]]
    for model in models:
        assert server.settled(model)["status"] == "deployed"
    for model in models:
        record = server.evaluated(model)
        assert record["latencies"], server.log(model)
        assert record["family_friendly_samples"] == 2

    server.stop()
    server.env |= {"JOUST_ROTATION": "off", "JOUST_MEMORY_MB": 1000}
    server.start()
    wait_for(lambda: loaded(server) == set(models))


def test_in_simulation_rotation_neither_misleads_nor_biases_when_tastes_drift():
    def selection(*flags):
        common = ("--scenario", "selection", "--models", "8", "--runs", "200", "--votes", "4000")
        (row,) = json.loads(joust("simulate", *common, "--drift", "20", "--json", *flags).stdout)
        return row

    whole, rotated = selection(), selection("--loaded", "3")
    assert rotated != whole
    assert rotated["good_picks"] > whole["good_picks"] - 0.06
    assert math.isclose(rotated["coverage"], whole["coverage"], abs_tol=0.03)
    assert math.isclose(rotated["overrated"], whole["overrated"], abs_tol=2.5)
