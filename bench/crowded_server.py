"""Times leaderboard reads and votes beside 500 open connections and a full generation queue.

Their p99 must be below a twentieth of one reply's latency, as measured on the idle server.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import multiprocessing
import random
import re
import statistics
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from programs import DIRECT
from server import Api, running_server, wait_for

TARGET = 1 / 20
CONNECTIONS = 500
# A few more than that, as the server drops slow ones and they take a moment to come back.
CHATTING, IDLE, DRIPPING = 128, 200, 200
# The queue must stay full of work that is wanted, and both of the voted models must stay.
SETTINGS = ["--request-timeout", "1h", "--evaluations", "none", "--retirement", "off"]
LINES = [
    "The ferry is late again. Do you think it will come before the rain does?",
    "It always does, just as the first drops fall. Come and wait under the awning with me.",
    "I am looking for an island that my grandmother used to talk about.",
    "Tell me what she said about the birds there, and I may be able to find it.",
]

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def long_chat(seed: int) -> dict[str, object]:
    """It fills the default 1,024 input tokens."""
    history = [
        {"sender": "Odile" if turn % 2 else "user", "message": LINES[turn % len(LINES)]}
        for turn in range(61)
    ]
    memory = f"Odile sells maps on pier {seed}. She is curious and dry-witted."
    return {"memory": memory, "bot_name": "Odile", "chat_history": history, "seed": seed}


def deploy(api: Api, repo: str, **generation_params: int) -> str:
    settings = {"model_repo": repo, "generation_params": generation_params}
    model = str(api("models/submit", settings)["submission_id"])
    wait_for(lambda: api(f"models/{model}")["status"] != "pending")
    if api(f"models/{model}")["status"] != "deployed":
        sys.exit(api(f"models/{model}")["logs"][-1]["entry"])
    return model


def seconds_for(api: Api, path: str, body: object = None) -> float:
    start = time.perf_counter()
    api.raw(path, body)
    return time.perf_counter() - start


@dataclass
class Crowd:
    api: Api
    model: str

    async def chat(self, connection: Connection) -> None:
        """Asks for one reply after another, and waits when it is told to."""
        reader, writer = connection
        while True:
            body = json.dumps(long_chat(random.getrandbits(32)))
            writer.write(
                f"POST /api/models/{self.model}/chat HTTP/1.1\r\nHost: joust\r\n"
                f"Authorization: Bearer {self.api.key}\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            headers = dict(line.split(": ", 1) for line in head.strip().splitlines()[1:])
            await reader.readexactly(int(headers["content-length"]))
            await asyncio.sleep(int(headers.get("retry-after", 0)))

    async def idle(self, connection: Connection) -> None:
        await connection[0].read()

    async def drip(self, connection: Connection) -> None:
        """Sends a request that never ends, a byte a second, until the server objects."""
        reader, writer = connection
        writer.write(b"POST /api/battles HTTP/1.1\r\nHost: joust\r\n")
        writer.write(random.choice([b"Name: ", b"Content-Length: 9999\r\n\r\n"]))
        while True:
            writer.write(b"x")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(reader.read(1), 1)
                return

    async def keep_up(self, habit: Callable[[Connection], Awaitable[None]]) -> None:
        address = urllib.parse.urlsplit(self.api.url)
        await asyncio.sleep(random.uniform(0, 5))
        while True:
            connection = await asyncio.open_connection(address.hostname, address.port)
            with contextlib.closing(connection[1]), contextlib.suppress(OSError, EOFError):
                await habit(connection)

    async def gather(self) -> None:
        habits = [self.chat] * CHATTING + [self.idle] * IDLE + [self.drip] * DRIPPING
        await asyncio.gather(*map(self.keep_up, habits))

    def run(self) -> None:
        asyncio.run(self.gather())

    @contextlib.contextmanager
    def pressing(self) -> Iterator[None]:
        """It has a process of its own, so that it does not hold up the timing."""
        process = multiprocessing.Process(target=self.run, daemon=True)
        process.start()
        try:
            yield
        finally:
            process.terminate()
            process.join()


def metrics(api: Api) -> dict[str, float]:
    request = urllib.request.Request(f"{api.url}/metrics")
    request.add_header("Authorization", f"Bearer {api.key}")
    with DIRECT.open(request) as response:
        text = response.read().decode()
    return {name: float(value) for name, value in re.findall(r"^(joust_\S+) (\S+)$", text, re.M)}


def is_crowded(now: dict[str, float]) -> bool:
    full = now["joust_generation_queue_length"] == now["joust_generation_queue_bound"]
    return full and now["joust_http_connections"] >= CONNECTIONS


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench crowded_server", description=__doc__)
    parser.add_argument("repo", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--votes", type=int, default=1000, help="and as many leaderboard reads")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, running_server(Path(folder), *SETTINGS) as api:
        # Each vote needs a battle of its own. Replies of one token make them cheap to prepare.
        for _ in range(2):
            deploy(api, options.repo, best_of=1, max_output_tokens=1, max_input_tokens=64)
        greeting = {"chat_history": [{"sender": "user", "message": "Hello!"}]}
        battles = [api("battles", greeting)["battle_id"] for _ in range(options.votes)]
        model = deploy(api, options.repo)
        chat = f"models/{model}/chat"
        reply = statistics.median(seconds_for(api, chat, long_chat(seed)) for seed in range(5))

        reads, votes, states = [], [], []
        with Crowd(api, model).pressing():
            wait_for(lambda: is_crowded(metrics(api)), 60)
            for battle, winner in zip(battles, itertools.cycle(["a", "b", "tie"])):
                votes.append(seconds_for(api, f"battles/{battle}/vote", {"winner": winner}))
                reads.append(seconds_for(api, "leaderboard"))
                states.append(metrics(api))
                time.sleep(0.05)

    def meanwhile(name: str) -> int:
        return round(states[-1][name] - states[0][name])

    crowded = statistics.mean(map(is_crowded, states))
    replies = meanwhile('joust_replies_total{outcome="ok"}')
    refusals = meanwhile("joust_generation_queue_refusals_total")
    print(f"One reply on the idle server: {reply:.3f} s")
    print(f"{CONNECTIONS} connections or more, and a full queue: {crowded:.1%} of the samples")
    print(f"Meanwhile: {replies} replies, and {refusals} refusals with 429")
    print(f"{'':<14}{'p50 (ms)':>10}{'p99 (ms)':>10}{'max (ms)':>10}{'p99 / reply':>13}")
    worst = 0.0
    for name, times in (("Leaderboard", reads), ("Vote", votes)):
        p99 = statistics.quantiles(times, n=100, method="inclusive")[-1]
        figures = "".join(f"{1000 * t:10.1f}" for t in (statistics.median(times), p99, max(times)))
        print(f"{name:<14}{figures}{p99 / reply:13.4f}")
        worst = max(worst, p99)
    if crowded < 0.9:
        sys.exit("The server was not kept crowded, so the figures do not count.")
    if worst >= TARGET * reply:
        sys.exit(f"A p99 is not below {TARGET} of a reply's latency.")


if __name__ == "__main__":
    main()
