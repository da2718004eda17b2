"""`joust pack`: its template against jinja2, and its folder under a real llama-server."""

import contextlib
import json
import subprocess

import jinja2.sandbox
import pytest
from harness import TINY, Server, call, environment, fetch, free_port, wait_for
from test_arena import QUICK

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROOMY = {"best_of": 1, "max_output_tokens": 1, "max_input_tokens": 900}


def said(role, content, **more):
    return {"role": role, "content": content, **more}


REQUESTS = [
    {"messages": [said("user", "Hi")]},
    {
        "messages": [
            said("system", "A cook."),
            said("assistant", "Yes?"),
            said("user", " {{ 1 }}\n"),
        ]
    },
    {
        "messages": [
            said("system", "One."),
            said("developer", "Two.", name="note"),
            said("user", "é"),
        ]
    },
    {"messages": [said("user", "Hi"), said("system", "Be brief."), said("assistant", "")]},
    {
        "messages": [
            said("user", "Hi"),
            said("assistant", "Yo"),
            said("system", "Be brief."),
            said("user", "?"),
        ]
    },
    {"messages": [said("system", "Alone."), said("assistant", "Hm")]},
    {"messages": [said("user", [{"type": "text", "text": text} for text in ("a", "b")])]},
    {
        "messages": [
            said("user", "Hi", name="Al"),
            said("assistant", "Yo", name="Pip"),
            said("user", "?"),
        ]
    },
    {
        "messages": [
            said("user", "1", name="Al"),
            said("assistant", "2", name="X"),
            said("assistant", "3", name="Y"),
            said("user", "4", name="Bo"),
        ]
    },
    {
        "messages": [said("system", "Sys."), said("user", "Hi", name="Al")],
        "bot_name": "Pip",
        "user_name": "Me",
        "memory": "Mem.",
        "prompt": "Rain.",
    },
]
# llama-server refuses these, or rewrites them before the template sees them.
ONLY_IN_JINJA = {
    "messages": [
        said("user", [{"type": "text", "text": text} for text in ("", "b")]),
        said("assistant", None),
        said("assistant", None, refusal="No."),
        said("assistant", [{"type": "refusal", "refusal": "Never."}]),
    ]
}
AWKWARD = {
    "memory_template": '{{% {bot_name}\'s "{memory}" %}}\\n\r\n',
    "prompt_template": "",
    "system_template": "{{#{message}#}}",
    "bot_template": "}}}}{message}\t{message}{{{{",
    "user_template": "{user_name}> {message} ",
    "response_template": "{bot_name} to {user_name}: ",
}


def pack(server, model, folder):
    return json.loads(server.cli("pack", model, folder, "--json", check=True).stdout)


def render(folder, request):
    """With the settings under which transformers renders a chat template."""
    jinja = jinja2.sandbox.ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    template = jinja.from_string((folder / "chat_template.jinja").read_text())
    return template.render(request, add_generation_prompt=True)


@contextlib.contextmanager
def served(folder):
    """By the folder's own script."""
    url, log = f"http://127.0.0.1:{free_port()}", folder.with_suffix(".log")
    command = [folder / "serve-llama.sh", "--port", url.rpartition(":")[2], "--threads", "2"]

    def is_ready():
        assert process.poll() is None, log.read_text()
        with contextlib.suppress(OSError):
            return fetch(f"{url}/health").status == 200

    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment(), stdout=output, stderr=output) as process,
    ):
        try:
            wait_for(is_ready, 300)
            yield url
        finally:
            process.kill()


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("pack"), JOUST_EVALUATIONS="none") as server:
        yield server


@pytest.mark.parametrize(
    "formatter", [None, "chatml", "llama3", "gemma", "mistral", AWKWARD], ids=str
)
def test_the_template_gives_jousts_prompt_in_jinja2_and_in_llama_server(real, tmp_path, formatter):
    model = real.deploy(SMOL, formatter=formatter, generation_params=ROOMY, reward_model="none")
    folder = tmp_path / "out"
    pack(real, model, folder)
    prompts = [real.ok(f"models/{model}/chat", request)["model_input"] for request in REQUESTS]
    assert [render(folder, request) for request in REQUESTS] == prompts
    assert (
        render(folder, ONLY_IN_JINJA)
        == real.ok(f"models/{model}/chat", ONLY_IN_JINJA)["model_input"]
    )

    with served(folder) as url:
        for request, prompt in zip(REQUESTS, prompts, strict=True):
            variables = {name: value for name, value in request.items() if name != "messages"}
            body = {"messages": request["messages"], "chat_template_kwargs": variables}
            assert call(f"{url}/apply-template", body)[1] == {"prompt": prompt}


def test_llama_server_gives_the_reply_that_joust_does(real, tmp_path):
    params = {
        "temperature": 0,
        "best_of": 1,
        "max_output_tokens": 24,
        "stopping_words": ["\n", "."],
    }
    model = real.deploy(
        SMOL, formatter="chatml", generation_params=params, reward_model="none", model_name="A|<b>"
    )
    folder = tmp_path / "the winner"
    packed = pack(real, model, folder)
    assert sorted(packed["files"]) == sorted(path.name for path in folder.iterdir())
    (artifact,) = real.data.rglob("*.gguf")
    assert (folder / "model.gguf").read_bytes() == artifact.read_bytes()
    assert "# A\\|\\<b\\>" in (folder / "README.md").read_text()

    ask = {
        "model": model,
        "messages": [said("system", "Be brief."), said("user", "What is the capital of France?")],
    }
    own = call(f"{real.url}/v1/chat/completions", ask, real.key)[1]
    assert "Paris" in own["choices"][0]["message"]["content"]
    with served(folder) as url:
        for more in ({}, json.loads((folder / "sampling.json").read_text())):
            theirs = call(f"{url}/v1/chat/completions", ask | more)[1]
            assert (
                theirs["choices"][0]["message"]["content"]
                == own["choices"][0]["message"]["content"]
            )
            assert theirs["usage"]["prompt_tokens"] == own["usage"]["prompt_tokens"]
    again = real.cli("submit", "--file", folder / "submission.json", check=True).stdout.strip()
    assert real.record(again)["generation_params"] == real.record(model)["generation_params"]


def test_the_card_has_the_evidence_and_what_cannot_be_packed_is_refused(arena, tmp_path):
    server = arena.server
    model = server.deploy(
        "tiny/llama",
        generation_params=QUICK | {"best_of": 4, "max_input_tokens": 9000},
        private=True,
    )
    for _ in range(6):
        arena.battle("zanzibar", "steady", key=server.key, pair=[model, arena.steady])
    printed = server.cli("pack", model, tmp_path / "out", check=True).stdout
    card = (tmp_path / "out" / "README.md").read_text()
    assert "| Steady | 0 | 0 | 6 |" in card
    assert all("Best-of-N. Joust wrote 4 candidates" in text for text in (printed, card))
    assert "zanzibar" not in card
    assert json.loads((tmp_path / "out" / "submission.json").read_text())["private"]
    context = json.loads((TINY / "llama" / "config.json").read_text())["max_position_embeddings"]
    assert f"PARAMETER num_ctx {context}\n" in (tmp_path / "out" / "Modelfile").read_text()
    subprocess.run(["shellcheck", *(tmp_path / "out").glob("*.sh")], check=True)

    assert "is not an empty folder" in server.cli("pack", model, tmp_path / "out").stderr
    blend = server.ok(
        "models/submit_blend", {"submissions": [model, arena.steady], "private": True}
    )["submission_id"]
    failed = server.settled(server.submit("no/such"))["submission_id"]
    for other, cause in (
        (arena.steady, "hosted model"),
        (blend, "is a blend"),
        (failed, "never served"),
    ):
        assert cause in server.cli("pack", other, tmp_path / "none").stderr
        assert list((tmp_path / "none").glob("*")) == []
