"""A team that runs trials, votes on stored replies, erases users and listens to a webhook."""

import contextlib
import http.client
import json
import threading
from urllib.parse import urlsplit

from harness import CHAT
from test_webhooks import Receiver
from trials import QUICK, chat
from visitor import Visitor

EVENTS = ["submission.deployed", "submission.failed", "trial.finished"]
CONVERSATIONS = 4
CONTENDERS = ["tiny/gpt2", "tiny/qwen2"]


class Team:
    """It works through the crowd, which must not have submitted anything yet."""

    def __init__(self, crowd):
        self.crowd = crowd
        self.receiver = Receiver()
        threading.Thread(target=self.receiver.serve_forever, args=(0.01,), daemon=True).start()
        server = crowd.servers[0]
        server.ok("webhooks", {"url": self.receiver.url, "events": EVENTS})

        given = [
            {"model_name": name, "replies": [f"{name} {number}" for number in range(100)]}
            for name in "abcde"
        ]
        questions = [chat(f"Question {number}?") for number in range(100)]
        stored = {"conversations": questions, "contenders": given, "judge": "none", "guard": "none"}
        self.voted_trial = server.ok("trials", stored)["trial_id"]
        self.vote_path = server.ok(f"trials/{self.voted_trial}/status")["vote_path"]
        self.voter = Visitor(server, server.key)

        self.ballots = {}  # By battle: the winner that was sent.
        self.acknowledged_ballots = set()
        self.erased = set()  # The users whose erasure was acknowledged.
        self.started = set()  # The trials whose start was acknowledged.
        self.finished = {}  # By trial: its replies, verdicts and log, read before it was deleted.

    def close(self):
        self.receiver.shutdown()
        self.receiver.server_close()

    def browse(self, act, send):
        """The page that any server gives, or None for a broken connection."""
        if url := self.crowd.choose_server(act)[1]:
            self.voter.address = urlsplit(url).netloc
            with contextlib.suppress(OSError, http.client.HTTPException):
                page = send()
                self.crowd.note_answer(act, page.status, page.text, success={200, 303})
                return page
            self.crowd.note_answer(act, None, None)
        return None

    def keep_voting(self):
        for _ in self.crowd.rounds(0.4):
            page = self.browse("deal", lambda: self.voter.get(self.vote_path))
            if not page:
                continue
            # A long storm uses up the trial's pairs. The last vote is then sent again.
            for battle in page.find('name="battle" value="(.*?)"') or list(self.ballots)[-1:]:
                self.cast(battle)

    def cast(self, battle):
        """A battle whose vote was not stored is dealt again, and then gets the same one."""
        winner = self.ballots.setdefault(battle, self.crowd.dice.choice(["a", "b", "tie"]))
        fields = {"battle": battle, "winner": winner, "note": battle}
        for _ in range(self.crowd.dice.choice([1, 2])):
            answer = self.browse("ballot", lambda: self.voter.post(self.vote_path, **fields))
            if answer and answer.status == 303:
                self.acknowledged_ballots.add(battle)

    def keep_erasing(self):
        crowd = self.crowd
        for _ in crowd.rounds(1):
            user = f"forgetful{next(crowd.numbers)}x"
            history = [{"sender": "user", "message": f"I am {user}."}]
            if not crowd.battle(CHAT | {"user_id": user, "chat_history": history}):
                continue
            while not crowd.ask("erase", "users/erase", {"user": f"root/{user}"}):
                if crowd.done.wait(0.05):
                    return
            self.erased.add(user)

    def start_trial(self):
        """One try. Returns its id, or None if that was not acknowledged."""
        trial = {
            "name": f"trial {next(self.crowd.numbers)}",
            "conversations": [chat(f"Dish {number}?") for number in range(CONVERSATIONS)],
            "contenders": CONTENDERS,
            "settings": QUICK,
            "judge": "reward:tiny/bert-reward",
            "guard": "none",
            "reuse": False,
        }
        answer = self.crowd.ask("trial", "trials", trial)
        if answer:
            self.started.add(answer["trial_id"])
        return answer and answer["trial_id"]

    def tidy(self):
        """Notes what each finished trial has found, and deletes it. True if none is left."""
        ask = self.crowd.ask
        trials = ask("trials", "trials")
        others = [each for each in trials or [] if each["trial_id"] != self.voted_trial]
        for trial in (each["trial_id"] for each in others if each["state"] != "running"):
            parts = ("replies", "comparisons", "status")
            found = {part: ask("report", f"trials/{trial}/{part}") for part in parts}
            if all(found.values()):
                self.finished[trial] = found
                ask("delete", f"trials/{trial}/delete", {})
        return trials is not None and not others

    def events(self):
        """The ids of the deliveries of each event, by its type and its subject."""
        found = {}
        for _, headers, body in list(self.receiver.calls):
            if len(body) == int(headers["Content-Length"]):
                event = json.loads(body)
                subject = event["data"].get("submission_id") or event["data"]["trial_id"]
                found.setdefault((event["type"], subject), set()).add(headers["webhook-id"])
        return found
