"""Deploys many LoRA adapters of SmolLM2-360M, and measures what they cost beside their base.

Each has rank 16 and random weights, on all seven matrices of each layer. Then four requests go out
at once, for the base and for four different adapters, to Joust and to each peer in turns.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from contenders import Request, Timer, llama_server, take_turns, time_request
from programs import free_port, serving
from random_model import Shape, tensor_shapes, write_tensors
from reference_request import count
from server import Api, running_server, wait_for

BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"
SHAPE = Shape(960, 32, 15, 5, 2560, 49152, 64)
RANK = 16
AT_ONCE = 4
# So that 32 stress checks end soon. The timed requests have limits of their own.
SETTINGS = {
    "reward_model": "none",
    "generation_params": {"best_of": 1, "max_input_tokens": 64, "max_output_tokens": 1},
}
FOR_BASE, FOR_ADAPTERS = "Joust, the base", "Joust, four adapters"


def write_adapter(folder: Path, seed: int) -> Path:
    shapes, modules = {}, set()
    for name, size in tensor_shapes(SHAPE).items():
        if name.endswith("_proj.weight"):
            module = name.removesuffix(".weight")
            modules.add(module.rpartition(".")[2])
            shapes[f"base_model.model.{module}.lora_A.weight"] = [RANK, size[1]]
            shapes[f"base_model.model.{module}.lora_B.weight"] = [size[0], RANK]
    folder.mkdir()
    write_tensors(shapes, folder / "adapter_model.safetensors", seed)
    config = {"peft_type": "LORA", "base_model_name_or_path": BASE, "r": RANK, "lora_alpha": RANK}
    (folder / "adapter_config.json").write_text(
        json.dumps(config | {"target_modules": sorted(modules)})
    )
    return folder


def deploy(api: Api, source: object) -> tuple[str, float]:
    """Its id, and the seconds of its stages before the stress check."""
    model = api("models/submit", {"model_repo": str(source)} | SETTINGS)["submission_id"]
    wait_for(lambda: api(f"models/{model}")["status"] != "pending")
    record = api(f"models/{model}")
    if record["status"] != "deployed":
        raise RuntimeError(record["logs"][-1]["entry"])
    return model, sum(record["stage_seconds"][stage] for stage in ("convert", "template", "deploy"))


def memory_of_workers(api: Api) -> list[int]:
    """The resident bytes of each, with the files that it has mapped."""
    lists = Path(f"/proc/{api.pid}/task").glob("*/children")
    pids = [pid for each in lists for pid in each.read_text().split()]
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return [1024 * int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) for status in statuses]


def size_of(folder: Path, pattern: str) -> int:
    return sum(file.stat().st_size for file in folder.rglob(pattern))


def time_at_once(url: str, request: Request, choices: list[dict[str, Any]]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(len(choices)) as clients:
        list(clients.map(lambda choice: time_request(url, request, **choice), choices))
    return time.perf_counter() - start


def deploy_all(api: Api, folder: Path, adapters: list[Path]) -> list[str]:
    """Prints what they cost, and returns the ids of the base and of the adapters."""
    first, first_time = deploy(api, adapters[0])
    base, _ = deploy(api, BASE)
    one = size_of(adapters[0], "*.safetensors")
    (base_memory,) = (memory - one for memory in memory_of_workers(api))
    base_disk = size_of(folder / "data", "*-q8.gguf")
    others = dict(deploy(api, adapter) for adapter in adapters[1:])
    further = statistics.median(others.values())
    print(
        f"The first took {first_time:.2f} s, and a further one {further / first_time:.3f} of that."
    )
    memory = memory_of_workers(api)
    own = one * len(adapters)
    print(f"Workers: {len(memory)}. The {len(adapters)} adapters have {own / 1e6:.0f} MB.")
    for name, used, of_base in (
        ("Memory", sum(memory), base_memory),
        ("Disk", size_of(folder / "data", "*.gguf"), base_disk),
    ):
        print(
            f"{name}: {used / 1e6:.0f} MB, which is {used / (of_base + own):.3f} of "
            f"the base's {of_base / 1e6:.0f} MB and theirs."
        )
    return [base, first, *others]


def start_llama_server(
    servers: contextlib.ExitStack, options: argparse.Namespace, data: Path, request: Request
) -> Timer:
    """With the files that Joust has stored."""
    (base,) = data.rglob("*-q8.gguf")
    files = ",".join(str(file) for file in sorted(data.rglob("*-lora.gguf"))[:AT_ONCE])
    slots = max(AT_ONCE * request.candidates, 8)  # The warm-up has 8 candidates.
    context = AT_ONCE * (request.prompt_tokens + request.candidates * request.new_tokens) + 256
    flags = f"-np {slots} -kvu -c {context} --cache-ram 0 -fa off --lora {files}"
    url = servers.enter_context(llama_server(options.peer, flags, base, options.threads))
    choices = [{"lora": [{"id": number, "scale": 1}]} for number in range(AT_ONCE)]
    return partial(time_at_once, url, request, choices)


def start_vllm(
    servers: contextlib.ExitStack, program: str, adapters: list[Path], request: Request
) -> Timer:
    port = free_port()
    names = [adapter.name for adapter in adapters[:AT_ONCE]]
    flags = f"--host 127.0.0.1 --port {port} --max-model-len 2048 --enforce-eager --dtype bfloat16"
    lora = f"--kv-cache-memory-bytes {1 << 30} --enable-lora --max-loras {AT_ONCE} --lora-modules"
    modules = [f"{name}={adapter}" for name, adapter in zip(names, adapters, strict=False)]
    os.environ.update(VLLM_NO_USAGE_STATS="1", VLLM_HOST_IP="127.0.0.1", GLOO_SOCKET_IFNAME="lo")
    command = [program, "serve", BASE, *flags.split(), *lora.split(), *modules]
    url = servers.enter_context(serving(command, port)).url
    choices = [{"model": name} for name in names]
    time_at_once(url, Request(64, 1, 4), choices)
    return partial(time_at_once, url, request, choices)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench adapters", description=__doc__)
    add = parser.add_argument
    add("--adapters", type=int, default=32, choices=range(AT_ONCE, 1001), metavar="COUNT")
    add(
        "--request",
        type=count,
        nargs=3,
        default=[256, 1, 64],
        help="prompt tokens, candidates, new tokens",
    )
    add("--peer", help="a llama-server's path")
    add("--vllm", help="the path of a vllm")
    add("--threads", type=count, default=len(os.sched_getaffinity(0)))
    add("--runs", type=count, default=5)
    options = parser.parse_args()
    request = Request(*options.request)

    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as servers:
        folder = Path(scratch)
        adapters = [write_adapter(folder / f"adapter{n}", n) for n in range(options.adapters)]
        flags = ("--evaluations", "none", "--threads", str(options.threads))
        api = servers.enter_context(running_server(folder / "data", *flags))
        base, *models = deploy_all(api, folder, adapters)
        timers: dict[str, Timer] = {
            name: partial(
                time_at_once, api.url, request, [{"key": api.key, "model": id} for id in ids]
            )
            for name, ids in ((FOR_BASE, [base] * AT_ONCE), (FOR_ADAPTERS, models[:AT_ONCE]))
        }
        if options.peer:
            timers["llama-server"] = start_llama_server(servers, options, folder / "data", request)
        if options.vllm:
            timers["vLLM"] = start_vllm(servers, options.vllm, adapters, request)
        print(f"Four of {request}, median of {options.runs}:", flush=True)
        times = take_turns(timers, options.runs)
        ours = times.pop(FOR_ADAPTERS).median
        for name, theirs in times.items():
            print(
                f"  Joust's four adapters take {ours / theirs.median:.2f} times as long as {name}."
            )


if __name__ == "__main__":
    main()
