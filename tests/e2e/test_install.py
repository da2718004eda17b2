"""`cmake --install` of the existing build, and the files that must agree with it."""

import re
import shlex
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import harness
import pytest
from doctor import doctor, troubles
from harness import BUILD, CHAT, ROOT, joust

FILES = {
    "bin/joust",
    "bin/joust-worker",
    "lib/systemd/system/joust.service",
    "lib/sysusers.d/joust.conf",
    "share/joust/joust.yaml",
    "share/licenses/joust/LICENSE",
}


def install(prefix, cwd=None, **variables):
    command = ["cmake", "--install", BUILD, "--prefix", prefix]
    env = harness.environment(**variables)
    subprocess.run(command, cwd=cwd, env=env, check=True, capture_output=True)


def files_under(prefix):
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}


def command_of_unit(prefix):
    unit = (prefix / "lib/systemd/system/joust.service").read_text()
    line = re.search(r"^ExecStart=(.*)", unit, re.M)[1]
    return shlex.split(re.sub("%(.)", r"\1", line))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    install("my 100% prefix", cwd=folder)
    return folder / "my 100% prefix"


def test_the_units_command_serves_a_reply_from_the_prefix(
    prefix, serve, hub, tmp_path, monkeypatch
):
    assert files_under(prefix) == FILES
    program, *arguments = command_of_unit(prefix)
    assert arguments == ["serve", "--config", "/etc/joust/joust.yaml"]
    monkeypatch.setattr(harness, "JOUST", program)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    server = serve(config=prefix / "share/joust/joust.yaml")
    model = server.deploy("tiny/llama", generation_params={"best_of": 2, "max_output_tokens": 4})
    assert len(server.ok(f"models/{model}/chat", CHAT)["candidates"]) == 2
    assert [Path(worker.exe()) for worker in server.workers()] == [prefix / "bin/joust-worker"]

    (tmp_path / "link").symlink_to(program)
    checks = doctor(server.env, command=[tmp_path / "link"])
    assert troubles(checks) == {}
    assert checks["programs"].endswith(f"is in {prefix}/bin.")


def test_every_line_of_the_sample_settings_is_valid(prefix, tmp_path):
    sample = (prefix / "share/joust/joust.yaml").read_text()
    (tmp_path / "all.yaml").write_text(re.sub(r"^# (\w+: )", r"\1", sample, flags=re.M))
    # This reads them, and stops before it would connect to anything.
    moved = joust("move", "--config", tmp_path / "all.yaml", "--data", tmp_path)
    assert moved.stderr.startswith(f"joust: There is no database {tmp_path}/joust.db.")


def test_the_image_stages_the_same_files_from_what_its_context_holds(tmp_path):
    dockerfile = (ROOT / "deploy" / "Dockerfile").read_text()
    stage, prefix = re.search(r"DESTDIR=(\S+) \./run install (\S+)", dockerfile).groups()
    assert f"COPY --from=build {stage}{prefix} {prefix}\n" in dockerfile
    install(prefix, DESTDIR=tmp_path)
    staged = tmp_path / prefix.lstrip("/")
    assert files_under(staged) == FILES
    assert command_of_unit(staged)[0] == f"{prefix}/bin/joust"

    ignored = (ROOT / "deploy" / "Dockerfile.dockerignore").read_text()
    rules = (BUILD / "cmake_install.cmake").read_text()
    sources = set(re.findall(re.escape(f"{ROOT}/") + r"([\w.]+)", rules)) - {"build"}
    sources |= set(re.findall(r"add_subdirectory\((\w+)", (ROOT / "CMakeLists.txt").read_text()))
    kept = re.findall("^!(.*)", ignored, re.M)
    assert "LICENSE" in sources
    assert [each for each in sources if not any(fnmatch(each, name) for name in kept)] == []


def test_the_recipe_has_the_versions_that_are_tested():
    recipe = (ROOT / "packaging" / "conda" / "recipe.yaml").read_text()
    variants = (ROOT / "packaging" / "conda" / "variants.yaml").read_text()
    pinned = set(re.findall(r"- (\S+) ([\d.]+)\.\*", recipe))
    pinned.add(("gxx", re.search(r'cxx_compiler_version: \["(.*)"', variants)[1]))
    tested = re.findall(r"- ([^=\s]+)=([\d.]+)", (ROOT / "environment.yml").read_text())
    assert pinned == set(tested)
    version = re.search(r"^  version: (.*)", recipe, re.M)[1]
    assert joust("--version").stdout == f"joust {version}\n"
