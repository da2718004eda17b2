"""Times filtered pages of battles on two servers: one with few stored battles, one with many.

The battles are written straight into the database, and each server then indexes them. Both have the
same 100 submissions, which come and go, so that the first one has only old battles.
"""

import argparse
import contextlib
import json
import os
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from load.databases import Postgres, own_postgres
from server import Api, create_key, running_server

TARGET = 3
MODELS = 100
START = 1_767_225_600_000  # 2026-01-01
MONTH = 30 * 86_400_000

# Both databases read this. A word such as w17 is in one battle of 500, and r17 in a single one.
FILL = """
    WITH RECURSIVE n(i) AS (
      SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {count})
    INSERT INTO battles (id, created, owner, user_id, voter, conversation_id, conversation,
                         a, a_reply, b, b_reply, tags, bot_name, depth)
    SELECT 'b' || (10000000 + i), {start} + i * ({month} / {count}),
           'bench', '' || (i / 50), 'bench/' || (i / 50), '' || (i / 5),
           '{{"chat_history":[{{"sender":"user","message":"Tell me about w' || (i % 500)
             || ' and r' || i || ', and do take your time."}}]}}',
           'model_v' || (1 + i * {models} / {count}), 'It is a long story of the sea.',
           'model_v' || (1 + (i * {models} / {count} + 1 + i % 7) % {models}), 'Rather not.',
           '{{"plan":"p' || (i % 3) || '","country":"c' || (i % 97) || '"}}', 'Bot', 1
    FROM n;
    INSERT INTO votes (battle, voter, source, dealt, verdict)
    SELECT id, voter, 'person', created,
           CASE rowid * 7919 % 11 % 3 WHEN 0 THEN 'a' WHEN 1 THEN 'b' ELSE 'tie' END
    FROM battles ORDER BY rowid"""
SUBMISSION = """
    INSERT INTO submissions (id, stem, developer, created, settings, hub_token, status, stage)
    VALUES ('model_v{}', 'model', 'bench', 0, '{{"model_repo": "a/b"}}', '', 'torndown', 'done');"""

# Each has a page of the same size on both servers.
QUERIES = {
    "no filter": "",
    "the newest model": f"model=model_v{MODELS}",
    "the oldest model's losses": "model=model_v2&outcome=loss",
    "a pair": "model=model_v50&rival=model_v53",
    "two tags": "tag=plan:p1&tag=country:c5",
    "a common word": "words=sea",
    "a rare word": "words=w17",
    "a word in one old battle": "words=r17",
    "an outcome that none has": "outcome=both_bad",
    "a day, and a tag": "start_date=2026-01-10&end_date=2026-01-11&tag=plan:p2",
}


def fill_script(count: int) -> str:
    submissions = "".join(SUBMISSION.format(number + 1) for number in range(MODELS))
    return submissions + FILL.format(count=count, models=MODELS, start=START, month=MONTH)


@contextlib.contextmanager
def filled_server(count: int, postgres: bool) -> Iterator[Api]:
    with contextlib.ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database: Postgres | None = stack.enter_context(own_postgres(data)) if postgres else None
        with mock.patch.dict(os.environ, database.variables if database else {}):
            create_key(data)  # This makes the database.
            if database:
                database.rows(fill_script(count))
            else:
                with contextlib.closing(sqlite3.connect(data / "joust.db")) as file:
                    file.executescript(fill_script(count))
            api = stack.enter_context(running_server(data, "--screening", "off"))
        start = time.monotonic()
        while api("battles?words=sea&limit=1")["warnings"]:  # Each search helps the indexer.
            pass
        print(f"Indexed {count:,} battles in {time.monotonic() - start:.0f} s.", file=sys.stderr)
        yield api


def timed_page(api: Api, query: str) -> tuple[float, int]:
    start = time.perf_counter()
    page = api.raw(f"battles?{query}")
    return time.perf_counter() - start, len(json.loads(page)["battles"])


def compare(servers: list[Api], rounds: int) -> float:
    """Prints the medians, and gives the largest ratio."""
    ratios = []
    for name, query in QUERIES.items():
        # In turns, so that both servers meet the same noise.
        turns = [[timed_page(api, query) for api in servers] for _ in range(rounds)]
        if len({size for turn in turns for _, size in turn}) != 1:
            sys.exit(f"The pages of '{name}' differ in size.")
        few, many = (statistics.median(turn[i][0] for turn in turns) for i in range(2))
        ratios.append(many / few)
        times = f"{1000 * few:>8.2f} ms{1000 * many:>8.2f} ms"
        print(f"  {name:<28}{turns[0][0][1]:>4} found{times}{many / few:>7.2f}")
    return max(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench battle_search", description=__doc__)
    parser.add_argument("--battles", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="[both]")
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--erase", action="store_true", help="then time the erasure of a user")
    options = parser.parse_args()

    worst = 0.0
    for kind in [options.database] if options.database else ["sqlite", "postgres"]:
        with contextlib.ExitStack() as stack:
            servers = [
                stack.enter_context(filled_server(count, kind == "postgres"))
                for count in options.battles
            ]
            print(f"{kind}, with {options.battles[0]:,} and {options.battles[1]:,} battles:")
            worst = max(worst, compare(servers, options.rounds))
            for api in servers if options.erase else []:
                start = time.perf_counter()
                api("users/erase", {"user": "bench/7"})
                print(f"  An erasure took {time.perf_counter() - start:.2f} s.")
    print(f"The largest ratio is {worst:.2f}. The target is at most {TARGET}.")
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
