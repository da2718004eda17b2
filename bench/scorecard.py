"""Measures the worker against all its speed and memory targets in one run, and fails on a miss.

A target that needs a peer is checked against each one that is given, by path. To hold
Joust to the instructions that the peers were built for, set JOUST_INSTRUCTION_SET.
"""

import argparse
import contextlib
import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import long_chat
import reward_scoring
import whole_request
from arithmetic import arithmetic_seconds, least_seconds, measure_machine, passes
from contenders import (
    REFERENCE,
    Request,
    Timer,
    best_llama_server,
    joust,
    take_turns,
    time_request,
    time_together,
    warmed,
)
from model_files import model_file
from programs import serving_model
from random_model import SHAPES, SMOLLM2_1_7B
from reference_request import OURS, PEER_SETTINGS, add_peer_options, compare

# A model and its quantization, with the leads that it must have over llama-server and ik_llama.cpp.
FILES = [
    ("small", "Q4_0", 2.5, 2),
    ("wide", "Q4_0", 2.5, 2),
    ("small", "Q8_0", 2, 2),
    ("wide", "Q8_0", 2, 2),
    ("smollm2", "Q4_K_M", 2, 1),
]
REAL_FILES = [("smollm2_1.7b", "Q4_0", 2.5, 2), ("smollm2_1.7b", "Q8_0", 2, 2)]
FAMILY_FILES = [("gemma3", "Q8_0", 1.5, 0), ("experts", "Q8_0", 1.5, 0)]
DENSE_SHAPES = SHAPES | {"smollm2_1.7b": SMOLLM2_1_7B}
CLIENTS = 4
CLIENTS_GAIN = 1.3
CROWD_SETTINGS = [
    PEER_SETTINGS[0],  # The clients queue.
    "-np 32 -kvu -c 6656 --cache-ram 0 -fa on",
    "-np 32 -c 36864 --cache-ram 0 -fa on",  # Each candidate has a copy of its prompt.
]
LARGER = {
    "2,048 prompt tokens": Request(prompt_tokens=2048),
    "8,192 prompt tokens": Request(prompt_tokens=8192),
    "best_of 64": Request(candidates=64),
}


@dataclass
class Ratio:
    name: str
    value: float
    least: float = 0
    most: float = math.inf

    @property
    def met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        target = f"at least {self.least}" if self.least else f"at most {self.most}"
        if not self.least and self.most == math.inf:
            return f"{self.value:7.3f}  {self.name}"
        return f"{self.value:7.3f}  {self.name} ({target}){'' if self.met else ': MISSED'}"


def against_peers(
    files: Sequence[tuple[str, str, float, float]], options: argparse.Namespace
) -> Iterator[Ratio]:
    machine = measure_machine(options.threads)
    print(machine)
    for name, quantization, over_server, over_ik in files:
        model = model_file(name, quantization)
        times = compare(model, options)
        ours = times.pop(OURS).median
        for peer, theirs in times.items():
            lead = over_ik if peer == options.ik else over_server
            yield Ratio(f"{model.stem}: speed over {peer}", theirs.median / ours, least=lead)
        if shape := DENSE_SHAPES.get(name):
            limit = least_seconds(passes(machine, shape, model, REFERENCE))
            yield Ratio(f"{model.stem}: share of the machine's limit, {limit:.2f} s", limit / ours)


def reference(options: argparse.Namespace) -> Iterator[Ratio]:
    return against_peers(FILES, options)


def real(options: argparse.Namespace) -> Iterator[Ratio]:
    return against_peers(REAL_FILES, options)


def families(options: argparse.Namespace) -> Iterator[Ratio]:
    return against_peers(FAMILY_FILES, argparse.Namespace(**vars(options) | {"ik": None}))


def vllm(options: argparse.Namespace) -> Iterator[Ratio]:
    """The targets are those for a processor with AMX, which vLLM is at its best on."""
    if not options.vllm:
        return
    print("SmolLM2-1.7B, at Q8_0 and on vLLM:")
    prefill = Request(candidates=1, new_tokens=1)
    on_amx = measure_machine(options.threads).instruction_set == "AMX"
    with joust(model_file("smollm2_1.7b", "Q8_0"), options.threads) as ours:
        theirs = warmed(options.vllm.rstrip("/"))
        cases: list[tuple[str, float, Callable[[str], float]]] = [
            ("prefill alone", 1, partial(time_request, request=prefill)),
            ("one request", 0, time_request),
            (f"{CLIENTS} clients", 1.4, lambda url: time_together([url] * CLIENTS)),
        ]
        for name, lead, run in cases:
            timers: dict[str, Timer] = {
                f"{OURS}, {name}": partial(run, ours),
                f"vLLM, {name}": partial(run, theirs),
            }
            first, second = (each.median for each in take_turns(timers, options.runs).values())
            yield Ratio(
                f"SmolLM2-1.7B, {name}: speed over vLLM", second / first, least=lead * on_amx
            )


def clients(options: argparse.Namespace) -> Iterator[Ratio]:
    print(f"{CLIENTS} clients at once, and one alone:")
    model, threads = model_file("small", "Q4_0"), options.threads
    with contextlib.ExitStack() as servers:
        url = servers.enter_context(joust(model, threads))
        timers: dict[str, Timer] = {OURS: partial(time_together, [url] * CLIENTS)}
        timers[OURS]()
        timers[f"{OURS} alone"] = partial(time_request, url)
        for peer in options.peer:
            best = partial(best_llama_server, servers, peer, model=model, threads=threads)
            timers[peer] = best(CROWD_SETTINGS, clients=CLIENTS)
            timers[f"{peer} alone"] = best(options.peer_flags or PEER_SETTINGS)
        times = take_turns(timers, options.runs)
    rates = {
        name: (1 if name.endswith(" alone") else CLIENTS) / times[name].median for name in times
    }
    yield Ratio(
        f"4 clients, {model.stem}: throughput over one's",
        rates[OURS] / rates[f"{OURS} alone"],
        least=CLIENTS_GAIN,
    )
    for peer in options.peer:
        theirs = max(rates[peer], rates[f"{peer} alone"])
        yield Ratio(f"4 clients: throughput over the best of {peer}", rates[OURS] / theirs, least=3)


def default_clients(options: argparse.Namespace) -> Iterator[Ratio]:
    for name in SHAPES:
        model = model_file(name, "Q8_0")
        print(f"{model.name}, {CLIENTS} clients at once, and one alone:")
        with joust(model, options.threads) as url:
            timers: dict[str, Timer] = {
                "together": partial(time_together, [url] * CLIENTS),
                "alone": partial(time_request, url),
            }
            timers["together"]()
            together, alone = (each.median for each in take_turns(timers, options.runs).values())
        gain = CLIENTS * alone / together
        yield Ratio(f"4 clients, {model.stem}: throughput over one's", gain, least=CLIENTS_GAIN)


def battle(options: argparse.Namespace) -> Iterator[Ratio]:
    print("Two workers:")
    with (
        joust(model_file("small", "Q4_0"), options.threads) as first,
        joust(model_file("smollm2", "Q4_K_M"), options.threads) as second,
    ):
        timers: dict[str, Timer] = {
            "first": partial(time_request, first),
            "second": partial(time_request, second),
            "both": partial(time_together, [first, second]),
        }
        timers["both"]()
        alone, other, both = (each.median for each in take_turns(timers, options.runs).values())
    yield Ratio("Two workers at once: time over their sum", both / (alone + other), most=1.15)


def growth(options: argparse.Namespace) -> Iterator[Ratio]:
    print("Larger requests:")
    model = model_file("small", "Q4_0")
    work = partial(passes, measure_machine(options.threads), SHAPES["small"], model)
    with joust(model, options.threads) as url:
        requests = {"reference": REFERENCE} | LARGER
        timers: dict[str, Timer] = {n: partial(time_request, url, r) for n, r in requests.items()}
        times = take_turns(timers, options.runs)
    for name, request in LARGER.items():
        allowed = round(arithmetic_seconds(work(request)) / arithmetic_seconds(work(REFERENCE)), 2)
        grown = times[name].median / times["reference"].median
        yield Ratio(f"{name}: time over the reference's", grown, most=allowed)


def memory(options: argparse.Namespace) -> Iterator[Ratio]:
    """The budget is just enough for two requests, and the clients keep it full."""
    for name, shape in SHAPES.items():
        tokens = 2 * (REFERENCE.prompt_tokens + REFERENCE.candidates * 2 * REFERENCE.new_tokens)
        budget = math.ceil(tokens * shape.layers * shape.kv_heads * (shape.head * 4 + 8) / 2**20)
        model = model_file(name, "Q4_0")
        flags = ["--threads", str(options.threads), "--cache-mb", str(budget)]
        with serving_model(model, *flags) as worker:
            time_together([worker.url] * CLIENTS)
            status = Path(f"/proc/{worker.pid}/status").read_text()
        sizes = {key: int(size) / 2**10 for key, size in re.findall(r"(\w+):\s*(\d+) kB", status)}
        peak, code, file = sizes["VmHWM"], sizes["RssFile"], model.stat().st_size / 2**20
        print(f"{model.name} has {file:.0f} MiB, and the budget is {budget} MiB.")
        print(f"  The peak is {peak:.0f} MiB, with {code:.0f} MiB of code that workers share.")
        allowed = 1.2 * file + budget
        yield Ratio(f"{model.stem}: own memory over the allowance", (peak - code) / allowed, most=1)
        yield Ratio(f"{model.stem}: the same with the shared code", peak / allowed)


def chat(_: argparse.Namespace) -> Iterator[Ratio]:
    share = long_chat.computed_share()
    yield Ratio("A long chat: stepped over exact truncation's tokens", share, most=long_chat.TARGET)


def reward(options: argparse.Namespace) -> Iterator[Ratio]:
    gain = reward_scoring.gain(options.runs)
    yield Ratio("Scoring 8 candidates: speed over one by one", gain, least=reward_scoring.TARGET)
    cost = whole_request.reward_cost(options.threads, options.runs)
    yield Ratio("The request with a causal reward model: time over that without", cost)


def judge(options: argparse.Namespace) -> Iterator[Ratio]:
    rate = whole_request.verdicts_a_second(options.threads, options.runs)
    yield Ratio("SmolLM2-1.7B as a judge: verdicts a second", rate)


CASES = {
    case.__name__: case
    for group in (
        (reference, real, families, vllm),
        (clients, default_clients, battle, growth, memory, chat, reward, judge),
    )
    for case in group
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench scorecard", description=__doc__)
    parser.add_argument("--only", action="append", choices=CASES, help="repeatable")
    parser.add_argument("--vllm", help="the URL of a vLLM that serves SmolLM2-1.7B-Instruct")
    add_peer_options(parser)
    options = parser.parse_args()
    if any(peer.startswith("http") for peer in options.peer):
        parser.error("a running peer serves only one file, so give llama-server's path")

    ratios = [ratio for name in options.only or CASES for ratio in CASES[name](options)]
    print("", *ratios, sep="\n")
    if missed := sum(not ratio.met for ratio in ratios):
        sys.exit(f"Targets missed: {missed}.")


if __name__ == "__main__":
    main()
