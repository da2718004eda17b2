"""How ./run gets an environment on a machine that has no package manager."""

import functools
import hashlib
import http.server
import os
import platform
import re
import shutil
import signal
import subprocess
import threading

import pytest
from harness import ROOT, wait_for

# Stands in for micromamba, and for the tools that it would install.
MANAGER = """#!/bin/sh
echo "$@" >> "$HOME/calls"
if [ -e "$HOME/offline" ]; then exit 1; fi
case "$*" in *=cuda*) if [ -e "$HOME/no cuda build" ]; then exit 1; fi ;; esac
case "$*" in *--dry-run*) exit ;; esac
mkdir -p "$5/bin"
if [ -e "$HOME/stall" ]; then touch "$5/half"; sleep 60; fi
printf '#!/bin/sh\\necho ninja: no work to do\\n' > "$5/bin/ninja"
printf '#!/bin/sh\\n' > "$5/bin/cmake"
chmod +x "$5/bin/ninja" "$5/bin/cmake"
"""
USUAL_BUILD = "Vulkan" if platform.machine() == "x86_64" else "CPU"
TOOLS = "bash cat chmod curl dirname flock mkdir mv readlink rm sed sha256sum sleep touch uname"


class Machine:
    def __init__(self, folder, mirror):
        self.home = folder / "home"
        self.bin = folder / "bin"
        self.checkout = folder / "my checkout"
        for path in (self.home, self.bin, self.checkout):
            path.mkdir()
        for tool in TOOLS.split():
            (self.bin / tool).symlink_to(shutil.which(tool, path=os.defpath) or shutil.which(tool))
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        for name in ("run", "environment.yml"):
            shutil.copy(ROOT / name, self.checkout)
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "JOUST_MICROMAMBA_MIRROR": mirror,
            "JOUST_MICROMAMBA_SHA256": hashlib.sha256(MANAGER.encode()).hexdigest(),
        }
        self.command = [self.checkout / "run", "build"]

    def run(self):
        return subprocess.run(self.command, env=self.env, capture_output=True, text=True)

    def calls(self):
        return (self.home / "calls").read_text().splitlines()

    def installed_builds(self):
        creations = [call for call in self.calls() if "--dry-run" not in call]
        return [re.search(r"llama\.cpp=\d+=(\S+)", call)[1] for call in creations]

    def install_driver(self, version):
        (self.bin / "nvidia-smi").write_text(f"#!/bin/sh\necho {version}\necho {version}\n")
        (self.bin / "nvidia-smi").chmod(0o755)


@pytest.fixture
def machine(tmp_path):
    release = tmp_path / "releases" / "2.9.0-0"
    release.mkdir(parents=True)
    processor = "64" if platform.machine() == "x86_64" else platform.machine()
    (release / f"micromamba-linux-{processor}").write_text(MANAGER)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=release.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.01,), daemon=True).start()
        yield Machine(tmp_path, f"http://127.0.0.1:{mirror.server_port}")
        mirror.shutdown()


def test_micromamba_is_fetched_and_the_environment_is_made_once(machine):
    first, second = machine.run(), machine.run()
    assert (first.returncode, first.stdout) == (0, ""), first.stderr
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "")
    assert len(machine.calls()) == 1


def test_a_download_that_fails_the_pinned_checksum_is_never_run(machine):
    del machine.env["JOUST_MICROMAMBA_SHA256"]
    result = machine.run()
    assert result.returncode == 1
    assert "checksum" in result.stderr
    assert [path.name for path in machine.home.rglob("*") if path.is_file()] == ["lock"]


def test_a_failed_download_gives_the_remedy(machine):
    machine.env["JOUST_MICROMAMBA_MIRROR"] += "/nowhere"
    result = machine.run()
    assert result.returncode == 1
    assert "put micromamba, mamba or conda on PATH" in result.stderr


@pytest.mark.parametrize("name", ["micromamba", "mamba", "conda"])
def test_a_manager_on_the_path_is_used(machine, name):
    (machine.bin / name).write_text(MANAGER)
    (machine.bin / name).chmod(0o755)
    machine.env["JOUST_MICROMAMBA_MIRROR"] += "/nowhere"
    assert machine.run().returncode == 0
    assert "--override-channels --channel conda-forge gxx=16.2 cmake" in machine.calls()[0]


def test_an_interrupted_environment_is_made_afresh(machine):
    (machine.home / "stall").touch()
    with subprocess.Popen(machine.command, env=machine.env, start_new_session=True) as process:
        wait_for(lambda: list(machine.home.rglob("half")))
        os.killpg(process.pid, signal.SIGKILL)
    (machine.home / "stall").unlink()
    assert machine.run().returncode == 0
    assert len(machine.calls()) == 2
    assert list(machine.home.rglob("half")) == []


def test_without_a_working_driver_the_usual_build_is_taken(machine):
    (machine.bin / "nvidia-smi").write_text("#!/bin/sh\necho No driver is loaded\nexit 9\n")
    (machine.bin / "nvidia-smi").chmod(0o755)
    assert f"with the {USUAL_BUILD} build of llama.cpp" in machine.run().stderr
    assert (len(machine.calls()), machine.installed_builds()) == (1, ["cpu*"])


def test_an_nvidia_driver_gets_the_cuda_build_unless_told_otherwise(machine):
    machine.install_driver("580.65.06")
    assert "with the CUDA build of llama.cpp" in machine.run().stderr
    calls = machine.calls()
    assert (machine.run().stderr, machine.calls()) == ("", calls)
    machine.env["JOUST_LLAMA_BUILD"] = "vulkan"
    assert f"with the {USUAL_BUILD} build" in machine.run().stderr
    assert machine.installed_builds() == ["cuda*", "cpu*"]
    machine.env["JOUST_LLAMA_BUILD"] = "metal"
    assert "Choose auto, cuda or vulkan" in machine.run().stderr


def test_a_channel_without_the_cuda_build_is_asked_once_for_each_driver(machine):
    machine.install_driver("470.1")
    (machine.home / "no cuda build").touch()
    said = machine.run().stderr
    assert "no CUDA build of our llama.cpp for the NVIDIA driver 470.1." in said
    assert f"with the {USUAL_BUILD} build" in said
    (machine.home / "no cuda build").unlink()
    assert machine.run().stderr == ""
    machine.install_driver("580.2")
    assert "with the CUDA build" in machine.run().stderr
    assert machine.installed_builds() == ["cpu*", "cuda*"]


def test_a_network_failure_is_not_taken_for_a_missing_cuda_build(machine):
    machine.install_driver("580.2")
    (machine.home / "offline").touch()
    assert "Check the network" in machine.run().stderr
    (machine.home / "offline").unlink()
    assert "with the CUDA build" in machine.run().stderr
