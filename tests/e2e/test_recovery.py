"""Crashes of the server and of its children."""

import contextlib
import signal
import sqlite3

import pytest
from harness import CHAT, wait_for

# Seconds of work even for a tiny model, which leaves time to interfere.
SLOW = {"best_of": 128, "max_output_tokens": 100, "stopping_words": []}


def sql(server, statement):
    with contextlib.closing(sqlite3.connect(server.data / "joust.db")) as database:
        return database.execute(statement).fetchall()


@pytest.mark.parametrize("stage", ["convert", "template", "deploy", "stress_check"])
def test_the_server_resumes_after_kill_9_in_any_stage(server, stage):
    # The write that would end the stage never returns, so the kill lands inside that transaction.
    sql(
        server,
        f"""CREATE TRIGGER hold BEFORE UPDATE ON submissions
            WHEN OLD.stage = '{stage}' AND NEW.stage != '{stage}' BEGIN
              SELECT max(n) FROM (WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)
                                  SELECT n FROM c);
            END""",
    )
    submission = server.submit("tiny/llama")
    spoken = stage.replace("_", " ")
    wait_for(lambda: sql(server, f"SELECT 1 FROM log WHERE text LIKE 'The {spoken} stage took%'"))
    server.stop(signal.SIGKILL)
    assert sql(server, "SELECT status, stage FROM submissions") == [("pending", stage)]
    sql(server, "DROP TRIGGER hold")

    server.start()
    assert server.settled(submission)["status"] == "deployed"
    log = server.log(submission)
    assert f"The {spoken} stage was interrupted" in log
    assert log.count("Converted tiny/llama") == log.count("The status is now") == 1
    assert len(server.workers()) == 1
    assert len(server.files()) == 2
    assert server.ok(f"models/{submission}/chat", CHAT)["candidates"]


def start_hanging_download(server, hub):
    hub.add("slow/model", faults=["hang"])
    submission = server.submit("slow/model", reward_model="none")
    wait_for(
        lambda: hub.ranges("slow/model") and any(p.stat().st_size for p in hub.partial_files())
    )
    return submission


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_download_resumes_after_the_server_ends(server, hub, how):
    submission = start_hanging_download(server, hub)
    server.stop(how)
    assert server.files() == []
    server.start()
    assert server.settled(submission)["status"] == "deployed"
    assert hub.ranges("slow/model")[1].startswith("bytes=")


def test_a_converter_that_dies_is_started_again(server, hub):
    submission = start_hanging_download(server, hub)
    server.workers()[0].kill()
    assert server.settled(submission)["status"] == "deployed"
    assert "The converter died" in server.log(submission)


def test_deactivating_a_pending_submission_ends_its_work_and_keeps_its_token(server, hub):
    hub.add("slow/model", token="hf_mine", faults=["hang"])
    submission = server.submit("slow/model", reward_model="none", hf_auth_token="hf_mine")
    wait_for(lambda: hub.ranges("slow/model"))
    server.ok(f"models/{submission}/deactivate")
    wait_for(lambda: not server.workers())
    server.ok(f"models/{submission}/redeploy")
    assert server.settled(submission)["status"] == "deployed"


def test_a_worker_that_dies_is_restarted(server):
    submission = server.deploy("tiny/llama")
    (worker,) = server.workers()
    worker.kill()
    assert server.ok(f"models/{submission}/chat", CHAT)["candidates"]
    assert server.workers() != [worker]
    assert server.log(submission).count("being restarted. The process was ended by signal 9") == 1


def test_a_failed_request_repeats_the_stress_round(server):
    submission = server.submit("tiny/llama", generation_params=SLOW, reward_model="none")
    wait_for(lambda: "warm-up request took" in server.log(submission))
    server.workers()[0].kill()
    assert server.settled(submission)["status"] == "deployed"
    assert "the round is repeated" in server.log(submission)


def test_acknowledged_votes_and_deployments_survive_kill_9(server):
    server.deploy("tiny/llama")
    server.deploy("tiny/gpt2")
    battles = [server.ok("battles", CHAT)["battle_id"] for _ in range(4)]
    for battle in battles[:3]:
        server.ok(f"battles/{battle}/vote", {"winner": "a"})
    server.stop(signal.SIGKILL)

    server.start()
    assert [row["num_battles"] for row in server.ok("leaderboard").values()] == [3, 3]
    assert server.api(f"battles/{battles[0]}/vote", {"winner": "b"})[0] == 409
    server.ok(f"battles/{battles[3]}/vote", {"winner": "b"})
    server.ok("battles", CHAT)
    assert len(server.workers()) == 2
