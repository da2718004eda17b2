"""A submission from its arrival to its teardown: room, resubmitting, blends and the end."""

import re
from concurrent.futures import ThreadPoolExecutor

from harness import CHAT, wait_for


def statuses(server, submission):
    return re.findall(r"The status is now (\w+)", server.log(submission))


def test_a_whole_life_leaves_no_process_and_no_file(serve):
    server = serve(evaluations="latency_profile,safety_score", profile_time=2, safety_samples=8)
    model = server.submit("tiny/llama")
    assert server.settled(model)["status"] == "deployed"
    assert server.evaluated(model)["family_friendly_samples"] == 8
    assert len(server.files()) == 3
    server.cli("deactivate", model, check=True)
    wait_for(lambda: server.workers() == [])

    server.cli("experiment", "create", "twins", f"a={model}", f"b={model}", check=True)
    assert server.ok("experiments/twins/chat", CHAT | {"user_id": "u"})["served_by"] == model
    for action in ("deactivate", "redeploy", "teardown"):
        assert server.refusal(f"models/{model}/{action}") == (
            409,
            f"An experiment is using {model}. Wait until that ends.",
        )
    server.cli("experiment", "stop", "twins", check=True)
    server.cli("teardown", model, check=True)

    wait_for(lambda: server.workers() == [] and server.files() == [])
    assert statuses(server, model) == ["deployed", "inactive", "protected", "inactive", "torndown"]
    assert "The experiment twins has started. The status is now protected." in server.log(model)
    assert server.record(model)["family_friendly_samples"] == 8


def test_an_inactive_submission_is_torn_down_after_the_grace_period(serve):
    server = serve(teardown_after="1s")
    old, live = server.deploy("tiny/llama"), server.deploy("tiny/gpt2")
    server.ok(f"battles/{server.ok('battles', CHAT)['battle_id']}/vote", {"winner": "tie"})
    server.ok(f"models/{old}/deactivate")
    wait_for(lambda: len(server.files()) == 2)  # The reward model is still in use.
    assert "It has been inactive for 1 second. The status is now torndown." in server.log(old)
    assert server.record(old)["num_battles"] == 1
    assert statuses(server, live) == ["deployed"]


def test_deactivation_lets_a_request_in_flight_finish(server):
    model, other = server.deploy("tiny/llama"), server.deploy("tiny/gpt2")
    worker = next(w for w in server.workers() if "tiny-llama" in " ".join(w.cmdline()))
    worker.suspend()
    with ThreadPoolExecutor() as pool:
        chat = pool.submit(server.api, f"models/{model}/chat", CHAT)
        port = worker.net_connections()[0].laddr
        wait_for(lambda: port in [c.raddr for c in worker.parent().net_connections()])
        server.ok(f"models/{model}/deactivate")
        assert server.api(f"models/{model}/chat", CHAT)[0] == 409
        # Once the other worker has gone, the reconciler has seen both changes.
        server.ok(f"models/{other}/deactivate")
        wait_for(lambda: server.workers() == [worker])
        worker.resume()
    assert chat.result()[0] == 200
    wait_for(lambda: server.workers() == [])


def test_resubmitting_changes_only_what_is_given_and_reuses_the_worker(server, hub, tmp_path):
    first = server.deploy("tiny/llama", generation_params={"top_k": 7, "best_of": 3})
    workers, files = server.workers(), server.files()
    hub.requests.clear()
    changes = tmp_path / "changes.yaml"
    changes.write_text("generation_params:\n  temperature: 0.5\n  best_of: null\n")
    done = server.cli("resubmit", first, "--file", changes, "--wait", check=True)

    assert done.stdout.split() == ["tiny-llama_v2"]
    params = server.record("tiny-llama_v2")["generation_params"]
    assert (params["top_k"], params["temperature"], params["best_of"]) == (7, 0.5, 8)
    assert (server.workers(), server.files(), hub.ranges("tiny/llama")) == (workers, files, [])
    assert "It will share worker-" in done.stderr

    status, message = server.refusal(f"models/{first}/resubmit", {"profile": "q3"})
    assert (status, message) == (400, 'profile must be q8, q4, f16 or q4cal, not "q3".')
    assert len(server.ok("models/")) == 2


def test_a_submission_waits_for_memory_without_holding_others_up(serve):
    server = serve(memory_mb=150, pipeline_slots=1)  # Room for one worker.
    first = server.deploy("tiny/llama")
    waiting = server.submit("tiny/gpt2")
    wait_for(lambda: "memory budget" in (server.record(waiting)["waiting"] or ""))
    sharing = server.deploy("tiny/llama")
    assert len(server.workers()) == 1

    server.stop()
    server.start()
    for model in (first, sharing):
        server.ok(f"models/{model}/deactivate")
    record = server.settled(waiting)
    assert (record["status"], record["waiting"]) == ("deployed", None)
    assert server.log(waiting).count("It has to wait for room") == 1


def test_one_that_can_never_fit_fails_before_any_download(serve, hub):
    server = serve(memory_mb=10)
    model = server.submit("tiny/llama")
    record = server.settled(model)
    assert (record["status"], record["ineligible_reason"]) == ("failed", "model is not deployable")
    assert "so it can never fit" in server.log(model)
    assert hub.downloads() == []


def test_a_quota_holds_up_its_own_developer_alone(serve):
    server = serve(developer_submissions=1)
    ann, bob = server.new_key("ann", "developer"), server.new_key("bob", "developer")
    first = server.deploy("tiny/llama", ann)
    second = server.submit("tiny/llama", ann)
    wait_for(lambda: "ann has reached the quota of 1" in server.log(second))
    server.deploy("tiny/llama", bob)
    assert server.record(second)["status"] == "pending"
    server.ok(f"models/{first}/deactivate")
    assert server.settled(second)["status"] == "deployed"


def test_a_blend_picks_members_is_rated_and_keeps_their_workers(server):
    members = [server.deploy("tiny/llama"), server.deploy("tiny/gpt2")]
    blend = server.cli("blend", *members, "--name", "Mix", "--wait", check=True).stdout.strip()
    record = server.record(blend)
    assert (record["ranking_group"], record["submissions"]) == ("blended", members)
    assert record["model_repo"] is record["best_of"] is None
    assert set(record) == set(server.record(members[0]))

    rival = server.deploy("tiny/mistral")
    workers = server.workers()
    for member in members:
        server.ok(f"models/{member}/deactivate")
    assert {server.ok(f"models/{blend}/chat", CHAT)["served_by"] for _ in range(30)} == set(members)
    assert server.workers() == workers
    names = server.ok(f"battles/{server.ok('battles', CHAT)['battle_id']}/vote", {"winner": "a"})
    assert {names["a"], names["b"]} == {blend, rival}
    assert server.record(blend)["celo_rating"] is not None

    assert f"is a member of {blend}" in server.refusal(f"models/{members[0]}/teardown")[1]
    server.ok(f"models/{blend}/deactivate")
    wait_for(lambda: len(server.workers()) == 1)
    for model in (blend, *members):
        server.ok(f"models/{model}/teardown")


def test_a_bad_blend_names_its_cause_and_changes_nothing(server):
    live, other, gone = (server.deploy("tiny/llama") for _ in range(3))
    server.ok(f"models/{gone}/deactivate")
    server.ok(f"models/{gone}/teardown")
    blend = server.ok("models/submit_blend", {"submissions": [live, other]})["submission_id"]
    for members, status, cause in [
        ([live, "nobody_v1"], 404, "There is no submission 'nobody_v1'"),
        ([live, gone], 409, f"{gone} is torndown, so it cannot join a blend"),
        ([live, blend], 400, "is a blend itself"),
        ([live, live], 400, "2 to 32 different ids"),
    ]:
        refusal = server.refusal("models/submit_blend", {"submissions": members})
        assert refusal[0] == status
        assert cause in refusal[1]
    stranger = server.new_key("bob", "developer")
    assert server.api("models/submit_blend", {"submissions": [live, other]}, stranger)[0] == 403
    assert len(server.ok("models/")) == 4
