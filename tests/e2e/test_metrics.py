"""/metrics of the server and of a worker, as Prometheus's own parser reads them."""

import functools

import psutil
import pytest
from harness import CHAT, TINY, Daemon, call, fetch, joust, reading


def test_the_server_counts_what_happened(serve):
    server = serve(memory_mb=4096)
    value = functools.partial(reading, server.url)
    model, _ = server.deploy("tiny/llama", model_name="secret"), server.deploy("tiny/llama")
    server.settled(server.submit("secret/absent"))
    replies = [server.ok(f"models/{model}/chat", CHAT) for _ in range(3)]
    assert value("joust_input_tokens_total") == sum(reply["input_tokens"] for reply in replies)
    assert value("joust_output_tokens_total") == sum(reply["output_tokens"] for reply in replies)

    battles = [server.ok("battles", CHAT)["battle_id"] for _ in range(2)]
    server.ok(f"battles/{battles[0]}/vote", {"winner": "tie"})
    assert server.api("models/secret/chat", CHAT)[0] == server.api("secret")[0] == 404

    chat = {"method": "POST", "route": "/api/models/{}/chat"}
    assert value("joust_http_requests_total", code="200", **chat) == 3
    assert value("joust_http_requests_total", code="404", **chat) == 1
    assert value("joust_http_requests_total", code="404", route="none") == 1
    assert value("joust_http_request_duration_seconds_bucket", le="+Inf", **chat) == 4
    assert value("joust_http_requests_in_flight", **chat) == 0
    assert value("joust_http_requests_in_flight", route="/metrics") == 1
    assert value("joust_replies_total", outcome="ok") == 7
    assert value("joust_reply_duration_seconds_count") == 7
    assert value("joust_battles_total") == 2
    assert [value("joust_votes", winner=each) for each in ("a", "tie")] == [0, 1]
    statuses = ("deployed", "failed", "pending")
    assert [value("joust_submissions", status=each) for each in statuses] == [2, 1, 0]
    assert value("joust_workers", phase="ready") == 2  # One has the reward model.
    assert value("joust_generation_queue_bound") == 64
    assert value("joust_worker_memory_budget_bytes") == 4096 << 20
    assert 0 < value("joust_worker_memory_reserved_bytes") < 4096 << 20
    resident = psutil.Process(server.process.pid).memory_info().rss
    assert value("process_resident_memory_bytes") == pytest.approx(resident, rel=0.2)

    text = fetch(f"{server.url}/metrics").text
    assert "secret" not in text
    assert model not in text


def test_the_operator_can_keep_them_for_admins(serve):
    server = serve(metrics="admin")
    keys = [None, server.new_key("ann", "developer"), server.new_key("ann", "app"), server.key]
    assert [fetch(f"{server.url}/metrics", key=key).status for key in keys] == [401, 403, 403, 200]


def test_a_worker_counts_its_tokens_for_whoever_has_its_token(tmp_path):
    joust("convert", TINY / "llama", tmp_path / "llama.gguf", check=True)
    with Daemon(tmp_path, "worker", tmp_path / "llama.gguf", "--token", "t") as worker:
        request = {"prompt": [1, 50, 60], "n": 4, "max_tokens": 9, "ignore_eos": True}
        assert call(f"{worker.url}/v1/completions", request, "t")[0] == 200
        assert call(f"{worker.url}/v1/completions", request | {"n": 129}, "t")[0] == 422
        assert fetch(f"{worker.url}/metrics").status == 401

        value = functools.partial(reading, worker.url, key="t")
        assert value("joust_worker_input_tokens_total", lane="live") == 3
        assert value("joust_worker_output_tokens_total", lane="live") == 4 * 9
        assert value("joust_worker_output_tokens_total", lane="background") == 0
        for idle in ("requests_waiting", "requests_running", "cache_reserved_tokens"):
            assert value(f"joust_worker_{idle}", lane="live") == 0
        assert value("joust_http_requests_total", route="/v1/completions", code="200") == 1
