"""Writes trial files and runs them, with hosted models whose every answer is known."""

import contextlib
import json
import re
import sqlite3

from harness import joust
from upstreams import FakeUpstream, delta

QUICK = {
    "reward_model": "none",
    "generation_params": {"best_of": 1, "max_input_tokens": 60, "max_output_tokens": 6},
}


def chat(*texts):
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[i % 2], "content": t} for i, t in enumerate(texts)]}


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path.name


class Lab:
    """A folder for trial files, and a data folder on which they run without a server."""

    def __init__(self, folder, **env):
        self.folder = folder
        self.data = folder / "data folder"
        self.env = {"JOUST_DATA": self.data, "JOUST_EVALUATIONS": "none"} | env

    def log(self, count, name="logs.jsonl"):
        return write_lines(self.folder / name, (chat(f"Question {i}?") for i in range(count)))

    def write(self, **trial):
        path = self.folder / "trial.yaml"
        path.write_text(json.dumps({"settings": QUICK, "judge": "none"} | trial))
        return path

    def cli(self, *arguments):
        return joust("trial", *arguments, env=self.env)

    def run(self, *flags, status=0, **trial):
        done = self.cli("run", self.write(**trial), "--json", *flags)
        assert done.returncode == status, done.stderr
        self.said = done.stderr
        return json.loads(done.stdout)

    def export(self, report, what):
        lines = self.cli("export", report["trial_id"], what).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.data / "joust.db")) as database:
            return database.execute(sql).fetchall()


def replies_in(question):
    """The two texts that a hosted judge is shown."""
    return re.search(r"\nReply A:\n(.*)\n\nReply B:\n(.*?)\n\n", question, re.S).groups()


def prefers_more_stars(question):
    a, b = (text.count("*") for text in replies_in(question))
    return "A" if a >= b else "B"


class Host(FakeUpstream):
    """Each of its models is a function of the last message. One that gives a tuple refuses."""

    def __init__(self, **models):
        super().__init__()
        self.models = (200, {"data": [{"id": name, "max_model_len": 8000} for name in models]})

        def reply(body):
            answer = models[body["model"]](body["messages"][-1]["content"])
            return answer if isinstance(answer, tuple) else [delta(answer, "stop"), "[DONE]"]

        self.reply = reply

    def model(self, name):
        return f"{self.url}#{name}"

    def asked(self, name):
        return [body["messages"] for body in self.streams if body["model"] == name]


def starred_host(**more):
    """`judge` puts `three` above `two` above `one`, whose replies are equally long."""
    return Host(
        one=lambda _: "So fine *--",
        two=lambda _: "So fine **-",
        three=lambda _: "So fine ***",
        judge=prefers_more_stars,
        **more,
    )
