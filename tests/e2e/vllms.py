"""The vllm programs that tests run: a fake, and a real one if JOUST_TEST_VLLM names it."""

import contextlib
import json
import os
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from harness import JOUST, TINY, is_gone

REAL = os.environ.get("JOUST_TEST_VLLM")
needs_real = pytest.mark.skipif(not REAL, reason="JOUST_TEST_VLLM names no peer")
KINDS = ["fake", pytest.param("real", marks=needs_real)]
EXPECTED = json.loads((TINY.parent / "vllm.json").read_text())  # From transformers.
ROPE = EXPECTED["llama3-rope"]


def vllm_program(kind, folder):
    if kind == "real":
        return Path(REAL)
    program = folder / "vllm"
    program.write_text(
        f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        f"import fake_vllm\nfake_vllm.main({str(JOUST)!r}, {shutil.which('llama-server')!r})\n"
    )
    program.chmod(0o755)
    return program


def vllms_of(server):
    """The processes that its workers have started."""
    found = []
    for worker in psutil.Process(server.process.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [child for child in worker.children() if not is_gone(child)]
    return found


def flags_of(words):
    return dict(word.partition("=")[::2] for word in words if word.startswith("--"))


def greedy(case):
    """The completion request for one of EXPECTED."""
    return {"prompt": case["prompt"], "max_tokens": len(case["tokens"]), "temperature": 0}
