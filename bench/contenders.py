"""Joust's worker and its peers, each as a function that does a request and gives its seconds."""

import contextlib
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from programs import DIRECT, free_port, serving, serving_model

Timer = Callable[[], float]


@dataclass(frozen=True)
class Request:
    prompt_tokens: int = 1024
    candidates: int = 8
    new_tokens: int = 64


REFERENCE = Request()


def time_request(url: str, request: Request = REFERENCE, key: str = "", **fields: object) -> float:
    body = fields | {
        "prompt": random.choices(range(100, 30000), k=request.prompt_tokens),
        "n": request.candidates,
        "max_tokens": request.new_tokens,
        "temperature": 1,
        "top_k": 40,
        "top_p": 1,
        "min_p": 0,
        "ignore_eos": True,
    }
    headers = {"Content-Type": "application/json"} | (
        {"Authorization": f"Bearer {key}"} if key else {}
    )
    call = urllib.request.Request(f"{url}/v1/completions", json.dumps(body).encode(), headers)
    start = time.perf_counter()
    with DIRECT.open(call, timeout=3600) as response:
        answer = json.load(response)
    seconds = time.perf_counter() - start
    # llama-server answers with a list of one completion for each candidate.
    parts = answer if isinstance(answer, list) else [answer]
    endings = [choice["finish_reason"] for part in parts for choice in part["choices"]]
    prompt_tokens = parts[0]["usage"]["prompt_tokens"]
    if endings != ["length"] * request.candidates or prompt_tokens != request.prompt_tokens:
        sys.exit(f"{url} did not do the whole request: {json.dumps(answer)[:500]}")
    return seconds


def time_together(urls: list[str]) -> float:
    """Sends the reference request to each at once, and waits for the last."""
    start = time.perf_counter()
    with ThreadPoolExecutor(len(urls)) as clients:
        list(clients.map(time_request, urls))
    return time.perf_counter() - start


def warmed(url: str) -> str:
    time_request(url, Request(prompt_tokens=64, new_tokens=4))
    return url


@contextlib.contextmanager
def joust(model: Path, threads: int) -> Iterator[str]:
    with serving_model(model, "--threads", str(threads)) as worker:
        yield warmed(worker.url)


@contextlib.contextmanager
def llama_server(program: str, flags: str, model: Path, threads: int) -> Iterator[str]:
    port = free_port()
    command = [program, "-m", str(model), "-t", str(threads), *flags.split()]
    with serving([*command, "--host", "127.0.0.1", "--port", str(port)], port) as server:
        if "AVX2 = 1" not in server.log and "NEON = 1" not in server.log:
            sys.exit(f"{program} reports neither AVX2 nor NEON, so it is no fair peer.")
        yield warmed(server.url)


def time_batched_bench(program: str, flags: str, model: Path, threads: int) -> float:
    """The time that llama-batched-bench reports. It leaves out loading, and does not sample."""
    command = [str(Path(program).resolve()), "-m", str(model.resolve()), *flags.split()]
    command += ["-t", str(threads), "-c", "2048", "-pps"]
    command += ["-npp", str(REFERENCE.prompt_tokens), "-ntg", str(REFERENCE.new_tokens)]
    command += ["-npl", str(REFERENCE.candidates)]
    with tempfile.TemporaryDirectory() as log_folder:
        output = subprocess.run(
            command, cwd=log_folder, capture_output=True, text=True, errors="replace"
        )
    printed = output.stdout + output.stderr
    row = re.search(rf"^\| +{REFERENCE.prompt_tokens} \|.*\| +([\d.]+) \|[^|]+\|$", printed, re.M)
    if not row:
        sys.exit(f"{program} printed no row of results:\n{printed[-2000:]}")
    return float(row[1])


@dataclass
class Times:
    seconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median:.2f} s ({min(self.seconds):.2f} to {max(self.seconds):.2f})"


def take_turns(timers: dict[str, Timer], runs: int) -> dict[str, Times]:
    times = {name: Times([]) for name in timers}
    for turn in range(runs):
        for name in reversed(timers) if turn % 2 else timers:
            times[name].seconds.append(timers[name]())
    for name, each in times.items():
        print(f"  {name}: {each}", flush=True)
    return times


def at_its_best(name: str, settings: list[str], start: Callable[[str], Timer]) -> Timer:
    """Tries each of the settings once, and keeps the fastest."""
    timers = {flags: start(flags) for flags in settings}
    trials = {flags: timer() for flags, timer in timers.items()}
    for flags, seconds in trials.items():
        print(f"  {name} tries {flags}: {seconds:.2f} s", flush=True)
    return timers[min(trials, key=trials.__getitem__)]


def best_llama_server(
    servers: contextlib.ExitStack,
    program: str,
    settings: list[str],
    model: Path,
    threads: int,
    clients: int = 1,
) -> Timer:
    def start(flags: str) -> Timer:
        url = servers.enter_context(llama_server(program, flags, model, threads))
        return partial(time_together, [url] * clients)

    return at_its_best(program, settings, start)


def best_batched_bench(program: str, settings: list[str], model: Path, threads: int) -> Timer:
    def start(flags: str) -> Timer:
        return partial(time_batched_bench, program, flags, model, threads)

    return at_its_best(program, settings, start)
