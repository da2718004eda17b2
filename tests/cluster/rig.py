"""Starts real servers on loopback, and runs the C++ suites against them."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from harness import JOUST, environment, joust, wait_for

# The programs of environment-cluster.yml. ./run test cluster says where they are.
PROGRAMS = Path(os.environ["JOUST_CLUSTER_PREFIX"]) / "bin"


@contextlib.contextmanager
def running(log, command, ready, **options):
    """Runs a server, with its output in the file `log`, from when `ready()` is true."""
    with log.open("a") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )

    def has_started():
        assert process.poll() is None, log.read_text()
        with contextlib.suppress(OSError):
            return ready()

    try:
        wait_for(has_started, 300)
        yield process
    finally:
        process.kill()
        process.wait()


def run_suite(pattern, **variables):
    """Runs the C++ tests that match. Those of a server exist only while a variable names it."""
    command = [JOUST.with_name("joust-tests"), f"--gtest_filter={pattern}"]
    result = subprocess.run(
        command, env=environment(**variables), capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"\[  PASSED  \] [1-9]", result.stdout), f"no test matches {pattern}"


def refusal_to_start(folder, settings):
    env = {f"JOUST_{name.upper()}": value for name, value in settings.items()}
    refused = joust("serve", "--listen", "127.0.0.1:0", "--data", folder, env=env)
    assert refused.returncode != 0
    return refused.stderr
