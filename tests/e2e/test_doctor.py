"""`joust doctor` on this machine, SQLite and a Hub. tests/cluster has the other services."""

import contextlib
import json
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
from pathlib import Path

import psutil
import pytest
from doctor import contents, doctor, troubles
from harness import AS_A_USER, JOUST, environment, joust, reading
from history import DATABASES


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data? 100%"


@pytest.fixture
def env(hub, data):
    return hub.env | {"JOUST_DATA": data, "JOUST_REWARD_MODELS": "absent/reward,tiny/bert-reward"}


def test_a_new_machine_is_described_and_left_as_it_is(env, tmp_path):
    checks = doctor(env)
    assert " ".join(checks) == "settings programs processor memory data downloads hub database"
    assert troubles(checks) == {}
    assert "The default reward model is tiny/bert-reward" in checks["hub"]
    assert "will be created" in checks["data"]
    flags = Path("/proc/cpuinfo").read_text().split()
    expected = "AVX3" if "avx512bw" in flags else "AVX2" if "avx2" in flags else ""
    expected += "|AMX" if "amx_tile" in flags else ""  # Linux may deny it.
    assert re.search(f"The kernels use ({expected})", checks["processor"])
    assert list(tmp_path.iterdir()) == []

    lines = joust("doctor", env=env, check=True).stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["ok", name] for name in checks]


def test_it_reads_the_servers_settings(env, tmp_path):
    file = tmp_path / "joust.yaml"
    too_much = 2 * psutil.virtual_memory().total >> 20
    file.write_text(f"memory_mb: {too_much}\nthreads: 1000\n")
    warned = troubles(doctor(env, "--config", file))
    assert re.fullmatch(r"warning: .* Set memory_mb below \d+\.", warned.pop("memory"))
    assert re.fullmatch(r"warning: .* on 1000 threads.* Set `threads` .*", warned.pop("processor"))
    assert warned == {}
    overridden = env | {"JOUST_CONFIG": file, "JOUST_THREADS": 1}
    assert troubles(doctor(overridden, "--memory-mb", "100")) == {}

    file.write_text("database_url: postgresql://joust:hunter@22@localhost/joust\n")
    checks = doctor(env, "--config", file, secrets=["hunter"])
    assert list(checks) == ["settings"]
    assert checks["settings"].startswith(f"failed: database_url in {file}: That is not a")


def test_it_reads_a_running_a_killed_and_a_stopped_server(server):
    server.deploy("tiny/llama")
    checks = doctor(server.env)
    assert troubles(checks) == {}
    assert "up to date" in checks["database"]
    budget = reading(server.url, "joust_worker_memory_budget_bytes")
    assert f"Workers may take {budget / 1e9:.1f} GB" in checks["memory"]

    def stored():
        found = contents(server.data)
        return {path: path.name == "joust.db-shm" or found[path] for path in found}

    server.stop(signal.SIGKILL)
    before = stored()
    assert before[server.data / "joust.db-wal"]
    assert "up to date" in doctor(server.env)["database"]
    assert stored() == before

    server.start().stop()
    before = contents(server.data)
    assert "up to date" in doctor(server.env)["database"]
    assert contents(server.data) == before


def test_an_old_a_newer_and_a_damaged_database_are_not_touched(env, data):
    def examine():
        before = contents(data)
        said = doctor(env)["database"]
        assert contents(data) == before
        return said

    data.mkdir()
    shutil.copy(DATABASES / "version_5.db", data / "joust.db")
    assert re.match(r"ok: .* will migrate its tables from version 5 to", examine())
    for version, expected in [(1000, "newer Joust. Upgrade"), (0, "that is not Joust's")]:
        with contextlib.closing(sqlite3.connect(data / "joust.db")) as database:
            database.execute(f"PRAGMA user_version = {version}")
        assert re.match(f"failed: .*{expected}", examine())
    (data / "joust.db").write_text("not a database\n" * 100)
    assert re.match(r"failed: .* is damaged .* Restore it", examine())


def test_folders_that_cannot_be_written(env, data, tmp_path):
    (tmp_path / "file").touch()
    failed = troubles(doctor(env | {"HF_HUB_CACHE": tmp_path / "file" / "hub"}))
    assert re.fullmatch(r"failed: .*/file is not a folder.*HF_HUB_CACHE\.", failed.pop("downloads"))
    assert failed == {}

    joust("keys", "list", env=env, check=True)
    (data / "joust.db").chmod(0o400)
    data.chmod(0o500)
    failed = troubles(doctor(env, command=[*AS_A_USER, JOUST]))
    data.chmod(0o700)
    assert list(failed) == ["data", "database"]
    assert all(re.match("failed: .*Permission denied.*permissions", s) for s in failed.values())


def test_the_hub_and_its_token(env, hub):
    def examine(**variables):
        return doctor(env | variables, secrets=["hf_good", "hf_bad", "hunter22"])["hub"]

    hub.users["hf_good"] = "alice"
    assert re.match("ok: .* The token belongs to alice", examine(HF_TOKEN="hf_good"))
    assert re.match("failed: The Hub refuses the token.* HF_TOKEN", examine(HF_TOKEN="hf_bad"))
    assert re.match(
        "warning: .* none of the models in reward_models", examine(JOUST_REWARD_MODELS="absent/x")
    )
    assert re.match("warning: .* Set HF_TOKEN", examine(JOUST_MIRROR_ORG="acme"))
    hub.bare = True
    mirror = hub.url.replace("//", "//bob:hunter22@")
    said = examine(HF_ENDPOINT=mirror, HF_TOKEN="hf_bad")
    assert said.startswith(f"ok: {hub.url} answers. It does not say whether the token is valid.")
    for status, expected in [(503, "HTTP 503"), (200, "does not answer as a Hub does")]:
        hub.refusals.append(status)
        assert re.match(f"failed: .*{expected}.* HF_ENDPOINT", examine())

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        away = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert re.match("failed: .* cannot be reached.* HF_ENDPOINT", examine(HF_ENDPOINT=away))
    hub.requests.clear()
    assert examine(HF_HUB_OFFLINE="1").startswith("ok: HF_HUB_OFFLINE is set")
    assert hub.requests == []


def test_a_worker_program_that_is_missing_broken_or_of_another_version(env, tmp_path):
    program = shutil.copy(JOUST, tmp_path)
    worker = tmp_path / "joust-worker"

    def examine(script, **variables):
        worker.write_text(f"#!/bin/sh\n{script}\n")
        worker.chmod(0o755)
        return troubles(doctor(env | variables, command=[program]))

    assert doctor(env, command=[program])["programs"].startswith(f"failed: There is no {worker}.")
    failed = examine("echo 'libllama.so.0: cannot open shared object file' >&2; exit 127")
    assert re.match(r"failed: .*libllama\.so\.0: cannot open.* Install", failed["programs"])

    answer = json.dumps({"version": "0.0.1", "processor": "Core 2", "instruction_set": "SSE2"})
    failed = examine(f"[ $1 = machine ] && echo '{answer}'", JOUST_GPUS="auto")
    assert re.match(r"failed: .* is of 0\.0\.1\. Install both", failed["programs"])
    assert re.match("warning: Core 2.* slow without AVX2", failed["processor"])
    assert re.match("warning: .* The GPUs could not be listed", failed["gpu"])


def test_a_variable_holds_workers_to_one_instruction_set():
    def machine(name):
        command = [JOUST.with_name("joust-worker"), "machine"]
        variables = environment(JOUST_INSTRUCTION_SET=name)
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    refusal = machine("MMX")
    assert refusal.returncode == 2
    usable = refusal.stderr.partition("choose one of ")[2].strip(".\n").split(", ")
    assert json.loads(machine(usable[-1].lower()).stdout)["instruction_set"] == usable[-1]
    assert json.loads(machine("").stdout)["instruction_set"] == usable[0]
