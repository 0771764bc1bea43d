"""Decoded pictures and their faces in one memory-mapped folder, so that training never decodes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from faketrace.arrays import Floats, Pixels
from faketrace.errors import DataError
from faketrace.faces.mesh import VERTICES

FORMAT_VERSION = 1

Rows: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.intp]

FACE = np.dtype(
    [
        ("box", "f4", 4),
        ("points", "f4", (5, 2)),  # NaN where unlabelled
        ("landmarks", "f4", (len(VERTICES), 3)),  # likewise
        ("doubtful", "?"),  # neither a face to find nor background
    ]
)
_PICTURE = np.dtype(
    [
        ("offset", "i8"),
        ("shape", "i4", 3),
        ("faces", "i4", 2),
        ("source", "U40"),
        ("group", "U80"),
        ("split", "U6"),
        ("fake", "?"),
        ("aligned", "?"),  # the pixels of its original follow its own
    ]
)


def face_rows(boxes: Floats) -> Rows:
    """`FACE` rows for (N, 4) boxes, with nothing else labelled yet."""
    faces = np.zeros(len(boxes), FACE)
    faces["box"], faces["points"], faces["landmarks"] = boxes, np.nan, np.nan
    return faces


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    faces: Rows
    source: str
    group: str
    split: str
    fake: bool = False
    original: Pixels | None = None


def write_store(folder: Path, pictures: Iterable[Picture]) -> int:
    """Write a new store and return how many pictures it holds."""
    if (folder / "store.json").exists():
        raise DataError(f"{folder} already holds a store; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    rows, faces, count = [], [np.zeros(0, FACE)], 0
    with (folder / "pixels.bin").open("wb") as file:
        for p in pictures:
            span, aligned = (count, count + len(p.faces)), p.original is not None
            rows.append(
                (file.tell(), p.pixels.shape, span, p.source, p.group, p.split, p.fake, aligned)
            )
            file.write(p.pixels.tobytes())
            if p.original is not None:
                file.write(p.original.tobytes())
            faces.append(p.faces)
            count = span[1]
    if not rows:
        raise DataError("no usable pictures were found")
    np.save(folder / "pictures.npy", np.array(rows, _PICTURE))
    np.save(folder / "faces.npy", np.concatenate(faces))
    (folder / "store.json").write_text(json.dumps({"format_version": FORMAT_VERSION}))
    return len(rows)


class Store:
    def __init__(self, folder: Path) -> None:
        try:
            version = json.loads((folder / "store.json").read_text())["format_version"]
            if version != FORMAT_VERSION:
                raise DataError(f"{folder} has store format {version}; upgrade faketrace")
            self.pictures: Rows = np.load(folder / "pictures.npy")
            self.faces: Rows = np.asarray(np.load(folder / "faces.npy", mmap_mode="r"))
            self._pixels = np.asarray(np.memmap(folder / "pixels.bin", np.uint8, "r"))
        except (OSError, ValueError, KeyError) as error:
            raise DataError(f"{folder} is not a store made by `faketrace data`: {error}") from error
        self.folder = folder

    def __getitem__(self, index: int) -> Picture:
        offset, shape, span, source, group, split, fake, aligned = self.pictures[index].item()
        layers = self._pixels[offset : offset + (1 + aligned) * shape.prod()].reshape(-1, *shape)
        faces = self.faces[span[0] : span[1]]
        return Picture(layers[0], faces, source, group, split, fake, layers[1] if aligned else None)

    def where(self, split: str, source: str, fake: bool | None = None) -> Indices:
        rows = self.pictures
        chosen = (rows["split"] == split) & (rows["source"] == source)
        if fake is not None:
            chosen &= rows["fake"] == fake
        if not chosen.any():
            kind = {None: "", True: "fake ", False: "real "}[fake]
            raise DataError(f"{self.folder} has no {kind}{split} pictures from source '{source}'")
        return np.flatnonzero(chosen)
