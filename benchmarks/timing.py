"""Clocks, and tables in Markdown."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

FAKETRACE = (sys.executable, "-m", "faketrace")


def median_s(work: Callable[[], object], runs: int = 3) -> float:
    times_s = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - started)
    return statistics.median(times_s)


def command_s(*command: object, runs: int = 3) -> float:
    return median_s(
        lambda: subprocess.run([*map(str, command)], check=True, capture_output=True), runs
    )


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")
