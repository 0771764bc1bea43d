"""Many clients at once on a server of this script's own, among hangs, crashes, kills and deletions.

It fails unless every good upload gets the command line's answer and memory stays flat.
"""

import argparse
import json
import os
import random
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil
from timing import FAKETRACE, header, row

_HERE = Path(__file__).resolve().parent
_EXAMPLES = _HERE.parent / "examples"
_PHOTO = (_EXAMPLES / "grace_hopper.jpg").read_bytes()
_TROUBLES = {10: "hangs", 20: "deleted while it hangs", 30: "crashes", 40: "deleted at once"}
_ROUND = 50
"""Of so many uploads, those numbered above make trouble, and after one a worker is killed."""
_CAUSES = {"hangs": "no progress", "crashes": "crashed"}
_ENDINGS = {"hangs": b"--hangs", "deleted while it hangs": b"--hangs", "crashes": b"crashes"}
_MAX_GROWTH_MB = 40
_MAX_S = 900


class Sample(NamedTuple):
    server_mb: int
    largest_worker_mb: int
    workers: int
    threads: int
    open_files: int


class Trial:
    def __init__(
        self, client: httpx.Client, server: psutil.Process, answers: list[Any], every: int
    ) -> None:
        self._client, self._server, self._answers, self._every = client, server, answers, every
        self._troubles = {place * every // _ROUND: name for place, name in _TROUBLES.items()}
        self._deadline, self._lock = time.monotonic() + _MAX_S, threading.Lock()
        self._random = random.Random(0)
        self.samples: list[Sample] = []
        self.kills = 0

    def upload(self, number: int) -> tuple[str, bool]:
        """The upload's kind, and whether it ended as it should."""
        kind = self._troubles.get(number % self._every, "good")
        answer = self._answers[number % len(self._answers)]
        content = _PHOTO + _ENDINGS[kind] if kind in _ENDINGS else Path(answer["path"]).read_bytes()
        job = self._post(f"upload-{number}", content, wait=not kind.startswith("deleted"))
        url = f"api/jobs/{job['id']}"
        while (
            kind == "deleted while it hangs" and self._client.get(url).json()["state"] == "queued"
        ):
            self._pause()
        if kind == "deleted while it hangs":
            time.sleep(0.5)  # for the worker to reach the place where it hangs
        self._client.delete(url).raise_for_status()
        self._after_upload()
        if kind == "good":
            return kind, job["result"] == answer | {"path": f"upload-{number}"}
        if kind in _CAUSES:
            return kind, _CAUSES[kind] in job["result"]["error"]
        return kind, self._client.get(url).status_code == 404

    def _post(self, name: str, content: bytes, wait: bool) -> Any:
        while True:
            files = {"file": (name, content)}
            response = self._client.post("api/scans", params={"wait": wait}, files=files)
            if response.status_code != 429:
                return response.raise_for_status().json()
            self._pause()

    def _pause(self) -> None:
        if time.monotonic() > self._deadline:
            raise SystemExit(f"not finished after {_MAX_S} s")
        time.sleep(0.25)

    def _after_upload(self) -> None:
        with self._lock:
            workers, sizes = self._server.children(), [0]
            for worker in workers:
                with suppress(psutil.Error):
                    sizes.append(worker.memory_info().rss // 10**6)
            server = self._server
            counts = len(workers), server.num_threads(), server.num_fds()
            self.samples.append(Sample(server.memory_info().rss // 10**6, max(sizes), *counts))
            if len(self.samples) % self._every == self._every // 2 and workers:
                with suppress(psutil.Error):
                    self._random.choice(workers).kill()
                    self.kills += 1


@contextmanager
def serving(timeout_s: float) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    paths = os.pathsep.join(filter(None, [str(_HERE / "stunts"), os.environ.get("PYTHONPATH")]))
    command = [*FAKETRACE, "serve", "--port=0", f"--timeout={timeout_s}"]
    env = os.environ | {"PYTHONPATH": paths}
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            base, token = server.stdout.readline().strip().split("?token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=base, headers=headers, timeout=300, trust_env=False) as own:
                yield own, server
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[_EXAMPLES])
    parser.add_argument("--uploads", type=int, default=300)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--timeout", type=float, default=5, help="the server's")
    args = parser.parse_args()
    scan = subprocess.run([*FAKETRACE, "scan", *args.files, "--format=json"], capture_output=True)
    with serving(args.timeout) as (client, server), ThreadPoolExecutor(args.clients) as clients:
        trial = Trial(client, server, json.loads(scan.stdout), min(_ROUND, args.uploads))
        started = time.perf_counter()
        outcomes = Counter(clients.map(trial.upload, range(args.uploads)))
        took_s, left = time.perf_counter() - started, client.get("api/jobs").json()
        metrics = client.get("metrics").text.splitlines()
    header("Uploads", "Sent", "Ended as they should")
    for kind in ("good", *_TROUBLES.values()):
        row(kind, outcomes[kind, True] + outcomes[kind, False], outcomes[kind, True])
    header("The most seen", "Server, MB", "A worker, MB", "Workers", "Threads", "Open files")
    size = len(trial.samples) // 3
    thirds = [trial.samples[start : start + size] for start in (0, size, len(trial.samples) - size)]
    peaks = [Sample(*map(max, zip(*third, strict=True))) for third in thirds]
    for name, peak in zip(("First third", "Second third", "Last third"), peaks, strict=True):
        row(name, *peak)
    print(f"\n{trial.kills} workers killed; {len(left)} jobs left; {took_s:.0f} s")
    print(*(line for line in metrics if line.startswith("faketrace_workers_lost")), sep="\n")
    if left or not all(is_right for _, is_right in outcomes):
        raise SystemExit("some uploads did not end as they should")
    earlier = Sample(*map(max, peaks[0], peaks[1], strict=True))
    if any(
        last - before > _MAX_GROWTH_MB for last, before in zip(peaks[2][:2], earlier, strict=False)
    ):
        raise SystemExit(f"memory grew by more than {_MAX_GROWTH_MB} MB")


if __name__ == "__main__":
    main()
