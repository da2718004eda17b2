"""The load benchmark's arena, briefly: a burst of battles, overload, and its audit. No timing."""

import pytest
from load.arena import open_arena
from load.databases import Postgres, Sqlite


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_burst_is_stored_or_refused_and_nothing_else(kind, postgres, tmp_path):
    database = Sqlite(tmp_path)
    if kind == "postgres":
        database = Postgres({"JOUST_DATABASE_URL": postgres.new_database()})
    with open_arena(tmp_path, database, models=3) as arena:
        # The generation queue has room for 256 battles.
        crowd = arena.generator.offer(rate=100_000, seconds=0.006, stall=True)
        assert not crowd.faults
        assert crowd.completed >= 256
        assert crowd.refusals[429] == 600 - crowd.completed > 0
        assert arena.generator.offer(rate=100_000, seconds=0.002).completed == 200

        arena.generator.acknowledged["never stored"] = None
        assert arena.audit() == [
            "battles or votes that differ: 1, not 0",
            f"attempts: ['{2 * (crowd.completed + 200)}'], not ['{2 * (crowd.completed + 201)}']",
        ]
