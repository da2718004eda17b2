"""The least time in which this machine could do a request, from its peak rates."""

import json
import subprocess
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
    float_products: float
    bytes_read: float


def measure_machine(threads: int) -> Machine:
    command = [str(BUILD / "bin" / "machine-limits"), str(threads)]
    return Machine(**json.loads(subprocess.run(command, check=True, capture_output=True).stdout))


def least_seconds(machine: Machine, shape: Shape, model: Path, request: Request) -> float:
    """A pass takes as long as its arithmetic or its reading of memory, whichever is longer.

    Weights meet 8-bit activations, and attention is in floats. Nothing else counts: no scales,
    softmax or sampling. In the last layer, the prompt needs only its keys and values.
    """
    queries, keys = shape.heads * shape.head, shape.kv_heads * shape.head
    layer = shape.hidden * (2 * queries + 2 * keys + 3 * shape.feed_forward)
    head = shape.hidden * shape.vocabulary
    # The embedding is as large as the head, but only a few of its rows are read.
    weight_bytes = model.stat().st_size - head * BYTES_PER_WEIGHT[model.stem.split("-")[-1]]

    def one_pass(weights: float, pairs: float, cached_tokens: float) -> float:
        arithmetic = weights / machine.byte_products + pairs * 2 * queries / machine.float_products
        cache_bytes = cached_tokens * shape.layers * 2 * keys * 2
        return max(arithmetic, (weight_bytes + cache_bytes) / machine.bytes_read)

    prompt, rows = request.prompt_tokens, request.candidates
    seconds = one_pass(
        prompt * ((shape.layers - 1) * layer + 2 * keys * shape.hidden) + head,
        (shape.layers - 1) * prompt * (prompt + 1) / 2,
        0,
    )
    for written in range(1, request.new_tokens):
        seconds += one_pass(
            rows * (shape.layers * layer + head),
            rows * shape.layers * (prompt + written),
            prompt + rows * written,
        )
    return seconds
