"""Scanning files: the entry point for Python and for the command line."""

import os
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

import onnxruntime

from faketrace import __version__
from faketrace.bundle import open_bundles
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.detection.examiner import Examiner, OnFrame
from faketrace.detection.verdicts import Judge
from faketrace.errors import MediaError
from faketrace.media import Source, open_media
from faketrace.media.folders import find_media
from faketrace.results import Device, Options, ScanResult
from faketrace.runtime import Hardware

AnyPath: TypeAlias = str | os.PathLike[str]

_NOT_CHECKED = (
    "anything outside faces",
    "kinds of fake that the model is not shown to catch: most wholly generated images, "
    "lip-sync and reenactment, and retouching by hand",
)


class Scanner:
    """Loads the models once and scans any number of inputs. Thread-safe.

    Args:
        model: one or more bundle folders; each replaces the shipped model of its role.
        thorough: analyse every frame of a video instead of a sample.
        false_alarm_rate: the share of authentic files that may be called manipulated.
        device: `auto` uses CUDA when ONNX Runtime has it.
        threads: threads for each network; all cores by default.
    """

    def __init__(
        self,
        *,
        model: AnyPath | Iterable[AnyPath] | None = None,
        thorough: bool = False,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        device: Device = "auto",
        threads: int | None = None,
    ) -> None:
        bundles = open_bundles(_paths(model))
        self._judge = Judge(bundles["detector"].calibration(), false_alarm_rate)
        self._examiner = Examiner(bundles, Hardware(device, threads))
        self._models = tuple(bundle.info() for bundle in bundles.values())
        versions = {"faketrace": __version__, "onnxruntime": onnxruntime.__version__}
        self._options = Options(
            thorough=thorough,
            false_alarm_rate=false_alarm_rate,
            provider=self._examiner.provider,
            versions=versions | {name: version(name) for name in ("pillow", "av")},
        )

    def scan(self, source: Source, on_frame: OnFrame | None = None) -> ScanResult:
        """Scan a path, a file's bytes, a PIL image or an RGB uint8 array.

        Unreadable input gives a result with the status `error`; it does not raise.
        """
        result = partial(
            ScanResult,
            path=_printable(source) if isinstance(source, str | os.PathLike) else None,
            error_rates=self._judge.error_rates,
            models=self._models,
            options=self._options,
            not_checked=_NOT_CHECKED,
        )
        try:
            with open_media(source) as media:
                result = partial(result, sha256=media.sha256, kind=media.kind)
                examination = self._examiner.examine(media, self._options.thorough, on_frame)
        except (MediaError, OSError, MemoryError) as error:
            cause = "there is not enough memory" if isinstance(error, MemoryError) else str(error)
            return result(
                status="error",
                error=cause,
                verdict="not_assessed",
                reason="the file could not be read",
            )
        covered_s = round(media.covered_s, 3) if media.kind == "video" else None
        judgement = self._judge.judge(examination, covered_s, complete=media.damage is None)
        return result(
            status="partial" if media.damage else "ok",
            error=media.damage,
            verdict=judgement.verdict,
            reason=judgement.reason,
            score=judgement.score,
            faces=judgement.faces,
            width=examination.width,
            height=examination.height,
            covered_s=covered_s,
            frames_analysed=len(examination.times_s),
            not_checked=self._not_checked(is_video=covered_s is not None),
        )

    def scan_all(self, paths: AnyPath | Iterable[AnyPath]) -> Iterator[ScanResult]:
        """Scan files and the media below folders, one result at a time."""
        return (self.scan(path) for path in find_media(_paths(paths)).files)

    def _not_checked(self, is_video: bool) -> tuple[str, ...]:
        if not is_video:
            return _NOT_CHECKED
        sampled = () if self._options.thorough else ("frames between those sampled",)
        return ("the audio", *sampled, *_NOT_CHECKED)


_cached_scanner = lru_cache(maxsize=4)(Scanner)
_loading = threading.Lock()


def scan(
    source: Source,
    *,
    model: AnyPath | Iterable[AnyPath] | None = None,
    thorough: bool = False,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    device: Device = "auto",
    threads: int | None = None,
) -> ScanResult | list[ScanResult]:
    """Scan one input, or a folder into a list, keeping the models loaded for the next call.

    The options are those of `Scanner`.
    """
    folders = tuple(path.resolve() for path in _paths(model))
    with _loading:
        scanner = _cached_scanner(
            model=folders,
            thorough=thorough,
            false_alarm_rate=false_alarm_rate,
            device=device,
            threads=threads,
        )
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112 (never raises)
        return list(scanner.scan_all(source))
    return scanner.scan(source)


def _paths(paths: AnyPath | Iterable[AnyPath] | None) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths or ()]


def _printable(path: AnyPath) -> str:
    """JSON cannot hold the bytes of a name that is not valid Unicode."""
    return os.fsencode(path).decode(errors="backslashreplace")
