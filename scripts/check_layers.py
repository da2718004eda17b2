"""Fails if a file of src/ includes one that it may not, or is in the wrong namespace.

The order of the layers is that of the joust_folders() calls in src/**/CMakeLists.txt.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
NAMESPACE = re.compile(r"^namespace (joust[\w:]*)", re.MULTILINE)
STORE_TYPE = re.compile(r"\bcontrol::(\w*Store|sql|sqlite|postgres)\b")

# What the order alone would allow: a folder, what it may not include, and why.
FORBIDDEN = [
    ("control", "runtime", "the server reaches a model only through a worker"),
    ("front", "control/store", "a front end reaches the store only through a service"),
    ("front/api", "runtime", "only joust-worker may read a model's files"),
    ("front/web", "runtime", "only joust-worker may read a model's files"),
    ("front/pack", "runtime", "only joust-worker may read a model's files"),
    ("front/cli", "runtime", "only joust-worker may read a model's files"),
    ("cmd", "runtime", "joust-worker reaches it through front/worker_cli"),
    ("arena", "net", "ratings do no I/O"),
    ("arena", "storage", "ratings do no I/O"),
]


def layers_in(folder: Path) -> list[str]:
    """Its subfolders from the lowest to the highest, or none if they have no order."""
    build_file = folder / "CMakeLists.txt"
    text = build_file.read_text() if build_file.exists() else ""
    listed = re.search(r"^joust_folders\(([^)]*)\)", text, re.MULTILINE)
    return listed[1].split() if listed else []


def include_fault(src: Path, file: Path, included: Path) -> str | None:
    """Both paths start below `src`."""
    for folder, banned, reason in FORBIDDEN:
        if file.is_relative_to(folder) and included.is_relative_to(banned):
            return f"{folder} may not include {banned}: {reason}"
    if file.parent == included.parent:
        return None
    common = Path(os.path.commonpath([file, included]))
    own, other = (path.parts[len(common.parts)] for path in (file, included))
    layers = layers_in(src / common)
    # A unit test may use its group's higher folders, as the engine's tests use the converter.
    is_exempt = file.stem.endswith("_test") and common != Path()
    if own in layers and other in layers[layers.index(own) + 1 :] and not is_exempt:
        return f"{common / own} lies below {common / other} in {'src' / common / 'CMakeLists.txt'}"
    return None


def faults_in(src: Path, file: Path) -> Iterator[str]:
    text = (src / file).read_text()
    for name in INCLUDE.findall(text):
        if ".." in Path(name).parts:
            yield f"includes {name}. Give its path from src/"
        elif (src / name).exists() and (fault := include_fault(src, file, Path(name))):
            yield f"includes {name}, but {fault}"

    group = file.parts[0]
    for depth in range(min(2, len(file.parts) - 1)):
        parent = Path(*file.parts[:depth])
        if (layers := layers_in(src / parent)) and file.parts[depth] not in layers:
            yield f"is in no layer. Add its folder to {'src' / parent / 'CMakeLists.txt'}"
    expected = "joust" if group == "base" else f"joust::{group}"
    for namespace in NAMESPACE.findall(text):
        if not f"{namespace}::".startswith(f"{expected}::"):
            yield f"opens the namespace {namespace}, which is not within {expected}"
    if group == "front" and (used := STORE_TYPE.search(text)):
        yield f"uses {used[0]}, but a front end reaches the store only through a service"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("src", type=Path)
    src: Path = parser.parse_args().src
    files = sorted(path.relative_to(src) for path in src.rglob("*") if path.suffix in (".h", ".cc"))
    faults = [f"{src / file} {fault}." for file in files for fault in faults_in(src, file)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
