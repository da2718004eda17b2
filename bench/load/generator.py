"""Offers battles on a fixed schedule, whatever the server does, and votes on each at once."""

import collections
import itertools
import json
import random
import select
import socket
import time
import urllib.parse
from dataclasses import dataclass, field

from load.stub_worker import STALL_MARK, is_whole

MOST_CONNECTIONS = 3000  # More than the server has threads and backlog for.
LONGEST_REST = 20  # Seconds. The server closes an idle connection after 30.
PATIENCE = 60  # Seconds, for the last answers.
USERS = 100_000
WINNERS = ["a"] * 9 + ["b"] * 9 + ["tie", "both_bad"]
LINES = [
    "The ferry is late again. Do you think it will come before the rain does?",
    "It always does, just as the first drops fall. Come and wait under the awning with me.",
    "I am looking for an island that my grandmother used to talk about.",
    "Tell me what she said about the birds there, and I may be able to find it.",
]


def chat_template(stall: bool) -> bytes:
    """A body of about 2 kB, with a %d for its user."""
    history = [
        {"sender": "Odile" if turn % 2 else "user", "message": LINES[turn % len(LINES)]}
        for turn in range(15)
    ]
    chat = {
        "memory": "Odile sells maps on the pier. She is curious and dry-witted. " * 4,
        "prompt": STALL_MARK if stall else "A wet evening at the harbour.",
        "bot_name": "Odile",
        "user_id": "user-%d",
        "chat_history": history,
    }
    return json.dumps(chat).encode()


@dataclass
class Outcome:
    offered: int = 0
    unsent: int = 0  # They fell due while every connection was waiting.
    # Of each battle that got its vote: from when it was due until that was acknowledged.
    latencies: list[float] = field(default_factory=list)
    refusals: collections.Counter[int] = field(default_factory=collections.Counter)  # By status.
    faults: collections.Counter[str] = field(default_factory=collections.Counter)  # All else.
    seconds: float = 0
    cpu_seconds: float = 0

    @property
    def completed(self) -> int:
        return len(self.latencies)


@dataclass(slots=True)
class Voter:
    """One connection, and the battle that it is in."""

    connection: socket.socket
    due: float = 0
    received: bytes = b""
    battle: str | None = None  # Once it is known, the vote is on its way.
    winner: str = ""


class Generator:
    def __init__(self, url: str, key: str) -> None:
        parts = urllib.parse.urlsplit(url)
        self.address = (parts.hostname, parts.port)
        self.head = (
            f"POST %b HTTP/1.1\r\nHost: {parts.netloc}\r\nAuthorization: Bearer {key}\r\n"
            "Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
        ).encode()
        self.users = itertools.cycle(random.sample(range(USERS), USERS))
        self.poller = select.epoll()
        self.busy: dict[int, Voter] = {}  # By descriptor.
        self.idle: list[Voter] = []  # The latest last.
        # Every acknowledged battle, with its vote if that was acknowledged too.
        self.acknowledged: dict[str, str | None] = {}

    def offer(self, rate: float, seconds: float, stall: bool = False) -> Outcome:
        """Returns once every request has been answered."""
        outcome = Outcome(offered=round(rate * seconds))
        chat = chat_template(stall)
        start, cpu_start, begun = time.monotonic(), time.thread_time(), 0
        while begun < outcome.offered or self.busy:
            now = time.monotonic()
            if now > start + seconds + PATIENCE:
                outcome.faults[f"no answer within {PATIENCE} s"] = len(self.busy)
                break
            while begun < outcome.offered and (due := start + begun / rate) <= now:
                self.begin(chat, due, outcome)
                begun += 1
            wait = start + begun / rate - time.monotonic() if begun < outcome.offered else 1
            for descriptor, _ in self.poller.poll(max(wait, 0)):
                self.hear(self.busy[descriptor], outcome)
        outcome.seconds = max(time.monotonic() - start, seconds)
        outcome.cpu_seconds = time.thread_time() - cpu_start
        for voter in [*self.busy.values(), *self.idle]:
            voter.connection.close()
        self.busy, self.idle = {}, []
        return outcome

    def begin(self, chat: bytes, due: float, outcome: Outcome) -> None:
        while self.idle and due - self.idle[-1].due > LONGEST_REST:
            self.idle.pop().connection.close()
        if self.idle:
            voter = self.idle.pop()
        elif len(self.busy) < MOST_CONNECTIONS:
            voter = Voter(socket.socket())
            voter.connection.connect(self.address)
        else:
            outcome.unsent += 1
            return
        voter.due, voter.battle = due, None
        self.busy[voter.connection.fileno()] = voter
        self.poller.register(voter.connection, select.EPOLLIN)
        self.post(voter, b"/api/battles", chat % next(self.users))

    def post(self, voter: Voter, path: bytes, body: bytes) -> None:
        voter.received = b""
        voter.connection.sendall(self.head % (path, len(body), body))

    def hear(self, voter: Voter, outcome: Outcome) -> None:
        try:
            piece = voter.connection.recv(1 << 16)
        except ConnectionError:
            piece = b""
        if not piece:
            outcome.faults["a connection closed without an answer"] += 1
            self.release(voter, stays=False)
            return
        voter.received += piece
        if not is_whole(voter.received):
            return
        head, _, body = voter.received.partition(b"\r\n\r\n")
        status = int(head[9:12])
        if status != 200:
            head = head.lower()
            if status in (429, 503) and b"\r\nretry-after: " in head:
                outcome.refusals[status] += 1
            else:
                outcome.faults[f"{status} {body.decode()}"] += 1
            self.release(voter, stays=b"\r\nconnection: close" not in head)
        elif voter.battle is None:
            battle = voter.battle = json.loads(body)["battle_id"]
            voter.winner = random.choice(WINNERS)
            self.acknowledged[battle] = None
            ballot = b'{"winner": "%b"}' % voter.winner.encode()
            self.post(voter, b"/api/battles/%b/vote" % battle.encode(), ballot)
        else:
            self.acknowledged[voter.battle] = voter.winner
            outcome.latencies.append(time.monotonic() - voter.due)
            self.release(voter, stays=True)

    def release(self, voter: Voter, stays: bool) -> None:
        self.poller.unregister(voter.connection)
        del self.busy[voter.connection.fileno()]
        if stays:
            self.idle.append(voter)
        else:
            voter.connection.close()
