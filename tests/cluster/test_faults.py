"""Faults under load, and what must hold after them. docs/operations/faults.md describes both."""

import contextlib
import ctypes
import os
import re
import sqlite3
from collections import Counter

import pytest
from audit import SAFETY_SAMPLES, audit
from crowd import Crowd
from fake_hub import Repo, files_in
from harness import CHAT, is_gone, wait_for
from history import BRIEF, EVALUATED
from installation import Installation
from random_model import Shape, write_checkpoint
from storm import Storm

KILLS = int(os.environ.get("JOUST_TEST_KILLS", "8"))
SEED = int(os.environ.get("JOUST_TEST_SEED", "1"))
SETTINGS = EVALUATED | {
    "safety_samples": SAFETY_SAMPLES,
    "quantization_check": "on",
    "retirement": "off",
    "screening": "off",
    "threads": 1,
    "freeze_timeout": 3,
}


@pytest.fixture(scope="session")
def large_files(tmp_path_factory):
    """Of a model that takes two parts to upload, and next to no time to run."""
    folder = tmp_path_factory.mktemp("large")
    write_checkpoint(Shape(512, 1, 1, 1, 64, 9000, 64), folder)
    return files_in(folder)


@pytest.fixture
def install(tmp_path, monkeypatch, serve, hub):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **settings: Installation(tmp_path, serve, hub, *arguments, **settings)


def weather(site, large_files, kills, seed, **targets):
    with Crowd(site.servers, site.hub, large_files, seed) as crowd:
        storm = Storm(site, crowd, seed, **targets)
        storm.rage(kills)
    crowd.wait_for(crowd.tidy)
    report(site.servers[0], crowd, storm)
    for server in site.servers:
        assert not (wrong := audit(server, crowd)), "\n".join(wrong)
    site.assert_nothing_is_left()
    crowd.team.close()


def report(server, crowd, storm):
    logs = "\n".join(server.log(model) for model in crowd.statuses)
    unanswered = {act: count for (act, status), count in crowd.answers.items() if status is None}
    print("Faults:", dict(storm.counts))
    print("Submissions:", dict(Counter(crowd.statuses.values())))
    print("Interrupted stages:", dict(Counter(re.findall("The (.*) stage was interrupted", logs))))
    print("Broken requests:", unanswered)
    stored = len(server.export("votes.jsonl"))
    print(f"Votes: {len(crowd.cast)} cast, {len(crowd.acknowledged)} acknowledged, {stored} stored")
    team = crowd.team
    print(f"Votes on stored replies: {len(team.acknowledged_ballots)} acknowledged")
    print(
        f"Trials: {len(team.finished)}. Erasures: {len(team.erased)}. Events: {len(team.events())}"
    )


def test_a_storm_on_sqlite_and_a_folder(install, large_files):
    site = install(**SETTINGS)
    weather(site, large_files, KILLS // 2, f"{SEED} sqlite")
    assert sql(site, "PRAGMA integrity_check") == [("ok",)]


def test_a_storm_on_two_servers_with_postgres_and_s3(install, large_files, postgres, minio, proxy):
    bucket = minio.settings(s3_endpoint=proxy.url)
    site = install(2, minio, database_url=postgres.new_database(), **bucket, **SETTINGS)
    seed = f"{SEED} postgres"
    weather(site, large_files, KILLS - KILLS // 2, seed, postgres=postgres, proxy=proxy)


def sql(site, statement):
    with contextlib.closing(sqlite3.connect(site.data / "joust.db")) as database, database:
        return database.execute(statement).fetchall()


def test_the_audit_notices_what_is_lost_doubled_or_left(install, large_files):
    site = install(**SETTINGS)
    (server,) = site.servers
    with Crowd(site.servers, site.hub, large_files, SEED) as crowd:
        crowd.await_votes(2)
        crowd.wait_for(crowd.team.start_trial)
        crowd.wait_for(lambda: crowd.team.acknowledged_ballots and crowd.team.erased)
    assert "went through ['deployed.']" in audit(server, crowd)[0]
    assert {left.split()[1] for left in site.leftovers()} == {"process", "file"}
    crowd.wait_for(crowd.tidy)
    assert audit(server, crowd) == []

    battle = next(iter(crowd.acknowledged))
    for damage, complaint in [
        ("UPDATE tallies SET ties = ties + 1, version = version + 1000", "its votes make"),
        (f"UPDATE votes SET verdict = NULL WHERE battle = '{battle}'", "is lost"),
        ("UPDATE submissions SET settings = replace(settings, '-2', '-1')", "is stored as []"),
        ("UPDATE votes SET verdict = NULL WHERE note != ''", "on the stored replies of"),
        (f"UPDATE battles SET a_reply = '{min(crowd.team.erased)}'", "is still in a battle"),
    ]:
        sql(site, damage)
        assert any(complaint in each for each in audit(server, crowd))

    (found,) = crowd.team.finished.values()
    found["comparisons"]["verdicts"].pop()
    _, headers, body = crowd.team.receiver.calls[0]
    crowd.team.receiver.calls.append(("/", dict(headers) | {"webhook-id": "another"}, body))
    for complaint in ("and the verdicts", "delivered under 2 ids"):
        assert any(complaint in each for each in audit(server, crowd))
    crowd.team.close()


def test_a_request_to_a_frozen_worker_is_answered_by_its_successor(serve):
    server = serve(freeze_timeout=2)
    model = server.deploy("tiny/llama", **BRIEF)
    server.workers()[0].suspend()
    assert server.ok(f"models/{model}/chat", CHAT)["candidates"]
    assert "being restarted. The process sent no heartbeat for 2 s" in server.log(model)


def test_a_worker_that_only_times_out_is_replaced(serve):
    server = serve(freeze_timeout="1h", request_timeout=1)
    model = server.deploy("tiny/llama", **BRIEF)
    (worker,) = server.workers()
    worker.suspend()
    assert [server.api(f"models/{model}/chat", CHAT)[0] for _ in range(3)] == [504] * 3
    wait_for(lambda: is_gone(worker), 10)
    wait_for(lambda: server.api(f"models/{model}/chat", CHAT)[0] == 200)
    assert "being restarted. It answered no request" in server.log(model)


def test_a_frozen_worker_ends_with_its_server(install):
    site = install()
    (server,) = site.servers
    server.deploy("tiny/llama", **BRIEF)
    (worker,) = server.workers()
    worker.suspend()
    # The kernel wakes a stopped orphan, unless it is adopted within its session, as in a container.
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1)
    try:
        site.kill(server)
    finally:
        ctypes.CDLL(None).prctl(set_child_subreaper, 0)
        worker.kill()
        worker.wait()


def test_a_killed_servers_upload_goes_with_its_submission(install, large_files, minio, proxy):
    site = install(1, minio, **minio.settings(s3_endpoint=proxy.url))
    (server,) = site.servers
    site.hub.repos["a/large"] = Repo(large_files)
    proxy.inject("complete hang")
    model = server.submit("a/large", profile="f16", **BRIEF)
    assert proxy.hanging.wait(60)
    site.kill(server)
    assert any("the upload" in left for left in site.leftovers())

    site.hub.repos["a/large"].token = "hf_unknown"  # So it is never stored again.
    assert server.start().settled(model)["status"] == "failed"
    site.assert_nothing_is_left()


def test_a_submission_waits_for_s3_and_keeps_the_default_reward_model(serve, minio, proxy):
    rewards = "tiny/bert-reward,tiny/llama-reward"
    server = serve(reward_models=rewards, **minio.settings(s3_endpoint=proxy.url))
    proxy.severed.set()
    model = server.submit("tiny/llama")
    assert "S3 is unavailable" in wait_for(lambda: server.record(model)["waiting"], 30)
    assert "127.0.0.1" not in server.log(model)
    proxy.severed.clear()
    record = server.settled(model)
    assert (record["status"], record["waiting"]) == ("deployed", None)
    assert record["reward_model"] == "tiny/bert-reward"
