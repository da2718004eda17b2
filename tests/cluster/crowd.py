"""Voters and developers who go on through any fault, and write down what they were told."""

import hashlib
import http.client
import itertools
import os
import random
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor

from fake_hub import Repo, files_in
from harness import CHAT, call, wait_for
from history import BRIEF
from team import Team
from test_adapters import ADAPTER, config_with

PATIENCE = 300
SLOWDOWN = float(os.environ.get("JOUST_TEST_SLOWDOWN", "1"))
SMALL_KINDS = ["public", "private", "rewarded", "shared", "adapter"]
# What a fault may cost a request.
REFUSALS = {429, 503, 504, 507}
WINNERS = {"a": "model_a", "b": "model_b", "tie": "tie", "both_bad": "tie (bothbad)"}
LIFE = ["pending", "deployed", "inactive", "torndown"]


class Crowd:
    def __init__(self, servers, hub, large_files, seed):
        self.servers, self.hub = servers, hub
        self.large = hub.repos["crowd/large"] = Repo(large_files)
        self.dice = random.Random(seed)
        self.numbers = itertools.count(1)
        self.traps = {}
        self.done = threading.Event()
        self.pool = ThreadPoolExecutor(12)
        self.tasks = []

        self.answers = Counter()  # By act and status, which is None if no answer came.
        self.submitted = {}  # By model_name: the id, or None if that was not acknowledged.
        self.cast = {}  # By battle: the winner that was sent.
        self.acknowledged = {}  # By battle: the answer to its vote.
        self.statuses = {}  # By submission: the furthest that a server has stated.
        self.team = Team(self)
        self.residents = [self.submit("resident")[0] for _ in range(2)]
        for model in self.residents:
            servers[0].settled(model)
            servers[0].evaluated(model)

    def __enter__(self):
        voting = (self.keep_voting, self.keep_voting, self.team.keep_voting)
        for task in (*voting, self.team.keep_erasing, self.keep_tidying):
            self.begin(task)
        return self

    def __exit__(self, *_):
        self.done.set()
        self.pool.shutdown()
        self.check()

    def begin(self, task, *arguments):
        self.tasks.append(self.pool.submit(task, *arguments))

    def check(self):
        for task in self.tasks:
            if task.done():
                task.result()

    def wait_for(self, condition):
        return wait_for(lambda: self.check() or condition(), PATIENCE)

    def rounds(self, pause):
        """Yields after each pause, until the storm is over."""
        while not self.done.wait(pause * SLOWDOWN):
            yield

    def await_votes(self, count):
        goal = len(self.acknowledged) + count
        self.wait_for(lambda: len(self.acknowledged) >= goal)

    def trap(self, act):
        """A future of the server that is about to get the next such request."""
        self.traps[act] = trap = Future()
        return trap

    def choose_server(self, act):
        """Any that listens, with its address. Both are None if none does."""
        if not (listening := [(server, url) for server in self.servers if (url := server.url)]):
            return None, None
        server, url = self.dice.choice(listening)
        if trap := self.traps.pop(act, None):
            trap.set_result(server)
        return server, url

    def note_answer(self, act, status, answer, success=frozenset({200})):
        self.answers[act, status] += 1
        # A battle is void if its models are deactivated under it.
        expected = status in {*success, None, *REFUSALS} or (act, status) == ("battle", 409)
        assert expected, f"{act} got {status}: {answer}"

    def ask(self, act, path, body=None):
        """The answer of any server, or None for a refusal or a broken connection."""
        server, url = self.choose_server(act)
        if not server:
            return None
        try:
            status, answer = call(f"{url}/api/{path}", body, server.key)
        except (OSError, http.client.HTTPException):
            status = answer = None
        self.note_answer(act, status, answer)
        return answer if status == 200 else None

    def submit(self, kind, **repo_options):
        """One try, as a second could enter it twice. Returns its id or None, and its repo."""
        name = f"{kind}-{next(self.numbers)}"
        repo, settings = f"crowd/{name}", dict(BRIEF)
        if kind == "large":  # The same download each time, and a new upload.
            commit = hashlib.sha1(name.encode()).hexdigest()
            self.large.revisions = self.large.revisions | {
                name: Repo(self.large.files, commit=commit)
            }
            repo, settings["profile"] = f"crowd/large@{name}", "f16"
        elif kind == "shared":
            repo = "tiny/gpt2"
        elif kind == "adapter":
            config = config_with(base_model_name_or_path="tiny/mistral")
            self.hub.repos[repo] = Repo(files_in(ADAPTER) | {"adapter_config.json": config})
        elif kind == "private":
            settings["hf_auth_token"] = self.hub.add(repo, token="hf_mine", **repo_options).token
        elif kind != "absent":
            self.hub.add(repo, **repo_options)
        if kind in ("rewarded", "shared"):
            settings["reward_model"] = "default"
        self.submitted[name] = None
        answer = self.ask(
            "submit", "models/submit", {"model_repo": repo, "model_name": name, **settings}
        )
        self.submitted[name] = answer and answer["submission_id"]
        return self.submitted[name], repo

    def keep_voting(self):
        for _ in self.rounds(0.05):
            self.battle(CHAT)

    def battle(self, body):
        """Starts one and votes on it. Returns whether it started."""
        if not (started := self.ask("battle", "battles", body)):
            return False
        battle = started["battle_id"]
        self.cast[battle] = winner = self.dice.choice(list(WINNERS))
        # Some give up at the first failure, and some send a vote again after its answer.
        tries = self.dice.choice([1, 2, 1000])
        for number in range(tries):
            if answer := self.ask("vote", f"battles/{battle}/vote", {"winner": winner}):
                self.acknowledged[battle] = answer
            if (answer and number > 0) or self.done.wait(0.02):
                break
        return True

    def keep_tidying(self):
        for _ in self.rounds(0.2):
            self.tidy(self.residents)

    def tidy(self, spared=()):
        """Takes each evaluated submission a step towards its teardown. True if all have ended."""
        statuses = self.ask("list", "models/")
        for model, status in (statuses or {}).items():
            self.note(model, status)
            if model in spared or status not in ("deployed", "inactive"):
                continue
            record = self.ask("record", f"models/{model}")
            if status == "deployed" and (not record or record["evaluation"]):
                continue
            act = "deactivate" if status == "deployed" else "teardown"
            if answer := self.ask(act, f"models/{model}/{act}", {}):
                self.note(model, answer["status"])
        return self.team.tidy() and statuses and set(statuses.values()) <= {"failed", "torndown"}

    def note(self, model, status):
        before = self.statuses.get(model, "pending")
        onward = LIFE[LIFE.index(before) :] if before in LIFE else []
        assert status in onward or (status == "failed" and before in ("pending", "failed")), (
            f"{model} was {before}, and is {status}"
        )
        self.statuses[model] = status
