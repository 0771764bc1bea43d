"""Lay out real tools' public results beside their originals, as `data import pairs` reads them.

OUT/taught gets two scenes in three. OUT/new gets the others, and the tools that are not taught.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from faketrace.base.arrays import Floats
from faketrace.faces.crops import resize
from faketrace.lab.datasets.manifest import Entry, read_manifest
from faketrace.media import read_pixels

_TAUGHT = ("deepfakes", "faceswap", "face2face", "wav2lip", "inswapper")
_LEFT_OUT = ("latentsync", "musetalk")

type Pair = tuple[str, Path, Entry]
"""A scene, its original, and a tool's result."""


def _of_clips(entries: Sequence[Entry]) -> Iterator[Pair]:
    """Only scenes that several tools changed, so that no scene gives its tool away."""
    originals = {e.group: e.path for e in entries if e.label == "real"}
    shared = {e.group for e in entries if e.method in ("faceswap", "latentsync")}
    for entry in entries:
        if entry.method in _TAUGHT + _LEFT_OUT and entry.group in shared & originals.keys():
            # In FaceForensics++, A_B and B_A show the same two people.
            people = re.fullmatch(r"(\d+)_(\d+)", entry.path.stem)
            scene = min(people.groups()) if people else entry.group.replace("/", "-")
            yield scene, originals[entry.group], entry


def _of_photos(entries: Sequence[Entry]) -> Iterator[Pair]:
    """These results do not name their originals, so each gets the nearest."""

    def thumbnail(entry: Entry) -> Floats:
        return resize(read_pixels(entry.path), 16, 16).astype(np.float32)

    originals = [entry for entry in entries if entry.label == "real"]
    thumbnails = np.stack([thumbnail(entry) for entry in originals])
    for entry in entries:
        if entry.label == "fake":
            path = originals[np.abs(thumbnails - thumbnail(entry)).sum((1, 2, 3)).argmin()].path
            yield path.stem, path, entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="from `faketrace data sources`")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    entries = read_manifest(args.manifest)
    pairs = [
        *_of_clips([e for e in entries if e.source in ("ffpp-c23", "lipforcing")]),
        *_of_photos([e for e in entries if e.source in ("inswapper", "inswapper-2")]),
    ]
    new = sorted({scene for scene, *_ in pairs}, key=lambda scene: (len(scene), scene))[::3]
    for number, (scene, original, result) in enumerate(pairs):
        is_taught = result.method in _TAUGHT and scene not in new
        tool = args.out / ("taught" if is_taught else "new") / str(result.method)
        for stage, path in (("before", original), ("after", result.path)):
            (tool / stage / scene).mkdir(parents=True, exist_ok=True)
            (tool / stage / scene / f"{number}{path.suffix}").symlink_to(path.resolve())


if __name__ == "__main__":
    main()
