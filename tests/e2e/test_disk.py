"""The disk quota, and `joust gc`."""

import shutil
from pathlib import Path

from harness import CHAT, joust

PLAIN = {"reward_model": "none"}


def gc(server, *flags, **env):
    return joust("gc", *flags, env=server.env | env, check=True).stdout


def test_a_conversion_past_the_quota_is_refused_before_its_download(serve, hub):
    server = serve(disk_mb=1)
    model = server.deploy("tiny/llama", **PLAIN)
    (server.data / "artifacts" / "filler.gguf").write_bytes(bytes(1 << 20))
    refused = server.submit("tiny/mistral", **PLAIN)
    assert server.settled(refused)["status"] == "failed"
    assert "raise disk_mb" in server.log(refused)
    assert not [each for each in hub.downloads() if "mistral" in str(each)]
    assert server.deploy("tiny/llama", **PLAIN) != model  # It needs no new file.


def test_gc_frees_our_own_downloads_and_leaves_other_programs_files(server, hub):
    models = [server.deploy(f"tiny/{name}", **PLAIN) for name in ("llama", "mistral", "qwen2")]
    server.cli("deactivate", models[2], check=True)
    cache = Path(hub.env["HF_HOME"]) / "hub"
    (cache / "models--tiny--mistral" / "blobs" / ("f" * 64)).write_text("Another program's.")
    (cache / "models--their--model" / "blobs").mkdir(parents=True)
    before = sorted(cache.rglob("*"))

    shown = gc(server, "--dry-run")
    assert "Can be removed" in shown
    assert f"The inactive {models[2]} keeps it" in shown
    assert "could not be downloaded again" in gc(server, HF_HUB_OFFLINE="1")
    elsewhere = joust("gc", env=server.env | {"JOUST_DATA": cache / "no data"})
    assert "There is no database" in elsewhere.stderr
    assert sorted(cache.rglob("*")) == before

    assert "Another program has files in it" in gc(server)
    left = sorted(path.name for path in cache.glob("models--*"))
    assert left == ["models--their--model", "models--tiny--mistral"]
    server.ok(f"models/{models[0]}/chat", CHAT)
    server.deploy("tiny/llama", profile="f16", **PLAIN)


def test_gc_removes_converted_files_that_nothing_names(server):
    server.deploy("tiny/llama", **PLAIN)
    server.stop()
    (used,) = (server.data / "artifacts").glob("*.gguf")
    shutil.copy(used, used.with_name("old-" + used.name))
    shutil.copy(used, used.with_name("mine.gguf"))
    assert f"old-{used.name}" in gc(server)
    assert server.files() == ["mine.gguf", used.name]
