"""Every route, with every kind of caller. The answers are held to the OpenAPI description."""

import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from fake_hub import FakeHub
from harness import CHAT, Server, fetch, joust, scrape
from openapi import Description
from openapi_spec_validator import OpenAPIV31SpecValidator
from visitor import Visitor

DESCRIBED = ("/api/", "/v1/", "/arena/", "/metrics")
MESSAGES = [{"role": "user", "content": "Hello!"}]
CARD = {"name": "Pip", "description": "A cook."}

# The developer `owner` has the submissions, and `app` the battles and replies. Their keys share a
# name, so that only the role sets them apart.
ADMIN = {"admin"}
OWNER = {"owner"} | ADMIN
DEVELOPERS = {"rival"} | OWNER
APPS = {"app", "other app"} | ADMIN
KEYS = DEVELOPERS | APPS
ANYONE = {"nobody", "forger"} | KEYS
OPEN_WHEN_PRIVATE = {"/api/health", "/login", "/assets/{}"}


class World:
    """A server with something of every kind on it."""

    def __init__(self, server, is_private):
        self.server = server
        self.is_private = is_private
        self.description = Description(server.url, server.key)
        self.numbers = itertools.count()
        self.keys = {
            "nobody": None,
            "forger": "jk_" + "0" * 48,
            "rival": server.new_key("bob", "developer"),
            "other app": server.new_key("shop", "app"),
            "app": server.new_key("ann", "app"),
            "owner": server.new_key("ann", "developer"),
            "admin": server.key,
        }
        self.visitors = {
            caller: Visitor(server, key if caller in KEYS else None)
            for caller, key in self.keys.items()
        }
        self.visitors["forger"].cookie = f"joust_login={server.key}"
        quick = {"best_of": 2, "max_output_tokens": 4, "max_input_tokens": 100}
        models = [
            server.submit("tiny/llama", self.keys["owner"], generation_params=quick)
            for _ in range(5)
        ]
        self.model, self.second, *self.arms, self.spare = models
        for model in models:
            assert server.settled(model)["status"] == "deployed"
        for model in models[1:]:
            server.ok(f"models/{model}/cancel", {})
        server.evaluated(self.model)

        self.experiment = self.new_experiment()
        self.trial = self.new_trial()
        self.reward = self.as_owner("rewards", self.reward_draft())["name"]
        chat = self.as_app(f"experiments/{self.experiment}/chat", CHAT | {"user_id": 7})
        for reply in (chat["reply_id"], self.new_reply()):
            self.as_app(f"replies/{reply}/feedback", {"thumbs_up": True, "text": "Good."})
        for winner in ("a", "b", "tie") * 6:
            self.as_app(f"battles/{self.new_battle()}/vote", {"winner": winner})

    def new_trial(self):
        return self.as_owner("trials", self.trial_draft())["trial_id"]

    def trial_draft(self):
        """Its replies are given, so it has finished at once."""
        given = [{"model_name": name, "replies": [name]} for name in ("one", "two")]
        return {"conversations": [CHAT], "contenders": given, "judge": "none", "guard": "none"}

    def invite(self):
        return self.as_owner(f"trials/{self.trial}/status")["vote_path"].rpartition("/")[2]

    def as_owner(self, path, body=None):
        return self.server.ok(path, body, self.keys["owner"])

    def as_app(self, path, body=None):
        return self.server.ok(path, body, self.keys["app"])

    def new_battle(self):
        return self.as_app("battles", CHAT | {"user_id": "eve", "tags": {"plan": "free"}})[
            "battle_id"
        ]

    def new_voted_battle(self):
        battle = self.new_battle()
        self.as_app(f"battles/{battle}/vote", {"winner": "tie", "reason": "Alike."})
        return battle

    def new_visitor_battle(self):
        return json.loads(self.visitors["admin"].call("/arena/battles", CHAT).text)["battle_id"]

    def new_webhook(self):
        for each in self.server.ok("webhooks")["webhooks"][1:]:  # Their number is limited.
            self.server.ok(f"webhooks/{each['webhook_id']}/remove", {})
        return self.server.ok("webhooks", self.webhook_draft())["webhook_id"]

    def webhook_draft(self):
        """The server calls a route of its own, which refuses."""
        return {"url": f"{self.server.url}/api/health", "events": ["submission.retired"]}

    def new_character(self):
        return {"name": self.server.ok("characters", CARD)["name"]}

    def new_reply(self):
        return self.as_app(f"models/{self.model}/chat", CHAT)["reply_id"]

    def new_experiment(self):
        return self.as_owner("experiments", self.experiment_draft())["name"]

    def deactivated(self, model):
        self.as_owner(f"models/{model}/deactivate", {})
        return model

    def new_inactive(self):
        return self.deactivated(self.server.submit("tiny/llama", self.keys["owner"]))

    def new_failed(self):
        model = self.server.submit("no/such", self.keys["owner"])
        return self.server.settled(model)["submission_id"]

    def new_reward(self):
        return self.as_owner("rewards", self.reward_draft())["name"]

    def experiment_draft(self):
        return {"name": f"e{next(self.numbers)}", "arms": [{"submission": a} for a in self.arms]}

    def reward_draft(self):
        head = {"base_repo": "a/b", "base_commit": "0" * 40, "context_tokens": 64, "weights": [1]}
        return {"name": f"r{next(self.numbers)}", "head": head}

    def experiment_form(self):
        control, variant = self.arms
        return {"name": f"e{next(self.numbers)}", "control": control, "variant": variant}

    def new_key_id(self):
        self.server.new_key("passing", "app")
        return joust("keys", "list", env=self.server.env).stdout.splitlines()[-1].split()[2]

    def blend_draft(self):
        return {"submissions": [self.model, self.second]}


@dataclass
class Row:
    method: str
    pattern: str
    allowed: set[str]
    # These two are asked for anew before each caller's try.
    parameter: Callable[[World], str] = lambda world: world.model
    body: object = None  # Or a function of the world.
    hidden_from: set[str] = frozenset()  # They have the role, and are told that it does not exist.
    success: int = 200
    without_key: int = 401

    @property
    def route(self):
        return self.method, self.pattern

    def status_for(self, caller, world):
        if world.is_private and caller not in KEYS and self.pattern not in OPEN_WHEN_PRIVATE:
            return self.without_key
        if caller in self.allowed:
            return self.success
        if caller in self.hidden_from:
            return 404
        return 403 if caller in KEYS else self.without_key

    def fill(self, world):
        path = self.pattern.format(self.parameter(world))
        return path, self.body(world) if callable(self.body) else self.body


def get(pattern, allowed, parameter=Row.parameter):
    return Row("GET", pattern, allowed, parameter)


def post(pattern, allowed, body, parameter=Row.parameter, **more):
    return Row("POST", pattern, allowed, parameter, body, **more)


def page(pattern, allowed, parameter=Row.parameter):
    return Row("GET", pattern, allowed, parameter, without_key=303)


def form(pattern, allowed, body, parameter=Row.parameter, success=303):
    return post(pattern, allowed, body, parameter, success=success)


ACTIONS = {
    "deactivate": lambda world: world.spare,
    "redeploy": lambda world: world.deactivated(world.spare),
    "teardown": World.new_inactive,
    "evaluate": lambda world: world.second,
    "reevaluate": lambda world: world.second,
    "cancel": lambda world: world.second,
}
ONLY_ITS_APP = {"allowed": {"app"}, "hidden_from": APPS}
BATTLES_READERS = {
    "allowed": {"app"} | OWNER,
    "parameter": World.new_voted_battle,
    "hidden_from": KEYS,
}
TABLE = [
    get("/api/health", ANYONE),
    get("/api/openapi.json", ANYONE),
    get("/metrics", ANYONE),
    # Submissions.
    post("/api/models/submit", DEVELOPERS, {"model_repo": "no/such"}),
    post("/api/models/submit_blend", OWNER, World.blend_draft),
    post("/api/models/submit_function", DEVELOPERS, {}, success=422),
    post("/api/models/{}/resubmit", OWNER, {"model_repo": "no/such"}),
    get("/api/models", DEVELOPERS),
    get("/api/models/", DEVELOPERS),
    get("/api/models/{}", OWNER),
    get("/api/models/{}/flagged", OWNER),
    get("/api/models/{}/source", OWNER),
    get("/api/models/{}/weights", OWNER),
    get("/api/models/{}/evidence", ANYONE),
    post("/api/models/{}/audience", OWNER, {"private": False}),
    post("/api/models/{}/delete", OWNER, {}, World.new_failed),
    *(get(f"/api/models/{{}}/{action}", OWNER, on) for action, on in ACTIONS.items()),
    *(post(f"/api/models/{{}}/{action}", OWNER, {}, on) for action, on in ACTIONS.items()),
    # Chats.
    post("/api/models/{}/chat", KEYS, CHAT),
    post(
        "/api/replies/{}/feedback",
        body={"retried": True},
        parameter=World.new_reply,
        **ONLY_ITS_APP,
    ),
    get("/api/feedback/{}", OWNER),
    post("/v1/chat/completions", KEYS, {"model": "champion", "messages": MESSAGES}),
    post("/v1/completions", KEYS, {"model": "champion", "prompt": "Hi", "logprobs": 1}),
    get("/v1/models", KEYS),
    get("/v1/models/{}", KEYS),
    # Battles.
    post("/api/battles", APPS, CHAT),
    post("/api/battles/{}/vote", body={"winner": "a"}, parameter=World.new_battle, **ONLY_ITS_APP),
    post("/arena/battles", ANYONE, CHAT),
    post("/arena/battles/{}/vote", ANYONE, {"winner": "b"}, World.new_visitor_battle),
    post("/arena/character", ANYONE, CARD),
    get("/api/battles", KEYS),
    Row("GET", "/api/battles/{}", **BATTLES_READERS),
    get("/api/exports/{}", KEYS, lambda _: "battles.jsonl"),
    get("/api/ratings/slices", KEYS),
    post("/api/characters", ADMIN, CARD),
    get("/api/characters", ANYONE),
    post("/api/characters/remove", ADMIN, World.new_character),
    # Ratings and votes.
    get("/api/leaderboard", ANYONE),
    get("/api/latest_leaderboard", ANYONE),
    get("/api/competitions", ANYONE),
    get("/api/ratings", ANYONE),
    get("/api/ratings/history/{}", ANYONE),
    get("/api/ratings/matrix", ANYONE),
    get("/api/retirement", ANYONE),
    get("/api/exports/{}", ADMIN, lambda _: "votes.csv"),
    post("/api/voters/exclude", ADMIN, {"voter": "ann/eve", "reason": "A test."}),
    get("/api/voters/excluded", ADMIN),
    post("/api/voters/include", ADMIN, {"voter": "ann/eve"}),
    post("/api/voters/trust", ADMIN, {"voter": "ann/eve"}),
    post("/api/voters/untrust", ADMIN, {"voter": "ann/eve"}),
    get("/api/voters", ADMIN),
    get("/api/champion", ANYONE),
    post("/api/champion/set", ADMIN, {"submission_id": "tiny-llama_v2", "reason": "A test."}),
    post("/api/champion/pin", ADMIN, {}),
    post("/api/champion/unpin", ADMIN, {}),
    post("/api/champion/rollback", ADMIN, {}),
    # Trials.
    post("/api/trials", DEVELOPERS, World.trial_draft),
    post("/api/trial-cost", DEVELOPERS, World.trial_draft),
    get("/api/trials", DEVELOPERS),
    *(
        get(f"/api/trials/{{}}{part}", OWNER, lambda world: world.trial)
        for part in ("", "/status", "/replies", "/comparisons")
    ),
    post("/api/trials/{}/cancel", OWNER, {}, World.new_trial),
    post("/api/trials/{}/delete", OWNER, {}, World.new_trial),
    post("/api/trials/{}/promote", OWNER, {"top": 1}, World.new_trial),
    # Experiments and reward models.
    post("/api/experiments", OWNER, World.experiment_draft),
    get("/api/experiments", DEVELOPERS),
    post("/api/experiments/{}/chat", APPS, CHAT | {"user_id": 1}, lambda world: world.experiment),
    post(
        "/api/experiments/{}/metrics",
        body={"user_id": 7, "metric": "tip", "value": 2},
        parameter=lambda world: world.experiment,
        **ONLY_ITS_APP,
    ),
    get("/api/experiments/{}", OWNER, lambda world: world.experiment),
    post("/api/experiments/{}/stop", OWNER, {}, World.new_experiment),
    post("/api/rewards", DEVELOPERS, World.reward_draft),
    get("/api/rewards", DEVELOPERS),
    get("/api/rewards/{}", DEVELOPERS, lambda world: world.reward),
    post("/api/rewards/{}/delete", OWNER, {}, World.new_reward),
    # Users and webhooks.
    post("/api/users/export", {"app"} | ADMIN, {"user": "ann/7"}),
    post("/api/users/erase", {"app"} | ADMIN, {"user": "ann/1"}),
    post("/api/webhooks", ADMIN, World.webhook_draft),
    post("/api/webhooks/{}/test", ADMIN, {}, World.new_webhook),
    get("/api/webhooks", ADMIN),
    post("/api/webhooks/{}/remove", ADMIN, {}, World.new_webhook),
]
# These know a caller by the cookie of a login, and by nothing else.
CONSOLE = [
    page("/", ANYONE),
    page("/arena", ANYONE),
    page("/compare", ANYONE),
    page("/battles", KEYS),
    Row("GET", "/battles/{}", without_key=303, **BATTLES_READERS),
    page("/slices", KEYS),
    page("/login", ANYONE),
    page("/assets/{}", ANYONE, lambda _: "style.css"),
    page("/models/{}", ANYONE),
    post("/models/{}/chat", KEYS, CHAT),
    *(form(f"/models/{{}}/{action}", OWNER, {}, on) for action, on in ACTIONS.items()),
    form("/models/{}/delete", OWNER, {}, World.new_failed),
    page("/submit", DEVELOPERS),
    form("/submit", DEVELOPERS, {"model_repo": "no/such"}),
    post("/submit/preview", KEYS, {}),
    page("/blend", DEVELOPERS),
    form("/blend", OWNER, lambda world: {"member": [world.model, world.second]}),
    page("/trials", DEVELOPERS),
    *(
        page(f"/trials/{{}}{part}", OWNER, lambda world: world.trial)
        for part in ("", "/report.html", "/replies")
    ),
    form("/trials/{}/cancel", OWNER, {}, World.new_trial),
    form("/trials/{}/promote", OWNER, {}, World.new_trial, success=200),
    page("/trial-votes/{}", KEYS, World.invite),
    form("/trial-votes/{}", KEYS, {"winner": "skip"}, World.invite),
    page("/experiments", DEVELOPERS),
    form("/experiments", OWNER, World.experiment_form),
    page("/experiments/{}", OWNER, lambda world: world.experiment),
    form("/experiments/{}/stop", OWNER, {}, World.new_experiment),
    page("/admin", ADMIN),
    form("/admin/voters/include", ADMIN, {"digest": "0"}),
    post("/admin/characters", ADMIN, CARD),
    form("/admin/characters/remove", ADMIN, {"digest": "0"}),
    form("/admin/keys", ADMIN, {"name": "new", "role": "app"}, success=200),
    form("/admin/keys/{}/revoke", ADMIN, {}, World.new_key_id),
]
DOORS = {("POST", "/login"), ("POST", "/logout")}


@pytest.fixture(scope="module", params=[False, True], ids=["public", "private"])
def world(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("access")
    settings = {
        "JOUST_REWARD_MODELS": "tiny/bert-reward",
        "JOUST_GUARD_MODELS": "tiny/qwen3-classifier",
        "JOUST_PROFILE_TIME": "0.5",
        "JOUST_SAFETY_SAMPLES": "8",
        "JOUST_RETIREMENT": "dry_run",
        "JOUST_OWNERS_READ": "all",
        "JOUST_PRIVATE": "on" if request.param else "off",
    }
    with FakeHub(folder / "hub") as hub, Server(folder, **settings, **hub.env) as server:
        yield World(server, request.param)


@pytest.fixture(scope="module")
def routes(world):
    """Each has a gauge from the start."""
    samples = scrape(world.server.url, world.server.key)["joust_http_requests_in_flight"]
    return {(sample.labels["method"], sample.labels["route"]) for sample in samples}


def test_the_table_has_every_route(routes):
    assert {row.route for row in TABLE + CONSOLE} | DOORS == routes


def test_the_description_is_valid_and_has_every_route(world, routes):
    document = world.description.document
    OpenAPIV31SpecValidator(document).validate()
    assert set(world.description.operations) == {r for r in routes if r[1].startswith(DESCRIBED)}
    assert document["info"]["version"] in joust("--version").stdout.split()


@pytest.mark.parametrize("row", TABLE, ids=lambda row: " ".join(row.route))
def test_only_those_who_may_get_through(world, row):
    for caller, key in world.keys.items():
        path, body = row.fill(world)
        if world.is_private and path.startswith("/arena/"):  # These then take a login.
            response = world.visitors[caller].call(path, body)
        else:
            response = fetch(world.server.url + path, body, key)
        assert response.status == row.status_for(caller, world), (caller, response.text)
        world.description.check_request(row.route, body)
        world.description.check_response(row.route, response)
        assert world.description.is_public(row.route) == ("nobody" in row.allowed)


@pytest.mark.parametrize("row", CONSOLE, ids=lambda row: " ".join(row.route))
def test_only_those_who_may_get_through_the_console(world, row):
    for caller, visitor in world.visitors.items():
        path, body = row.fill(world)
        if row.method == "GET":
            response = visitor.get(path)
        else:
            assert visitor.post(path, csrf="").status == (403 if caller in KEYS else 401), caller
            response = (
                visitor.call(path, body) if body in (CHAT, CARD) else visitor.post(path, **body)
            )
        assert response.status == row.status_for(caller, world), (caller, response.text)


def test_only_a_key_opens_a_login_and_only_its_holder_ends_it(world):
    for caller, key in world.keys.items():
        visitor, status = Visitor(world.server), 303 if caller in KEYS else 401
        assert visitor.post("/login", key=key or "").status == status
        visitor.get("/login")
        assert visitor.post("/logout", csrf="").status == (403 if caller in KEYS else 401)
        assert visitor.post("/logout").status == status


@pytest.mark.parametrize("action", ACTIONS)
def test_a_get_that_changes_state_takes_only_a_bearer_key_and_no_head(world, action):
    key = world.keys["owner"]
    url = f"{world.server.url}/api/models/{world.model}/{action}"
    log = world.server.log(world.model)
    names = ("key", "token", "access_token", "developer_key")
    assert fetch(url + "?" + "&".join(f"{name}={key}" for name in names)).status == 401
    assert fetch(url, headers={"Cookie": "; ".join(f"{n}={key}" for n in names)}).status == 401
    assert fetch(url, key=key, method="HEAD").status == 405
    assert world.server.log(world.model) == log


def test_head_is_a_get_without_the_body_where_nothing_changes(world):
    response = fetch(f"{world.server.url}/api/leaderboard", key=world.server.key, method="HEAD")
    assert (response.status, response.text) == (200, "")


def test_a_page_that_refuses_a_stranger_shows_them_nothing(world):
    for path in ("/login", "/no/such/page", "/trials/x"):
        page = world.visitors["nobody"].send("GET", path, headers={"Accept": "text/html"})
        assert "tiny" not in page.text
