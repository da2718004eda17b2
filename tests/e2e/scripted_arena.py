"""An arena of two hosted models, in which it is known why one loses."""

import contextlib
from urllib.parse import urlencode

from harness import CHAT
from trials import QUICK, Host


def asking(message, **more):
    return CHAT | {"chat_history": [{"sender": "user", "message": message}]} | more


class ScriptedArena:
    """Both models quote the user. `patchy` says nothing if they mention soup."""

    def __init__(self, server, host):
        self.server = server
        self.app = server.new_key("shop", "app")
        self.steady, self.patchy = (
            server.deploy(host.model(name), model_name=name.title(), **QUICK)
            for name in ("steady", "patchy")
        )

    def battle(self, message, winner=None, reason=None, key=None, **more):
        """Gives its id. The winner is steady, patchy, tie, both_bad, or None for no vote."""
        key = key or self.app
        battle = self.server.ok("battles", asking(message, **more), key)
        if winner:
            steady, patchy = "ab" if battle["a"]["text"].startswith("Steady") else "ba"
            side = {"steady": steady, "patchy": patchy}.get(winner, winner)
            self.server.ok(
                f"battles/{battle['battle_id']}/vote", {"winner": side, "reason": reason}, key
            )
        return battle["battle_id"]

    def find(self, key=None, **query):
        page = self.server.ok(f"battles?{urlencode(query, doseq=True)}", key=key)
        return [battle["battle_id"] for battle in page["battles"]]

    def let_patchy_lose_on_soup(self):
        """It wins 26 of 48 battles on bread, and loses all 24 on soup."""
        for i in range(72):
            topic = "soup" if i % 3 == 0 else "bread"
            winner = "patchy" if topic == "bread" and (i % 2 == 0 or i in (1, 5)) else "steady"
            reason = "It said nothing." if topic == "soup" else None
            tags = {"topic": topic, "day": i % 5 < 2}
            self.battle(f"How do I make {topic} number {i}?", winner, reason, user_id=i, tags=tags)


@contextlib.contextmanager
def scripted_arena(server):
    with Host(
        steady=lambda said: f"Steady on: {said}",
        patchy=lambda said: "" if "soup" in said else f"Patchy on: {said}",
    ) as host:
        yield ScriptedArena(server, host)
