"""A hosted model as a baseline, with llama-server as its host."""

import signal

import pytest
from harness import CHAT, fetch, joust, wait_for
from upstreams import KEY, FakeUpstream, convert_ascii_llama, llama_server

QUICK = {"best_of": 2, "max_input_tokens": 40, "max_output_tokens": 6}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with llama_server(convert_ascii_llama(tmp_path_factory.mktemp("host"))) as url:
        yield url


def files_with_the_key(server):
    files = [server.output_path, *server.data.glob("joust.db*")]
    return [path.name for path in files if KEY.encode() in path.read_bytes()]


def test_it_is_checked_scored_and_rated_and_keeps_its_secrets(serve, host, tmp_path):
    server = serve(evaluations="latency_profile,safety_score", safety_samples=4, profile_time=1)
    settings = tmp_path / "baseline.yaml"
    settings.write_text(f"model_repo: {host}#pip\ngeneration_params: {QUICK}\n")
    env = {"JOUST_URL": server.url, "JOUST_KEY": server.key, "JOUST_UPSTREAM_KEY": KEY}
    submitted = joust("submit", "--file", settings, "--wait", env=env)
    assert submitted.returncode == 0, submitted.stdout + submitted.stderr
    baseline = "hosted-pip_v1"
    record = server.evaluated(baseline)
    assert "5 of 5 requests were answered" in server.log(baseline)
    assert (record["model_repo"], record["reward_repo"]) == ("hosted:pip", "tiny/bert-reward")
    assert record["family_friendly_samples"] >= 4
    assert (record["latencies"], record["gpu_counts"], record["model_size"]) == (None, None, None)

    # The key outlasts a crash and a redeployment.
    server.stop(signal.SIGKILL)
    server.env["JOUST_EVALUATIONS"] = "none"
    server.start()
    server.ok(f"models/{baseline}/deactivate")
    server.ok(f"models/{baseline}/redeploy")
    assert server.settled(baseline)["status"] == "deployed"
    assert server.ok(f"models/{baseline}/chat", CHAT)["model_input"].startswith("system: You are")

    server.deploy("tiny/llama", generation_params=QUICK | {"max_input_tokens": 100})
    for winner in "abab":
        server.ok(f"battles/{server.ok('battles', CHAT)['battle_id']}/vote", {"winner": winner})
    wait_for(lambda: server.record(baseline)["num_battles"] == 4)
    assert server.record(baseline)["celo_rating"] is not None

    port = host.split(":")[-1]
    for path in ("/", f"/models/{baseline}", "/api/leaderboard", "/metrics"):
        page = fetch(server.url + path)
        assert (page.status, KEY in page.text, port in page.text) == (200, False, False)
    assert KEY not in str((server.record(baseline), [w.cmdline() for w in server.workers()]))
    assert server.output_path.name not in files_with_the_key(server) != []
    server.ok(f"models/{baseline}/deactivate")
    server.ok(f"models/{baseline}/teardown")
    wait_for(lambda: files_with_the_key(server) == [])


def test_a_key_goes_only_where_it_was_meant_to(serve, host):
    server = serve(upstream_key=KEY)  # The server's own variable is nobody's key.
    settings = {"generation_params": QUICK, "reward_model": "none"}
    keyless = server.settled(server.submit(host, **settings))
    assert keyless["status"] == "failed"
    assert "refused a call without a key" in keyless["logs"][-1]["entry"]

    baseline = server.deploy(host, upstream_key=KEY, **settings)
    again = server.ok(f"models/{baseline}/resubmit", {"model_name": "Again"})["submission_id"]
    assert server.settled(again)["status"] == "deployed"
    with FakeUpstream() as elsewhere:
        elsewhere.models = (401, {})
        moved = server.ok(f"models/{baseline}/resubmit", {"model_repo": elsewhere.url})
        assert "without a key" in server.settled(moved["submission_id"])["logs"][-1]["entry"]

    for body, remedy in (
        ({"model_repo": "tiny/llama", "upstream_key": KEY}, "only for a hosted model"),
        ({"model_repo": host, "upstream_key": f"Bearer {KEY}"}, "is not an API key"),
        ({"model_repo": host, "hf_auth_token": KEY}, "Give its key as upstream_key"),
        ({"model_repo": f"{host}?key={KEY}"}, "would not stay secret"),
    ):
        status, message = server.refusal("models/submit", body)
        assert (status, remedy in message, KEY in message) == (400, True, False), message
