"""What a scan of many files has done so far: on a terminal as it goes, and in a last line."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING

from faketrace.cli.terminal import progress_bars

if TYPE_CHECKING:
    from faketrace.base.inputs import OnFrame
    from faketrace.results.scan import ScanResult

type Scans = Callable[["OnFrame | None"], Iterable["ScanResult"]]


class Tally:
    def __init__(self, keeps_results: bool = False) -> None:
        self.counts: Counter[str] = Counter()
        self.declared_ai = 0
        self.results: list[ScanResult] = []
        self._keeps_results = keeps_results

    def count(self, status: str, verdict: str, declares_ai: bool = False) -> None:
        kinds = {"ok": verdict.replace("_", " "), "partial": "read in part", "error": "failed"}
        self.counts[kinds[status]] += 1
        self.declared_ai += declares_ai

    def add(self, result: ScanResult) -> ScanResult:
        said = result.provenance
        self.count(result.status, result.verdict, bool(said and said.declares_ai))
        if self._keeps_results:
            self.results.append(result)
        return result

    def follow(self, scans: Scans, total: int, pause: bool) -> Generator[ScanResult]:
        """Bars would tear results that go to the same terminal; `pause` stops them for each."""
        if not sys.stderr.isatty():  # spares loading Rich
            yield from map(self.add, scans(None))
            return
        with progress_bars() as bars:
            overall = bars.add_task("files", total=total, completed=self.counts.total())
            frames = bars.add_task("frames", visible=False)

            def on_frame(done: int, expected: int) -> None:
                bars.update(frames, completed=done, total=expected, visible=expected > 1)

            for result in scans(on_frame):
                bars.advance(overall)
                bars.update(frames, visible=False)
                if pause:
                    bars.stop()
                yield self.add(result)
                bars.start()

    def summary(self, skipped: Counter[str]) -> str:
        counts = [f"{count} {kind}" for kind, count in self.counts.items()]
        counts += [f"{count} skipped ({why})" for why, count in skipped.items()]
        declared = f"; {self.declared_ai} DECLARED AI-MADE" if self.declared_ai else ""
        return ", ".join([f"{self.counts.total()} scanned", *counts]) + declared

    @property
    def exit_code(self) -> int:
        return 1 if self.counts["failed"] or self.counts["read in part"] else 0
