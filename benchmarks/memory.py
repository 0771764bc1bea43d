"""Peak memory of `faketrace scan` and its workers, as files grow and multiply."""

import argparse
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from timing import FAKETRACE, header, row

_CASES = (
    "240p-60s.mp4",
    "240p-2h.mp4",
    "4k-3s.mp4",
    "50mp.jpg",
    "12mp",
    "1000-files",
    "100000-files",
)


def measure(path: Path, output: Path) -> tuple[int, int, float]:
    """The largest process and all together, in MB, and the seconds taken. Needs Linux.

    Memory that processes share is divided among them.
    """
    largest = total = 0
    started = time.perf_counter()
    with psutil.Popen(
        [*FAKETRACE, "scan", path, "--output", output], stderr=subprocess.DEVNULL
    ) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                sizes = [p.memory_full_info().pss for p in (run, *run.children())]
                largest, total = max(largest, *sizes), max(total, sum(sizes))
            time.sleep(0.02 + (time.perf_counter() - started) / 100)
    if run.returncode:
        raise SystemExit(f"the scan of {path} failed")
    return largest // 10**6, total // 10**6, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, help="a folder made by inputs.py")
    parser.add_argument("cases", nargs="*", default=_CASES)
    args = parser.parse_args()
    header("Input", "Largest process, MB", "All processes, MB", "Seconds")
    with TemporaryDirectory() as folder:
        for name in args.cases:
            row(name, *measure(args.inputs / name, Path(folder, f"{name}.jsonl")))


if __name__ == "__main__":
    main()
