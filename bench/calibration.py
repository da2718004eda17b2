"""Compares the profile q4cal with q4, and with llama-quantize's Q4_0 with an importance matrix.

The matrix comes from the chats that q4cal is calibrated on. `joust measure` then gives each file's
KL divergence from the 16-bit weights, on other chats.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from model_files import REAL_MODELS
from programs import BUILD, JOUST

CHATS = BUILD.parent / "src" / "runtime" / "convert" / "calibration_chats.jsonl"
TARGET = 0.65


def run(*command: str | Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in MiB."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        if status != 0:
            sys.exit(f"{command[0]} failed:\n{log.read()[-2000:]}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**10


def chats_as_text() -> str:
    """In ChatML and in plain lines by turns, as q4cal has them for SmolLM2."""
    text = ""
    for index, line in enumerate(CHATS.read_text("utf-8").splitlines()):
        chat = json.loads(line)
        names = {"assistant": chat["bot_name"], "user": chat["user_name"], "system": "Persona"}
        for message in chat["messages"]:
            role, content = message["role"], message["content"]
            in_chatml = f"<|im_start|>{role}\n{content}<|im_end|>\n"
            text += in_chatml if index % 2 else f"{names[role]}: {content}\n"
    return text


def quantize_with_matrix(repo: str, program: str, output: Path) -> tuple[float, float]:
    half, text, matrix = (output.with_name(name) for name in ("f16", "text", "matrix.gguf"))
    text.write_text(chats_as_text(), "utf-8")
    steps = [
        run(JOUST, "convert", repo, half, "--profile", "f16"),
        run(program, "-m", half, "-f", text, "-o", matrix, "--parse-special", "--no-ppl"),
        run("llama-quantize", "--imatrix", matrix, half, output, "Q4_0"),
    ]
    return sum(seconds for seconds, _ in steps), max(memory for _, memory in steps)


def compare(repo: str, imatrix: str) -> bool:
    print(f"{repo}:", flush=True)
    divergences = {}
    for name in ("q4", "q4cal", "imatrix"):
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            file = Path(folder) / "model.gguf"
            if name == "imatrix":
                seconds, memory = quantize_with_matrix(repo, imatrix, file)
            else:
                seconds, memory = run(JOUST, "convert", repo, file, "--profile", name)
            command = [str(JOUST), "measure", repo, str(file), "--json"]
            cost = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            divergences[name] = cost["kl_divergence"]
            print(
                f"  {name}: KL {cost['kl_divergence']:.4f}, "
                f"the same top token at {cost['top_token_agreement']:.1%}, "
                f"{file.stat().st_size / 1e6:.1f} MB, made in {seconds:.0f} s and {memory:.0f} MiB",
                flush=True,
            )
    over_q4, over_matrix = (divergences["q4cal"] / divergences[name] for name in ("q4", "imatrix"))
    print(f"  q4cal has {over_q4:.2f} of q4's divergence, and {over_matrix:.2f} of imatrix's.")
    return bool(over_q4 <= TARGET and over_matrix < 1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench calibration", description=__doc__)
    parser.add_argument("repos", nargs="*", default=list(REAL_MODELS.values()))
    parser.add_argument("--imatrix", default="llama-imatrix", help="the path of that program")
    options = parser.parse_args()
    outcomes = [compare(repo, options.imatrix) for repo in options.repos]
    if not all(outcomes):
        sys.exit(f"q4cal must have at most {TARGET} of q4's divergence, and less than imatrix's.")


if __name__ == "__main__":
    main()
