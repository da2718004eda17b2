"""Plays `vllm serve` for the arguments and requests that Joust sends. test_vllm_contract.py holds
it and the real one to the same tests.

llama-server computes, as a child process that would outlive this one, like vLLM's engine.
"""

import argparse
import functools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def parse_arguments(words):
    parser = argparse.ArgumentParser(prog="vllm", allow_abbrev=False)
    add = parser.add_argument
    add("command", choices=["serve"])
    add("folder", type=Path)
    for flag in ("host", "served-model-name"):
        add(f"--{flag}")
    counts = "port max-model-len max-num-seqs max-num-batched-tokens tensor-parallel-size"
    for flag in [
        *counts.split(),
        "kv-cache-memory-bytes",
        "max-loras",
        "max-cpu-loras",
        "max-lora-rank",
    ]:
        add(f"--{flag}", type=int)
    add("--gpu-memory-utilization", type=float)
    for flag, choices in {
        "scheduling-policy": ["fcfs", "priority"],
        "load-format": ["safetensors"],
        "config-format": ["hf"],
        "generation-config": ["vllm"],
        "dtype": ["bfloat16", "float32"],
        "quantization": ["fp8"],
    }.items():
        add(f"--{flag}", choices=choices)
    switches = "enable-prefix-caching skip-tokenizer-init no-trust-remote-code enforce-eager"
    for flag in [*switches.split(), "disable-uvicorn-access-log", "enable-lora"]:
        add(f"--{flag}", action="store_true")
    return parser.parse_args(words)


def fail(exception):
    print(f"(EngineCore pid=2) ERROR 01-01 00:00:00 [core.py:1] {exception}")
    sys.exit("(APIServer pid=1) RuntimeError: Engine core initialization failed. See above.")


def check_cache(options):
    config = json.loads((options.folder / "config.json").read_text())
    per_token = 4 * config["num_hidden_layers"] * config["num_key_value_heads"] * config["head_dim"]
    if 0 < (options.kv_cache_memory_bytes or 0) < per_token * options.max_model_len:
        fail(
            "ValueError: To serve at least one request with the model's max seq len "
            f"({options.max_model_len}), 0.0 GiB KV cache is needed, which is larger than the "
            "available KV cache memory."
        )


def start_engine(options, joust, llama_server, adapter=None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        gguf = Path(scratch) / "model.gguf"
        source = (
            [adapter, gguf, "--base", options.folder.resolve()]
            if adapter
            else [options.folder.resolve(), gguf]
        )
        subprocess.run([joust, "convert", *source, "--profile", "f16"], check=True)
        flags = f"--host 127.0.0.1 --port {port} --threads 1 --device none --parallel 1 --no-warmup"
        context = f"--ctx-size {options.max_model_len + 256} --cache-ram 0 --log-disable"
        engine = subprocess.Popen([llama_server, "--model", gguf, *flags.split(), *context.split()])
        while engine.poll() is None:
            try:
                DIRECT.open(f"http://127.0.0.1:{port}/health").close()
                return engine, f"http://127.0.0.1:{port}"
            except OSError:
                time.sleep(0.05)
    fail("RuntimeError: The engine has died.")


def tokens_beyond_ascii(folder):
    """llama-server fails on text that is not UTF-8, which a random model would write."""
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    return [
        token
        for piece, token in vocabulary.items()
        if not piece.lstrip("Ġ▁").isascii() or piece.startswith("<0x")
    ]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def admits(self):
        key = os.environ.get("VLLM_API_KEY")
        if key and self.path.startswith("/v1") and self.headers["Authorization"] != f"Bearer {key}":
            self.answer(401, '{"error": "Unauthorized"}')
            return False
        return True

    def do_GET(self):
        options = self.server.options
        card = {"id": options.served_model_name, "max_model_len": options.max_model_len}
        if self.admits():
            self.answer(200, json.dumps({"data": [card]}) if self.path == "/v1/models" else "")

    def fault_of(self, body):
        temperature = body.get("temperature", 1)
        if isinstance(body["prompt"], str):
            return "Tokenizer not available when `skip_tokenizer_init=True`"
        if temperature > 2:
            return f"temperature must be in [0, 2], got {temperature}."
        if temperature == 0 and body.get("n", 1) > 1:
            return "n must be 1 when using greedy sampling."
        return None

    def tokens_for(self, body, index):
        request = {key: body[key] for key in ("prompt", "temperature", "top_k") if key in body}
        request |= {"n_predict": body["max_tokens"], "seed": body.get("seed", 0) + index}
        request |= {"ignore_eos": body.get("ignore_eos", False), "stream": True}
        request["logit_bias"] = [[token, False] for token in self.server.banned]
        tokens = []
        _, url = self.server.engines[body["model"]]
        with DIRECT.open(f"{url}/completion", json.dumps(request).encode()) as lines:
            for line in lines:
                if line.startswith(b"data: "):
                    tokens += json.loads(line[6:]).get("tokens", [])
        return tokens or [0]

    def change_adapters(self, body):
        """Each gets an engine of its own, with the adapter merged in."""
        server = self.server
        if not server.options.enable_lora or os.environ["VLLM_ALLOW_RUNTIME_LORA_UPDATING"] != "1":
            self.answer(404, '{"detail": "Not Found"}')
            return
        if self.path == "/v1/load_lora_adapter":
            server.engines[body["lora_name"]] = server.start_engine(body["lora_path"])
        else:
            server.engines.pop(body["lora_name"])[0].kill()
        self.answer(200, "Success", "text/plain")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.admits():
            return
        if self.path.endswith("_lora_adapter"):
            self.change_adapters(body)
            return
        if (
            body.setdefault("model", self.server.options.served_model_name)
            not in self.server.engines
        ):
            self.answer(404, json.dumps({"error": {"message": "No such model.", "code": 404}}))
            return
        if fault := self.fault_of(body):
            self.answer(400, json.dumps({"error": {"message": fault, "code": 400}}))
            return
        events = []
        for index in range(body.get("n", 1)):
            tokens = self.tokens_for(body, index)
            for place, token in enumerate(tokens, 1):
                reason = "length" if place == body["max_tokens"] else None
                if token in body.get("stop_token_ids", []) or (place == len(tokens) and not reason):
                    reason = "stop"
                choice = {"index": index, "text": "", "finish_reason": reason}
                choice["logprobs"] = {"token_logprobs": [-1.0]}
                choice["token_ids"] = [token] if body.get("return_token_ids") else None
                events.append(json.dumps({"choices": [choice]}))
                if reason:
                    break
        stream = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
        self.answer(200, stream, "text/event-stream")


def shut_down(server, *_):
    for engine, _url in server.engines.values():
        engine.kill()
    sys.exit()


def main(joust, llama_server):
    options = parse_arguments(sys.argv[1:])
    if exception := os.environ.get("VLLM_FAKE_EXCEPTION"):
        fail(exception)
    check_cache(options)
    engine, url = start_engine(options, joust, llama_server)
    server = ThreadingHTTPServer((options.host, options.port), Handler)
    server.options, server.engines = options, {options.served_model_name: (engine, url)}
    server.start_engine = functools.partial(start_engine, options, joust, llama_server)
    server.banned = tokens_beyond_ascii(options.folder)
    signal.signal(signal.SIGTERM, functools.partial(shut_down, server))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    engine.wait()
    sys.exit("(APIServer pid=1) EngineDeadError: EngineCore encountered an issue.")
