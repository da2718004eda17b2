"""A real `joust serve` whose workers are stubs, with models deployed and voters at the door."""

import collections
import contextlib
import os
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from programs import JOUST, free_port
from server import Api, wait_for

from load import stub_worker
from load.databases import Database
from load.generator import MOST_CONNECTIONS, Generator

# The limits are at their highest and still checked. Retirement is reviewed, and takes no model out.
SETTINGS = {
    "generation_queue": "512",
    "request_rate": "1000000",
    "retirement": "dry_run",
    "evaluations": "none",
    "gpus": "none",
}


@dataclass
class Arena:
    database: Database
    server: subprocess.Popen[bytes]
    api: Api
    generator: Generator

    def audit(self) -> list[str]:
        """Kills the server, and lists what the database holds otherwise than was acknowledged."""
        promised = self.generator.acknowledged
        votes = collections.Counter(filter(None, promised.values()))
        rated = self.api("ratings")["votes"]
        self.server.kill()
        self.server.wait()

        rows = self.database.rows
        verdicts = "SELECT id, coalesce(verdict, '') FROM battles JOIN votes ON battle = id"
        stored = {battle: verdict or None for battle, verdict in rows(verdicts)}
        counts = "sum(a_wins), sum(b_wins), sum(ties), sum(both_bad)"
        found_and_due = {
            "battles or votes that differ": (len(stored.items() ^ promised.items()), 0),
            "votes in the ratings": (rated, votes.total()),
            "counts of votes": (
                rows(f"SELECT {counts} FROM tallies")[0],
                [str(votes[winner]) for winner in ("a", "b", "tie", "both_bad")],
            ),
            "attempts": (
                rows("SELECT sum(attempts) FROM reliability")[0],
                [str(2 * len(promised))],
            ),
        }
        return [
            f"{what}: {found}, not {due}"
            for what, (found, due) in found_and_due.items()
            if found != due
        ]


def install_with_stub(folder: Path, joust: Path) -> Path:
    """The server starts the `joust-worker` that lies beside it."""
    stub = folder / "joust-worker"
    stub.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-S', stub_worker.__file__])}\n")
    stub.chmod(0o755)
    return Path(shutil.copy(joust, folder / "joust"))


def allow_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = 2 * MOST_CONNECTIONS + 100  # The server gives its clients half.
    if hard < needed:
        sys.exit(f"This needs {needed} open files, and may have {hard}. Raise `ulimit -Hn`.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, needed), hard))


def deploy_stubs(api: Api, models: int) -> None:
    """Each is submitted as a hosted model, which needs no files. No stub calls its host."""
    for number in range(models):
        api("models/submit", {"model_repo": f"{api.url}/v1#stub-{number}", "reward_model": "none"})
    wait_for(lambda: "pending" not in api("models/").values(), 300)
    for model, status in api("models/").items():
        if status != "deployed":
            sys.exit(api(f"models/{model}")["logs"][-1]["entry"])


@contextlib.contextmanager
def open_arena(
    folder: Path, database: Database, models: int, program: Path = JOUST
) -> Iterator[Arena]:
    """Its data folder is `folder`."""
    allow_connections()
    joust = install_with_stub(folder, program)
    address, log = f"127.0.0.1:{free_port()}", folder / "log"
    # The user's own settings could name a database that is in use.
    env = {name: value for name, value in os.environ.items() if not name.startswith("JOUST_")}
    env |= {f"JOUST_{name.upper()}": value for name, value in SETTINGS.items()}
    env |= {"JOUST_DATA": str(folder), "JOUST_LISTEN": address, **database.variables}

    def new_key(role: str) -> str:
        command = [str(joust), "keys", "create", role, "--role", role]
        return subprocess.run(
            command, env=env, check=True, capture_output=True, text=True
        ).stdout.strip()

    api = Api(f"http://{address}", new_key("admin"))
    generator = Generator(api.url, new_key("app"))
    with log.open("w") as out, subprocess.Popen([joust, "serve"], env=env, stderr=out) as server:
        try:
            wait_for(lambda: server.poll() is not None or api.is_up(), 300)
            if server.poll() is not None:
                raise RuntimeError(log.read_text())
            deploy_stubs(api, models)
            yield Arena(database, server, api, generator)
        finally:
            server.kill()
