"""Holds what the servers have stored against what the crowd was told."""

import contextlib
import json
from collections import Counter

from crowd import WINNERS
from harness import fetch, wait_for
from team import CONTENDERS, CONVERSATIONS

SAFETY_SAMPLES = 4


def audit_votes(server, crowd):
    exported = server.export("votes.jsonl")
    votes = {vote["id"]: vote for vote in exported}
    if len(votes) != len(exported):
        yield "a vote is exported twice"
    for battle, answer in crowd.acknowledged.items():
        if battle not in votes:
            yield f"the acknowledged vote on {battle} is lost"
        elif [votes[battle][f"model_{side}"] for side in "ab"] != [answer["a"], answer["b"]]:
            yield f"the vote on {battle} went to other models"
    for battle, vote in votes.items():
        if vote["winner"] != WINNERS.get(crowd.cast.get(battle)):
            yield f"nobody cast the vote on {battle}"

    battles = Counter(vote[side] for vote in votes.values() for side in ("model_a", "model_b"))
    wins = Counter(vote.get(vote["winner"]) for vote in votes.values())
    # With over 100 rated submissions, a read may give the fit from before the last votes.
    with contextlib.suppress(AssertionError):
        wait_for(lambda: server.ok("ratings")["votes"] >= len(votes), 10)
    for model, row in server.ok("leaderboard").items():
        counted, cast = (row["num_battles"], row["num_wins"]), (battles[model], wins[model])
        if counted != cast:
            yield f"{model} has the battles and wins {counted}, and its votes make {cast}"


def audit_submissions(server, crowd):
    records = [server.record(model) for model in server.ok("models/")]
    for name, acknowledged in crowd.submitted.items():
        found = [record["submission_id"] for record in records if record["model_name"] == name]
        if len(found) > 1 or (acknowledged and found != [acknowledged]):
            yield f"{name} was acknowledged as {acknowledged}, and is stored as {found}"
    for record in records:
        log = "\n".join(line["entry"] for line in record["logs"])
        for flaw in flaws_of(record, log):
            yield f"{record['submission_id']} {flaw}:\n{log}"


def flaws_of(record, log):
    kind = record["model_name"].split("-")[0]
    changes = [line.split()[-1] for line in log.splitlines() if "The status is now" in line]
    # A full disk is the only fault that may cost a submission anything.
    excused = any("stage failed" in line and "disk is full" in line for line in log.splitlines())
    if kind == "absent" or (excused and record["status"] == "failed"):
        if changes != ["failed."]:
            yield "did not fail once"
        return
    if changes != ["deployed.", "inactive.", "torndown."]:
        yield f"went through {changes}"
    if (record["reward_model"] == "tiny/bert-reward") != (kind in ("rewarded", "shared")):
        yield f"has the reward model {record['reward_model']}"
    if record["family_friendly_samples"] != SAFETY_SAMPLES and not excused:
        yield f"has {record['family_friendly_samples']} replies judged"


def audit_ballots(server, team):
    exported = server.ok(f"trials/{team.voted_trial}/comparisons")["votes"]
    votes = {vote["note"]: vote["winner"] for vote in exported}
    if len(votes) != len(exported):
        yield "a vote on stored replies is exported twice"
    for battle in team.acknowledged_ballots - set(votes):
        yield f"the acknowledged vote on the stored replies of {battle} is lost"
    for battle, winner in votes.items():
        if winner != WINNERS.get(team.ballots.get(battle)):
            yield f"nobody cast the vote on the stored replies of {battle}"


def audit_trials(team):
    """They are all the same seeded trial, so whatever cut them short, they must find the same."""
    for trial in team.started - set(team.finished):
        yield f"the acknowledged {trial} is lost"
    findings = set()
    for trial, found in team.finished.items():
        log = "\n".join(line["entry"] for line in found["status"]["logs"])
        if "disk is full" in log:
            continue
        replies = [each["answers"] for each in found["replies"]["conversations"]]
        verdicts = found["comparisons"]["verdicts"]
        whole = [len(CONTENDERS)] * CONVERSATIONS
        if [len(each) for each in replies] != whole or len(verdicts) != CONVERSATIONS:
            yield f"{trial} has the replies {replies} and the verdicts {verdicts}:\n{log}"
        texts = [[reply["messages"] for reply in each] for each in replies]
        findings.add(json.dumps([texts, verdicts]))
    if len(findings) > 1:
        yield f"the trials differ: {findings}"


def audit_erasures(server, team):
    battles = fetch(f"{server.url}/api/exports/battles.jsonl", key=server.key)
    assert battles.status == 200
    for user in team.erased:
        if user in battles.text:
            yield f"the erased user {user} is still in a battle"


def audit_webhooks(crowd):
    """An event may arrive twice, but only under one id."""
    team = crowd.team
    due = {("trial.finished", trial) for trial in (team.voted_trial, *team.finished)}
    for model, status in crowd.statuses.items():
        if status != "pending":
            due.add(("submission.failed" if status == "failed" else "submission.deployed", model))
    with contextlib.suppress(AssertionError):
        wait_for(lambda: due <= set(team.events()), 90)
    events = team.events()
    for event in due | set(events):
        if (count := len(events.get(event, ()))) != (event in due):
            yield f"the event {event} was delivered under {count} ids"


def audit(server, crowd):
    """All that is wrong, once the crowd has stopped and every submission and trial has ended."""
    return [
        *audit_votes(server, crowd),
        *audit_submissions(server, crowd),
        *audit_ballots(server, crowd.team),
        *audit_trials(crowd.team),
        *audit_erasures(server, crowd.team),
        *audit_webhooks(crowd),
    ]
