"""The programs of this build, and running a server for as long as a benchmark needs it."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
JOUST = BUILD / os.environ.get("JOUST_SANITIZER", "") / "bin" / "joust"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Running:
    url: str
    log: str  # What it printed while starting.
    pid: int


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def serving(command: list[str], port: int) -> Iterator[Running]:
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, process_group=0)
        try:
            deadline = time.monotonic() + 600
            while process.poll() is None and time.monotonic() < deadline:
                with contextlib.suppress(OSError), DIRECT.open(f"{url}/health", timeout=5):
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"{command[0]} did not start:\n{Path(log.name).read_text()[-2000:]}")
            yield Running(url, Path(log.name).read_text(errors="replace"), process.pid)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # vLLM's engine would outlive it.
            process.wait()


def serving_model(model: Path | str, *flags: str) -> contextlib.AbstractContextManager[Running]:
    port = free_port()
    command = [str(JOUST), "worker", str(model), "--listen", f"127.0.0.1:{port}", *flags]
    return serving(command, port)
