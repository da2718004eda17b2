"""The reference request on plain transformers, as a baseline for gpu.py. It prints JSON.

The argument is a config.json's text. The weights are random, in bfloat16. Requests run in batches
that start and end together. A prompt is computed once, and its cache is copied for each candidate.
"""

import json
import sys
import time
from typing import Any

import torch
import transformers

PROMPT, CANDIDATES, OUTPUT, TOP_K = 1024, 8, 64, 40
TARGET = 3.7
MOST_REQUESTS = 64
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def time_batch(model: Any, requests: int) -> float:
    prompts = torch.randint(model.config.vocab_size, (requests, PROMPT), device=DEVICE)
    start = time.perf_counter()
    output = model(prompts, use_cache=True, logits_to_keep=1)
    cache = output.past_key_values
    cache.batch_repeat_interleave(CANDIDATES)
    logits = output.logits[:, -1].repeat_interleave(CANDIDATES, dim=0)
    for step in range(OUTPUT):
        top = logits.float().topk(TOP_K)
        tokens = top.indices.gather(1, torch.multinomial(top.values.softmax(-1), 1))
        if step + 1 < OUTPUT:
            logits = model(tokens, past_key_values=cache, use_cache=True).logits[:, -1]
    tokens.cpu()  # It waits for the GPU.
    return time.perf_counter() - start


def throughput_at_target(levels: list[dict[str, float]]) -> float | None:
    """As Joust does, it interpolates the number of clients over the mean latency."""
    for low, high in zip(levels, levels[1:], strict=False):
        if low["latency_mean"] <= TARGET <= high["latency_mean"]:
            share = (TARGET - low["latency_mean"]) / (high["latency_mean"] - low["latency_mean"])
            return (low["batch_size"] + share * (high["batch_size"] - low["batch_size"])) / TARGET
    return None


def main() -> None:
    config = transformers.LlamaConfig(**json.loads(sys.argv[1]))
    with torch.device(DEVICE):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
    levels: list[dict[str, float]] = []
    requests = 1
    with torch.inference_mode():
        time_batch(model, 1)
        while requests <= MOST_REQUESTS and (not levels or levels[-1]["latency_mean"] < TARGET):
            try:
                seconds = time_batch(model, requests)
            except torch.OutOfMemoryError:
                break
            levels.append(
                {"batch_size": requests, "latency_mean": seconds, "throughput": requests / seconds}
            )
            requests *= 2
    report = {
        "description": f"transformers {transformers.__version__} on {DEVICE}, bfloat16",
        "latencies": levels,
        "throughput_3p7s": throughput_at_target(levels),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
