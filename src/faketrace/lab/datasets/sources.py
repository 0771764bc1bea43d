"""The pinned list of public data, and the manifest made from local clones of it."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from faketrace.base.files import replacing
from faketrace.errors import DataError, explaining
from faketrace.lab.datasets.importing.tree import is_hidden
from faketrace.lab.datasets.manifest import (
    MANIFEST,
    MAX_GROUP_LENGTH,
    MAX_SOURCE_LENGTH,
    Entry,
    Split,
    write_manifest,
)
from faketrace.lab.datasets.progress import Meter, untracked
from faketrace.lab.datasets.tables import Table, read_rows
from faketrace.lab.imaging.h264 import encode_h264
from faketrace.media import Frame, open_media
from faketrace.results.common import Manipulation

PINNED = Path(__file__).with_name("sources.tsv")
_PANEL_STEP, _PANEL_CRF = 4, 16


class Source(Table):
    """Some files of one repository at one commit."""

    source: str = Field(max_length=MAX_SOURCE_LENGTH)
    use: Annotated[Split, BeforeValidator(str.lower)]
    kind: Annotated[Literal[Manipulation, "authentic", "artwork"], BeforeValidator(str.lower)]
    method: str = ""
    repository: str = Field(pattern=r"^\w[\w-]*/[\w.-]*[\w-]$")
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")
    paths: str
    """Globs, in which `*` crosses folders, with `|` between them."""
    skip: re.Pattern[str] | None = None
    box: str = Field("", pattern=r"^(\d+ \d+ \d+ \d+)?$")
    """`x0 y0 x1 y1`, for one panel of clips that show several side by side."""
    group: re.Pattern[str] | None = None
    """Captures the person or scene from a path. Left out, each file is its own group."""
    family: str = ""
    """Sources of one family show the same people or scenes, and share their groups."""
    per_group: PositiveInt | None = None
    limit: PositiveInt | None = None
    terms: str

    @field_validator("group")
    @classmethod
    def _captures(cls, pattern: re.Pattern[str] | None) -> re.Pattern[str] | None:
        if pattern and not pattern.groups:
            raise ValueError("it needs brackets around the person or scene")
        return pattern

    @field_validator("per_group", "limit", mode="before")
    @classmethod
    def _is_unambiguous(cls, count: object) -> object:
        if re.search(r"\.\d{3}$", str(count)):
            raise ValueError(f"write {count} without a point")
        return count

    def folder(self, root: Path) -> Path:
        return root / self.repository / self.commit[:8]

    def wants(self, path: str) -> bool:
        is_listed = any(fnmatchcase(path, glob) for glob in self.paths.split("|"))
        is_skipped = is_hidden(Path(path)) or (self.skip and self.skip.search(path))
        return is_listed and not is_skipped

    def group_of(self, path: str) -> str:
        found = self.group and self.group.search(path)
        name = found[1] if found else _digest(f"{self.repository}/{path}".encode())[:12]
        return f"{self.family or self.source}/{name}"[:MAX_GROUP_LENGTH]


def read_sources(path: Path = PINNED) -> list[Source]:
    required = [name for name, field in Source.model_fields.items() if field.is_required()]
    sources = []
    for place, cells in read_rows(path, required, exact=True):
        with explaining(place):
            sources.append(Source.model_validate(cells))
    if not sources:
        raise DataError(f"{path} lists no sources")
    return sources


@dataclass(frozen=True)
class Gathered:
    entries: list[Entry]
    notes: list[str]
    failures: list[str]


def gather(
    sources: Sequence[Source],
    clones: Path,
    out: Path,
    base: Iterable[Entry] = (),
    progress: Meter = untracked,
) -> Gathered:
    """Copy the sources' files to `out`, and list them after `base` in a manifest there."""
    out, notes, failures = out.resolve(), [], []
    for source in progress(sources, "sources"):
        try:
            if absent := copy_out(source, clones, out):
                notes.append(f"the clone of {source.repository} lacks {absent} of its files")
        except DataError as error:
            failures.append(f"the source {source.source}: {error}")
    entries = entries_of(sources, out, base)
    if entries:
        out.mkdir(parents=True, exist_ok=True)
        write_manifest(out / MANIFEST, entries)
    return Gathered(entries, notes, list(dict.fromkeys(failures)))


def copy_out(source: Source, clones: Path, root: Path) -> int:
    """Copy a source's files from `clones/OWNER/NAME` to its folder under `root`.

    Returns how many the clone lacks, as a partial one may.
    """
    clone, folder = clones / source.repository, source.folder(root)
    git = ["git", "-C", os.fspath(clone)]
    listing = subprocess.run([*git, "ls-tree", "-rz", source.commit], capture_output=True)
    if listing.returncode:
        raise DataError(
            f"{clone} is not a clone of https://github.com/{source.repository} that has the commit "
            f"{source.commit}"
        )
    rows = (line.split(maxsplit=3) for line in os.fsdecode(listing.stdout).split("\0")[:-1])
    blobs = {
        folder / path: blob
        for mode, _, blob, path in rows
        if mode.startswith("100") and source.wants(path) and ".." not in Path(path).parts
    }
    if not blobs:
        raise DataError(f"{source.repository} has no files that match {source.paths}")
    absent = 0
    for path in (path for path in blobs if not path.exists()):
        read = subprocess.run([*git, "cat-file", "blob", blobs[path]], capture_output=True)
        if read.returncode:
            absent += 1
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(read.stdout)
    return absent


def entries_of(sources: Iterable[Source], root: Path, base: Iterable[Entry] = ()) -> list[Entry]:
    """`base` and the sources' files, each once. No held-out group is trained on."""
    entries, seen = list(base), set()
    for source in sorted(sources, key=lambda source: source.use == "train"):
        held_out = {entry.group for entry in entries if entry.split != "train"}
        for entry in _entries(source, root):
            digest = _digest(entry.path.read_bytes())
            if digest not in seen and not (entry.split == "train" and entry.group in held_out):
                seen.add(digest)
                entries.append(entry)
    return entries


def _entries(source: Source, root: Path) -> Iterator[Entry]:
    folder = source.folder(root)
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    # In the order of their hashes, a limit takes a fair sample, and always the same one.
    wanted = sorted(filter(source.wants, names), key=lambda name: _digest(os.fsencode(name)))
    members: dict[str, list[str]] = {}
    for name in wanted:
        members.setdefault(source.group_of(name), []).append(name)
    kept = [(group, name) for group, own in members.items() for name in own[: source.per_group]]
    for group, name in kept[: source.limit]:
        yield Entry(
            path=_panel(folder / name, source.box) if source.box else folder / name,
            label="real" if source.kind in ("authentic", "artwork") else "fake",
            source=source.source,
            group=group,
            split=source.use,
            kind="" if source.kind == "authentic" else source.kind,
            method=source.method,
            repository=f"{source.repository}@{source.commit}",
        )


def _panel(clip: Path, box: str) -> Path:
    """A clip of its own for a part of another's frames, made once."""
    path = clip.with_suffix(f".{box.replace(' ', '-')}.mkv")
    if not path.exists():
        x0, y0, x1, y1 = map(int, box.split())
        with open_media(clip) as media, replacing(path) as draft:
            frames = islice(media.frames(), 0, None, _PANEL_STEP)
            cut = (Frame(frame.pixels[y0:y1, x0:x1], frame.time_s) for frame in frames)
            draft.write_bytes(encode_h264(cut, _PANEL_CRF))
    return path


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
