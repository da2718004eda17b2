"""GGUF files as llama-quantize writes them. Each is made once, and kept in the build folder."""

import subprocess
import sys
import tempfile
from pathlib import Path

from programs import BUILD, JOUST
from random_model import FAMILIES, SHAPES, write_checkpoint

REAL_MODELS = {
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "smollm2_1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
}
RANDOM_MODELS = SHAPES | FAMILIES
NAMES = [*RANDOM_MODELS, *REAL_MODELS]


def model_file(name: str, quantization: str) -> Path:
    path = BUILD / "bench" / f"{name}-{quantization}.gguf"
    if not path.exists():
        print(f"Making {path}", file=sys.stderr)
        path.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            folder = Path(scratch)
            half, quantized = folder / "f16.gguf", folder / "out.gguf"
            if name in RANDOM_MODELS:
                write_checkpoint(RANDOM_MODELS[name], folder)
            source = REAL_MODELS.get(name, scratch)
            subprocess.run([JOUST, "convert", source, half, "--profile", "f16"], check=True)
            subprocess.run(
                ["llama-quantize", half, quantized, quantization], check=True, capture_output=True
            )
            quantized.rename(path)
    return path
