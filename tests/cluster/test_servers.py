"""Two servers on one host, with one PostgreSQL database and one data folder."""

import hashlib
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_hub import WEIGHTS
from harness import CHAT, joust, wait_for
from history import BRIEF, EVALUATED
from trials import Lab, starred_host

STAGES = ["convert", "template", "deploy", "stress check"]


@pytest.fixture
def join(serve, postgres, tmp_path):
    """Starts one more server."""
    url = postgres.new_database()

    def start(**settings):
        server = serve(database_url=url, data=tmp_path / "data", voter_rate="none", **settings)
        server.data = tmp_path / "data"
        return server

    return start


def assert_each_stage_took_effect_once(server, model):
    assert server.settled(model)["status"] == "deployed"
    log = server.log(model)
    assert [log.count(f"The {stage} stage took") for stage in STAGES] == [1] * len(STAGES), log
    assert log.count("The status is now") == 1


def hang_in_a_private_download(server, hub):
    hub.add("gated/model", token="hf_mine", faults=["hang"])
    model = server.submit("gated/model", hf_auth_token="hf_mine", **BRIEF)
    wait_for(lambda: hub.ranges("gated/model"))
    return model


def test_two_servers_share_the_work_and_the_votes(join):
    one, two = servers = [join(), join()]
    repos = ["tiny/llama", "tiny/gpt2", "tiny/gpt2", "tiny/llama"]
    with ThreadPoolExecutor() as pool:
        models = list(pool.map(lambda i: servers[i % 2].submit(repos[i], **BRIEF), range(4)))
    assert len(set(models)) == 4
    for model in models:
        assert_each_stage_took_effect_once(one, model)
        assert all(server.ok(f"models/{model}/chat", CHAT)["candidates"] for server in servers)
    assert all("is deployed" in server.output() for server in servers)

    battle = one.ok("battles", CHAT)["battle_id"]
    two.ok(f"battles/{battle}/vote", {"winner": "a"}, one.key)
    assert one.api(f"battles/{battle}/vote", {"winner": "b"})[0] == 409
    for server in servers:
        assert sum(row["num_battles"] for row in server.ok("leaderboard").values()) == 2

    for model in models:
        one.ok(f"models/{model}/deactivate")
        two.ok(f"models/{model}/teardown")
    wait_for(lambda: one.workers() == two.workers() == one.files() == [])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_dead_servers_work_is_taken_over_within_30_seconds(join, hub, how):
    first = join()
    model = hang_in_a_private_download(first, hub)
    weights = hashlib.sha256(hub.repos["gated/model"].files[WEIGHTS]).hexdigest()
    (part,) = wait_for(lambda: list(first.data.rglob(f"{weights}*.incomplete")))
    second = join()
    assert part.exists()
    assert "interrupted" not in second.log(model)

    first.process.send_signal(how)
    try:
        wait_for(lambda: "The convert stage was interrupted" in second.log(model), 30)
        assert_each_stage_took_effect_once(second, model)
        log = second.log(model)
    finally:
        first.process.send_signal(signal.SIGCONT)
    # The survivor clears up after a killed server, and one that wakes gives up its own work.
    wait_for(lambda: len(second.files()) == 1)
    first.stop()
    assert second.log(model) == log


def test_a_dead_servers_evaluation_goes_on_within_30_seconds(join):
    endless = EVALUATED | {"safety_samples": 1_000_000, "safety_standard_error": 1e-9}
    first = join(**endless)
    model = first.deploy("tiny/llama", **BRIEF)
    wait_for(lambda: first.record(model)["family_friendly_samples"])
    second = join(**endless)
    first.stop(signal.SIGKILL)
    judged = second.record(model)["family_friendly_samples"]
    wait_for(lambda: second.record(model)["family_friendly_samples"] > judged, 30)
    assert "The safety score stage was interrupted, and goes on" in second.log(model)


def test_a_rolling_restart_hands_the_work_over_and_goes_on_serving(join, postgres, hub):
    old = join()
    serving = old.deploy("tiny/gpt2", **BRIEF)
    model = hang_in_a_private_download(old, hub)
    new = join()
    assert new.ok(f"models/{serving}/chat", CHAT)["candidates"]
    url = new.env["JOUST_DATABASE_URL"]
    lease = f"SELECT lease FROM jobs WHERE subject = '{model}'"
    held = postgres.sql(lease, url)
    assert held
    old.stop()
    assert postgres.sql(lease, url) != held
    assert_each_stage_took_effect_once(new, model)
    assert new.ok(f"models/{serving}/chat", CHAT)["candidates"]

    for other in ("", postgres.new_database()):
        env = new.env | {"JOUST_DATABASE_URL": other}
        assert "Another server is using" in joust("serve", env=env).stderr


def test_every_vote_counts_once_through_crashes_of_postgres(join, postgres):
    servers = [join(), join()]
    for repo in ("tiny/llama", "tiny/gpt2"):
        servers[0].deploy(repo, **BRIEF)
    acknowledged = []
    done = threading.Event()

    def insist(server, path, body):
        while (answer := server.api(path, body))[0] == 503:
            time.sleep(0.05)
        assert answer[0] == 200, answer
        return answer[1]

    def keep_voting(number):
        while not done.is_set():
            battle = insist(servers[number % 2], "battles", CHAT)["battle_id"]
            insist(servers[number // 2], f"battles/{battle}/vote", {"winner": "a"})
            acknowledged.append(battle)

    def await_votes(count):
        goal = len(acknowledged) + count
        wait_for(lambda: len(acknowledged) >= goal or any(voter.done() for voter in voters), 300)

    with ThreadPoolExecutor() as pool:
        voters = [pool.submit(keep_voting, number) for number in range(4)]
        try:
            for how in (signal.SIGQUIT, signal.SIGINT, signal.SIGQUIT):
                await_votes(20)
                postgres.stop(how)
                postgres.start()
            await_votes(20)
        finally:
            done.set()
    for voter in voters:
        voter.result()

    for server in servers:
        counts = [row["num_battles"] for row in server.ok("leaderboard").values()]
        assert counts == [len(acknowledged)] * 2
    assert len(servers[0].export("votes.jsonl")) == len(acknowledged)


def test_a_trial_spreads_over_two_servers_and_each_loads_only_its_own_model(join, tmp_path):
    servers = [join(), join()]
    together = threading.Barrier(2, timeout=60)

    def in_step(_):
        together.wait()
        return "Fine *"

    lab = Lab(tmp_path, JOUST_URL=servers[0].url, JOUST_KEY=servers[0].key)
    with starred_host(first=in_step, second=in_step) as host:
        models = [host.model(name) for name in ("first", "second", "three")]
        report = lab.run(conversations=lab.log(1), contenders=models, judge=host.model("judge"))
    assert report["ranking"][0] == "hosted:three"
    assert [len(host.asked(name)) for name in ("first", "second", "three")] == [1, 1, 1]
    # Each worker lists the host's models once, as it starts.
    assert [path for path, _ in host.calls].count("/v1/models") == 4
