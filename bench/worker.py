"""A `joust worker` alone, for the benchmarks that call its `:predict`."""

import contextlib
import json
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from reference_request import DIRECT, JOUST, free_port, serving

Predict = Callable[[dict[str, Any]], Any]


@contextlib.contextmanager
def running_worker(model: Path, *flags: str) -> Iterator[Predict]:
    port = free_port()
    command = [str(JOUST), "worker", str(model), "--listen", f"127.0.0.1:{port}", *flags]
    with serving(command, port) as (url, _):

        def predict(body: dict[str, Any]) -> Any:
            request = urllib.request.Request(
                f"{url}/v1/models/m:predict", json.dumps(body).encode()
            )
            with DIRECT.open(request, timeout=3600) as response:
                return json.load(response)

        yield predict
