"""Runs `joust doctor`, and holds it to its exit status."""

import json
import subprocess

from harness import JOUST, environment


def doctor(env, *arguments, command=(JOUST,), secrets=()):
    """Each check's "STATUS: MESSAGE", by its name."""
    result = subprocess.run(
        [*command, "doctor", "--json", *arguments],
        env=environment(**env),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert [each for each in secrets if each in result.stdout + result.stderr] == []
    report = json.loads(result.stdout)
    failed = [check["name"] for check in report["checks"] if check["status"] == "failed"]
    assert (result.returncode, report["ok"]) == ((1, False) if failed else (0, True))
    assert ", ".join(failed) in result.stderr
    return {check["name"]: "{status}: {message}".format(**check) for check in report["checks"]}


def troubles(checks):
    return {name: said for name, said in checks.items() if not said.startswith("ok: ")}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
