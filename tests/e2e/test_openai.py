"""The `openai` package against a real server and a real worker."""

import fcntl
import itertools

import openai
import pytest
from fake_hub import FakeHub
from harness import CHAT, TINY, Daemon, Server, joust, standing, wait_for

# The same conversation as CHAT.
MESSAGES = [
    {"role": "system", "content": "Pip is a cook."},
    {"role": "user", "content": "How do I boil an egg?"},
]
PIP = {"bot_name": "Pip"}
QUICK = {"max_input_tokens": 100, "max_output_tokens": 24}
CHATML = {
    "memory_template": "<|im_start|>system\n{memory}<|im_end|>\n",
    "prompt_template": "",
    "user_template": "<|im_start|>user\n{message}<|im_end|>\n",
    "bot_template": "<|im_start|>assistant\n{message}<|im_end|>\n",
    "response_template": "<|im_start|>assistant\n",
}


def client_of(daemon, key):
    """It checks every answer against the package's own types."""
    return openai.OpenAI(
        base_url=f"{daemon.url}/v1",
        api_key=key,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


def chat(client, model, messages=MESSAGES, **options):
    return client.chat.completions.create(model=model, messages=messages, **options)


def pieces(stream):
    return [each.delta.content for chunk in stream for each in chunk.choices if each.delta.content]


def is_idle(traffic_lock):
    """A worker holds this lock for as long as it has a live request."""
    with traffic_lock.open("r+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
        return True


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openai")
    settings = {"JOUST_EVALUATIONS": "none", "JOUST_REWARD_MODELS": "tiny/bert-reward"}
    with FakeHub(folder / "hf") as hub, Server(folder, **settings, **hub.env) as server:
        yield server


@pytest.fixture(scope="module")
def model(shared):
    return shared.deploy("tiny/gpt2", generation_params=QUICK)


@pytest.fixture(scope="module")
def client(shared):
    with client_of(shared, shared.new_key("shop", "app")) as client:
        yield client


def test_a_completion_is_the_chat_with_the_same_seed(shared, client, model):
    native = shared.ok(f"models/{model}/chat", CHAT | {"seed": 7})
    completion = chat(client, model, seed=7, extra_body=PIP)
    (choice,) = completion.choices
    assert (completion.object, completion.model) == ("chat.completion", model)
    assert choice.message.content == native["model_output"] != ""
    usage = completion.usage
    assert usage.prompt_tokens == native["input_tokens"]
    assert usage.total_tokens - usage.prompt_tokens == usage.completion_tokens <= 24

    ranked = sorted(native["candidates"], key=standing)
    three = chat(client, model, seed=7, n=3, extra_body=PIP).choices
    assert [each.message.content for each in three] == [each["text"] for each in ranked[:-4:-1]]


def test_a_stream_is_the_plain_reply_whatever_the_stop_words_and_the_bytes(client, model):
    """A tiny model writes random bytes, which makes for cut characters and false starts."""
    reasons, most = set(), 0
    for seed, best_of in itertools.product(range(15), (1, 2)):
        options = {
            "seed": seed,
            "stop": ["e t", "ea", " a"],
            "max_tokens": 40,
            "extra_body": {"best_of": best_of, "top_k": 0},
        }
        plain = chat(client, model, **options)
        *chunks, last = chat(
            client, model, stream=True, stream_options={"include_usage": True}, **options
        )
        assert "".join(pieces(chunks)) == plain.choices[0].message.content
        assert chunks[0].choices[0].delta.role == "assistant"
        assert chunks[-1].choices[0].finish_reason == plain.choices[0].finish_reason
        assert (last.choices, last.usage) == ([], plain.usage)
        assert {chunk.id for chunk in chunks} == {last.id}
        assert best_of == 1 or len(pieces(chunks)) <= 1
        reasons.add(plain.choices[0].finish_reason)
        most = max(most, len(pieces(chunks)))
    assert reasons == {"stop", "length"}
    assert most > 10


def test_feedback_follows_under_the_completions_id(shared, client, model):
    with client.chat.completions.stream(model=model, messages=MESSAGES, n=2, user="ada") as stream:
        completion = stream.until_done().current_completion_snapshot
    shared.ok(f"replies/{completion.id}/feedback", {"thumbs_up": True}, client.api_key)
    assert len(completion.choices) == 2
    assert shared.record(model)["thumbs_up"] == 1


@pytest.mark.parametrize("stream", [False, True])
def test_errors_raise_the_packages_own_classes(shared, client, model, stream):
    def refusal(kind, name=model, using=client, **options):
        with pytest.raises(kind) as caught:
            chat(using, name, stream=stream, **options)
        assert caught.value.type == "invalid_request_error"
        return caught.value

    stranger = client.with_options(api_key="wrong")
    assert refusal(openai.AuthenticationError, using=stranger).code == "invalid_api_key"
    missing = refusal(openai.NotFoundError, "gpt-4o")
    assert (missing.code, missing.param) == ("model_not_found", "model")
    assert refusal(openai.BadRequestError, temperature=-1).param == "temperature"
    tool = {"type": "function", "function": {"name": "weather"}}
    assert "call no tools" in refusal(openai.BadRequestError, tools=[tool]).message
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:"}}]}]
    assert refusal(openai.BadRequestError, messages=picture).param == "messages[0].content[0].type"
    # Only the worker can tell this one.
    too_long = refusal(openai.BadRequestError, max_tokens=8000)
    assert "model's context" in too_long.message
    assert too_long.param == "max_output_tokens"


def test_an_experiment_is_a_model_for_applications(shared, client, model):
    other = shared.deploy("tiny/gpt2", generation_params=QUICK)
    arms = [{"name": "old", "submission": model}, {"name": "new", "submission": other}]
    assert shared.refusal("experiments", {"name": "champion", "arms": arms})[0] == 409
    shared.ok("experiments", {"name": "trial", "arms": arms})
    assert [each.id for each in client.models.list()] == ["champion", model, other, "trial"]

    users = [f"user {number}" for number in range(8)]
    served = [chat(client, "trial", user=user).model for user in users]
    report = shared.ok("experiments/trial")
    assert [arm["users"] for arm in report["arms"]] == [served.count(model), served.count(other)]
    native = [shared.ok("experiments/trial/chat", CHAT | {"user_id": user}) for user in users]
    assert served == [answer["served_by"] for answer in native]

    with pytest.raises(openai.BadRequestError, match="user is missing"):
        chat(client, "trial")
    developer = client.with_options(api_key=shared.new_key("dev", "developer"))
    assert "trial" not in [each.id for each in developer.models.list()]
    with pytest.raises(openai.PermissionDeniedError):
        chat(developer, "trial", user="ada")
    shared.ok("experiments/trial/stop", {})
    with pytest.raises(openai.ConflictError, match="has ended"):
        chat(client, "trial", user="ada")
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("trial")


def test_champion_follows_the_votes_among_the_eligible(serve):
    server = serve(ineligible_if="num_battles<3,max_output_tokens>8", pairing="uniform")
    client = client_of(server, server.key)
    with pytest.raises(openai.NotFoundError, match="There is no champion"):
        chat(client, "champion")

    def deploy(tokens):
        params = QUICK | {"temperature": 0, "max_output_tokens": tokens, "stopping_words": []}
        return server.deploy("tiny/llama", generation_params=params, reward_model="none")

    def longer_reply_wins(battles):
        for _ in range(battles):
            battle = server.ok("battles", CHAT)
            winner = max("ab", key=lambda side: len(battle[side]["text"]))
            server.ok(f"battles/{battle['battle_id']}/vote", {"winner": winner})

    def champion():
        answered = chat(client, "champion").model
        assert client.models.retrieve("champion").parent == answered
        return answered

    short, medium = deploy(2), deploy(8)
    longer_reply_wins(1)
    assert champion() == short
    long = deploy(14)
    longer_reply_wins(150)
    assert server.record(long)["celo_rating"] > server.record(medium)["celo_rating"]
    wait_for(lambda: champion() == medium)
    server.ok(f"models/{medium}/deactivate")
    assert champion() == short


def test_a_real_model_streams_as_it_writes(tmp_path):
    with Server(tmp_path, JOUST_EVALUATIONS="none") as server:
        model = server.deploy(
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            formatter=CHATML,
            reward_model="none",
            generation_params={"best_of": 1, "max_input_tokens": 48, "max_output_tokens": 12},
        )
        client = client_of(server, server.key)
        question = [
            {"role": "developer", "content": "You are a helpful assistant."},
            {"role": "user", "content": "What is the capital of France?"},
        ]

        def stream(**options):
            return chat(client, "champion", question, stream=True, temperature=0, **options)

        # As transformers writes it.
        assert pieces(stream()) == ["The", " capital", " of", " France", " is", " Paris", "."]
        assert pieces(stream(stop=["capital city", "France is"])) == ["The", " capital of"]

        # This would repeat itself for minutes.
        endless = {"max_tokens": 8000, "frequency_penalty": -2, "presence_penalty": -2}
        traffic_lock = server.data / "traffic.lock"
        with stream(**endless) as abandoned:
            first = next(abandoned)
            assert not is_idle(traffic_lock)
        wait_for(lambda: is_idle(traffic_lock))
        assert server.refusal(f"replies/{first.id}/feedback", {"thumbs_up": True})[0] == 404

        with stream(**endless) as broken:
            assert next(broken).model == model
            server.workers()[0].kill()
            with pytest.raises(openai.APIError, match="worker did not answer"):
                list(broken)


def test_a_worker_completes_and_streams(tmp_path):
    joust("convert", TINY / "llama", tmp_path / "tiny.gguf", check=True)
    with Daemon(tmp_path, "worker", tmp_path / "tiny.gguf") as worker:
        client = client_of(worker, "unused")
        assert [each.id for each in client.models.list()] == ["tiny"]
        request = {"model": "tiny", "prompt": ["a", "b"], "n": 2, "seed": 1, "stop": "e t"}
        plain = client.completions.create(**request)
        # The package's type forbids the null finish_reason that OpenAI's own chunks have.
        client._strict_response_validation = False
        *chunks, last = client.completions.create(
            **request, stream=True, stream_options={"include_usage": True}
        )
        assert len(chunks) > 20
        assert last.usage == plain.usage
        for choice in plain.choices:
            parts = [each for c in chunks for each in c.choices if each.index == choice.index]
            assert "".join(part.text for part in parts) == choice.text
            assert parts[-1].finish_reason == choice.finish_reason
        with pytest.raises(openai.BadRequestError, match="the same as n"):
            client.completions.create(**request, stream=True, best_of=3)
