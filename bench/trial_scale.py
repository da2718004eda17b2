"""Runs one trial on few and on many conversations, and compares time and peak memory.

Memory is that of the `joust` process, and that of its largest worker. Each run starts from an empty
data folder, and the time of a run on one conversation is given as the cost of starting.
"""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil
from programs import JOUST

BUILT_IN = Path(__file__).parents[1] / "src" / "control" / "trial" / "builtin_conversations.jsonl"


class Usage(NamedTuple):
    seconds: float
    own_bytes: int
    worker_bytes: int
    verdicts: int


def write_trial(folder: Path, conversations: int, model: str, judge: str) -> Path:
    """Copies of a conversation get different seeds, so none is reused."""
    lines = BUILT_IN.read_text("utf-8").splitlines(keepends=True)
    log = "".join(lines[i % len(lines)] for i in range(conversations))
    (folder / "logs.jsonl").write_text(log, "utf-8")
    params = {"best_of": 1, "max_output_tokens": 24}
    trial = {
        "conversations": "logs.jsonl",
        "settings": {"model_repo": model, "formatter": "auto", "reward_model": "none"}
        | {"generation_params": params},
        # They are so alike that the judge cannot stop early.
        "grid": {"generation_params.temperature": [0.9, 0.91]},
        "judge": judge,
        "guard": "none",
    }
    (folder / "trial.json").write_text(json.dumps(trial))
    return folder / "trial.json"


def measure(conversations: int, model: str, judge: str) -> Usage:
    env = {name: value for name, value in os.environ.items() if not name.startswith("JOUST_")}
    own = worker = 0
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as output:
        folder = Path(name)
        file = write_trial(folder, conversations, model, judge)
        command = [str(JOUST), "trial", "run", str(file), "--json", "--data", str(folder / "data")]
        started = time.monotonic()
        run = subprocess.Popen(command, env=env, stdout=output, stderr=subprocess.DEVNULL)
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(run.pid)
                own = max(own, process.memory_info().rss)
                serving = [each for each in process.children() if "--listen" in each.cmdline()]
                worker = max([worker, *(each.memory_info().rss for each in serving)])
            time.sleep(0.05)
        seconds = time.monotonic() - started
        output.seek(0)
        return Usage(seconds, own, worker, json.load(output)["judge"]["verdicts"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--judge", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    usages = {count: measure(count, arguments.model, arguments.judge) for count in (1, 50, 500)}
    for count, (seconds, own, worker, verdicts) in usages.items():
        print(
            f"{count:3} conversations: {seconds:6.1f} s, {verdicts:3} verdicts, "
            f"joust {own / 1e6:.0f} MB, worker {worker / 1e6:.0f} MB"
        )
    start, few, many = usages.values()
    work = (many.seconds - start.seconds) / (few.seconds - start.seconds)
    memory = (many.own_bytes + many.worker_bytes) / (few.own_bytes + few.worker_bytes)
    print(f"500 against 50: time {many.seconds / few.seconds:.1f}, {work:.1f} after the start;")
    print(f"memory {memory:.2f}")


if __name__ == "__main__":
    main()
