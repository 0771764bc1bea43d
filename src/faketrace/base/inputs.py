"""What `Scanner` and `Tracer` both do with their arguments."""

import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from faketrace.errors import MediaError

type AnyPath = str | os.PathLike[str]
type AnyPaths = AnyPath | Iterable[AnyPath]
type OnFrame = Callable[[int, int], object]
"""Called with the frames done and the frames expected."""

UNREADABLE = (MediaError, OSError, MemoryError)


def as_paths(paths: AnyPaths | None) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths or ()]


def name_of(source: object) -> str | None:
    """A path as JSON can hold it, even one whose bytes are not valid Unicode."""
    if not isinstance(source, str | os.PathLike):
        return None
    return os.fsencode(source).decode(errors="backslashreplace")


def hush_pillow() -> None:
    """It warns of every odd EXIF tag, without naming the file."""
    warnings.filterwarnings("ignore", module="PIL")


def cause_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return getattr(error, "strerror", None) or str(error)
