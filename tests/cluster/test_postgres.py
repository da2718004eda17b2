"""One server on PostgreSQL: its store, outages, backups and the move from SQLite."""

import signal
import threading

import pytest
from harness import CHAT, free_port, joust, wait_for
from history import (
    BRIEF,
    DATABASES,
    EVALUATED,
    assert_holds,
    assert_holds_the_recorded_history,
    make_history,
    outline_of,
    read_history,
    vote,
)
from postgres import Relay
from rig import run_suite


def test_the_store_contract(postgres):
    run_suite("*/Postgres:*/Backup.*EitherKind/*", JOUST_TEST_DATABASE_URL=postgres.new_database())


def test_a_move_from_sqlite_and_a_backup_of_postgres_lose_nothing(serve, postgres, tmp_path):
    server = serve(**EVALUATED)
    make_history(server)
    history = read_history(server)
    on_sqlite = dict(server.env)
    server.env["JOUST_DATABASE_URL"] = postgres.new_database()
    assert "Stop it first" in joust("move", env=server.env).stderr
    server.stop()
    # An empty database names no model, so a server would clear the folder of them.
    assert "joust move" in joust("serve", "--listen", "127.0.0.1:0", env=server.env).stderr

    assert "Copied" in joust("move", env=server.env, check=True).stdout
    assert "has data already" in joust("move", env=server.env).stderr
    for file in server.data.glob("joust.db*"):
        file.unlink()
    server.start()
    assert_holds(read_history(server), history)
    vote(server)
    assert server.deploy("tiny/llama", **BRIEF) == "tiny-llama_v2"
    server.evaluated("tiny-llama_v2")

    history = read_history(server)
    joust("backup", tmp_path / "backup", env=server.env, check=True)
    server.stop()
    files = server.files()
    assert "another database" in joust("serve", "--listen", "127.0.0.1:0", env=on_sqlite).stderr
    assert server.files() == files
    server.env = on_sqlite
    joust("restore", tmp_path / "backup", env=server.env, check=True)
    assert_holds(read_history(server.start()), history)


@pytest.mark.parametrize("version", [2, 3])
def test_a_database_of_each_version_opens_whole(serve, postgres, version):
    url = postgres.new_database()
    postgres.sql((DATABASES / f"postgres_{version}.sql").read_text(), url)
    assert_holds_the_recorded_history(serve(database_url=url, teardown_after="never"))


@pytest.mark.parametrize(("version", "number"), [(2, 1), (3, 2)])
def test_a_backup_leaves_an_earlier_release_its_database_and_format(
    serve, postgres, tmp_path, version, number
):
    old, new, backup = postgres.new_database(), postgres.new_database(), tmp_path / "backup"
    postgres.sql((DATABASES / f"postgres_{version}.sql").read_text(), old)
    joust("backup", backup, env={"JOUST_DATABASE_URL": old}, check=True)
    assert postgres.sql("SELECT version FROM joust_schema", old) == str(version)
    assert outline_of(backup) == outline_of(DATABASES / f"format_{number}.jsonl")

    joust("restore", backup, env={"JOUST_DATABASE_URL": new}, check=True)
    assert_holds_the_recorded_history(serve(database_url=new, teardown_after="never"))


def test_a_backup_of_format_1_restores_into_postgres(serve, postgres):
    url = postgres.new_database()
    joust("restore", DATABASES / "format_1.jsonl", env={"JOUST_DATABASE_URL": url}, check=True)
    assert_holds_the_recorded_history(serve(database_url=url, teardown_after="never"))


def test_a_database_that_cannot_be_used_is_named_without_its_password(postgres, tmp_path):
    url = postgres.new_database()
    newer = postgres.new_database()
    joust("keys", "list", env={"JOUST_DATABASE_URL": newer}, check=True)
    postgres.sql("UPDATE joust_schema SET version = version + 1", newer)
    for bad, cause in [
        (url.replace("sesame", "sesame2"), "password authentication failed"),
        (url + "_typo", "does not exist"),
        (url.replace(f":{postgres.port}/", f":{free_port()}/"), "Connection refused"),
        (postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0"), "ENCODING 'UTF8'"),
        (newer, "newer Joust"),
    ]:
        result = joust("serve", env={"JOUST_DATABASE_URL": bad, "JOUST_DATA": tmp_path / "data"})
        assert cause in result.stderr
        assert "sesame" not in result.stderr
        assert result.returncode != 0
    backup = joust("backup", tmp_path / "backup", env={"JOUST_DATABASE_URL": url})
    assert "The database is empty" in backup.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_commit_whose_answer_is_lost_is_reported_and_not_repeated(serve, postgres):
    with Relay(postgres, b"root submitted tiny/llama") as relay:
        server = serve(database_url=relay.url(postgres.new_database()))
        status, message = server.refusal("models/submit", {"model_repo": "tiny/llama", **BRIEF})
        assert status == 503
        assert "whether the change took effect" in message
        assert list(server.ok("models/")) == ["tiny-llama_v1"]
        assert server.settled("tiny-llama_v1")["status"] == "deployed"

        server.deploy("tiny/gpt2", **BRIEF)
        battle = server.ok("battles", CHAT)["battle_id"]
        relay.mark = battle.encode()
        assert server.api(f"battles/{battle}/vote", {"winner": "a"})[0] == 503
        server.ok(f"battles/{battle}/vote", {"winner": "a"})
        assert [row["num_battles"] for row in server.ok("leaderboard").values()] == [1, 1]
        server.stop()


def test_an_outage_gives_503_and_fails_no_submission(serve, postgres, hub):
    server = serve(database_url=postgres.new_database())
    gate = threading.Barrier(2)
    hub.add("slow/model", barrier=gate)
    model = server.submit("slow/model", **BRIEF)
    wait_for(lambda: gate.n_waiting)
    with postgres.stopped(signal.SIGQUIT):
        status, message = server.refusal("leaderboard")
        assert status == 503
        assert "127.0.0.1" not in message
        gate.wait()
        wait_for(lambda: f"{model}: The convert stage took" in server.output())
    wait_for(lambda: server.api("leaderboard")[0] == 200)
    assert server.settled(model)["status"] == "deployed"
    assert "Cannot connect to PostgreSQL" in server.output()
    assert "sesame" not in server.output()
