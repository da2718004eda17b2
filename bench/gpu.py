"""Runs `joust prove` on this machine's GPU, and measures peers with the same requests.

It needs only Python's standard library, so it also runs from a bundle: share/joust/bench/gpu.py.
Other arguments, such as --shape and --profile, go to `joust prove`.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
# In a checkout, and in a bundle.
PROGRAMS = [HERE.parent / "build" / "bin" / "joust", HERE.parents[2] / "bin" / "joust"]


def measure(*command: object) -> Any:
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(done.returncode)  # It has said why.
    return json.loads(done.stdout)


def row(name: str, profile: Any, limit: float) -> str:
    levels = profile["latencies"] or []
    alone = f"{levels[0]['latency_mean']:.2f}" if levels else "-"
    most = f"{max(level['throughput'] for level in levels):.2f}" if levels else "-"
    rate = profile["throughput_3p7s"]
    at_target = "- | -" if rate is None else f"{rate:.2f} | {rate / limit:.0%}"
    return f"| {name} | {alone} | {most} | {at_target} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench gpu", description=__doc__)
    add = parser.add_argument
    add("--peer", action="append", default=[], metavar="URL", help="a running server; repeatable")
    add("--transformers", metavar="PYTHON", help="a Python that has torch and transformers")
    add("--time", default="4m", help="the time budget of each latency profile")
    options, for_proof = parser.parse_known_args()
    joust = next(program for program in PROGRAMS if program.exists())

    proof = measure(joust, "prove", "--json", "--time", options.time, *for_proof)
    results = {f"Joust on libllama, {proof['profile']}": proof}
    for url in options.peer:
        print(f"Check that {url} serves a model of the shape {proof['shape']}.", file=sys.stderr)
        results[url] = measure(joust, "profile", url, "--json", "--time", options.time)
    if options.transformers:
        script = HERE / "transformers_baseline.py"
        baseline = measure(options.transformers, script, json.dumps(proof["config"]))
        results[baseline["description"]] = baseline

    cards = " and ".join(gpu["description"] for gpu in proof["gpus"])
    limit = proof["arithmetic_limit"]
    print(f"{proof['shape']} on {cards}. The arithmetic limit is {limit:.3g} requests a second.\n")
    print("| Engine | Alone (s) | Most requests/s | Requests/s at 3.7 s | Of the limit |")
    print("|---|---|---|---|---|")
    for name, profile in results.items():
        print(row(name, profile, limit))


if __name__ == "__main__":
    main()
