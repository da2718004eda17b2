"""Times the reference request on Joust's worker and on llama-server, in turns, on the same file.

The request is 1,024 new prompt tokens and 8 candidates of 64 tokens, at temperature 1 and top-k 40,
with end tokens ignored and no reward model.
"""

import argparse
import contextlib
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from random_model import SHAPES, write_checkpoint

BUILD = Path(__file__).resolve().parent.parent / "build"
JOUST = BUILD / "bin" / "joust"
PROMPT_TOKENS, CANDIDATES, NEW_TOKENS = 1024, 8, 64
PEER_FLAGS = "-np 8 -kvu -c 3072 -fa off --cache-ram 0"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def random_model(shape: str, quantization: str) -> Path:
    """A file as llama-quantize writes it. It is made once, and kept in the build folder."""
    path = BUILD / "bench" / f"{shape}-{quantization}.gguf"
    if not path.exists():
        print(f"Making {path}", file=sys.stderr)
        path.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as name:
            folder = Path(name)
            half, quantized = folder / "f16.gguf", folder / "out.gguf"
            write_checkpoint(SHAPES[shape], folder)
            subprocess.run([JOUST, "convert", folder, half, "--profile", "f16"], check=True)
            subprocess.run(
                ["llama-quantize", half, quantized, quantization], check=True, capture_output=True
            )
            quantized.rename(path)
    return path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def serving(command: list[str], port: int) -> Iterator[tuple[str, str]]:
    """Runs a server, and gives its URL and what it printed while starting."""
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 600
            while process.poll() is None and time.monotonic() < deadline:
                with contextlib.suppress(OSError), DIRECT.open(f"{url}/health", timeout=5):
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"{command[0]} did not start:\n{Path(log.name).read_text()[-2000:]}")
            yield url, Path(log.name).read_text(errors="replace")
        finally:
            process.kill()
            process.wait()


def time_request(url: str, prompt: list[int]) -> float:
    body = {
        "prompt": prompt,
        "n": CANDIDATES,
        "max_tokens": NEW_TOKENS,
        "temperature": 1,
        "top_k": 40,
        "top_p": 1,
        "min_p": 0,
        "ignore_eos": True,
    }
    request = urllib.request.Request(
        f"{url}/v1/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    start = time.perf_counter()
    with DIRECT.open(request, timeout=3600) as response:
        answer = json.load(response)
    seconds = time.perf_counter() - start
    # llama-server answers with a list of one completion for each candidate.
    parts = answer if isinstance(answer, list) else [answer]
    endings = [choice["finish_reason"] for part in parts for choice in part["choices"]]
    if endings != ["length"] * CANDIDATES or parts[0]["usage"]["prompt_tokens"] != PROMPT_TOKENS:
        sys.exit(f"{url} did not do the whole request: {json.dumps(answer)[:500]}")
    return seconds


def compare(model: Path, options: argparse.Namespace) -> dict[str, list[float]]:
    with contextlib.ExitStack() as servers:
        port = free_port()
        worker = [str(JOUST), "worker", str(model), "--threads", str(options.threads)]
        worker += ["--listen", f"127.0.0.1:{port}"]
        urls = {"joust": servers.enter_context(serving(worker, port))[0]}
        if options.peer and options.peer.startswith("http"):
            print("Check that the peer serves this file, with vector kernels.", file=sys.stderr)
            urls["llama-server"] = options.peer.rstrip("/")
        elif options.peer:
            port = free_port()
            peer = [options.peer, "-m", str(model), "-t", str(options.threads)]
            peer += ["--host", "127.0.0.1", "--port", str(port), *options.peer_flags.split()]
            urls["llama-server"], log = servers.enter_context(serving(peer, port))
            if "AVX2 = 1" not in log and "NEON = 1" not in log:
                sys.exit(f"{options.peer} reports neither AVX2 nor NEON, so it is no fair peer.")

        times: dict[str, list[float]] = {name: [] for name in urls}
        for turn in range(options.runs + 1):
            prompt = random.choices(range(100, 30000), k=PROMPT_TOKENS)
            for name in sorted(urls, reverse=turn % 2 == 1):
                times[name].append(time_request(urls[name], prompt))
        return {name: seconds[1:] for name, seconds in times.items()}  # The first was a warm-up.


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("models", nargs="*", default=list(SHAPES), help="shapes, or GGUF files")
    parser.add_argument("--peer", help="the path of llama-server, or the URL of a running one")
    parser.add_argument("--peer-flags", default=PEER_FLAGS, help="default: %(default)s")
    parser.add_argument("--quantization", default="Q4_0", choices=["Q4_0", "Q8_0"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.peer and options.peer.startswith("http") and len(options.models) != 1:
        parser.error("a running peer serves one file, so name that one")

    for name in options.models:
        model = random_model(name, options.quantization) if name in SHAPES else Path(name)
        times = compare(model, options)
        medians = {server: statistics.median(seconds) for server, seconds in times.items()}
        print(f"{model.name}, {options.threads} threads, median of {options.runs}:")
        for server, seconds in times.items():
            spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
            print(f"  {server:<13}{medians[server]:7.2f} s  ({spread})")
        if options.peer:
            ratio = medians["llama-server"] / medians["joust"]
            print(f"  Joust is {ratio:.2f} times as fast.", flush=True)


if __name__ == "__main__":
    main()
