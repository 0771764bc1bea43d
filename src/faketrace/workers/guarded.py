"""The entry points for Python: a scanner, a tracer and a comparer that decode files in workers."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from faketrace.base.folders import find_media
from faketrace.base.inputs import AnyPath, AnyPaths, OnFrame, as_paths, cause_of, name_of
from faketrace.base.parallel import cores, in_turn
from faketrace.comparing.limits import check_count
from faketrace.defaults import FALSE_ALARM_RATE, TIMEOUT_S
from faketrace.errors import MediaError
from faketrace.results.common import Device
from faketrace.results.compare import CompareResult
from faketrace.results.scan import ScanResult
from faketrace.results.trace import TraceResult
from faketrace.workers import tasks
from faketrace.workers.pool import pool_for_threads
from faketrace.workers.worker import File, is_file

if TYPE_CHECKING:
    from faketrace.media import Source

_MAX_FILES_AT_ONCE = 4  # each takes a worker, with models of its own


class _Guarded:
    """Pixels need no decoder, so they stay in this process, which then loads the models too."""

    def __init__(
        self,
        load: Callable[..., Any],
        load_here: Callable[..., Any],
        timeout: float | None,
        **options: Any,
    ) -> None:
        # A worker may be started after the caller has changed folder.
        options["model"] = [folder.absolute() for folder in as_paths(options["model"])]
        options["trust"] = Path(options["trust"]).absolute() if options["trust"] else None
        self._load_here, self._loading = partial(load_here, **options), threading.Lock()
        self._local = None
        self._pool = None
        if timeout is not None:
            self._pool = pool_for_threads(partial(load, **options), timeout)
        self.blank = tasks.blank_of(self._pool) if self._pool else self._here().blank

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the workers now, rather than when this object or the program ends."""
        if self._pool:
            self._pool.close()

    def _here(self) -> Any:
        with self._loading:
            self._local = self._local or self._load_here()
        return self._local


def _make(module: str, name: str, **options: Any) -> Any:
    """A caller that gives only files never loads the models' libraries."""
    return getattr(import_module(module), name)(**options)


class Scanner(_Guarded):
    """Loads the models once and scans any number of inputs. Thread-safe.

    Args:
        model: one or more bundle folders; each replaces the shipped model of its role.
        thorough: analyse every frame of a video instead of a sample.
        false_alarm_rate: the share of authentic files that may be called manipulated.
        trust: a PEM file of the authorities whose Content Credentials count as trusted.
        device: `auto` uses CUDA when ONNX Runtime has it.
        threads: how many cores to use; all by default.
        timeout: the seconds that a file may go without progress. With None there are no workers,
            and files are decoded in this process.
    """

    def __init__(
        self,
        *,
        model: AnyPaths | None = None,
        thorough: bool = False,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        trust: AnyPath | None = None,
        device: Device = "auto",
        threads: int | None = None,
        timeout: float | None = TIMEOUT_S,
    ) -> None:
        super().__init__(
            tasks.load_scanner,
            partial(_make, "faketrace.scanner", "Scanner"),
            timeout,
            model=model,
            thorough=thorough,
            false_alarm_rate=false_alarm_rate,
            trust=trust,
            device=device,
            threads=threads,
        )
        self._at_once = min(threads or cores(), _MAX_FILES_AT_ONCE)

    def scan(
        self, source: Source, on_frame: OnFrame | None = None, *, thorough: bool = False
    ) -> ScanResult:
        """Scan a path, a file's bytes, an open binary file, a PIL image or an RGB uint8 array.

        Input that is unreadable, hangs or crashes gives a result with the status `error`.
        `on_frame` is called with the frames done and expected, and may raise to stop the scan.
        `thorough` analyses every frame of this input, whatever the scanner's setting.
        """
        return self._scan(source, on_frame, None, thorough)

    def scan_all(self, paths: AnyPaths, on_frame: OnFrame | None = None) -> Iterator[ScanResult]:
        """Scan files and the media below folders, a few at a time, and yield them in order."""
        return self._scan_each(find_media(as_paths(paths)).files, on_frame)

    def _scan_each(
        self, sources: Iterable[Source], on_frame: OnFrame | None = None
    ) -> Iterator[ScanResult]:
        return in_turn(self._scan, sources, self._at_once, on_frame)

    def _scan(
        self,
        source: Source,
        on_frame: OnFrame | None,
        stop: threading.Event | None,
        thorough: bool = False,
    ) -> ScanResult:
        if self._pool and is_file(source):
            return tasks.scan_in(self._pool, self.blank, source, on_frame, stop, thorough)
        return self._here().scan(source, on_frame, thorough=thorough)


class Tracer(_Guarded):
    """Loads the models once and traces any number of photos. Thread-safe.

    The options are those of `Scanner`.
    """

    def __init__(
        self,
        *,
        model: AnyPaths | None = None,
        trust: AnyPath | None = None,
        device: Device = "auto",
        threads: int | None = None,
        timeout: float | None = TIMEOUT_S,
    ) -> None:
        super().__init__(
            tasks.load_tracer,
            partial(_make, "faketrace.tracer", "Tracer"),
            timeout,
            model=model,
            trust=trust,
            device=device,
            threads=threads,
        )

    def trace(
        self, source: Source, reference: Source | None = None, face: int | None = None
    ) -> TraceResult:
        """Trace a path, a file's bytes, an open binary file, a PIL image or an RGB uint8 array.

        `reference` is an earlier copy of the same picture, and `face` counts from the largest.
        Without `face`, it is the one that changed or, without a reference, the most suspect.
        Input that is unreadable, hangs or crashes gives a result with the status `error`.
        """
        if not self._pool or not (is_file(source) or is_file(reference)):
            return self._here().trace(source, reference, face)
        try:
            source, reference = _sendable(source), _sendable(reference)
        except MediaError as error:
            return tasks.failed_trace(self.blank, face, cause_of(error))
        return tasks.trace_in(self._pool, self.blank, source, reference, face)


class Comparer(_Guarded):
    """Loads the models once and compares any number of sets of copies. Thread-safe.

    The options are those of `Scanner`.
    """

    def __init__(
        self,
        *,
        model: AnyPaths | None = None,
        trust: AnyPath | None = None,
        device: Device = "auto",
        threads: int | None = None,
        timeout: float | None = TIMEOUT_S,
    ) -> None:
        super().__init__(
            tasks.load_comparer,
            partial(_make, "faketrace.comparer", "Comparer"),
            timeout,
            model=model,
            trust=trust,
            device=device,
            threads=threads,
        )

    def compare(
        self, *sources: Source | Iterable[Source], on_frame: OnFrame | None = None
    ) -> CompareResult:
        """Compare 2 to 20 copies with the first, given one by one or as a list.

        Each is of a kind that `Scanner.scan` takes. One that is unreadable gets the status `error`.
        `on_frame` is called with the steps done and expected, and may raise to stop the work.
        """
        copies = _flattened(sources)
        check_count(len(copies))
        if not self._pool or not any(map(is_file, copies)):
            return self._here().compare(copies, on_frame)
        try:
            files = [_sendable(source) for source in copies]
        except MediaError as error:
            failed = tasks.failed_comparison(self.blank, len(copies), cause_of(error))
            return tasks.named(failed, [name_of(source) for source in copies])
        return tasks.compare_in(self._pool, self.blank, files, on_frame)


def _is_many(source: object) -> bool:
    return isinstance(source, Iterable) and not (is_file(source) or hasattr(source, "shape"))


def _flattened(sources: Iterable[Any]) -> list[Source]:
    return [one for source in sources for one in (source if _is_many(source) else [source])]


def _sendable(source: Source | None) -> File:
    """Pixels go to the worker when a file goes with them."""
    if source is None or is_file(source):
        return cast(File, source)
    from faketrace.media import read_pixels

    return cast(File, read_pixels(source))


_cached = {kind: lru_cache(maxsize=4)(kind) for kind in (Scanner, Tracer, Comparer)}
_loading = threading.Lock()


def _kept(kind: type[Any], model: AnyPaths | None, trust: AnyPath | None, **options: Any) -> Any:
    folders = tuple(path.resolve() for path in as_paths(model))
    with _loading:
        return _cached[kind](
            model=folders, trust=Path(trust).resolve() if trust else None, **options
        )


def scan(
    source: Source | Iterable[Source],
    *,
    model: AnyPaths | None = None,
    thorough: bool = False,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    trust: AnyPath | None = None,
    device: Device = "auto",
    threads: int | None = None,
    timeout: float | None = TIMEOUT_S,
) -> ScanResult | list[ScanResult]:
    """Scan one input, keeping the models loaded for the next call. See `Scanner`.

    A folder, or a list of inputs and folders, gives a list in the same order.
    """
    is_many = _is_many(source)
    scanner: Scanner = _kept(
        Scanner,
        model,
        trust,
        thorough=thorough,
        false_alarm_rate=false_alarm_rate,
        device=device,
        threads=threads,
        timeout=timeout if is_many or is_file(source) else None,
    )
    if not is_many and not _is_folder(source):
        return scanner.scan(cast("Source", source))
    given = cast("Iterable[Source]", source if is_many else [source])
    return list(scanner._scan_each(found for item in given for found in _within(item)))


def _is_folder(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)  # noqa: PTH112 (never raises)


def _within(source: Source) -> Iterable[Source]:
    return find_media(as_paths(cast(AnyPath, source))).files if _is_folder(source) else [source]


def trace(
    source: Source,
    reference: Source | None = None,
    *,
    face: int | None = None,
    model: AnyPaths | None = None,
    trust: AnyPath | None = None,
    device: Device = "auto",
    threads: int | None = None,
    timeout: float | None = TIMEOUT_S,
) -> TraceResult:
    """Trace one photo, keeping the models loaded for the next call. See `Tracer`."""
    timeout = timeout if is_file(source) or is_file(reference) else None
    tracer: Tracer = _kept(Tracer, model, trust, device=device, threads=threads, timeout=timeout)
    return tracer.trace(source, reference, face)


def compare(
    *sources: Source | Iterable[Source],
    model: AnyPaths | None = None,
    trust: AnyPath | None = None,
    device: Device = "auto",
    threads: int | None = None,
    timeout: float | None = TIMEOUT_S,
) -> CompareResult:
    """Compare copies, keeping the models loaded for the next call. See `Comparer`."""
    copies = _flattened(sources)
    check_count(len(copies))
    timeout = timeout if any(map(is_file, copies)) else None
    comparer: Comparer = _kept(
        Comparer, model, trust, device=device, threads=threads, timeout=timeout
    )
    return comparer.compare(copies)
