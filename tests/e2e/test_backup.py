"""Backups of SQLite, and databases that earlier versions wrote."""

import contextlib
import shutil
import sqlite3

import pytest
from harness import Server, joust
from history import (
    DATABASES,
    EVALUATED,
    assert_holds,
    assert_holds_the_recorded_history,
    make_history,
    outline_of,
    read_history,
    vote,
)
from visitor import Visitor


def test_a_backup_of_a_running_server_restores_whole(serve, tmp_path):
    server = serve(**EVALUATED)
    browser = make_history(server)
    history = read_history(server)
    file = tmp_path / "a backup"
    assert "Saved" in joust("backup", file, env=server.env, check=True).stdout
    assert file.stat().st_mode & 0o777 == 0o600
    assert "A server is using" in joust("restore", file, env=server.env).stderr
    vote(server)
    server.stop()
    assert "has data already" in joust("restore", file, env=server.env).stderr

    new = server.env["JOUST_DATA"] = tmp_path / "new"
    joust("restore", file, env=server.env, check=True)
    shutil.copytree(server.data / "artifacts", new / "artifacts")
    server.start()
    assert_holds(read_history(server), history)
    returning = Visitor(server)
    returning.cookie = browser.cookie
    assert "Log out" in returning.get("/").text
    vote(server)


def test_a_mistaken_command_costs_no_file(server, tmp_path):
    database = server.data / "joust.db"
    assert "is not a backup" in joust("backup", database, env=server.env).stderr
    elsewhere = {"JOUST_DATA": tmp_path / "typo"}
    assert "There is no database" in joust("backup", tmp_path / "out", env=elsewhere).stderr
    assert "Check the path" in joust("restore", tmp_path / "out", env=elsewhere).stderr
    assert not (tmp_path / "typo").exists()
    assert "is not a backup" in joust("restore", database, env=elsewhere).stderr
    assert "JOUST_DATABASE_URL" in joust("move", env=server.env).stderr
    assert server.ok("models/") == {}


def winners_of_trials(server):
    return [server.ok(f"trials/{trial['trial_id']}")["best"] for trial in server.ok("trials")]


@pytest.mark.parametrize("version", [5, 6, 7, 8, 9])
def test_a_database_of_each_release_opens_whole(tmp_path, version):
    (tmp_path / "data folder").mkdir()
    shutil.copy(DATABASES / f"version_{version}.db", tmp_path / "data folder" / "joust.db")
    with Server(tmp_path, JOUST_TEARDOWN_AFTER="never") as server:
        assert_holds_the_recorded_history(server)
        assert winners_of_trials(server) == (["full"] if version >= 8 else [])
        found = server.ok("battles?words=boil+egg&character=Pip&depth=0-1")["battles"]
        assert [battle["winner"] for battle in found] == [
            None,
            "b",
            "a",
            "both_bad",
            "tie",
            "b",
            "a",
        ]


@pytest.mark.parametrize(("version", "number"), [(5, 1), (6, 1), (7, 2), (8, 3), (9, 4)])
def test_a_backup_leaves_an_earlier_release_its_database_and_format(tmp_path, version, number):
    original = DATABASES / f"version_{version}.db"
    (tmp_path / "old").mkdir()
    file = shutil.copy(original, tmp_path / "old" / "joust.db")
    backup = tmp_path / "backup"
    joust("backup", backup, "--data", tmp_path / "old", check=True)
    assert file.read_bytes() == original.read_bytes()
    assert outline_of(backup) == outline_of(DATABASES / f"format_{number}.jsonl")

    joust("restore", backup, "--data", tmp_path / "data folder", check=True)
    with Server(tmp_path, JOUST_TEARDOWN_AFTER="never") as server:
        assert_holds_the_recorded_history(server)


def test_an_upgrade_keeps_the_champion_though_its_lead_is_no_evidence(tmp_path):
    (tmp_path / "data folder").mkdir()
    file = shutil.copy(DATABASES / "version_6.db", tmp_path / "data folder" / "joust.db")
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE submissions SET status = 'deployed' WHERE status = 'inactive'")
    with Server(tmp_path) as server:
        (change,) = server.ok("champion")["history"]
        assert (change["submission_id"], change["cause"]) == ("tiny-gpt2_v1", "upgrade")


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_a_backup_of_each_format_restores_whole(tmp_path, number):
    joust(
        "restore",
        DATABASES / f"format_{number}.jsonl",
        "--data",
        tmp_path / "data folder",
        check=True,
    )
    with Server(tmp_path, JOUST_TEARDOWN_AFTER="never") as server:
        assert_holds_the_recorded_history(server)
        assert winners_of_trials(server) == (["full"] if number >= 3 else [])
