"""Checkpoints with random weights, which are as good as trained ones for timing."""

import itertools
import json
import math
import random
import string
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Shape:
    hidden: int
    layers: int
    heads: int
    kv_heads: int
    feed_forward: int
    vocabulary: int
    head: int
    labels: int = 0  # Of a classifier.
    tied: bool = False  # The embedding is the head too.
    family: str = "llama"  # transformers' model_type.


SHAPES = {
    "small": Shape(576, 30, 9, 3, 1536, 49152, 64),  # That of SmolLM2-135M.
    "wide": Shape(2048, 8, 16, 4, 8192, 32768, 128),  # A slice of a large Mistral.
}
MISTRAL_24B = Shape(5120, 40, 32, 8, 32768, 131072, 128)
SMOLLM2_1_7B = Shape(2048, 24, 32, 32, 8192, 49152, 64, tied=True)
FAMILIES = {
    "gemma3": Shape(
        1152, 26, 4, 1, 6912, 262144, 256, tied=True, family="gemma3_text"
    ),  # Gemma 3 1B.
    "experts": Shape(2048, 3, 32, 4, 768, 32768, 128, family="qwen3_moe"),  # Of Qwen3-30B-A3B.
}
EXPERTS = 128
FAMILY_CONFIGS: dict[str, dict[str, object]] = {
    "llama": {"architectures": ["LlamaForCausalLM"]},
    "gemma3_text": {"architectures": ["Gemma3ForCausalLM"], "sliding_window": 512},
    "qwen3_moe": {
        "architectures": ["Qwen3MoeForCausalLM"],
        "num_experts": EXPERTS,
        "num_experts_per_tok": 8,
        "norm_topk_prob": True,
    },
}


def tensor_shapes(shape: Shape) -> dict[str, list[int]]:
    hidden, queries, keys = shape.hidden, shape.head * shape.heads, shape.head * shape.kv_heads
    layer = {
        "input_layernorm": [hidden],
        "self_attn.q_proj": [queries, hidden],
        "self_attn.k_proj": [keys, hidden],
        "self_attn.v_proj": [keys, hidden],
        "self_attn.o_proj": [hidden, queries],
        "post_attention_layernorm": [hidden],
    }
    blocks = ["mlp"]
    if shape.family != "llama":
        layer |= {"self_attn.q_norm": [shape.head], "self_attn.k_norm": [shape.head]}
    if shape.family == "gemma3_text":
        layer |= {f"{place}_feedforward_layernorm": [hidden] for place in ("pre", "post")}
    if shape.family == "qwen3_moe":
        layer["mlp.gate"] = [EXPERTS, hidden]
        blocks = [f"mlp.experts.{expert}" for expert in range(EXPERTS)]
    for block in blocks:
        layer[f"{block}.gate_proj"] = layer[f"{block}.up_proj"] = [shape.feed_forward, hidden]
        layer[f"{block}.down_proj"] = [hidden, shape.feed_forward]
    shapes = {
        "model.embed_tokens": [shape.vocabulary, hidden],
        "model.norm": [hidden],
        "score" if shape.labels else "lm_head": [shape.labels or shape.vocabulary, hidden],
    }
    if shape.tied:
        del shapes["lm_head"]
    for index in range(shape.layers):
        shapes |= {f"model.layers.{index}.{name}": size for name, size in layer.items()}
    return {f"{name}.weight": size for name, size in shapes.items()}


def count_parameters(shape: Shape) -> int:
    return sum(math.prod(size) for size in tensor_shapes(shape).values())


def bfloat16_values(size: list[int], generator: random.Random) -> Iterator[bytes]:
    """Ones for a norm, and otherwise values of either sign between 0.002 and 0.03."""
    if len(size) == 1:
        yield b"\x80\x3f" * size[0]
        return
    # A large matrix repeats itself after a prime number of values, so no two rows are alike.
    total = 2 * math.prod(size)
    values = bytearray(generator.randbytes(min(total, 2 * 1_000_003)))
    values[1::2] = values[1::2].translate(b"\x3b\x3c\xbb\xbc" * 64)
    period = bytes(values)
    for start in range(0, total, len(period)):
        yield period[: total - start]


def write_tensors(shapes: dict[str, list[int]], path: Path, seed: int = 0) -> None:
    header, offset = {}, 0
    for name, size in shapes.items():
        end = offset + 2 * math.prod(size)
        header[name] = {"dtype": "BF16", "shape": size, "data_offsets": [offset, end]}
        offset = end
    text = json.dumps(header).encode()
    generator = random.Random(seed)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for size in shapes.values():
            file.writelines(bfloat16_values(size, generator))


def tokenizer(size: int) -> dict[str, object]:
    """Every token is plain letters, so no server stumbles over what a random model writes."""
    words = (
        "".join(letters)
        for length in itertools.count(1)
        for letters in itertools.product(string.ascii_letters, repeat=length)
    )
    tokens = ["<|endoftext|>", "Ċ", "Ġ", *itertools.islice(words, size - 3)]
    return {
        "added_tokens": [{"id": 0, "content": tokens[0], "special": True}],
        "pre_tokenizer": {"type": "ByteLevel"},
        "model": {
            "type": "BPE",
            "vocab": {token: index for index, token in enumerate(tokens)},
            "merges": [[token[:-1], token[-1]] for token in tokens[1:] if len(token) > 1],
        },
    }


def write_checkpoint(shape: Shape, folder: Path) -> None:
    config = FAMILY_CONFIGS[shape.family] | {
        "hidden_size": shape.hidden,
        "num_hidden_layers": shape.layers,
        "num_attention_heads": shape.heads,
        "num_key_value_heads": shape.kv_heads,
        "head_dim": shape.head,
        "intermediate_size": shape.feed_forward,
        "vocab_size": shape.vocabulary,
        "max_position_embeddings": 16384,
        "eos_token_id": 0,
        "rope_theta": 10000,
        "tie_word_embeddings": shape.tied,
    }
    if shape.labels:
        labels = {str(label): f"LABEL_{label}" for label in range(shape.labels)}
        config |= {"architectures": ["LlamaForSequenceClassification"], "id2label": labels}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer(shape.vocabulary)), "utf-8")
    write_tensors(tensor_shapes(shape), folder / "model.safetensors")
