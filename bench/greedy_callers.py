"""Times an application's chats on a quiet server, and beside a greedy visitor and developer.

It fails if the application gets any error, if its p99 is over twice the quiet one, or if the
server outgrows its cap on memory. Quiet and greedy rounds take turns.
"""

import argparse
import collections
import contextlib
import http.client
import json
import multiprocessing
import os
import random
import re
import resource
import statistics
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Event
from pathlib import Path

from crowded_server import LINES, deploy, long_chat, metrics, seconds_for
from server import Api, create_key, running_server, wait_for

MOST_SLOWDOWN = 2
CAP_MEGABYTES = 1500
# A refused client comes back at once, but for a round trip across a network.
ROUND_TRIP = 0.05
SETTINGS = ["--evaluations", "none", "--retirement", "off", "--quantization-check", "off"]

Answers = collections.Counter[tuple[str, int]]  # By habit and status, which is 0 for none.


@dataclass
class Habit:
    """A request that so many connections send over and over, whatever they are told."""

    name: str
    connections: int
    path: str
    body: bytes | None
    key: str = ""

    def pursue(self, url: str, answers: Answers) -> None:
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.key}"}
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)
        while True:
            status = 0
            try:
                connection.request("POST" if self.body else "GET", self.path, self.body, headers)
                with connection.getresponse() as response:
                    status = response.status
                    response.read()
            except (OSError, http.client.HTTPException):
                connection.close()
            answers[self.name, status] += 1
            time.sleep(ROUND_TRIP)


def greedy_habits(model: str, repo: str, key: str) -> list[Habit]:
    def dumped(body: object) -> bytes:
        return json.dumps(body).encode()

    objects = b'{"chat_history":[],"x":[' + b"{}," * 990_000 + b"{}]}"
    hello = [{"role": "user", "content": "Tell me all that you know."}]
    endless = {"model": model, "n": 16, "max_tokens": 1000, "messages": hello}
    large = {"best_of": 32, "max_output_tokens": 500}
    slow = {"model_repo": repo, "reward_model": "none", "generation_params": large}
    failing = {"model_repo": f"{repo}@absent", "formatter": {"memory_template": "x" * 65_000}}
    return [
        Habit("Visitor: battles", 32, "/arena/battles", dumped(long_chat(0))),
        Habit("Visitor: bodies of a million objects", 4, "/arena/battles", objects),
        Habit("Visitor: the leaderboard", 16, "/api/leaderboard", None),
        Habit("Developer: 16 long replies", 40, "/v1/chat/completions", dumped(endless), key),
        Habit("Developer: slow submissions", 1, "/api/models/submit", dumped(slow), key),
        Habit("Developer: large submissions", 2, "/api/models/submit", dumped(failing), key),
    ]


def be_greedy(url: str, habits: list[Habit], done: Event, results: "SimpleQueue[Answers]") -> None:
    os.nice(19)  # They stand for clients on other machines.
    answers: Answers = collections.Counter()
    for habit in habits:
        for _ in range(habit.connections):
            threading.Thread(target=habit.pursue, args=(url, answers), daemon=True).start()
    done.wait()
    results.put(answers.copy())


@contextlib.contextmanager
def greed(url: str, habits: list[Habit], answers: Answers) -> Iterator[None]:
    done = multiprocessing.Event()
    results: SimpleQueue[Answers] = multiprocessing.SimpleQueue()
    process = multiprocessing.Process(target=be_greedy, args=(url, habits, done, results))
    process.start()
    try:
        yield
    finally:
        done.set()
        answers.update(results.get())
        process.join()


def time_chats(app: Api, model: str, count: int, errors: list[str]) -> list[float]:
    """They come one at a time, with pauses in which the others have the machine to themselves."""
    times = []
    for _ in range(count):
        history = [{"sender": "user", "message": line} for line in LINES * 2]
        chat = {"memory": f"Odile sells maps on pier {random.random()}.", "chat_history": history}
        try:
            times.append(seconds_for(app, f"models/{model}/chat", chat))
        except urllib.error.URLError as error:
            errors.append(str(error))
        time.sleep(random.uniform(0, 0.1))
    return times


def calm_down(developer: Api, admin: Api) -> None:
    for model, status in developer("models/").items():
        if status in ("pending", "deployed"):
            admin(f"models/{model}/deactivate", {})
    wait_for(lambda: metrics(admin)["joust_generation_queue_length"] == 0, 120)
    time.sleep(2)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench greedy_callers", description=__doc__)
    parser.add_argument("repo", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rounds", type=int, default=2, help="of each kind")
    parser.add_argument("--chats", type=int, default=50, help="in each round")
    options = parser.parse_args()

    quiet: list[float] = []
    crowded: list[float] = []
    errors: list[str] = []
    answers: Answers = collections.Counter()
    with tempfile.TemporaryDirectory() as folder, running_server(Path(folder), *SETTINGS) as admin:
        app = Api(admin.url, create_key(Path(folder), "app"))
        developer = Api(admin.url, create_key(Path(folder), "developer"))
        model = deploy(admin, options.repo, best_of=4, max_output_tokens=32)
        admin("models/submit", {"model_repo": options.repo, "profile": "q4"})  # Another worker.
        wait_for(lambda: "pending" not in admin("models/").values())
        resource.prlimit(admin.pid, resource.RLIMIT_DATA, (CAP_MEGABYTES << 20,) * 2)
        habits = greedy_habits(model, options.repo, developer.key)
        for _ in range(options.rounds):
            quiet += time_chats(app, model, options.chats, errors)
            with greed(admin.url, habits, answers):
                crowded += time_chats(app, model, options.chats, errors)
            calm_down(developer, admin)
        blamed = sum(record["num_errors"] for record in admin("leaderboard").values())
        status = Path(f"/proc/{admin.pid}/status").read_text()

    for (habit, code), count in sorted(answers.items()):
        print(f"{habit:<40}{code or 'no answer':>10}{count:>8,}")
    print(f"{'The application (s)':<22}{'p50':>8}{'p99':>8}{'max':>8}")
    p99s = []
    for name, times in (("Quiet", quiet), ("Beside the greedy", crowded)):
        p99s.append(statistics.quantiles(times, n=100, method="inclusive")[-1])
        print(f"{name:<22}{statistics.median(times):8.3f}{p99s[-1]:8.3f}{max(times):8.3f}")
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) >> 10
    print(f"The ratio of the p99s: {p99s[1] / p99s[0]:.2f}. Its errors: {len(errors)}.")
    print(f"Errors charged to models: {blamed}. The server's peak: {peak} of {CAP_MEGABYTES} MiB.")
    if errors or blamed:
        sys.exit(f"The application got errors, or a model was blamed: {errors[:3]}")
    if p99s[1] > MOST_SLOWDOWN * p99s[0]:
        sys.exit(f"The application's p99 is over {MOST_SLOWDOWN} times the quiet one.")


if __name__ == "__main__":
    main()
