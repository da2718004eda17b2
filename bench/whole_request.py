"""What surrounds generation, for the scorecard: a reward model's time, and a judge's rate."""

import dataclasses
import itertools
import random
import string
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from contenders import REFERENCE, Timer, take_turns
from model_files import model_file
from programs import JOUST
from random_model import SHAPES, write_checkpoint
from reward_scoring import SILENT
from worker import Predict, running_worker

# Each is one token of SmolLM2's.
WORDS = ["the", "of", "and", "to", "in", "is", "that", "it", "was", "for", "on", "are", "with"]
JUDGED_CONTEXT, JUDGED_REPLIES = 256, 4
PAIRS = list(itertools.combinations(range(JUDGED_REPLIES), 2))


def time_best_of(predict: Predict, scored: bool) -> float:
    """The reference request as a chat, whose one message is cut to the prompt's length."""
    text = "".join(random.choices(string.ascii_letters, k=4 * REFERENCE.prompt_tokens))
    plain = SILENT | {"user_template": "{message}"}
    body = {
        "chat_history": [{"sender": "user", "message": text}],
        "formatter": plain | {"response_template": "a"},
        "reward_formatter": plain,
        "generation_params": {
            "max_input_tokens": REFERENCE.prompt_tokens,
            "best_of": REFERENCE.candidates,
            "max_output_tokens": REFERENCE.new_tokens,
            "stopping_words": [],
        },
        "ignore_eos": True,
    }
    start = time.perf_counter()
    candidates = predict(body)["candidates"]
    seconds = time.perf_counter() - start
    if scored and len({each["reward"] for each in candidates}) != REFERENCE.candidates:
        sys.exit(f"The reward model did not score each candidate: {candidates}")
    return seconds


def reward_cost(threads: int, runs: int) -> float:
    """The request's time with a causal reward model of the model's size, over its time without."""
    print("The reference request on small-Q8_0:")
    model, flags = model_file("small", "Q8_0"), ["--threads", str(threads)]
    with tempfile.TemporaryDirectory() as folder:
        write_checkpoint(dataclasses.replace(SHAPES["small"], labels=1), Path(folder))
        reward = f"{folder}/reward.gguf"
        subprocess.run([JOUST, "convert", folder, reward], check=True)
        with (
            running_worker(model, *flags) as alone,
            running_worker(model, "--reward", reward, *flags) as scored,
        ):
            timers: dict[str, Timer] = {
                "without a reward model": partial(time_best_of, alone, scored=False),
                "with one": partial(time_best_of, scored, scored=True),
            }
            for timer in timers.values():
                timer()
            without, with_one = take_turns(timers, runs).values()
    return with_one.median / without.median


def time_comparisons(compare: Predict) -> float:
    def text(tokens: int) -> str:
        return " ".join(random.choices(WORDS, k=tokens))

    body = {
        "chat_history": [{"sender": "user", "message": text(JUDGED_CONTEXT)}],
        "answers": [[text(REFERENCE.new_tokens)] for _ in range(JUDGED_REPLIES)],
        "pairs": PAIRS,
    }
    start = time.perf_counter()
    verdicts = compare(body)["comparisons"]
    seconds = time.perf_counter() - start
    if sum("a_first" in each and "b_first" in each for each in verdicts) != len(PAIRS):
        sys.exit(f"The judge did not compare each pair: {verdicts}")
    return seconds


def verdicts_a_second(threads: int, runs: int) -> float:
    """All pairs of four replies to one new conversation. A verdict reads a pair in both orders."""
    print(f"SmolLM2-1.7B at Q8_0 judges {len(PAIRS)} pairs:")
    judge = model_file("smollm2_1.7b", "Q8_0")
    with running_worker(f"--judge={judge}", "--threads", str(threads), verb="compare") as compare:
        time_comparisons(compare)
        (times,) = take_turns({"Joust": partial(time_comparisons, compare)}, runs).values()
    return len(PAIRS) / times.median
