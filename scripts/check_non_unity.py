"""Fails unless each source file compiles alone, as it must for -DJOUST_UNITY=OFF and for editors.

Parsing every header for each file would take a quarter of an hour. So the slow headers are
precompiled, in their common combinations, and a file gets only those that it includes anyway.
"""

import argparse
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)
SLOW_HEADERS = {
    "base/clock.h",
    "base/result.h",
    "base/file.h",
    "model/settings.h",
    "control/store/store.h",
    "control/service/services.h",
    "runtime/backends/backend.h",
    "support/testing.h",
    "fmt/format.h",
    "gmock/gmock.h",
    "gtest/gtest.h",
    "nlohmann/json.hpp",
}
FILES_WORTH_PRECOMPILING = 4


def united_sources(build: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each file that the build compiles together with others, with its macros and paths."""
    for unit in json.loads((build / "compile_commands.json").read_text()):
        if Path(unit["file"]).parent.name == "Unity":
            words = shlex.split(unit["command"].replace("-isystem ", "-isystem"))
            flags = [word for word in words if word.startswith(("-D", "-I", "-isystem"))]
            for source in INCLUDE.findall(Path(unit["file"]).read_text()):
                yield Path(source), flags


@functools.cache
def slow_headers_of(file: Path) -> frozenset[str]:
    names = INCLUDE.findall(file.read_text())
    ours = [ROOT / folder / name for name in names for folder in ("src", "tests")]
    inherited = (slow_headers_of(path) for path in ours if path.exists())
    return frozenset(SLOW_HEADERS.intersection(names)).union(*inherited)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("below", type=Path, help="the folder whose files are checked")
    parser.add_argument("clang", nargs=argparse.REMAINDER, help="the compiler, with its flags")
    arguments = parser.parse_args()
    sources = {
        source: flags
        for source, flags in united_sources(arguments.build)
        if source.is_relative_to(arguments.below.resolve())
    }

    uses = Counter(map(slow_headers_of, sources))
    common = [headers for headers, files in uses.items() if files >= FILES_WORTH_PRECOMPILING]
    # Compiled as a header, a file leaves its templates' instantiation to the real build.
    clang = [*arguments.clang, f"-I{ROOT}/src", f"-I{ROOT}/tests", "-w", "-x", "c++-header"]
    clang.append("-DFMT_USE_CONSTEVAL=0")  # The build checks the format strings too.

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:

        def precompile(headers: frozenset[str]) -> str:
            header = Path(scratch, f"{common.index(headers)}.h")
            header.write_text("".join(f"#include <{name}>\n" for name in sorted(headers)))
            command = [*clang, "-fpch-instantiate-templates", header, "-o", f"{header}.pch"]
            subprocess.run(command, check=True)
            return f"{header}.pch"

        precompiled = dict(zip(common, pool.map(precompile, common), strict=True))

        def compiles(source: Path) -> bool:
            command = [*clang, *sources[source], source, "-o", os.devnull]
            if usable := [headers for headers in common if headers <= slow_headers_of(source)]:
                command += ["-include-pch", precompiled[max(usable, key=len)]]
            return subprocess.run(command, check=False).returncode == 0

        return 0 if all(list(pool.map(compiles, sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
