"""A `joust worker` alone, for the benchmarks that call its `:predict` or `:compare`."""

import contextlib
import json
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from programs import DIRECT, serving_model

Predict = Callable[[dict[str, Any]], Any]


@contextlib.contextmanager
def running_worker(model: Path | str, *flags: str, verb: str = "predict") -> Iterator[Predict]:
    with serving_model(model, *flags) as worker:

        def predict(body: dict[str, Any]) -> Any:
            request = urllib.request.Request(
                f"{worker.url}/v1/models/m:{verb}", json.dumps(body).encode()
            )
            with DIRECT.open(request, timeout=3600) as response:
                return json.load(response)

        yield predict
