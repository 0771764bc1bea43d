"""The kinds of job: the files that each takes, and what a worker does with them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Literal, NamedTuple

from faketrace.base.inputs import OnFrame
from faketrace.bundle import Bundle
from faketrace.comparing.limits import MAX_COPIES, MIN_COPIES
from faketrace.report.compare_pictures import take_compare_pictures
from faketrace.report.pictures import Pictures, Previews, take_pictures
from faketrace.report.views import Entry
from faketrace.results.compare import CompareResult
from faketrace.results.scan import ScanResult
from faketrace.results.trace import TraceResult
from faketrace.workers.tasks import (
    failed_comparison,
    failed_scan,
    failed_trace,
    load_comparer,
    load_scanner,
    load_tracer,
    named,
)

Kind = Literal["scan", "trace", "compare"]
type Fields = dict[str, tuple[int, int]]
"""By a form's field, the least and the most files that it takes."""


class Blanks(NamedTuple):
    scan: ScanResult
    trace: TraceResult
    compare: CompareResult


class Models:
    """What each worker holds."""

    def __init__(self, model: Sequence[Path], false_alarm_rate: float, **options: Any) -> None:
        for_scans = [folder for folder in model if Bundle.open(folder).card.role != "tracer"]
        self.scanner = load_scanner(model=for_scans, false_alarm_rate=false_alarm_rate, **options)
        self.tracer = load_tracer(model=model, **options)
        self.comparer = load_comparer(model=for_scans, scanner=self.scanner, **options)
        self.blank = Blanks(self.scanner.blank, self.tracer.blank, self.comparer.blank)


class Task(ABC):
    """A request's options. `names` and `files` come in the order of `fields`, then as sent."""

    kind: ClassVar[Kind]
    fields: ClassVar[Fields]

    @abstractmethod
    def run(self, names: list[str], models: Models, on_frame: OnFrame, *files: BinaryIO) -> Entry:
        """In a worker, which is given up if it goes too long without calling `on_frame`."""

    @abstractmethod
    def label(self, titles: list[str], entry: Entry | None) -> str:
        """What to call the job in a list, before it has a result and after."""

    def lost(self, names: list[str], blanks: Blanks, cause: str) -> Entry | None:
        """The answer when `run` hangs or crashes. Without one, the job fails with the cause."""
        return None


@dataclass(frozen=True)
class Scan(Task):
    kind: ClassVar[Kind] = "scan"
    fields: ClassVar[Fields] = {"file": (1, 1)}
    thorough: bool

    def run(self, names: list[str], models: Models, on_frame: OnFrame, *files: BinaryIO) -> Entry:
        previews = Previews()
        result = models.scanner.scan(files[0], on_frame, thorough=self.thorough, watch=previews)
        done = result.frames_analysed
        pictures = take_pictures(result, files[0], None, lambda: on_frame(done, done), previews)
        return Entry(result.model_copy(update={"path": names[0]}), pictures)

    def label(self, titles: list[str], entry: Entry | None) -> str:
        return titles[0] + ", thorough" * self.thorough

    def lost(self, names: list[str], blanks: Blanks, cause: str) -> Entry:
        return Entry(failed_scan(blanks.scan, names[0], cause, self.thorough), Pictures())


@dataclass(frozen=True)
class Trace(Task):
    kind: ClassVar[Kind] = "trace"
    fields: ClassVar[Fields] = {"file": (1, 1), "reference": (0, 1)}
    face: int | None

    def run(self, names: list[str], models: Models, on_frame: OnFrame, *files: BinaryIO) -> Entry:
        file, reference = files[0], files[1] if len(files) > 1 else None
        result = models.tracer.trace(file, reference, self.face)
        return Entry(self._named(result, names), take_pictures(result, file, reference))

    def label(self, titles: list[str], entry: Entry | None) -> str:
        result = entry.result if entry else None
        face = result.options.face if isinstance(result, TraceResult) and result.box else self.face
        return f"Trace of {f'face {face} in ' * bool(face)}{' against '.join(titles)}"

    def lost(self, names: list[str], blanks: Blanks, cause: str) -> Entry:
        return Entry(self._named(failed_trace(blanks.trace, self.face, cause), names), Pictures())

    @staticmethod
    def _named(result: TraceResult, names: list[str]) -> TraceResult:
        return result.model_copy(update=dict(zip(("path", "reference_path"), names, strict=False)))


@dataclass(frozen=True)
class Compare(Task):
    kind: ClassVar[Kind] = "compare"
    fields: ClassVar[Fields] = {"file": (MIN_COPIES, MAX_COPIES)}

    def run(self, names: list[str], models: Models, on_frame: OnFrame, *files: BinaryIO) -> Entry:
        result = models.comparer.compare(files, on_frame)
        pictures = take_compare_pictures(result, files, lambda: on_frame(1, 1))
        return Entry(named(result, names), pictures)

    def label(self, titles: list[str], entry: Entry | None) -> str:
        others = titles[1] if len(titles) == 2 else f"{len(titles) - 1} others"
        return f"Comparison of {titles[0]} with {others}"

    def lost(self, names: list[str], blanks: Blanks, cause: str) -> Entry:
        return Entry(named(failed_comparison(blanks.compare, len(names), cause), names), Pictures())
