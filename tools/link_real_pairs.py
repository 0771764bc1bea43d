"""Lay out real tools' public results beside their originals, as `data import pairs` reads them.

OUT/new gets one in three of the scenes that several tools changed, and the tools that are left out.
OUT/taught gets the rest. Frames of the unedited clips are paired with those that follow them, in
OUT/new and OUT/moments.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from faketrace.base.arrays import Floats
from faketrace.faces.crops import resize
from faketrace.lab.datasets.manifest import Entry, read_manifest
from faketrace.lab.imaging.png import save_png
from faketrace.media import open_media, read_pixels

_CLIPS = ("ffpp-c23", "ffpp-c40", "lipforcing", "uadfv")
_LEFT_OUT = ("latentsync", "musetalk", "neuraltextures", "uadfv")
_NAMES = {"deepfakes": "ffpp-deepfakes", "faceswap": "ffpp-faceswap"}  # other tools share these
_OF_SHARED_SCENES = ("faceswap", "latentsync", "inswapper")
_MOMENTS, _MOMENT_FRAMES = 8, 12

type Pair = tuple[str, Path, Entry]
"""A scene, its original, and a tool's result."""


def _of_clips(entries: Sequence[Entry]) -> Iterator[Pair]:
    """`ffpp-c40` repeats the clips of `ffpp-c23`, but for one tool's."""
    originals = {(e.source, e.group): e.path for e in entries if e.label == "real"}
    for entry in entries:
        is_repeat = entry.source == "ffpp-c40" and entry.method not in _LEFT_OUT
        original = originals.get((entry.source, entry.group))
        if entry.label == "fake" and original and not is_repeat:
            # In FaceForensics++, A_B and B_A show the same two people.
            people = re.fullmatch(r"(\d+)_(\d+)", entry.path.stem)
            scene = min(people.groups()) if people else entry.group.replace("/", "-")
            yield scene, original, entry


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


def _save_moments(clip: Path, out: Path, name: Path) -> None:
    """As the work of two tools: one that goes on by a frame, and one by two."""
    with open_media(clip) as media:
        frames = list(islice(media.frames(every_frame=True), _MOMENTS * _MOMENT_FRAMES))
        for moment, first in enumerate(range(0, len(frames) - 2, _MOMENT_FRAMES)):
            gap = 1 + moment % 2
            for stage, at in (("before", first), ("after", first + gap)):
                path = out / f"frame-{gap}" / stage / f"{name}-{moment}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                save_png(path, frames[at].pixels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="from `faketrace data sources`")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    entries = read_manifest(args.manifest)
    pairs = [
        *_of_clips([e for e in entries if e.source in _CLIPS]),
        *_of_photos([e for e in entries if e.source in ("inswapper", "inswapper-2")]),
    ]
    shared = {scene for scene, _, result in pairs if result.method in _OF_SHARED_SCENES}
    new = sorted(shared, key=lambda scene: (len(scene), scene))[::3]
    for number, (scene, original, result) in enumerate(pairs):
        is_taught = result.method not in _LEFT_OUT and scene not in new
        method = str(result.method)
        tool = args.out / ("taught" if is_taught else "new") / _NAMES.get(method, method)
        for stage, path in (("before", original), ("after", result.path)):
            (tool / stage / scene).mkdir(parents=True, exist_ok=True)
            (tool / stage / scene / f"{number}{path.suffix}").symlink_to(path.resolve())
        if result.method in ("deepfakes", "wav2lip"):
            out = args.out / ("moments" if is_taught else "new")
            _save_moments(original, out, Path(scene, str(number)))


if __name__ == "__main__":
    main()
