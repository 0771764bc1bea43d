"""Progress bars on stderr, and keeping users' text from acting on a terminal."""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

_Item = TypeVar("_Item")
_BIDI_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: str) -> str:
    """Spell out control characters, which could forge lines or recolour the screen."""
    return "".join(
        ascii(c)[1:-1]
        if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in _BIDI_CONTROLS
        else c
        for c in text
    )


def tell(message: str) -> None:
    print(f"faketrace: {printable(message)}", file=sys.stderr)


def progress_bars() -> "Progress":
    """Bars that show only on a terminal, and leave no trace."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


def tracked(items: Sequence[_Item], description: str) -> Iterator[_Item]:
    with progress_bars() as bars:
        yield from bars.track(items, description=description)
