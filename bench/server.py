"""A `joust serve` with a data folder of its own, for the benchmarks that need one."""

import contextlib
import json
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from programs import DIRECT, JOUST, free_port


def wait_for(condition: Callable[[], object], seconds: float = 1800) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The server did not get there in time.")
        time.sleep(0.2)


@dataclass
class Api:
    url: str
    key: str
    pid: int = 0

    def raw(self, path: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.key}"}
        request = urllib.request.Request(f"{self.url}/api/{path}", data, headers)
        with DIRECT.open(request, timeout=600) as response:
            return bytes(response.read())

    def __call__(self, path: str, body: object = None) -> Any:
        return json.loads(self.raw(path, body))

    def is_up(self) -> bool:
        with contextlib.suppress(OSError):
            return bool(self("health"))
        return False


def create_key(data: Path, role: str = "admin") -> str:
    command = [str(JOUST), "keys", "create", f"bench-{role}", "--role", role, "--data", str(data)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@contextlib.contextmanager
def running_server(data: Path, *flags: str) -> Iterator[Api]:
    address = f"127.0.0.1:{free_port()}"
    api = Api(f"http://{address}", create_key(data))
    command = [str(JOUST), "serve", "--data", str(data), "--listen", address, *flags]
    with (data / "server.log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        api.pid = process.pid
        try:
            wait_for(lambda: process.poll() is not None or api.is_up())
            if process.poll() is not None:
                raise RuntimeError(Path(log.name).read_text())
            yield api
        finally:
            process.terminate()
