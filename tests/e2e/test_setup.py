"""How ./run gets an environment on a machine that has no package manager."""

import functools
import hashlib
import http.server
import os
import platform
import shutil
import signal
import subprocess
import threading

import pytest
from harness import ROOT, wait_for

# Stands in for micromamba, and for the tools that it would install.
MANAGER = """#!/bin/sh
echo "$@" >> "$HOME/calls"
mkdir -p "$5/bin"
if [ -e "$HOME/stall" ]; then touch "$5/half"; sleep 60; fi
printf '#!/bin/sh\\necho ninja: no work to do\\n' > "$5/bin/ninja"
printf '#!/bin/sh\\n' > "$5/bin/cmake"
chmod +x "$5/bin/ninja" "$5/bin/cmake"
"""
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
