"""Times `joust convert` from safetensors against llama-quantize from a ready f16 GGUF.

The checkpoint has Mistral 24B's widths and random weights. Each program starts with its input out
of the page cache. Joust's time includes syncing its output, which llama-quantize leaves undone.
"""

import argparse
import dataclasses
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from programs import JOUST
from random_model import MISTRAL_24B, Shape, count_parameters, write_checkpoint

TYPES = {"q8": "Q8_0", "q4": "Q4_0"}
MEMORY_TARGET = 1e9
DISK_BYTES_PER_PARAMETER = 2 + 2 + 34 / 32  # The checkpoint, the f16 file and one output.


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(command: list[str | Path], source: Path) -> Cost:
    evict(source)
    with tempfile.TemporaryFile("w+") as log:
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read()[-2000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def show(program: str, profile: str, cost: Cost, output: Path) -> None:
    print(
        f"{profile:4}{program:16}{cost.seconds:8.1f} s{cost.cpu_seconds:8.1f} s"
        f"{cost.peak_bytes / 1e6:9.0f} MB{output.stat().st_size / 1e6:9.0f} MB",
        flush=True,
    )


def compare(shape: Shape, quantize: str, threads: str, folder: Path) -> bool:
    """Whether both targets are met."""
    # In a process of its own, as a child's peak memory starts from its parent's.
    writer = multiprocessing.Process(target=write_checkpoint, args=(shape, folder))
    writer.start()
    writer.join()
    if writer.exitcode != 0:
        sys.exit("The checkpoint could not be written.")

    def convert(profile: str, output: Path) -> Cost:
        flags = ["--profile", profile, "--threads", threads]
        cost = measure([JOUST, "convert", folder, output, *flags], folder / "model.safetensors")
        show("joust convert", profile, cost, output)
        return cost

    print(f"{'':20}{'Time':>10}{'CPU':>10}{'Memory':>12}{'Output':>12}")
    f16, output = folder / "f16.gguf", folder / "output.gguf"
    met = convert("f16", f16).peak_bytes < MEMORY_TARGET
    for profile, kind in TYPES.items():
        ours = convert(profile, output)
        output.unlink()
        theirs = measure([quantize, f16, output, kind, threads], f16)
        show("llama-quantize", profile, theirs, output)
        output.unlink()
        ratios = ours.seconds / theirs.seconds, ours.cpu_seconds / theirs.cpu_seconds
        print(f"{profile:4}{'ratio':16}{ratios[0]:8.2f}{ratios[1]:10.2f}", flush=True)
        met &= ours.seconds <= theirs.seconds and ours.peak_bytes < MEMORY_TARGET
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "quantize", nargs="?", default="llama-quantize", help="llama-quantize [the environment's]"
    )
    parser.add_argument("--layers", type=int, default=2, help="the real model has 40")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--folder", type=Path, default=Path("/var/tmp"), help="for the files")
    options = parser.parse_args()
    if not shutil.which(options.quantize):
        parser.error(f"{options.quantize} is no program. Give the path of llama-quantize.")
    if options.layers < 1 or not options.folder.is_dir():
        parser.error("Give at least one layer, and a folder that exists.")

    shape = dataclasses.replace(MISTRAL_24B, layers=options.layers)
    parameters = count_parameters(shape)
    needed, free = parameters * DISK_BYTES_PER_PARAMETER, shutil.disk_usage(options.folder).free
    if needed > free:
        parser.error(f"It needs {needed / 1e9:.0f} GB of {free / 1e9:.0f} free. Give fewer layers.")
    print(f"Layers: {shape.layers}. Parameters: {parameters:,}. Threads: {options.threads}.")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        met = compare(shape, options.quantize, str(options.threads), Path(folder))
    print(f"No slower than llama-quantize, and under 1 GB of memory: {'yes' if met else 'no'}.")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
