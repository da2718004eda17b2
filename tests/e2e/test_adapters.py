"""A LoRA adapter as a source: finding its base, and fetching both."""

import json
import shutil

import pytest
from fake_hub import COMMIT, Repo, files_in
from harness import CHAT, TINY, joust

ADAPTER = TINY.parent / "adapters" / "patterns"


def config_with(**changes):
    config = json.loads((ADAPTER / "adapter_config.json").read_text())
    return json.dumps(config | changes).encode()


@pytest.fixture
def publish(hub):
    """Puts the adapter on the Hub as a/lora, and gives its files. Its base is a/base."""
    hub.add("a/base", "mistral")

    def add(base="a/base", **changes):
        config = config_with(base_model_name_or_path=base, **changes)
        hub.repos["a/lora"] = Repo(files_in(ADAPTER) | {"adapter_config.json": config})
        return hub.repos["a/lora"].files

    return add


@pytest.fixture
def convert(tmp_path, hub):
    def run(*source, **env):
        return joust("convert", source[0], tmp_path / "out.gguf", *source[1:], env=hub.env | env)

    return run


def test_an_adapters_artifact_depends_on_its_base_too(server, hub, publish):
    def candidates(model):
        return server.ok(f"models/{model}/chat", CHAT | {"seed": 1})["candidates"]

    # Trainers leave the config of the quantized base beside the adapter.
    publish()["config.json"] = b'{"quantization_config": {"quant_method": "bitsandbytes"}}'
    model = server.deploy("a/lora", reward_model="none")
    record = server.record(model)
    assert (record["model_repo"], record["model_base"]) == ("a/lora", f"a/base@{COMMIT}")
    assert candidates(model) != candidates(server.deploy("a/base", reward_model="none"))
    assert "is already converted" in server.log(server.deploy("a/lora", reward_model="none"))

    hub.repos["a/base"].commit = "1" * 40
    newer = server.deploy("a/lora", reward_model="none")
    assert "is already converted" not in server.log(newer)
    assert candidates(newer) == candidates(model)


def test_the_same_merge_comes_from_a_revision_the_cache_and_folders(
    hub, publish, convert, tmp_path
):
    def weights(*source, **env):
        result = convert(*source, **env)
        assert result.returncode == 0, result.stderr
        return (tmp_path / "out.gguf").read_bytes()[-50_000:]

    hub.add("a/moved", "gpt2", revisions={"v1": Repo(files_in(TINY / "mistral"), commit="1" * 40)})
    publish("a/moved", revision="v1")
    local = shutil.copytree(ADAPTER, tmp_path / "lora")
    (local / "adapter_config.json").write_bytes(
        config_with(base_model_name_or_path=str(TINY / "mistral"))
    )
    merged = weights("a/lora")
    assert merged == weights("a/lora", HF_HUB_OFFLINE="1") == weights(local)
    assert merged == weights(ADAPTER, "--base", "a/base") != weights("a/base")


@pytest.mark.parametrize(
    ("base", "cause"),
    [
        (str(TINY / "mistral"), "which is not a Hub repo"),
        (None, "which is not a Hub repo"),
        ("no/such", "The Hub has no repo no/such"),
        ("a/gated", "a/gated is gated"),
        ("a/4bit", "a/4bit is quantized already"),
        ("a/lora", "It is an adapter itself"),
    ],
    ids=["path", "none", "absent", "gated", "quantized", "itself"],
)
def test_a_base_that_cannot_be_used_is_named_before_any_download(
    hub, publish, convert, base, cause
):
    hub.add("a/gated", token="hf_other")
    hub.add("a/4bit").files["config.json"] = b'{"quantization_config": {}}'
    publish(base)
    refusal = convert("a/lora").stderr
    assert cause in refusal
    assert "base_model_name_or_path" in refusal
    assert hub.downloads() == []


def test_a_quantized_base_gives_way_to_its_twin_or_to_the_one_submitted(server, hub, publish):
    packed = hub.add("a/base-unsloth-bnb-4bit", "mistral")
    packed.files["config.json"] = b'{"quantization_config": {"quant_method": "bitsandbytes"}}'
    publish("a/base-unsloth-bnb-4bit")
    model = server.deploy("a/lora", reward_model="none")
    assert server.record(model)["model_base"] == f"a/base@{COMMIT}"
    assert "is merged into the 16-bit a/base" in server.log(model)

    # A name alone does not make a model quantized.
    hub.add("a/base-bnb-4bit", "mistral")
    publish("a/base-bnb-4bit")
    checked = joust("check", "a/lora", "--json", env=hub.env)
    assert json.loads(checked.stdout)["base"] == f"a/base-bnb-4bit@{COMMIT}"

    base = str(TINY / "mistral")
    named = server.deploy("a/lora", reward_model="none", model_base=base)
    assert server.record(named)["model_base"].startswith("folder:mistral@")
    assert str(TINY) not in str(server.ok("leaderboard", key=""))
    developer = server.new_key("ann", "developer")
    body = {"model_repo": "a/lora", "model_base": base}
    assert server.refusal("models/submit", body, developer)[0] == 403


def test_an_adapter_beside_a_whole_model_is_merged_only_if_its_base_is_clear(
    hub, publish, convert, tmp_path
):
    def outcome(*source):
        result = convert(*source)
        assert result.returncode == 0, result.stderr
        return (tmp_path / "out.gguf").read_bytes()[-50_000:], "adapter beside" in result.stderr

    publish()
    merged, plain = outcome("a/lora")[0], outcome("a/base")[0]
    publish().update(files_in(TINY / "mistral"))
    assert outcome("a/lora") == (plain, True)
    assert outcome("a/lora", "--base", "a/base") == (merged, False)
    publish("a/lora").update(files_in(TINY / "mistral"))
    assert outcome("a/lora") == (merged, False)


def test_an_adapter_that_cannot_be_merged_is_not_downloaded(hub, publish, convert):
    publish(use_qalora=True)
    assert "uses use_qalora" in convert("a/lora").stderr
    files = publish()
    files["adapter_model.bin"] = files.pop("adapter_model.safetensors")
    assert "only pickled weights" in convert("a/lora").stderr
    assert hub.downloads() == []


def test_an_adapters_chat_template_and_end_tokens_count_without_a_tokenizer(server, publish):
    files = publish()
    files["chat_template.jinja"] = b"{{ 'USER: ' + message + ' ASSISTANT:' }}"
    files["generation_config.json"] = json.dumps({"eos_token_id": list(range(400))}).encode()
    model = server.deploy("a/lora", reward_model="none", formatter="auto")
    assert "The formatter is 'vicuna'" in server.log(model)
    candidates = server.ok(f"models/{model}/chat", CHAT | {"seed": 1})["candidates"]
    assert max(candidate["tokens"] for candidate in candidates) < 8
