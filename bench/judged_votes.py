"""Measures `joust rate --judged`, `--cluster` and `--screen` on real votes.

The votes are CSV with the columns left, right, winner, prompt and worker, as LLMFAO publishes them.
The verdicts are a judge's on the same models.
"""

import argparse
import csv
import json
import math
import random
import re
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from programs import JOUST

Vote = dict[str, str]
Ratings = dict[str, dict[str, float]]


class Rater:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "votes.csv"

    def run(self, votes: Sequence[Vote], *flags: str | Path) -> subprocess.CompletedProcess[str]:
        with self.file.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(votes[0]))
            writer.writeheader()
            writer.writerows(votes)
        command = [JOUST, "rate", self.file, "--json", *flags]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    def __call__(self, votes: Sequence[Vote], *flags: str | Path) -> Ratings:
        ratings = json.loads(self.run(votes, *flags).stdout)
        return {
            name: model | {"margin": model["interval"][1] - model["rating"]}
            for name, model in ratings.items()
            if model["rating"] is not None
        }


def error(found: Ratings, field: str, truth: Ratings) -> float:
    """The root mean square, once both have the same mean."""
    return statistics.pstdev(found[m][field] - truth[m]["rating"] for m in found if m in truth)


def compare_errors(rate: Rater, votes: list[Vote], judges: Sequence[Path], runs: int) -> None:
    print("Error in points, against the plain fit of the votes that were not drawn")
    print(f"{'Votes':>6}{'Plain':>8}" + "".join(f"  {judge.name}" for judge in judges))
    for count in (250, 500, 1000):
        rows = []
        for _ in range(runs):
            random.shuffle(votes)
            drawn, truth = votes[:count], rate(votes[count:])
            judged = [error(rate(drawn, "--judged", j), "estimate", truth) for j in judges]
            rows.append([error(rate(drawn), "rating", truth), *judged])
        plain, *means = (statistics.fmean(column) for column in zip(*rows, strict=True))
        cells = (f"{mean:{len(j.name) + 2}.1f}" for mean, j in zip(means, judges, strict=True))
        print(f"{count:6}{plain:8.1f}" + "".join(cells))


def agreement(one: Ratings, other: Ratings) -> float:
    """The share of models whose two ratings differ by less than their intervals allow."""
    both = [model for model in one if model in other]
    shift = statistics.fmean(one[m]["rating"] - other[m]["rating"] for m in both)
    return statistics.fmean(
        abs(one[m]["rating"] - other[m]["rating"] - shift)
        <= math.hypot(one[m]["margin"], other[m]["margin"])
        for m in both
    )


def compare_halves(rate: Rater, votes: list[Vote], runs: int) -> None:
    clusterings = [(), ("prompt",), ("worker",), ("prompt", "worker")]
    print("Coverage on split halves, by what is clustered")
    print(f"{'Split by':<10}" + "".join(f"{' and '.join(c) or 'nothing':>19}" for c in clusterings))
    for column in ("prompt", "worker"):
        values = sorted({vote[column] for vote in votes})
        rows = []
        for _ in range(runs):
            first = set(random.sample(values, len(values) // 2))
            halves = [[v for v in votes if (v[column] in first) == side] for side in (True, False)]
            flags = ([f"--cluster={name}" for name in names] for names in clusterings)
            rows.append([agreement(*(rate(half, *each) for half in halves)) for each in flags])
        means = (statistics.fmean(shares) for shares in zip(*rows, strict=True))
        print(f"{column:<10}" + "".join(f"{mean:19.1%}" for mean in means))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench judged_votes", description=__doc__)
    parser.add_argument("votes", type=Path)
    parser.add_argument("verdicts", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    random.seed(1)
    with options.votes.open(newline="") as file:
        votes = list(csv.DictReader(file))
    with tempfile.TemporaryDirectory() as folder:
        rate = Rater(Path(folder))
        said = rate.run(votes, "--screen").stderr
        print(*re.findall(r"(?:The votes of|Screening flagged).*", said), sep="\n")
        compare_errors(rate, votes, options.verdicts, options.runs)
        compare_halves(rate, votes, options.runs)


if __name__ == "__main__":
    main()
