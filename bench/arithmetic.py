"""The least time in which this machine could do a request, from its peak rates."""

import json
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from contenders import Request
from programs import BUILD
from random_model import Shape

BYTES_PER_WEIGHT = {"Q4_0": 18 / 32, "Q8_0": 34 / 32}


@dataclass
class Machine:
    instruction_set: str
    byte_products: float  # Multiply-adds of 8-bit integers, each second.
    short_products: float  # Of 16 bits.
    bytes_read: float


def measure_machine(threads: int) -> Machine:
    command = [str(BUILD / "bin" / "machine-limits"), str(threads)]
    return Machine(**json.loads(subprocess.run(command, check=True, capture_output=True).stdout))


@dataclass
class Pass:
    """The seconds that one pass through the model needs."""

    arithmetic: float
    reading: float


def passes(machine: Machine, shape: Shape, model: Path, request: Request) -> Iterator[Pass]:
    """Weights meet 8-bit activations, and attention is in 16 bits.

    Nothing else counts: no scales, softmax or sampling. In the last layer, the prompt needs only
    its keys and values. On AMX this is a limit that replies cannot reach, as they stay on vectors.
    """
    queries, keys = shape.heads * shape.head, shape.kv_heads * shape.head
    layer = shape.hidden * (2 * queries + 2 * keys + 3 * shape.feed_forward)
    head = shape.hidden * shape.vocabulary
    # An embedding of its own is as large as the head, but only a few of its rows are read.
    unread = 0 if shape.tied else head
    weight_bytes = model.stat().st_size - unread * BYTES_PER_WEIGHT[model.stem.split("-")[-1]]

    def one(weights: float, pairs: float, cached_tokens: float) -> Pass:
        return Pass(
            weights / machine.byte_products + pairs * 2 * queries / machine.short_products,
            (weight_bytes + cached_tokens * shape.layers * 2 * keys * 2) / machine.bytes_read,
        )

    prompt, rows = request.prompt_tokens, request.candidates
    yield one(
        prompt * ((shape.layers - 1) * layer + 2 * keys * shape.hidden) + head,
        (shape.layers - 1) * prompt * (prompt + 1) / 2,
        0,
    )
    for written in range(1, request.new_tokens):
        yield one(
            rows * (shape.layers * layer + head),
            rows * shape.layers * (prompt + written),
            prompt + rows * written,
        )


def least_seconds(work: Iterable[Pass]) -> float:
    return sum(max(each.arithmetic, each.reading) for each in work)


def arithmetic_seconds(work: Iterable[Pass]) -> float:
    return sum(each.arithmetic for each in work)
