"""The relocatable archive, unpacked elsewhere and run with an empty environment."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from harness import ROOT, TINY, call, wait_for
from vllms import ROPE, greedy

SOFTWARE_GPU = {
    "VK_DRIVER_FILES": ":".join(map(str, Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))),
    "GGML_VK_VISIBLE_DEVICES": "0",
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    # A sanitized build is not one to ship, so this is always the ordinary one.
    env = os.environ | {"JOUST_SANITIZER": ""}
    command = [ROOT / "run", "bundle"]
    made = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True)
    (archive,) = made.stdout.splitlines()
    assert Path(archive).stat().st_size < 48 << 20
    folder = tmp_path_factory.mktemp("else where")
    shutil.unpack_archive(archive, folder)
    return folder / "joust"


def run(bundle, *arguments, **env):
    command = [bundle / "bin" / "joust", *arguments]
    return subprocess.run(command, env=env, cwd=bundle.parent, capture_output=True, text=True)


def test_it_converts_and_serves_with_no_library_but_its_own_and_glibc(bundle, tmp_path):
    model, log = tmp_path / "model.gguf", tmp_path / "log.txt"
    converted = run(bundle, "convert", TINY / "llama3-rope", model, "--profile", "f16")
    assert converted.returncode == 0, converted.stderr
    for backend in ("cpu", "llama"):
        flags = ["--listen", "127.0.0.1:0", "--backend", backend, "--gpus", "none"]
        with log.open("w") as output:
            command = [bundle / "bin" / "joust", "worker", model, *flags]
            worker = subprocess.Popen(command, env={}, stderr=output)
        try:
            url = wait_for(lambda: re.search(r"http://[\d.:]+\d", log.read_text()))[0]
            assert (
                call(f"{url}/v1/completions", greedy(ROPE))[1]["choices"][0]["text"] == ROPE["text"]
            )
            mapped = {Path(each.path) for each in psutil.Process(worker.pid).memory_maps()}
        finally:
            worker.terminate()
            worker.wait(60)
        if backend == "cpu":  # The other has looked for graphics drivers.
            foreign = {
                path.name for path in mapped if ".so" in path.name and bundle not in path.parents
            }
            assert all(
                re.match(r"ld-|lib(c|m|dl|rt|pthread|resolv)\.", name) for name in foreign
            ), foreign


def test_its_benchmark_proves_the_software_gpu(bundle):
    bench = [sys.executable, bundle / "share/joust/bench/gpu.py", "--shape", "tiny", "--time", "1s"]
    done = subprocess.run(
        bench, env=SOFTWARE_GPU, cwd=bundle.parent, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.match(r"tiny on llvmpipe .* The arithmetic limit is [\d.]+ requests", done.stdout)
    assert "| Joust on libllama, q8 |" in done.stdout
    assert not list(bundle.parent.glob("*.gguf"))


def test_the_proof_refuses_what_it_cannot_run(bundle):
    assert "There is no GPU to prove" in run(bundle, "prove", "--gpus", "none").stderr
    assert (
        "Choose tiny, smollm2-135m" in run(bundle, "prove", "--shape", "7b", **SOFTWARE_GPU).stderr
    )
    large = run(bundle, "prove", "--shape", "mistral-24b", "--profile", "f16", **SOFTWARE_GPU)
    assert "The shape mistral-24b needs about" in large.stderr


def test_it_loads_a_backend_that_was_built_on_that_machine(bundle, tmp_path):
    # This one offers Vulkan's devices, which ggml itself is told not to.
    source, backend = tmp_path / "backend.c", tmp_path / "libggml-own.so"
    source.write_text(
        "void* ggml_backend_vk_reg(void);\n"
        "void* ggml_backend_init(void) { return ggml_backend_vk_reg(); }\n"
    )
    subprocess.run(["gcc", "-shared", "-fPIC", "-nostdlib", source, "-o", backend], check=True)

    def gpus(**more):
        return run(bundle, "gpus", "--json", **SOFTWARE_GPU, GGML_DISABLE_VULKAN="1", **more)

    assert json.loads(gpus().stdout)["gpus"] == []
    assert len(json.loads(gpus(GGML_BACKEND_PATH=backend).stdout)["gpus"]) == 1
    assert "cannot be loaded (" in gpus(GGML_BACKEND_PATH=source).stderr
    assert "is no backend for ggml" in gpus(GGML_BACKEND_PATH=bundle / "lib/libz.so.1").stderr
