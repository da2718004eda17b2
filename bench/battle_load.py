"""Offers battles with votes to a real server over HTTP, on SQLite and on PostgreSQL.

GENERATION IS STUBBED at the worker, so this measures the server and its database, and no model.
It fails unless the rate is held, overload is refused in good order, and the database ends up with
exactly what was acknowledged. With --soak, it fails unless the server's memory stays flat.
With --baseline, it fails unless a battle takes at most 0.6 times that build's processor time.
"""

import argparse
import contextlib
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from load import usage
from load.arena import Arena, open_arena
from load.databases import Database, Sqlite, given_postgres, own_postgres
from load.generator import Outcome
from programs import BUILD, JOUST

SLOWEST_P99 = 1.0  # Seconds. A server that falls behind for long cannot stay under it.
STALLED_RATE, FLOOD_RATE, OVERLOAD_SECONDS = 1000, 10_000, 4
SOAK_SAMPLES = 60  # The first fifth is the warm-up.
MOST_GROWTH = 0.05
MOST_OF_BASELINE, TURN_SECONDS = 0.6, 5
RAMP_STEP, RAMP_SECONDS = 500, 10


@dataclass
class Report:
    """One column of the table."""

    name: str
    figures: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def require(self, condition: object, failure: str) -> None:
        if not condition:
            self.failures.append(f"{self.name}: {failure}")

    def require_no_faults(self, phase: str, outcome: Outcome) -> None:
        for fault, count in outcome.faults.most_common(3):
            self.require(False, f"{phase}, {count:,} requests met {fault}")


def percentile(outcome: Outcome, share: float) -> float:
    ordered = sorted(outcome.latencies) or [float("inf")]
    return ordered[int(share * (len(ordered) - 1))]


def is_held(outcome: Outcome) -> bool:
    return outcome.completed == outcome.offered and percentile(outcome, 0.99) < SLOWEST_P99


def cpu_so_far(arena: Arena) -> dict[str, float]:
    pid, postgres = arena.server.pid, arena.database.pid
    spent = {"the server": usage.own_cpu(pid), "the stub workers": usage.childrens_cpu(pid)}
    if postgres:
        spent["PostgreSQL"] = usage.own_cpu(postgres) + usage.childrens_cpu(postgres)
    return spent


def bottleneck(outcome: Outcome, spent: dict[str, float], idle: float, sync: float) -> str:
    capacity = len(os.sched_getaffinity(0)) * outcome.seconds
    ours, (hungriest, most) = sum(spent.values()), max(spent.items(), key=lambda each: each[1])
    if (others := (capacity - ours - idle) / capacity) > 0.2:
        return f"other work, which took {others:.0%} of the processors. Use an idle machine"
    if idle < 0.15 * capacity:
        return f"the processors, of which {hungriest} took {most / capacity:.0%}"
    if outcome.cpu_seconds > 0.9 * outcome.seconds:
        return "the generator, which has one thread"
    return (
        f"waiting, with {idle / capacity:.0%} of the processors idle. A sync of the local disk "
        f"takes {1000 * sync:.1f} ms, and the slowest battle took {percentile(outcome, 1):.1f} s"
    )


def hold(arena: Arena, report: Report, rate: float, seconds: float, sync: float) -> Outcome:
    before, idle_before = cpu_so_far(arena), usage.idle_cpu()
    outcome = arena.generator.offer(rate, seconds)
    idle = usage.idle_cpu() - idle_before
    spent = {name: total - before[name] for name, total in cpu_so_far(arena).items()}
    spent["the generator"] = outcome.cpu_seconds

    figures = report.figures
    figures["Battles with votes, offered"] = f"{outcome.offered:,}"
    figures["  acknowledged"] = f"{outcome.completed:,}"
    figures["  a second"] = f"{outcome.completed / outcome.seconds:,.0f}"
    for name, share in (("p50", 0.5), ("p99", 0.99), ("slowest", 1)):
        figures[f"A battle and its vote, {name} (ms)"] = f"{1000 * percentile(outcome, share):,.0f}"
    for name in ("the server", "PostgreSQL", "the stub workers", "the generator"):
        each = 1000 * spent.get(name, 0) / max(outcome.completed, 1)
        figures[f"CPU per battle, {name} (ms)"] = f"{each:.2f}" if name in spent else "-"
    figures["Processors idle"] = f"{idle / len(os.sched_getaffinity(0)) / outcome.seconds:.0%}"
    report.require_no_faults("at the steady rate", outcome)
    report.require(
        is_held(outcome),
        f"{rate:,.0f} a second was not held. The bottleneck is "
        f"{bottleneck(outcome, spent, idle, sync)}.",
    )
    return outcome


def ramp(arena: Arena, report: Report, rate: float) -> None:
    """Raises the rate from one that has been held, until it is not."""
    while is_held(outcome := arena.generator.offer(rate + RAMP_STEP, RAMP_SECONDS)):
        rate += RAMP_STEP
    report.require_no_faults("past the highest rate", outcome)
    report.figures[f"Highest rate held for {RAMP_SECONDS} s"] = f"{rate:,.0f}"


def overload(arena: Arena, report: Report, usual_rate: float) -> None:
    """First the workers are too slow, and then the server itself."""
    for name, rate, stall in (
        ("Stalled workers", STALLED_RATE, True),
        ("Flood", FLOOD_RATE, False),
    ):
        outcome = arena.generator.offer(rate, OVERLOAD_SECONDS, stall)
        recovery = arena.generator.offer(usual_rate, OVERLOAD_SECONDS)
        report.figures[f"{name}: acknowledged"] = f"{outcome.completed:,}"
        for status in (429, 503):
            report.figures[f"{name}: refused with {status}"] = f"{outcome.refusals[status]:,}"
        report.figures[f"{name}: other answers"] = f"{outcome.faults.total():,}"
        report.figures[f"{name}: p99 just after (ms)"] = f"{1000 * percentile(recovery, 0.99):,.0f}"
        phase = name.lower()
        report.require_no_faults(f"under the overload '{phase}'", outcome)
        report.require_no_faults(f"after the overload '{phase}'", recovery)
        report.require(outcome.refusals, f"'{phase}' was no overload, as nothing was refused.")
        report.require(is_held(recovery), f"it did not recover from the overload '{phase}'.")


def soak(arena: Arena, report: Report, rate: float, seconds: float) -> None:
    pid, completed, refused = arena.server.pid, 0, 0
    samples: dict[str, list[float]] = {"Memory (MB)": [], "Threads": [], "Open files": []}
    for _ in range(SOAK_SAMPLES):
        outcome = arena.generator.offer(rate, seconds / SOAK_SAMPLES)
        report.require_no_faults("in the soak", outcome)
        completed += outcome.completed
        refused += outcome.refusals.total() + outcome.unsent
        arena.api("leaderboard")
        samples["Memory (MB)"].append(usage.resident_megabytes(pid))
        samples["Threads"].append(usage.threads(pid))
        samples["Open files"].append(usage.open_files(pid))

    report.figures["Battles with votes"] = f"{completed:,}"
    report.require(refused <= completed / 100, f"{refused:,} battles were refused.")
    fifth = SOAK_SAMPLES // 5
    for name, values in samples.items():
        medians = [statistics.median(values[i : i + fifth]) for i in range(0, SOAK_SAMPLES, fifth)]
        digits = 1 if name.startswith("Memory") else 0
        report.figures[f"{name}, by fifths"] = " ".join(f"{m:.{digits}f}" for m in medians)
        if name.startswith("Memory"):
            growth = medians[-1] / medians[1] - 1
            report.figures["  growth since the second"] = f"{growth:+.1%}"
            report.require(growth <= MOST_GROWTH, f"the server's memory grew by {growth:.1%}.")


@contextlib.contextmanager
def arena_on(kind: str, options: argparse.Namespace, program: Path = JOUST) -> Iterator[Arena]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=options.folder)))
        database: Database = Sqlite(folder)
        if kind == "postgres" and options.postgres_url:
            database = given_postgres(options.postgres_url)
        elif kind == "postgres":
            database = stack.enter_context(own_postgres(folder))
        yield stack.enter_context(open_arena(folder, database, options.models, program))


def measure(kind: str, options: argparse.Namespace, sync: float) -> Report:
    with arena_on(kind, options) as arena:
        report = Report(arena.database.name)
        if kind == "postgres":
            durable = "SELECT current_setting('fsync'), current_setting('synchronous_commit')"
            report.require(
                "off" not in arena.database.rows(durable)[0], "it does not sync commits."
            )
        print(f"Offering battles to {report.name}.", file=sys.stderr)
        if options.soak:
            soak(arena, report, options.rate, options.seconds)
        else:
            arena.generator.offer(options.rate / 4, 2)  # Threads and connections are started.
            steady = hold(arena, report, options.rate, options.seconds, sync)
            overload(arena, report, max(steady.completed / steady.seconds / 2, 1))
            if options.ramp:
                ramp(arena, report, options.rate if is_held(steady) else 0)
        differences = arena.audit()
        report.figures["Stored as acknowledged, after a kill"] = "no" if differences else "yes"
        report.require(not differences, f"the database has {'; '.join(differences)}.")
    if options.baseline:
        compare(kind, options, report)
    return report


def compare(kind: str, options: argparse.Namespace, report: Report) -> None:
    """Two new servers get the steady load in turns, as the machine's speed varies by the minute."""
    print(f"Comparing with the baseline, on {report.name}.", file=sys.stderr)
    with arena_on(kind, options) as ours, arena_on(kind, options, options.baseline) as theirs:
        arenas = (ours, theirs)
        for arena in arenas:
            arena.generator.offer(options.rate / 4, 2)
        before = [usage.own_cpu(arena.server.pid) for arena in arenas]
        battles = [0, 0]
        for _ in range(math.ceil(options.seconds / TURN_SECONDS)):
            for side, arena in enumerate(arenas):
                battles[side] += arena.generator.offer(options.rate, TURN_SECONDS).completed
        own, baseline = (
            (usage.own_cpu(arena.server.pid) - start) / max(count, 1)
            for arena, start, count in zip(arenas, before, battles, strict=True)
        )
    ratio = own / baseline
    report.figures["In turns: CPU per battle (ms)"] = f"{1000 * own:.2f}"
    report.figures["In turns: the baseline's (ms)"] = f"{1000 * baseline:.2f}"
    report.figures["CPU per battle, over the baseline's"] = f"{ratio:.2f}"
    report.require(ratio <= MOST_OF_BASELINE, f"a battle takes {ratio:.2f} of the baseline's time.")


def above(least: float, kind: type[float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least < kind(text) < float("inf"):
            raise argparse.ArgumentTypeError(f"it must be above {least}")
        return kind(text)

    return number


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench battle_load", description=__doc__)
    add = parser.add_argument
    add("--soak", action="store_true", help="watch memory, on the databases side by side")
    add("--rate", type=above(0, float), help="battles a second [1000; in a soak, 100]")
    add("--seconds", type=above(0, float), help="at that rate [60; in a soak, 600]")
    add("--models", type=above(1, int), default=10, help="deployed, each with a stub [10]")
    add("--baseline", type=Path, help="the joust program of another build, to compare with")
    add("--ramp", action="store_true", help="also find the highest rate that is held")
    add("--only", choices=["sqlite", "postgres"])
    add("--postgres-url", help="of an empty database, with any password in PGPASSWORD [our own]")
    add("--folder", type=Path, default=BUILD, help="on the disk to use [build]")
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"--folder: there is no folder {options.folder}")
    if options.baseline and (options.soak or options.postgres_url):
        parser.error("--baseline goes with neither --soak nor --postgres-url")
    if options.baseline and not options.baseline.is_file():
        parser.error(f"--baseline: there is no program {options.baseline}")
    options.folder = options.folder.resolve()
    options.rate = options.rate or (100 if options.soak else 1000)
    options.seconds = options.seconds or (600 if options.soak else 60)
    return options


def main() -> None:
    options = read_options()
    kinds = [options.only] if options.only else ["sqlite", "postgres"]
    sync = usage.sync_seconds(options.folder)
    if options.soak:
        with ThreadPoolExecutor() as pool:
            reports = list(pool.map(lambda kind: measure(kind, options, sync), kinds))
    else:
        reports = [measure(kind, options, sync) for kind in kinds]

    print("GENERATION IS STUBBED: the workers give canned replies, and no model runs.")
    print(
        f"{options.rate:,.0f} battles a second for {options.seconds:.0f} s, among {options.models} "
        f"models, on {len(os.sched_getaffinity(0))} processors. A sync takes {1000 * sync:.2f} ms."
    )
    width = 2 + max(len(text) for each in reports for text in (each.name, *each.figures.values()))
    print(" " * 40 + "".join(each.name.rjust(width) for each in reports))
    for row in reports[0].figures:
        print(row.ljust(40) + "".join(each.figures[row].rjust(width) for each in reports))
    if failures := [failure for each in reports for failure in each.failures]:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
