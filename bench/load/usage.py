"""What processes and the machine have spent, as Linux counts it."""

import contextlib
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

TICK = 1 / os.sysconf("SC_CLK_TCK")


def fields_of(pid: int | str) -> list[str]:
    """Those of /proc/PID/stat, from the third on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def own_cpu(pid: int) -> float:
    return TICK * sum(map(int, fields_of(pid)[11:13]))


def childrens_cpu(pid: int) -> float:
    """Of the living and the dead."""
    ticks = sum(map(int, fields_of(pid)[13:15]))
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (fields := fields_of(entry.name))[1] == str(pid):
                ticks += sum(map(int, fields[11:13]))
    return TICK * ticks


def idle_cpu() -> float:
    """Of the processors that we may use, with their waits for the disk."""
    rows = map(str.split, Path("/proc/stat").read_text().splitlines())
    ours = {f"cpu{number}" for number in os.sched_getaffinity(0)}
    return TICK * sum(int(row[4]) + int(row[5]) for row in rows if row[0] in ours)


def resident_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6


def threads(pid: int) -> int:
    return int(fields_of(pid)[17])


def open_files(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def sync_seconds(folder: Path) -> float:
    """The median time for which a commit waits for that folder's disk."""
    times = []
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        for _ in range(50):
            file.write(bytes(8192))
            start = time.perf_counter()
            os.fdatasync(file.fileno())
            times.append(time.perf_counter() - start)
    return statistics.median(times)
