"""The commands' work in a pool's workers. A file that costs a worker gets an error result.

The models' libraries are imported only where they run.
"""

import threading
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from faketrace.base.inputs import OnFrame, hush_pillow, name_of
from faketrace.errors import WorkerError
from faketrace.workers.pool import Pool
from faketrace.workers.worker import File

if TYPE_CHECKING:
    from faketrace.comparer import Comparer
    from faketrace.results.compare import CompareResult
    from faketrace.results.scan import ScanResult
    from faketrace.results.trace import TraceResult
    from faketrace.scanner import Scanner
    from faketrace.tracer import Tracer


def load_scanner(**options: Any) -> Scanner:
    from faketrace.scanner import Scanner

    _settle()
    return Scanner(**options)


def load_tracer(**options: Any) -> Tracer:
    from faketrace.tracer import Tracer

    _settle()
    return Tracer(**options)


def load_comparer(**options: Any) -> Comparer:
    from faketrace.comparer import Comparer

    _settle()
    return Comparer(**options)


def _settle() -> None:
    """For a process of faketrace's own, where process-wide settings may be changed."""
    import cv2

    cv2.setNumThreads(1)  # its pictures are small, and the scanner's threads fill the cores
    hush_pillow()


def blank_of(pool: Pool) -> Any:
    """What the results of the pool's scanner or tracer start from. Raises what loading raises."""
    pool.start(1)
    import_module("faketrace.results.scan")  # to read the answer; the worker loads meanwhile
    return pool.run(_blank)


def failed_scan(
    blank: ScanResult, name: str | None, cause: str, thorough: bool = False
) -> ScanResult:
    options = blank.options.model_copy(update={"thorough": thorough or blank.options.thorough})
    return blank.model_copy(update={"path": name, "error": cause, "options": options})


def failed_trace(blank: TraceResult, face: int | None, cause: str) -> TraceResult:
    options = blank.options.model_copy(update={"face": face or 1})
    return blank.model_copy(update={"error": cause, "reason": cause, "options": options})


def failed_comparison(blank: CompareResult, count: int, cause: str) -> CompareResult:
    """It is not known which file was at fault, so all get the cause."""
    from faketrace.results.compare import Copy

    first = Copy(path=None, status="error", error=cause)
    other = first.model_copy(update={"relation": "inconclusive", "reason": cause})
    return blank.model_copy(update={"copies": (first, *[other] * (count - 1))})


def named(result: CompareResult, names: Sequence[str | None]) -> CompareResult:
    copies = (c.model_copy(update={"path": n}) for c, n in zip(result.copies, names, strict=True))
    return result.model_copy(update={"copies": tuple(copies)})


def scan_in(
    pool: Pool,
    blank: ScanResult,
    file: File,
    on_frame: OnFrame | None = None,
    stop: threading.Event | None = None,
    thorough: bool = False,
) -> ScanResult:
    try:
        result = pool.run(partial(_scan, thorough=thorough), [file], on_frame, stop)
    except WorkerError as error:
        return failed_scan(blank, name_of(file), str(error), thorough)
    return result.model_copy(update={"path": name_of(file)})


def trace_in(
    pool: Pool, blank: TraceResult, file: File, reference: File | None, face: int | None
) -> TraceResult:
    try:
        result = pool.run(partial(_trace, face=face), [file, reference])
    except WorkerError as error:
        result = failed_trace(blank, face, str(error))
    return result.model_copy(update={"path": name_of(file), "reference_path": name_of(reference)})


def compare_in(
    pool: Pool, blank: CompareResult, files: Sequence[File], on_frame: OnFrame | None = None
) -> CompareResult:
    try:
        result = pool.run(_compare, files, on_frame)
    except WorkerError as error:
        result = failed_comparison(blank, len(files), str(error))
    return named(result, [name_of(file) for file in files])


def _blank(models: Any, _: OnFrame) -> Any:
    return models.blank


def _scan(scanner: Scanner, on_frame: OnFrame, file: File, thorough: bool) -> ScanResult:
    return scanner.scan(file, on_frame, thorough=thorough)


def _trace(
    tracer: Tracer, _: OnFrame, file: File, reference: File | None, face: int | None
) -> TraceResult:
    return tracer.trace(file, reference, face)


def _compare(comparer: Comparer, on_frame: OnFrame, *files: File) -> CompareResult:
    return comparer.compare(files, on_frame)
