"""Adapters that share their base's worker, and models that share a reward model's."""

import itertools
import json
import math
import random
import struct
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_hub import Repo, adapter_files
from harness import CHAT, call, joust, wait_for
from trials import Lab
from vllms import KINDS, vllm_program, vllms_of

QUICK = {"best_of": 2, "max_input_tokens": 80, "max_output_tokens": 12}
PLAIN = {"reward_model": "none", "generation_params": QUICK, "profile": "f16"}


@pytest.fixture(autouse=True)
def repos(hub):
    hub.add("a/base", "mistral")
    hub.repos["a/one"] = Repo(adapter_files())
    hub.repos["a/two"] = Repo(adapter_files(lora_alpha=1, alpha_pattern={}))


def texts(server, model, seed=1):
    candidates = server.ok(f"models/{model}/chat", CHAT | {"seed": seed})["candidates"]
    return [candidate["text"] for candidate in candidates]


def greedy_text(server, model, **extra):
    body = {"model": model, "prompt": [5, 9, 14, 20], "max_tokens": 8, "temperature": 0} | extra
    status, answer = call(f"{server.url}/v1/completions", body, server.key)
    assert status == 200, answer
    return answer["choices"][0]["text"]


def loaded_adapters(worker):
    (port,) = (each.laddr.port for each in worker.net_connections() if each.status == "LISTEN")
    token = worker.environ()["JOUST_WORKER_TOKEN"]
    return call(f"http://127.0.0.1:{port}/v1/adapters", key=token)[1]["adapters"]


@pytest.mark.parametrize("backend", ["cpu", "llama"])
def test_adapters_share_one_base_and_write_what_they_do_when_merged(serve, backend):
    server = serve(backend=backend)
    models = [server.deploy(repo, **PLAIN) for repo in ("a/one", "a/two", "a/base")]
    assert len(server.workers()) == 1
    kinds = sorted(name.rpartition("-")[2] for name in server.files())
    assert kinds == ["f16.gguf", "lora.gguf", "lora.gguf"]
    assert "which has the same base" in server.log(models[1])
    # One prompt for all, so the prefix cache must tell them apart.
    apart = [greedy_text(server, model) for model in models]
    assert len(set(apart)) == 3

    merged = [server.deploy(repo, merge_adapter=True, **PLAIN) for repo in ("a/one", "a/two")]
    assert [greedy_text(server, model) for model in merged] == apart[:2]
    assert "because the submission sets merge_adapter" in server.log(merged[0])
    forms = [server.record(model)["model_adapter"] for model in (*models, *merged)]
    assert forms == ["apart", "apart", None, "merged", "merged"]

    (name, *_) = (name for name in server.files() if name.endswith("-lora.gguf"))
    assert greedy_text(server, models[2], adapter=name) == apart[2]


def test_a_seed_gives_one_text_whatever_shares_the_batch(server):
    models = [server.deploy(repo, **PLAIN) for repo in ("a/one", "a/two", "a/base")]
    requests = [(model, seed) for seed in range(8) for model in models]
    alone = [texts(server, *request) for request in requests]
    with ThreadPoolExecutor(12) as clients:
        assert list(clients.map(lambda request: texts(server, *request), requests)) == alone


def test_retiring_one_or_killing_the_worker_loses_nothing_of_the_others(server):
    one, two = (server.deploy(repo, **PLAIN) for repo in ("a/one", "a/two"))
    before = texts(server, two)
    (worker,) = server.workers()
    assert len(loaded_adapters(worker)) == 2

    for action in ("deactivate", "teardown"):
        server.cli(action, one, check=True)
    wait_for(lambda: len(loaded_adapters(worker)) == 1 and len(server.files()) == 2)
    assert (texts(server, two), server.workers()) == (before, [worker])

    worker.kill()
    assert texts(server, two) == before


def test_a_bad_adapter_fails_alone(server, hub):
    good = server.deploy("a/one", **PLAIN)
    before, workers = texts(server, good), server.workers()
    weights = adapter_files()["adapter_model.safetensors"]
    start = 8 + struct.unpack("<Q", weights[:8])[0]
    not_a_number = weights[:start] + b"\xff" * (len(weights) - start)
    hub.repos["a/cut"] = Repo(adapter_files() | {"adapter_model.safetensors": weights[:-9]})
    hub.repos["a/nan"] = Repo(adapter_files() | {"adapter_model.safetensors": not_a_number})
    hub.repos["a/foreign"] = Repo(adapter_files(base_model_name_or_path="tiny/llama"))
    causes = {"a/cut": "adapter_model.safetensors", "a/nan": "NaN", "a/foreign": "trained on"}
    for repo, cause in causes.items():
        model = server.submit(repo, **PLAIN)
        assert server.settled(model)["status"] == "failed"
        assert cause in server.log(model)
    assert (texts(server, good), server.workers()) == (before, workers)


def test_what_cannot_be_shared_is_merged_and_the_log_says_why(server, hub):
    hub.repos["a/dora"] = Repo(adapter_files("dora"))
    model = server.deploy("a/dora", **PLAIN)
    assert "merged into a copy of its base, because it has its own embed_tokens" in server.log(
        model
    )


def test_an_adapter_is_evaluated_on_its_bases_worker(serve):
    server = serve(evaluations="latency_profile,safety_score", profile_time=1, safety_samples=4)
    model = server.deploy("a/one", generation_params=QUICK)
    record = server.evaluated(model)
    assert record["latencies"], server.log(model)
    assert record["family_friendly_samples"] == 4
    assert "An adapter gets no second worker" in server.log(model)


def test_a_trial_keeps_each_adapters_replies_apart(tmp_path, hub):
    lab = Lab(tmp_path, **hub.env)
    contenders = [{"model_repo": repo} for repo in ("a/one", "a/two", "a/base")]
    lab.run(conversations=lab.log(2), contenders=contenders)
    assert lab.said.count("Converted a/base") == 1
    assert lab.query("SELECT COUNT(DISTINCT digest) FROM trial_messages") == [(6,)]
    assert len(list(lab.data.rglob("*-lora.gguf"))) == 2


def test_a_pack_has_the_merged_model(server, hub, tmp_path):
    model = server.deploy("a/one", **PLAIN)
    assert "joust pack" in server.refusal(f"models/{model}/weights")[1]
    client = {"JOUST_URL": server.url, "JOUST_KEY": server.key} | hub.env
    joust("pack", model, tmp_path / "pack", env=client, check=True)
    joust("convert", "a/one", tmp_path / "merged.gguf", "--profile", "f16", env=hub.env, check=True)
    assert (tmp_path / "pack/model.gguf").read_bytes() == (tmp_path / "merged.gguf").read_bytes()


def random_adapter(seed):
    """For tiny/llama3-rope, whose heads are of a size that vLLM runs on a CPU."""
    rows = {"self_attn.q_proj": 64, "self_attn.k_proj": 32, "mlp.down_proj": 64}
    ranks = {"q_proj": 4, "k_proj": 8, "down_proj": 8}
    header, data, values = {}, b"", random.Random(seed)
    for layer, (module, outputs) in itertools.product(range(2), rows.items()):
        rank = ranks[module.partition(".")[2]]
        for factor, shape in (("A", [rank, 64]), ("B", [outputs, rank])):
            start = len(data)
            data += array("f", (values.gauss(0, 0.2) for _ in range(math.prod(shape)))).tobytes()
            name = f"base_model.model.model.layers.{layer}.{module}.lora_{factor}.weight"
            header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, len(data)]}
    config = {"peft_type": "LORA", "base_model_name_or_path": "tiny/llama3-rope", "r": 8}
    config |= {"lora_alpha": 8, "rank_pattern": ranks, "target_modules": list(ranks)}
    text = json.dumps(header).encode()
    return {
        "adapter_config.json": json.dumps(config).encode(),
        "adapter_model.safetensors": struct.pack("<Q", len(text)) + text + data,
    }


@pytest.mark.parametrize("kind", KINDS)
def test_adapters_share_one_vllm(serve, hub, tmp_path, kind):
    for seed, repo in enumerate(("a/one", "a/two")):
        hub.repos[repo] = Repo(random_adapter(seed))
    server = serve(vllm_command=vllm_program(kind, tmp_path))
    on_vllm = [server.deploy(repo, runtime="vllm", **PLAIN) for repo in ("a/one", "a/two")]
    assert len(vllms_of(server)) == 1
    written = [greedy_text(server, model) for model in on_vllm]
    assert written[0] != written[1]
    if kind == "real":  # The fake leaves out some tokens.
        ours = [server.deploy(repo, merge_adapter=True, **PLAIN) for repo in ("a/one", "a/two")]
        assert written == [greedy_text(server, model) for model in ours]
    (worker,) = (each for each in server.workers() if "--vllm" in each.cmdline())
    server.cli("deactivate", on_vllm[0], check=True)
    wait_for(lambda: len(loaded_adapters(worker)) == 1)
    assert greedy_text(server, on_vllm[1]) == written[1]


def test_models_with_one_reward_model_share_its_worker(server):
    models = [server.deploy(repo, generation_params=QUICK) for repo in ("tiny/llama", "a/one")]
    assert len(server.workers()) == 2
    assert not any("--reward" in worker.cmdline() for worker in server.workers())
    before = server.ok(f"models/{models[0]}/chat", CHAT | {"seed": 1})["candidates"]
    assert len({candidate["reward"] for candidate in before}) == 2

    (reward,) = server.reward_workers()
    reward.kill()
    assert server.ok(f"models/{models[0]}/chat", CHAT | {"seed": 1})["candidates"] == before
    for model in models:
        server.cli("deactivate", model, check=True)
    wait_for(lambda: server.children() == [])
