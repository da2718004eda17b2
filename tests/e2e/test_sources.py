"""Revisions, folders and URLs in place of a repo's main branch, and who may have what."""

import shutil

import pytest
from fake_hub import COMMIT, Repo, files_in
from harness import CHAT, TINY, wait_for


def test_only_an_admin_may_name_a_path_or_a_url(server, hub, tmp_path):
    developer = server.new_key("ann", "developer")
    own = server.settled(server.submit("no/such", developer))["submission_id"]
    hub.requests.clear()
    paths = [str(TINY / "llama"), str(tmp_path / "absent"), "./x", "~/x", f"file://{tmp_path}"]
    urls = [f"{hub.url}/v1", f"{hub.url}/tiny/llama"]
    for route in ("models/submit", f"models/{own}/resubmit"):
        for key in ("model_repo", "reward_model", "reward_repo"):
            for sources, kind in ((paths, "a local path"), (urls, "an upstream URL")):
                bodies = [{"model_repo": "tiny/llama", key: source} for source in sources]
                ((status, message),) = {server.refusal(route, body, developer) for body in bodies}
                assert status == 403
                assert f"is {kind}, which only an admin may name" in message

    status, answer = server.api("models/submit", {"model_repo": "a/b", "reward_model": urls[0]})
    assert (status, answer["error"]["type"]) == (422, "unsupported")
    assert "not an absolute path" in server.refusal("models/submit", {"model_repo": "~/x"})[1]
    assert list(server.ok("models/")) == [own]
    assert hub.requests == []


def test_a_repos_name_is_never_taken_for_a_folder(serve, tmp_path, monkeypatch):
    shutil.copytree(TINY / "llama", tmp_path / "on" / "disk")
    monkeypatch.chdir(tmp_path)
    server = serve()
    assert "The Hub has no repo on/disk" in str(server.settled(server.submit("on/disk"))["logs"])


def test_an_admins_folder_serves_as_its_repo_would(server, hub, tmp_path):
    folder = shutil.copytree(TINY / "llama", tmp_path / "private place" / "Pip@2")
    model = server.deploy(str(folder), reward_model=str(TINY / "bert-reward"))
    assert (model, hub.requests) == ("folder-pip-2_v1", [])
    row = server.ok("leaderboard", key="")[model]
    assert (row["model_repo"], row["reward_model"]) == ("folder:Pip@2", "folder:bert-reward")
    assert "private" not in str(row) + str(server.files())
    assert str(TINY) not in str(row)
    for artifact in (server.data / "artifacts").iterdir():
        assert b"private place" not in artifact.read_bytes()

    def candidates(submission):
        return server.ok(f"models/{submission}/chat", CHAT | {"seed": 1})["candidates"]

    assert candidates(model) == candidates(server.deploy("tiny/llama"))


def test_a_folder_that_changes_is_a_new_model(server, tmp_path):
    folder = shutil.copytree(TINY / "llama", tmp_path / "pip")
    first = server.deploy(str(folder), reward_model="none")
    commit = server.record(first)["model_commit"]
    assert "is already converted" in server.log(server.deploy(str(folder), reward_model="none"))
    for model in server.ok("models/"):
        server.ok(f"models/{model}/deactivate")
    wait_for(lambda: server.workers() == [])
    next((server.data / "artifacts").glob("*.gguf")).unlink()
    (folder / "model.safetensors").touch()

    server.ok(f"models/{first}/redeploy")
    assert server.settled(first)["status"] == "inactive"
    assert "has changed since it was submitted" in server.log(first)
    again = server.cli("submit", "./pip/", "--wait", cwd=tmp_path)
    assert server.record(again.stdout.strip())["model_commit"] not in (commit, None)
    assert "is not a folder" in server.cli("submit", tmp_path / "absent", "--wait").stderr


def test_a_revision_is_served_and_stays_pinned_when_its_branch_moves(server, hub):
    pull = Repo(files_in(TINY / "gpt2"), commit="1" * 40)
    revisions = hub.add("a/b", revisions={"refs/pr/1": pull}).revisions
    model = server.deploy("https://huggingface.co/a/b/tree/refs%2Fpr%2F1", reward_model="none")
    server.ok(f"models/{model}/deactivate")
    wait_for(lambda: server.workers() == [])
    next((server.data / "artifacts").glob("*.gguf")).unlink()
    revisions |= {"old": pull, "refs/pr/1": Repo(files_in(TINY / "mistral"), commit="2" * 40)}

    server.ok(f"models/{model}/redeploy")
    record = server.settled(model)
    assert (record["status"], record["model_repo"]) == ("deployed", "a/b@refs/pr/1")
    assert (record["model_commit"], record["model_architecture"]) == ("1" * 40, "GPT2LMHeadModel")


@pytest.mark.parametrize("private", [False, True], ids=["gated", "private"])
def test_what_a_developers_token_opened_is_served_to_nobody_else(server, hub, private):
    hub.add("ann/secret", token="hf_ann", private=private)
    ann, bob = (server.new_key(name, "developer") for name in ("ann", "bob"))
    settings = {"reward_model": "none", "hf_auth_token": "hf_ann"}
    server.deploy("ann/secret", ann, **settings)
    assert list(hub.cache.glob("*secret*")) == []
    for source, token in (("ann/secret", None), (f"ann/secret@{COMMIT}", "hf_bob")):
        attempt = server.submit(source, bob, reward_model="none", hf_auth_token=token)
        assert server.settled(attempt)["status"] == "failed"
    hub.refusals, hub.refusal_headers = [503] * 5, {"Retry-After": 0}
    assert server.settled(server.submit("ann/secret", bob))["status"] == "failed"

    # Even with a token that the Hub accepts, he gets a file and a worker of his own.
    assert "already converted" not in server.log(server.deploy("ann/secret", bob, **settings))
    assert "already converted" in server.log(server.deploy("ann/secret", ann, **settings))
    assert len(server.workers()) == 2
