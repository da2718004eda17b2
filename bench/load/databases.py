"""The databases under test, and a way to read them that does not go through Joust."""

import contextlib
import functools
import os
import secrets
import signal
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from programs import BUILD, free_port
from server import wait_for


class Database(Protocol):
    name: str
    variables: dict[str, str]  # They lead Joust to it.
    pid: int | None  # Of its server, if we have started one.

    def rows(self, select: str) -> list[list[str]]:
        """As text. There must be no null."""


@dataclass
class Sqlite:
    data: Path
    name: str = "SQLite"
    variables: dict[str, str] = field(default_factory=dict)
    pid: int | None = None

    def rows(self, select: str) -> list[list[str]]:
        with contextlib.closing(sqlite3.connect(self.data / "joust.db")) as database:
            return [list(map(str, row)) for row in database.execute(select)]


@dataclass
class Postgres:
    variables: dict[str, str]
    pid: int | None = None
    name: str = "PostgreSQL"

    def rows(self, select: str) -> list[list[str]]:
        command = [str(programs() / "psql"), "-XAtwc", select, self.variables["JOUST_DATABASE_URL"]]
        done = subprocess.run(
            command, env=os.environ | self.variables, capture_output=True, text=True
        )
        if done.returncode != 0:
            raise ConnectionError(done.stderr.strip())
        return [line.split("|") for line in done.stdout.splitlines()]


@functools.cache
def programs() -> Path:
    """Those of `./run test cluster`, which are installed at their first use."""
    script = (
        'source scripts/environment.sh && environment "$(cache_folder)" environment-cluster.yml'
    )
    prefix = subprocess.check_output(["bash", "-c", script], cwd=BUILD.parent, text=True)
    return Path(prefix.strip()) / "bin"


def given_postgres(url: str) -> Postgres:
    database = Postgres({"JOUST_DATABASE_URL": url})
    try:
        tables = database.rows("SELECT 1 FROM pg_tables WHERE schemaname = current_schema")
    except ConnectionError as error:
        sys.exit(f"Cannot use that database. {error}")
    if tables:
        sys.exit("That database has tables. Give an empty one, as the benchmark fills it.")
    return database


@contextlib.contextmanager
def own_postgres(folder: Path) -> Iterator[Postgres]:
    """On loopback, with the default settings, under which every commit is synced."""
    # It refuses to run as root, but takes root under another id in a user namespace.
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    data, log, port = str(folder / "postgres"), folder / "postgres.log", free_port()
    password = secrets.token_hex(16)
    (folder / "password").write_text(password)
    options = ["-U", "joust", "-A", "scram-sha-256", f"--pwfile={folder / 'password'}"]
    options += ["-E", "UTF8", "--locale=C", "--no-sync", "-D", data]
    subprocess.run([*as_user, programs() / "initdb", *options], check=True, capture_output=True)

    options = ["-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", ""]
    command = [*as_user, str(programs() / "postgres"), *options]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        url = f"postgresql://joust@127.0.0.1:{port}/postgres"
        database = Postgres({"JOUST_DATABASE_URL": url, "PGPASSWORD": password}, process.pid)

        def answers() -> bool:
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            with contextlib.suppress(ConnectionError):
                return bool(database.rows("SELECT 1"))
            return False

        try:
            wait_for(answers, 300)
            yield database
        finally:
            process.send_signal(signal.SIGQUIT)
