"""Times the reference request on Joust's worker and on its peers, in turns, on the same file.

The request is 1,024 new prompt tokens and 8 candidates of 64 tokens, at temperature 1 and top-k 40,
with end tokens ignored and no reward model. A peer tries each of its settings, and keeps the best.
"""

import argparse
import contextlib
import os
import sys
from functools import partial
from pathlib import Path

from contenders import (
    Timer,
    Times,
    best_batched_bench,
    best_llama_server,
    joust,
    take_turns,
    time_request,
    warmed,
)
from model_files import NAMES, model_file
from random_model import SHAPES

OURS = "Joust"
PEER_SETTINGS = [
    f"-np 8 -kvu -c 2048 --cache-ram 0 {choice}"
    for choice in ("-fa off", "-fa off -ctk q8_0 -ub 256", "-fa on")
]
IK_SETTINGS = ["-rtr", "-rtr -ctk q8_0", "-rtr -ctk q8_0 -ctv q8_0"]


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_peer_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--peer", action="append", default=[], help="a llama-server's path, or URL; repeatable")
    add("--peer-flags", action="append", help=f"settings to try; default: {PEER_SETTINGS}")
    add("--ik", help="the path of ik_llama.cpp's llama-batched-bench")
    add("--ik-flags", action="append", help=f"settings to try; default: {IK_SETTINGS}")
    add("--threads", type=count, default=len(os.sched_getaffinity(0)))
    add("--runs", type=count, default=5)


def compare(model: Path, options: argparse.Namespace) -> dict[str, Times]:
    """The times of OURS, and of each peer under its path or URL."""
    threads = options.threads
    print(f"{model.name}, {threads} threads, median of {options.runs}:", flush=True)
    with contextlib.ExitStack() as servers:
        ours = partial(time_request, servers.enter_context(joust(model, threads)))
        ours()  # As each peer's trial does.
        timers: dict[str, Timer] = {OURS: ours}
        for peer in options.peer:
            if peer.startswith("http"):
                print("Check that the peer serves this file, with vector kernels.", file=sys.stderr)
                timers[peer] = partial(time_request, warmed(peer.rstrip("/")))
            else:
                settings = options.peer_flags or PEER_SETTINGS
                timers[peer] = best_llama_server(servers, peer, settings, model, threads)
        if options.ik:
            settings = options.ik_flags or IK_SETTINGS
            timers[options.ik] = best_batched_bench(options.ik, settings, model, threads)
        return take_turns(timers, options.runs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("models", nargs="*", default=list(SHAPES), help=f"{NAMES}, or GGUF files")
    parser.add_argument("--quantization", default="Q4_0", choices=["Q4_0", "Q4_K_M", "Q8_0", "F16"])
    add_peer_options(parser)
    options = parser.parse_args()
    if any(peer.startswith("http") for peer in options.peer) and len(options.models) != 1:
        parser.error("a running peer serves one file, so name that one")

    for name in options.models:
        model = model_file(name, options.quantization) if name in NAMES else Path(name)
        times = compare(model, options)
        ours = times.pop(OURS)
        for peer, theirs in times.items():
            print(f"  Joust is {theirs.median / ours.median:.2f} times as fast as {peer}.")


if __name__ == "__main__":
    main()
