"""Times a leaderboard read and a vote on two servers: one with few stored votes, one with many.

Both have the same submissions. Each of those has met its nearest contemporaries, as in an arena
where models come and go. The votes are written straight into the database, as real battles.
"""

import argparse
import contextlib
import json
import sqlite3
import statistics
import sys
import tempfile
import time
from pathlib import Path

from server import Api, create_key, running_server

TARGET = 2
RIVALS = 20  # A submission meets so many on either side.
SPARE = 100_000  # Battles that wait for a vote.

BATTLES = """
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :battles),
    drawn AS MATERIALIZED (
      SELECT i, i * :models / :votes % :models AS x, 1 + abs(random()) % :rivals AS gap,
             abs(random()) % 2 AS swap,
             abs(random()) % 8 - abs(random()) % 8 AS length FROM n),
    sides AS (
      SELECT *, (x + swap * gap) % :models AS a, (x + (1 - swap) * gap) % :models AS b FROM drawn)
    INSERT INTO battles (id, created, owner, user_id, voter, conversation, a, a_reply, b, b_reply,
                         length)
    SELECT printf('%032d', i), i, 'bench', i / 50, 'bench/' || (i / 50), '{"chat_history":[]}',
           'model_v' || (a + 1), 'One.', 'model_v' || (b + 1), 'Two.', length
    FROM sides"""
VOTES = """
    WITH sides AS MATERIALIZED (
      SELECT id, created, voter, substr(a, 8) - 1 AS a, substr(b, 8) - 1 AS b,
             abs(random()) % 100 AS luck FROM battles)
    INSERT INTO votes (battle, voter, source, dealt, verdict)
    SELECT id, voter, 'person', created,
           CASE WHEN created >= :votes THEN NULL WHEN luck < 10 THEN 'tie'
                WHEN luck < 55 + a * 7 % 20 - b * 7 % 20 THEN 'a' ELSE 'b' END
    FROM sides"""
TALLIES = """
    INSERT INTO tallies
    SELECT a, b, length, 'person', sum(verdict = 'a'), sum(verdict = 'b'), sum(verdict = 'tie'),
           0, row_number() OVER ()
    FROM votes JOIN battles ON id = battle WHERE verdict IS NOT NULL GROUP BY a, b, length"""


def fill(data: Path, models: int, votes: int) -> None:
    create_key(data)  # This makes the database.
    with contextlib.closing(sqlite3.connect(data / "joust.db")) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -2000000")
        database.executemany(
            "INSERT INTO submissions (id, stem, developer, created, settings, hub_token, status, "
            "stage) VALUES (?, 'model', 'bench', 0, ?, '', 'torndown', 'done')",
            [(f"model_v{i + 1}", json.dumps({"model_repo": "a/model"})) for i in range(models)],
        )
        sizes = {"battles": votes + SPARE, "votes": votes, "models": models, "rivals": RIVALS}
        database.execute(BATTLES, sizes)
        database.execute(VOTES, sizes)
        database.execute(TALLIES)
        database.execute("DELETE FROM unindexed")  # A server at rest has indexed its battles.
        database.commit()


def timed(api: Api, path: str, body: object = None) -> float:
    start = time.perf_counter()
    api.raw(path, body)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench large_arena", description=__doc__)
    parser.add_argument("--votes", type=int, nargs=2, default=[100_000, 10_000_000])
    parser.add_argument("--submissions", type=int, default=2000)
    parser.add_argument("--seconds", type=float, default=90, help="of measuring")
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        servers: dict[int, Api] = {}
        for votes in options.votes:
            print(f"Storing {votes:,} votes.", file=sys.stderr)
            data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            fill(data, options.submissions, votes)
            servers[votes] = stack.enter_context(running_server(data))
            first = timed(servers[votes], "ratings")
            if servers[votes]("ratings")["votes"] != votes:
                sys.exit("The server has not counted every vote.")
            print(f"The first fit was ready after {first:.1f} s.", file=sys.stderr)

        # The votes keep both servers fitting in the background, as live ones would be.
        times: dict[str, dict[int, list[float]]] = {
            call: {votes: [] for votes in servers} for call in ("read", "vote")
        }
        end = time.monotonic() + options.seconds
        while time.monotonic() < end:
            for votes, api in servers.items():
                times["read"][votes].append(timed(api, "leaderboard"))
                for _ in range(20):
                    battle = votes + len(times["vote"][votes]) * 7919 % SPARE
                    ballot = f"battles/{battle:032d}/vote"
                    times["vote"][votes].append(timed(api, ballot, {"winner": "a"}))

    few, many = options.votes
    print(f"{'Milliseconds':<14}{few:>12,}{many:>12,}{'Ratio':>8}")
    ratios = []
    for call, seconds in times.items():
        for name, summary in (("median", statistics.median), ("mean", statistics.fmean)):
            small, large = 1000 * summary(seconds[few]), 1000 * summary(seconds[many])
            ratios.append(large / small)
            print(f"{call + ', ' + name:<14}{small:12.2f}{large:12.2f}{ratios[-1]:8.2f}")
    if max(ratios) > TARGET:
        sys.exit(f"A call costs over {TARGET} times as much with many votes.")


if __name__ == "__main__":
    main()
