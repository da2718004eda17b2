"""Models that come as GGUF, made by llama.cpp's own tools."""

import shutil
import subprocess

import pytest
from fake_hub import COMMIT, Repo, files_in
from harness import CHAT, TINY, joust

PARTS = [f"m-Q8_0-0000{part}-of-00003.gguf" for part in (1, 2, 3)]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with one model at f16, at Q4_0, and at Q8_0 both whole and in three parts."""
    folder = tmp_path_factory.mktemp("gguf")
    joust("convert", TINY / "llama", folder / "m-f16.gguf", "--profile", "f16", check=True)
    joust("convert", TINY / "llama", folder / "whole.gguf", check=True)
    joust("convert", TINY / "llama-reward", folder / "reward.gguf", check=True)
    for command in (
        ["llama-quantize", "--pure", "m-f16.gguf", "m-Q4_0.gguf", "Q4_0"],
        ["llama-gguf-split", "--split-max-tensors", "8", "whole.gguf", "m-Q8_0"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def files(hub, made):
    """Those of the repo a/b, which keeps the parts in a subfolder."""
    content = {f"Q8_0/{n}" if n in PARTS else n: data for n, data in files_in(made).items()}
    hub.repos["a/b"] = Repo(content)
    return content


@pytest.fixture
def convert(tmp_path, hub):
    return lambda source, **env: joust("convert", source, tmp_path / "out.gguf", env=hub.env | env)


def test_parts_are_joined_into_the_file_that_was_split(hub, files, made, convert, tmp_path):
    for offline in ("", "1"):
        assert convert("a/b", HF_HUB_OFFLINE=offline).returncode == 0
        assert (tmp_path / "out.gguf").read_bytes() == (made / "whole.gguf").read_bytes()
        (tmp_path / "out.gguf").unlink()
    assert hub.downloads() == [f"Q8_0/{part}" for part in PARTS]
    assert convert(made / PARTS[1]).returncode == 0
    assert (tmp_path / "out.gguf").read_bytes() == (made / "whole.gguf").read_bytes()


def test_a_ready_file_serves_as_its_checkpoint_does(server, files, made):
    def facts(model):
        record = server.record(model)
        reply = server.ok(f"models/{model}/chat", CHAT | {"seed": 1})
        return record["model_num_parameters"], reply["candidates"]

    expected = facts(server.deploy("tiny/llama", reward_model="tiny/llama-reward"))
    from_repo = server.deploy("a/b", reward_model="a/b:reward.gguf")
    from_disk = server.deploy(str(made / PARTS[0]), reward_model=str(made / "reward.gguf"))
    assert facts(from_repo) == facts(from_disk) == expected
    assert server.record(from_repo)["model_file"] == f"Q8_0/{PARTS[0]}"
    assert server.record(from_disk)["model_repo"] == f"file:{PARTS[0]}"
    assert str(made) not in str(server.ok("leaderboard", key=""))


def test_a_tag_an_address_and_a_profile_name_the_same_artifact(server, hub, files):
    first = server.deploy("a/b:q4_0", reward_model="none")
    address = f"https://huggingface.co/a/b/blob/{COMMIT}/m-Q4_0.gguf"
    for source, profile in ((address, "f16"), ("a/b", "q4")):
        model = server.deploy(source, profile=profile, reward_model="none")
        assert "is already stored" in server.log(model)
    assert server.record(first)["model_file"] == "m-Q4_0.gguf"
    assert hub.downloads() == ["m-Q4_0.gguf"]


def test_what_cannot_serve_is_refused_from_its_header(hub, files, convert):
    whole = files["whole.gguf"]
    files |= {
        "cut.gguf": whole[:-100],
        "page.gguf": b"<html>" * 100,
        "pointer.gguf": b"version https://git-lfs.github.com/spec/v1\n",
        "renamed.gguf": files[f"Q8_0/{PARTS[0]}"],
        "mute.gguf": whole.replace(b"tokenizer.ggml.tokens", b"tokenizer.ggml.absent"),
    }
    del files[f"Q8_0/{PARTS[2]}"]
    for wanted, cause in {
        "cut": "is cut short",
        "page": "is not a GGUF file",
        "pointer": "git lfs pull",
        "renamed": "is part 1 of 3",
        "mute": "not a language model with its tokenizer",
        "Q8_0": f"lacks Q8_0/{PARTS[2]}",
        "Q5_K_M": "m-Q4_0.gguf, m-f16.gguf",
    }.items():
        assert cause in convert(f"a/b:{wanted}").stderr
    assert hub.downloads() == []


def test_a_weight_that_is_not_finite_is_named(made, convert, tmp_path):
    broken = shutil.copy(made / "m-f16.gguf", tmp_path / "broken.gguf")
    broken.write_bytes(broken.read_bytes()[:-64] + b"\xff" * 64)
    assert ".weight holds NaN" in convert(broken).stderr
    assert not (tmp_path / "out.gguf").exists()


def test_a_type_that_our_kernels_lack_is_served_by_libllama(server, tmp_path):
    joust("convert", TINY / "mixtral", tmp_path / "f16.gguf", "--profile", "f16", check=True)
    command = ["llama-quantize", "f16.gguf", "m.gguf", "MXFP4_MOE"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    model = server.cli("submit", "m.gguf", "--wait", cwd=tmp_path, check=True).stdout.strip()
    log = server.log(model)
    assert "The model runs on libllama" in log
    assert "in the type mxfp4" in log
    assert str(server.data) not in log
    assert len(server.ok(f"models/{model}/chat", CHAT)["candidates"]) == 8
