"""Each feature through each interface, on small and large inputs."""

import argparse
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from timing import FAKETRACE, command_s, header, median_s, row

import faketrace

_SCANS = ("small/0.jpg", "12mp/0.jpg", "50mp.jpg", "crowd.jpg", "phone-10s.mp4", "480p-5min.mp4")
_TRACES = ("small/0.jpg", "12mp/0.jpg", "50mp.jpg")
_SLOW_S = 4
_COMPARISONS = (("12mp/0.jpg", "12mp/0.jpg"), ("1080p-12s.mp4", "480p-12s.mp4"))


def warm_s(work: Callable[[], object]) -> float:
    """Quick work is repeated, since its first run may load the models."""
    first_s = median_s(work, 1)
    return median_s(work) if first_s < _SLOW_S else first_s


def upload(client: httpx.Client, route: str, *copies: Path, **paths: Path) -> None:
    named = [*paths.items(), *(("file", path) for path in copies)]
    files = [(name, path.read_bytes()) for name, path in named]
    client.post(route, params={"wait": True}, files=files).raise_for_status()


def single_files(inputs: Path, client: httpx.Client, report: Path) -> None:
    header("Seconds", "Python", "HTTP", "Command", "Its report, in Python")
    for name in _SCANS:
        path = inputs / name
        row(
            f"Scan {name}",
            warm_s(partial(faketrace.scan, path)),
            warm_s(partial(upload, client, "api/scans", file=path)),
            command_s(*FAKETRACE, "scan", path, runs=1),
            warm_s(partial(faketrace.write_report, faketrace.scan(path), report)),
        )
    for name in _TRACES:
        path = inputs / name
        row(
            f"Trace {name} against itself",
            warm_s(partial(faketrace.trace, path, path)),
            warm_s(partial(upload, client, "api/traces", file=path, reference=path)),
            command_s(*FAKETRACE, "trace", path, "--reference", path, runs=1),
            warm_s(partial(faketrace.write_report, faketrace.trace(path, path), report)),
        )
    for names in _COMPARISONS:
        paths = [inputs / name for name in names]
        row(
            f"Compare {' with '.join(names)}",
            warm_s(partial(faketrace.compare, paths)),
            warm_s(partial(upload, client, "api/comparisons", *paths)),
            command_s(*FAKETRACE, "compare", *paths, runs=1),
            warm_s(partial(faketrace.write_report, faketrace.compare(paths), report)),
        )


def folders(inputs: Path, scratch: Path) -> None:
    header("Command, on 400 small photos", "Seconds")
    small, labelled = inputs / "small", scratch / "labelled"
    for number, path in enumerate(small.iterdir()):
        (folder := labelled / ("real", "fake")[number % 2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    commands: dict[str, list[object]] = {
        "`scan --output`": ["scan", small, "--output", scratch / "rows.jsonl"],
        "The same again, resumed": ["scan", small, "--output", scratch / "rows.jsonl"],
        "`scan --report`": ["scan", small, "--report", scratch / "report.html"],
        "`cluster`": ["cluster", small, "--output", scratch / "parts"],
        "`data import folders`": ["data", "import", "folders", labelled, scratch / "store"],
        "`data chains --count 100`": ["data", "chains", small, scratch / "chains", "--count=100"],
    }
    for title, arguments in commands.items():
        row(title, command_s(*FAKETRACE, *arguments, runs=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, help="a folder made by inputs.py")
    inputs = parser.parse_args().inputs
    serve = [*FAKETRACE, "serve", "--port=0"]
    with TemporaryDirectory() as scratch:
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            base, token = server.stdout.readline().strip().split("?token=")
            headers = {"Authorization": f"Bearer {token}"}
            client = httpx.Client(base_url=base, headers=headers, timeout=600, trust_env=False)
            try:
                single_files(inputs, client, Path(scratch, "report.html"))
            finally:
                server.terminate()
        folders(inputs, Path(scratch))


if __name__ == "__main__":
    main()
