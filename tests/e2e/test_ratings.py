import gzip
import json
from pathlib import Path

import pytest
from harness import ROOT, joust

PUBLIC_VOTES = ROOT.parent / "shared" / "data" / "votes"


@pytest.fixture
def votes(tmp_path: Path) -> Path:
    path = tmp_path / "votes.csv"
    path.write_text("model_a,model_b,winner,count\nx,y,model_a,100\nx,y,model_b,10\n")
    return path


def test_rate(votes: Path) -> None:
    ratings = json.loads(joust("rate", votes, "--json").stdout)
    assert (round(ratings["x"]["rating"]), round(ratings["y"]["rating"])) == (1200, 800)
    assert ratings["y"]["rank_range"] == [2, 2]
    assert joust("rate", votes).stdout.splitlines()[1].split()[:2] == ["x", "1200.0"]


def test_rate_from_an_anchor(votes: Path) -> None:
    ratings = json.loads(joust("rate", votes, "--json", "--anchor", "y").stdout)
    assert ratings["y"]["interval"] == [1114, 1114]
    assert ratings["x"]["rating"] == pytest.approx(1514)
    table = joust("rate", votes, "--anchor", "y", "--anchor-rating", "0").stdout
    assert table.splitlines()[1].split()[:2] == ["x", "400.0"]
    refused = joust("rate", votes, "--anchor", "z")
    assert refused.returncode == 2
    assert "The anchor 'z' has no votes" in refused.stderr


def test_rate_a_gzipped_file_with_other_columns(votes: Path) -> None:
    table = "One;Two;Best;Times;Weight\r\nx;y;x;100;1\r\nx;y;y;10;3\r\n"
    votes.write_bytes(gzip.compress(table.encode("utf-16")))
    refused = joust("rate", votes)
    assert refused.returncode == 2
    assert "'One', 'Two', 'Best', 'Times', 'Weight', with no model_a" in refused.stderr
    columns = ("--columns", "model_a=One,model_b=Two,winner=Best", "--columns", "count=Times")
    rated = joust("rate", *columns, votes, "--json")
    assert json.loads(rated.stdout)["x"]["rating"] == pytest.approx(1200)
    assert "not used: 'Weight'" in rated.stderr


def test_rate_refuses_more_models_than_it_can_fit(votes: Path) -> None:
    votes.write_text("left,right,winner\n" + "".join(f"a{i},b{i},tie\n" for i in range(2501)))
    assert "5002 models, and the limit is 5000" in joust("rate", votes).stderr


@pytest.mark.skipif(not PUBLIC_VOTES.is_dir(), reason="the public votes are not on this machine")
@pytest.mark.parametrize("name", ["llmfao-crowd", "llmfao-crowd.as-published", "vicuna80-human"])
def test_public_votes_rate_as_in_statsmodels(name: str) -> None:
    expected = json.loads((PUBLIC_VOTES / f"{name.split('.')[0]}.expected.json").read_text())
    ratings = json.loads(joust("rate", PUBLIC_VOTES / f"{name}.csv", "--json").stdout)
    assert ratings.keys() == expected.keys()
    for model, rating in ratings.items():
        assert rating["rating"] == pytest.approx(expected[model]["rating"], abs=0.01)
        assert rating["se"] == pytest.approx(expected[model]["se_robust"], rel=0.01)


def test_rate_with_a_judge_rates_a_model_that_only_the_judge_knows(votes: Path) -> None:
    verdicts = votes.with_name("verdicts.jsonl")
    rows = [("x", "y", 70, 30), ("z", "x", 70, 30)]
    verdicts.write_text(
        "".join(
            json.dumps({"model_a": a, "model_b": b, "winner": side, "count": count}) + "\n"
            for a, b, *counts in rows
            for side, count in zip("ab", counts, strict=True)
        )
    )
    rated = joust("rate", votes, "--judged", verdicts, "--json", check=True)
    ratings = json.loads(rated.stdout)
    assert "has nothing on 1 of the models, such as 'z'" in rated.stderr
    assert (ratings["x"]["rating"], ratings["z"]["rating"]) == (pytest.approx(1200), None)
    assert ratings["z"]["estimate"] > ratings["x"]["estimate"] > 1150
    assert ratings["z"]["estimate_se"] > 3 * ratings["x"]["estimate_se"]
    assert sum(each["p_best"] for each in ratings.values()) == pytest.approx(1)
    assert "z " in joust("rate", votes, "--judged", verdicts).stdout.splitlines()[-1]

    verdicts.write_text("left,right,winner\nX-1,Y-1,left\n")
    assert "No model is in both files" in joust("rate", votes, "--judged", verdicts).stderr
    verdicts.write_text("one,two,winner\nx,y,left\n")
    assert "--judged-columns model_a=" in joust("rate", votes, "--judged", verdicts).stderr


def test_rate_screens_and_clusters_by_the_same_column(votes: Path) -> None:
    rows = [
        f"{pair},{winner},{5 + (voter % 3 if winner == 'a' else 0) * 4},v{voter},{pair[0]}"
        for voter in range(9)
        for pair in ("x,y", "y,z", "z,x")
        for winner in "ab"
    ]
    header = "model_a,model_b,winner,count,Worker,prompt\n"
    votes.write_text(header + "\n".join(rows))
    honest = json.loads(joust("rate", votes, "--json", "--cluster", "worker").stdout)
    rows += ["x,y,a,20,eve,x", "y,z,skipped,40,eve,y", "z,x,b,20,eve,z"]
    votes.write_text(header + "\n".join(rows))
    rated = joust("rate", votes, "--json", "--screen", "--cluster", "worker", check=True)
    assert (
        "The votes of eve are left out. They voted on 40 of the 40 battles with x" in rated.stderr
    )
    for model, rating in json.loads(rated.stdout).items():
        assert rating["interval"] == pytest.approx(honest[model]["interval"])

    plain = json.loads(joust("rate", votes, "--json").stdout)["x"]
    both = joust("rate", votes, "--json", "--cluster", "worker", "--cluster", "prompt")
    assert json.loads(both.stdout)["x"]["rating"] == plain["rating"] > 1015
    assert json.loads(both.stdout)["x"]["se"] > 1.5 * plain["se"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--screen", "has no column 'judge'"),
        ("--cluster topic", "has no column 'topic'"),
        ("--cluster a --cluster b --cluster c", "Give one or two"),
        ("--cluster topic --cluster Topic", "names 'topic' twice"),
    ],
)
def test_rate_refuses_columns_that_it_cannot_use(votes: Path, flags: str, message: str) -> None:
    refused = joust("rate", votes, *flags.split())
    assert refused.returncode == 2
    assert message in refused.stderr


@pytest.mark.parametrize(
    ("flags", "figure", "rows"),
    [
        ("selection --grid 2x3 --judge 0.9", "good_picks", 1),
        ("ring --models 4 --voters 20 --ring 2 --ring-share 0.2", "ring_flagged", 3),
        ("champion --models 2 --gap 200", "took_over", 1),
    ],
)
def test_simulate_decisions(flags: str, figure: str, rows: int) -> None:
    said = joust("simulate", "--runs=4", "--votes=2000", "--json", "--scenario", *flags.split())
    assert len(json.loads(said.stdout)) == rows
    assert json.loads(said.stdout)[-1][figure] >= 0.75


def test_simulate() -> None:
    small = ["simulate", "--models", "5", "--runs", "4"]
    rows = json.loads(joust(*small, "--votes", "600", "--json").stdout)
    assert [(row["pairing"], row["votes"]) for row in rows] == [
        (pairing, votes) for pairing in ("uniform", "adaptive") for votes in (60, 100, 200, 600)
    ]
    hopeless = ["--scenario", "newcomer", "--gap", "300", "--pairing", "uniform"]
    row = joust(*small, *hopeless).stdout.splitlines()[-1]
    assert row.split()[:3] == ["uniform", "300.0", "100.0%"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--models 1", "Give a whole number from 2 to 1000"),
        ("--spread nan", "Give a number from 0 to 1000"),
        ("--votes 500", "Give --votes 2000 or more"),
        ("--judge 0.9", "are for --scenario selection"),
        ("--scenario ring", "Add --voters 200"),
        ("--pairing swiss", "Choose adaptive or uniform"),
        ("--scenario retirement --models 3", "Keeping 3 of 3 models retires none"),
    ],
)
def test_simulate_refuses_bad_flags(flags: str, message: str) -> None:
    refused = joust("simulate", *flags.split())
    assert refused.returncode == 2
    assert message in refused.stderr
