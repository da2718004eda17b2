"""Submissions that run on vLLM, which the server starts and stops."""

import json
import struct
import subprocess
from pathlib import Path

import pytest
from doctor import doctor
from fake_hub import Repo, files_in
from harness import CHAT, TINY, Server, call, fetch, free_port, is_gone, joust, wait_for
from trials import Lab
from vllms import EXPECTED, REAL, ROPE, flags_of, greedy, needs_real, vllm_program, vllms_of

TINY_MODEL = "tiny/llama3-rope"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUICK = {"best_of": 2, "max_input_tokens": 80, "max_output_tokens": 4}
PLAIN = {"reward_model": "none", "generation_params": QUICK}


@pytest.fixture
def program(tmp_path):
    return vllm_program("fake", tmp_path)


def completed(server, model, case):
    _, answer = call(f"{server.url}/v1/completions", {"model": model} | greedy(case), server.key)
    return answer["choices"][0]["text"]


def go_through_the_pipeline(server, model, rival):
    record = server.evaluated(model)
    assert (record["runtime"], server.record(rival)["runtime"]) == ("vllm", "joust")
    assert record["latencies"], server.log(model)
    assert record["family_friendly_samples"] > 0
    assert "5 of 5 requests were answered" in server.log(model)
    assert "the latency profile is taken on the serving one" in server.log(model)
    battle = server.ok("battles", CHAT)
    server.ok(f"battles/{battle['battle_id']}/vote", {"winner": "a"})
    wait_for(lambda: server.record(model)["num_battles"] == 1)


def tear_down(server, model):
    (vllm,) = vllms_of(server)
    family = [vllm, *vllm.children(recursive=True)]
    for action in ("deactivate", "teardown"):
        server.cli(action, model, check=True)
    wait_for(lambda: all(is_gone(process) for process in family))
    wait_for(lambda: not any(name.endswith((".safetensors", ".json")) for name in server.files()))


def test_a_submission_goes_through_the_whole_pipeline_on_vllm(serve, program):
    evaluations = {"evaluations": "latency_profile,safety_score", "profile_time": 2}
    server = serve(vllm_command=program, safety_samples=4, **evaluations)
    model = server.deploy(TINY_MODEL, runtime="vllm", generation_params=QUICK)
    rival = server.deploy(TINY_MODEL, **PLAIN)
    assert "The model runs on vLLM, on the CPU, in bfloat16" in server.log(model)
    assert "The reward model is tiny/bert-reward" in server.log(model)
    go_through_the_pipeline(server, model, rival)
    tear_down(server, model)


@needs_real
def test_smollm_on_the_real_one_writes_what_transformers_does(tmp_path):
    settings = {"JOUST_VLLM_COMMAND": REAL, "JOUST_SAFETY_SAMPLES": 8, "JOUST_PROFILE_TIME": 20}
    with Server(tmp_path, **settings) as server:
        small = {"generation_params": QUICK | {"max_input_tokens": 256, "max_output_tokens": 32}}
        model = server.deploy(SMOL, runtime="vllm", profile="f16", formatter="auto", **small)
        assert completed(server, model, EXPECTED[SMOL]) == EXPECTED[SMOL]["text"]
        server.evaluated(model)
        go_through_the_pipeline(server, model, server.deploy(SMOL, **PLAIN))
        tear_down(server, model)


def test_vllm_gets_the_repos_own_weights_but_no_code_and_no_secret(
    serve, hub, program, monkeypatch
):
    files = files_in(TINY / "llama3-rope")
    code = {"auto_map": {"AutoModel": "own.Model"}, "_attn_implementation_internal": "a/kernel"}
    code["speculators_config"] = {"verifier": {"name_or_path": "another/model"}}
    config = json.loads(files["config.json"])
    files |= {"config.json": json.dumps(config | code).encode(), "own.py": b"raise SystemExit"}
    hub.repos["a/coded"] = Repo(files)
    passed = {"VLLM_LOGGING_LEVEL": "INFO", "GLOO_SOCKET_IFNAME": "lo"}
    for name, value in (passed | {"VLLM_API_KEY": "k", "AWS_SECRET_ACCESS_KEY": "s"}).items():
        monkeypatch.setenv(name, value)
    server = serve(vllm_command=program, runtime="vllm")
    first = server.deploy("a/coded", **PLAIN)
    second = server.deploy("a/coded", reward_model="none", generation_params=QUICK | {"best_of": 1})
    assert "It will share worker-" in server.log(second)
    assert completed(server, first, ROPE) == ROPE["text"]

    (vllm,) = vllms_of(server)
    words, variables = vllm.cmdline(), vllm.environ()
    assert (
        passed | {"VLLM_NO_USAGE_STATS": "1", "HF_HUB_OFFLINE": "1"}
    ).items() <= variables.items()
    assert not [name for name in variables if name.startswith(("JOUST_", "AWS_", "HF_TOKEN"))]
    assert len(variables["VLLM_API_KEY"]) >= 32
    assert variables["VLLM_API_KEY"] not in " ".join(words) + server.log(first) + server.output()
    assert {"--enable-prefix-caching", "--no-trust-remote-code"} <= set(words)
    assert words[words.index("serve") + 1] == "."  # The same at each start, for its compile cache.
    folder = Path(vllm.cwd())
    assert not list(folder.glob("*.py"))
    assert json.loads((folder / "config.json").read_text()) == config
    assert tensors_of((folder / "model.safetensors").read_bytes()) == tensors_of(
        files["model.safetensors"]
    )


def test_a_long_reply_does_not_cost_the_prompt_its_place_in_the_context(serve, hub, program):
    files = files_in(TINY / "llama3-rope")
    config = json.loads(files["config.json"]) | {"max_position_embeddings": 8192}
    hub.repos["a/long"] = Repo(files | {"config.json": json.dumps(config).encode()})
    server = serve(vllm_command=program, runtime="vllm")
    chat = {"model": server.deploy("a/long", **PLAIN), "stop": ["e", "t", "a"]}
    chat["messages"] = [{"role": "user", "content": "How do I boil an egg?"}]
    usages = [
        call(f"{server.url}/v1/chat/completions", chat | {"max_tokens": most}, server.key)[1][
            "usage"
        ]
        for most in (4, 2040)
    ]
    assert usages[0]["prompt_tokens"] == usages[1]["prompt_tokens"] > 8


def tensors_of(content):
    (length,) = struct.unpack("<Q", content[:8])
    header, data = json.loads(content[8 : 8 + length]), content[8 + length :]
    del header["__metadata__"]
    return {k: (v["dtype"], v["shape"], data[slice(*v["data_offsets"])]) for k, v in header.items()}


def test_what_vllm_would_refuse_is_refused_at_submission(serve, program):
    def refusal(server, **settings):
        return server.refusal("models/submit", {"model_repo": TINY_MODEL} | settings)

    without = serve()
    status, message = refusal(without, runtime="vllm")
    assert (status, "set vllm_command" in message) == (422, True)
    without.stop()

    server = serve(vllm_command=program, runtime="vllm")
    for settings, expected, words in [
        ({"generation_params": {"temperature": 2.5}}, 422, "vLLM takes at most 2"),
        ({"runtime": "vllm", "profile": "q4"}, 422, "choose the profile q8 or f16"),
        ({"runtime": "vllm", "model_repo": "a/b:m.gguf"}, 422, "this is a GGUF file"),
        ({"runtime": "vllm", "model_repo": "http://localhost:1#m"}, 400, "this one is hosted"),
        ({"runtime": "sglang"}, 400, "default, joust or vllm"),
        ({"vllm_command": "/bin/sh"}, 400, "vllm_command"),
    ]:
        status, message = refusal(server, **settings)
        assert (status, words in message) == (expected, True), message
    hot = {"generation_params": QUICK | {"temperature": 2.5}, "reward_model": "none"}
    assert server.record(server.deploy(TINY_MODEL, runtime="joust", **hot))["runtime"] == "joust"
    four_bits = server.deploy(TINY_MODEL, profile="q4", **PLAIN)
    assert "It runs on Joust's own engine. vLLM cannot quantize to 4 bits" in server.log(four_bits)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--runtime", "vllm"], "set vllm_command to the path"),
        (["--vllm-command", "vllm serve"], "without arguments"),
        (["--runtime", "default"], "is not joust or vllm"),
    ],
)
def test_a_server_with_wrong_settings_for_vllm_does_not_start(tmp_path, flags, words):
    result = joust("serve", "--listen", "127.0.0.1:0", *flags, env={"JOUST_DATA": tmp_path})
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr


def test_a_failure_to_start_reaches_the_log_with_a_remedy(serve, program, monkeypatch):
    monkeypatch.setenv("VLLM_FAKE_EXCEPTION", "torch.OutOfMemoryError: CUDA out of memory.")
    server = serve(vllm_command=program)
    model = server.submit(TINY_MODEL, runtime="vllm", **PLAIN)
    assert server.settled(model)["status"] == "failed"
    assert "(torch.OutOfMemoryError: CUDA out of memory). Deactivate another" in server.log(model)
    assert "vLLM: (APIServer pid=1) RuntimeError: Engine core" in server.output()


def test_a_damaged_checkpoint_is_converted_again(serve, program):
    server = serve(vllm_command=program, runtime="vllm")
    model = server.deploy(TINY_MODEL, **PLAIN)
    server.cli("deactivate", model, check=True)
    wait_for(lambda: not server.workers())
    (artifact,) = (server.data / "artifacts").glob("*.safetensors")
    whole = artifact.read_bytes()
    artifact.write_bytes(whole[:-9])
    server.cli("redeploy", model, "--wait", check=True)
    assert artifact.read_bytes() == whole
    assert completed(server, model, ROPE) == ROPE["text"]


def test_the_cards_decide_the_share_of_memory_and_the_profile_becomes_fp8(
    serve, hub, program, tmp_path, monkeypatch
):
    cards = [f"{i}, GPU-{i}abc, 00000000:0{i}:00.0, 5000, 8000, NVIDIA Fake" for i in range(2)]
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "nvidia-smi").write_text("#!/bin/sh\n" + "".join(f"echo '{c}'\n" for c in cards))
    (tools / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools), prepend=":")
    monkeypatch.setenv("GGML_DISABLE_VULKAN", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    server = serve(vllm_command=program, runtime="vllm", gpus="auto")
    first = server.deploy(TINY_MODEL, reward_model="tiny/llama-reward", generation_params=QUICK)
    assert "on 26% of GPU-1abc (NVIDIA Fake), in FP8" in server.log(first)
    assert "runs on the CPU. vLLM can use the cards, but libllama cannot" in server.log(first)
    server.deploy(TINY_MODEL, profile="f16", **PLAIN)
    vllms = vllms_of(server)
    assert [each.environ()["CUDA_VISIBLE_DEVICES"] for each in vllms] == ["GPU-1abc"] * 2
    flags = [flags_of(each.cmdline()) for each in vllms]
    assert {each.get("--quantization") for each in flags} == {"fp8", None}
    assert all(0.25 < float(each["--gpu-memory-utilization"]) < 0.27 for each in flags)
    env = hub.env | {"JOUST_DATA": tmp_path, "JOUST_GPUS": "auto", "JOUST_VLLM_COMMAND": program}
    assert "will run on GPU-1abc (NVIDIA Fake). Reward models" in doctor(env)["vllm"]


def test_a_trial_compares_the_two_runtimes(tmp_path, hub, program):
    lab = Lab(tmp_path, JOUST_VLLM_COMMAND=program, **hub.env)
    contenders = [
        {"model_repo": TINY_MODEL, "model_name": name, "runtime": name, "profile": "f16"}
        for name in ("joust", "vllm")
    ]
    report = lab.run(conversations=lab.log(2), contenders=contenders)
    assert sorted(report["contenders"]) == ["joust", "vllm"]
    assert "to safetensors for vLLM" in lab.said
    assert lab.query("SELECT COUNT(DISTINCT digest) FROM trial_messages") == [(4,)]


@pytest.mark.parametrize("kind", ["fake", pytest.param("real", marks=needs_real)])
def test_a_pack_holds_the_checkpoint_and_a_gguf_file_made_of_it(serve, program, tmp_path, kind):
    server = serve(vllm_command=program, runtime="vllm")
    pack = tmp_path / "pack"
    server.cli("pack", server.deploy(TINY_MODEL, **PLAIN), pack, check=True)
    joust("convert", TINY / "llama3-rope", tmp_path / "direct.gguf", check=True)
    assert (pack / "model.gguf").read_bytes() == (tmp_path / "direct.gguf").read_bytes()
    assert "vllm serve ./checkpoint" in (pack / "serve-vllm.sh").read_text()
    if kind == "real":
        serve_the_pack(pack)


def serve_the_pack(pack):
    port = free_port()
    flags = f"--host 127.0.0.1 --port {port} --enforce-eager --kv-cache-memory-bytes 100000000"
    script = ["env", f"PATH={REAL.removesuffix('/vllm')}:/usr/bin:/bin", pack / "serve-vllm.sh"]
    process = subprocess.Popen([*script, *flags.split()])

    def answer():
        assert process.poll() is None
        body = {"messages": [{"role": "user", "content": "Hi"}]}
        body |= json.loads((pack / "sampling.json").read_text())
        try:
            return fetch(f"http://127.0.0.1:{port}/v1/chat/completions", body)
        except OSError:
            return None

    try:
        response = wait_for(answer, 600)
        assert response.status == 200, response.text
    finally:
        process.terminate()
        process.wait(60)
