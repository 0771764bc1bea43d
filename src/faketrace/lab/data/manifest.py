"""The CSV that lists labelled photos and clips."""

import csv
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from faketrace.errors import DataError, MediaError, explain

_Lower = BeforeValidator(str.lower)
_Slashes = BeforeValidator(lambda text: str(text).replace("\\", "/"))
_REQUIRED = ("path", "label", "source", "group", "split")


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True)

    path: Annotated[Path, _Slashes]
    label: Annotated[Literal["real", "fake"], _Lower]
    source: str = Field(max_length=40)
    group: str = Field(max_length=80)
    """Files that must stay on one side of a split."""
    split: Annotated[Literal["train", "val", "test", "unseen"], _Lower]
    original: Annotated[Path, _Slashes] | None = None
    """A fake's pixel-aligned source."""

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Name this file in any error from reading it."""
        try:
            yield
        except MediaError as error:
            raise DataError(f"{self.path}: {error}") from error


def read_manifest(path: Path) -> list[Entry]:
    """The entries, with paths resolved against the manifest's folder."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except (OSError, UnicodeDecodeError) as error:
        raise DataError(f"cannot read {path} as UTF-8 text: {error}") from error
    start, delimiter, names = _find_header(lines, path)
    entries = []
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        cells = {name: cell.strip() for name, cell in zip(names, row, strict=False) if cell.strip()}
        if not cells:
            continue
        try:
            entry = Entry.model_validate(cells)
        except ValidationError as error:
            raise DataError(
                f"{path}, line {start + 1 + rows.line_num}: {explain(error)}"
            ) from error
        original = entry.original and path.parent / entry.original
        entries.append(
            entry.model_copy(update={"path": path.parent / entry.path, "original": original})
        )
    refuse_trained(entries, {entry.group for entry in entries if entry.split == "train"})
    return entries


def select(
    entries: Iterable[Entry], split: str, sources: Iterable[str] = (), limit: int | None = None
) -> list[Entry]:
    """One split of the named sources, or of all: up to `limit` a source, always the same ones."""
    wanted = set(sources)
    chosen = [e for e in entries if e.split == split and (not wanted or e.source in wanted)]
    if missing := wanted - {entry.source for entry in chosen}:
        raise DataError(f"the manifest has no {split} files from {', '.join(sorted(missing))}")
    if not chosen:
        raise DataError(f"the manifest has no {split} files")
    if limit is None:
        return chosen
    random.Random(0).shuffle(chosen)
    taken: Counter[str] = Counter()
    kept = []
    for entry in chosen:
        taken[entry.source] += 1
        if taken[entry.source] <= limit:
            kept.append(entry)
    return kept


def refuse_trained(entries: Iterable[Entry], trained: set[str]) -> None:
    """Validation and test files must be new to the model."""
    for entry in entries:
        if entry.split in ("val", "test") and entry.group in trained:
            raise DataError(f"group {entry.group} is in both the training data and {entry.split}")


def _find_header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:20]):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip().lower() for cell in cells]
            if set(_REQUIRED) <= set(names):
                return number, delimiter, names
    raise DataError(f"{path} needs a header with the columns {', '.join(_REQUIRED)}")
