"""Which backend serves a model, and that the log says so."""

from harness import CHAT, TINY, Daemon, call, joust


def test_gemma_and_experts_run_on_our_kernels(server):
    model = server.deploy("tiny/mixtral", reward_model="tiny/gemma3-reward")
    log = server.log(model)
    assert "The model runs on Joust's CPU kernels" in log
    assert "libllama" not in log
    assert str(server.data) not in log
    assert server.ok(f"models/{model}/chat", CHAT)["model_output"]


def test_the_server_passes_its_choice_on(serve):
    server = serve(backend="llama")
    model = server.deploy("tiny/qwen2", reward_model="tiny/distilbert-reward")
    assert "The model runs on libllama" in server.log(model)


def test_a_forced_backend_gives_the_same_greedy_text(tmp_path):
    gguf = tmp_path / "mistral3.gguf"
    joust("convert", TINY / "mistral3", gguf, "--profile", "f16", check=True)
    request = {"prompt": [1, 50, 60], "max_tokens": 8, "temperature": 0, "ignore_eos": True}
    choices = []
    for backend, name in (("cpu", "Joust's CPU kernels"), ("llama", "libllama")):
        with Daemon(tmp_path, "worker", gguf, "--backend", backend) as worker:
            assert f"The model runs on {name}" in worker.output()
            choices.append(call(f"{worker.url}/v1/completions", request)[1]["choices"])
    assert choices[0] == choices[1]
    assert "Choose auto, cpu or llama" in joust("worker", gguf, "--backend", "tpu").stderr
