"""The GPU's code path, on Mesa's software Vulkan device (Debian's mesa-vulkan-drivers)."""

import json
import subprocess
from pathlib import Path

import pytest
from doctor import doctor
from harness import CHAT, JOUST, TINY, Daemon, call, environment, joust, reading

GREEDY = {"prompt": [1, 50, 60], "max_tokens": 8, "temperature": 0, "ignore_eos": True}


@pytest.fixture(scope="module")
def installed():
    """The variables of a machine whose only Vulkan driver is the software one."""
    drivers = list(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    assert drivers, "Install Mesa's Vulkan drivers: apt install mesa-vulkan-drivers"
    return {
        "VK_DRIVER_FILES": ":".join(map(str, drivers)),
        "CUDA_VISIBLE_DEVICES": "",
        "JOUST_GPUS": "auto",
    }


@pytest.fixture(scope="module")
def offered(installed):
    return installed | {"GGML_VK_VISIBLE_DEVICES": "0"}


@pytest.fixture(scope="module")
def gpu(offered):
    (found,) = json.loads(joust("gpus", "--json", env=offered, check=True).stdout)["gpus"]
    assert (found["name"], found["description"][:8]) == ("Vulkan0", "llvmpipe")
    return found


def test_the_backend_suite_passes_on_it(offered):
    # The device takes milliseconds for each token, so this leaves out the near duplicates.
    models = ("llama", "mistral_window", "gpt2", "gpt2_reward", "mixtral", "gemma3")
    tests = [f"Tiny/InLibllama.MatchesTransformers/{model}" for model in models] + [
        "Tiny/LlamaCache.ForksAndNeighboursSurviveItsGrowth/tiny_qwen2",
        "LlamaBackend.AClonePausesAndGivesTheSameOutput",
        "OnKernelsAndLibllama/AdapterApart.GivesPeftsLogitsInABatchWithItsBase/1",
        "LlamaBackend.AMixedBatchGivesOurKernelsGreedyTexts",
    ]
    suite = [JOUST.with_name("joust-tests"), "--gtest_filter=" + ":".join(tests)]
    # The suite's bounds are those of sums in single precision.
    env = environment(**offered, JOUST_TEST_GPUS="Vulkan0", GGML_VK_DISABLE_F16=1)
    result = subprocess.run(suite, env=env, capture_output=True, text=True, timeout=1500)
    assert f"[  PASSED  ] {len(tests)} tests." in result.stdout, result.stdout


def test_a_worker_takes_a_gpu_by_itself_but_no_software_device_unasked(
    tmp_path, installed, offered, gpu
):
    model, reward = tmp_path / "model.gguf", tmp_path / "reward.gguf"
    joust("convert", TINY / "qwen2", model, "--profile", "f16", check=True)
    joust("convert", TINY / "bert-reward", reward, check=True)
    with Daemon(tmp_path, "worker", model, env=installed) as worker:
        assert "The model runs on Joust's CPU kernels" in worker.output()
        assert call(f"{worker.url}/v1/machine")[1]["gpu_counts"] == {}
        expected = call(f"{worker.url}/v1/completions", GREEDY)[1]["choices"]
    with Daemon(tmp_path, "worker", model, "--reward", reward, env=offered) as worker:
        first, second = worker.output().splitlines()[:2]
        assert f"The model runs on libllama, on Vulkan0 ({gpu['description']})" in first
        assert "The reward model runs on Joust's CPU kernels" in second
        assert "Encoders use no GPU" in second
        assert call(f"{worker.url}/v1/machine")[1]["gpu_counts"] == {gpu["description"]: 1}
        assert call(f"{worker.url}/v1/completions", GREEDY)[1]["choices"] == expected
    with Daemon(tmp_path, "worker", model, "--backend", "cpu", env=offered) as worker:
        assert "The model runs on Joust's CPU kernels" in worker.output()


def test_an_unknown_gpu_is_refused_with_those_that_there_are(tmp_path, offered):
    env = offered | {"JOUST_DATA": tmp_path}
    result = joust("serve", "--listen", "127.0.0.1:0", "--gpus", "CUDA7", env=env)
    assert result.returncode == 2
    assert "There is no GPU 'CUDA7'. Choose Vulkan0 (llvmpipe" in result.stderr


def test_the_server_places_workers_and_counts_the_gpus_memory(serve, monkeypatch, offered, gpu):
    for name, value in offered.items():
        monkeypatch.setenv(name, value)
    budget = "joust_worker_memory_budget_bytes"
    without = serve()
    host = reading(without.url, budget)
    without.stop()
    server = serve(gpus="auto")
    assert "Workers are placed on Vulkan0" in server.output()
    assert host < reading(server.url, budget) < host + gpu["total_bytes"]

    quick = {"best_of": 2, "max_input_tokens": 80, "max_output_tokens": 2}
    settings = {"profile": "f16", "reward_model": "none", "generation_params": quick}
    model = server.deploy("tiny/qwen2", **settings)
    assert "The model runs on libllama, on Vulkan0" in server.log(model)
    assert len(server.ok(f"models/{model}/chat", CHAT)["candidates"]) == 2


def test_the_doctor_lists_the_gpus_that_a_server_would_use(hub, tmp_path, installed, offered, gpu):
    env = hub.env | {"JOUST_DATA": tmp_path}
    assert doctor(env | installed)["gpu"].startswith("ok: There is no GPU")
    checks = doctor(env | offered)
    assert checks["gpu"].startswith(f"ok: Vulkan0 ({gpu['description']}) has ")
    assert "with the GPUs'" in checks["memory"]
    refused = doctor(env | offered, "--gpus", "CUDA7")["gpu"]
    assert refused.startswith("failed: There is no GPU 'CUDA7'. Choose Vulkan0")
