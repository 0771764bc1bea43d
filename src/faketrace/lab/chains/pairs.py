"""Chains from pictures that were collected before and after tools that cannot be scripted."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.base.files import replacing
from faketrace.base.inputs import UNREADABLE, cause_of
from faketrace.base.parallel import thread_map
from faketrace.comparing import geometry
from faketrace.comparing.references import Reference
from faketrace.comparing.sheet import FindFaces
from faketrace.detection.detector import is_large_enough
from faketrace.errors import DataError, MediaError
from faketrace.faces.crops import quarter_turns, resize
from faketrace.faces.finder import FaceFinder
from faketrace.faces.masks import hull, part_masks
from faketrace.faces.searching import MIN_FACE_PX, in_photo
from faketrace.lab.chains.pair_folders import History, list_histories
from faketrace.lab.chains.photos import split_of_person
from faketrace.lab.chains.records import (
    CHAINS,
    Chain,
    Step,
    View,
    read_chains,
    refuse_chains,
    with_order,
    write_chains,
)
from faketrace.lab.chains.usual_parts import with_usual_parts
from faketrace.lab.datasets.progress import Meter, untracked
from faketrace.lab.editors.base import SIDE_PX
from faketrace.lab.imaging.png import save_png
from faketrace.media import Picture, open_media
from faketrace.results.common import Part
from faketrace.tracing.framing import frame

_SAME_MOMENT_S = 0.008  # under half a frame at 60 a second
_UNFINISHED = "unfinished"


def import_pairs(
    root: Path, out: Path, finder: FaceFinder, frames: int = 16, progress: Meter = untracked
) -> tuple[list[Chain], list[str]]:
    """Returns the chains, and why any pair was left out. A clip gives up to `frames` chains.

    Called again after a stop, it goes on.
    """
    refuse_chains(out)
    if out.resolve().is_relative_to(root.resolve()):
        raise DataError(f"{out} lies inside {root}, where it would be taken for a tool")
    listed = list(list_histories(root))

    def chains_of(history: History | str) -> list[Chain] | str:
        if isinstance(history, str):
            return history
        chains, cause = [], "the clips have no frame at the same time"
        try:
            if ((kept := _kept_at(out, history, frames)) / CHAINS).exists():
                return read_chains(kept)
            for number, pictures in enumerate(same_moments(history.paths, frames)):
                try:
                    chains.append(_chain(history, number, pictures, partial(in_photo, finder), out))
                except MediaError as error:
                    cause = str(error)
        except UNREADABLE as error:
            return f"{history.paths[-1]}: {cause_of(error)}"
        if not chains:
            return f"{history.paths[-1]}: {cause}"
        kept.mkdir(parents=True, exist_ok=True)
        write_chains(kept, chains)
        return chains

    found = list(thread_map(chains_of, progress(listed, "pairs")))
    failures = [own for own in found if isinstance(own, str)]
    chains = with_usual_parts([chain for own in found if isinstance(own, list) for chain in own])
    if not chains:
        why = failures[0] if failures else "it needs a folder for each tool, with before and after"
        raise DataError(f"{root} has no pair that can be used; {why}")
    write_chains(out, chains)
    shutil.rmtree(out / _UNFINISHED)
    return chains, failures


def _kept_at(out: Path, history: History, frames: int) -> Path:
    """Where a history's chains wait for the others. Files that have changed get a new place."""
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, history.paths)]
    digest = hashlib.sha256(repr((history.name, stamps, frames)).encode()).hexdigest()
    return out / _UNFINISHED / digest[:20]


def same_moments(paths: Sequence[Path], frames: int) -> Iterator[list[Picture]]:
    """The pictures of all stages, at each of some times."""
    with open_media(paths[-1]) as media:
        count = media.count()
        wanted = set(((np.arange(frames) + 0.5) * count / frames).astype(int).tolist())
        moments = {f.time_s: [f.picture] for n, f in enumerate(media.frames()) if n in wanted}
    for path in reversed(paths[:-1]):
        waiting, moments = moments, {}
        with open_media(path) as media:
            for own in media.frames_at(list(waiting), every_frame=True):
                for time_s in [t for t in waiting if abs(t - own.time_s) < _SAME_MOMENT_S]:
                    moments[time_s] = [own.picture, *waiting.pop(time_s)]
                if not waiting:
                    break
    return iter(moments.values())


def _chain(
    history: History, moment: int, pictures: list[Picture], find: FindFaces, out: Path
) -> Chain:
    """Every stage is laid on the last, around the face that the last tool changed."""
    references = [Reference.of(later, earlier, find) for earlier, later in pairwise(pictures)]
    last = references[-1].pair.copy
    if not last.faces:
        raise MediaError("no face was found")
    face = last.faces[references[-1].chosen() - 1]
    if not is_large_enough(face.box, last.shape):
        raise MediaError(f"the face is under {MIN_FACE_PX} px")
    _, window = frame(pictures[-1], face, SIDE_PX)
    matrix, shape = last.grid(window.boxes_to_picture(np.array([[0.0, 0, 1, 1]]))[0].round(), 1)
    landmarks = geometry.moved(np.linalg.inv(matrix), face.landmarks[:, :2])
    id = hashlib.sha256(f"{history.name}/{moment}".encode()).hexdigest()[:20]
    files, steps = {f"images/{id}/{len(references)}.png": last.sample(matrix, shape)}, list[Step]()
    for stage, reference in reversed(list(enumerate(references))):
        editor, mask = history.editors[stage], f"images/{id}/{stage + 1}_mask.png"
        if not (parts := reference.parts_at(geometry.moved(matrix, landmarks).mean(axis=0))):
            raise MediaError(f"{editor} changed no part of the face")
        files[mask] = _mask(reference.marked(matrix, shape), parts, landmarks)
        steps.insert(0, Step(editor=editor, part="face" if parts[1:] else parts[0], mask=mask))
        matrix = reference.pair.matrix @ matrix
        files[f"images/{id}/{stage}.png"] = reference.pair.first.sample(matrix, shape)
    (out / "images" / id).mkdir(parents=True, exist_ok=True)
    for name, pixels in files.items():
        with replacing(out / name) as draft:
            save_png(draft, np.rot90(resize(pixels, SIDE_PX, SIDE_PX), quarter_turns(window.angle)))
    return Chain(
        id=id,
        split=split_of_person(history.group),
        images=tuple(f"images/{id}/{stage}.png" for stage in range(len(pictures))),
        steps=with_order(steps),
        views=(View(),) * len(pictures),
        target=history.name,
        group=history.group,
        landmarks=(window.from_picture(face.landmarks).astype(float) * SIDE_PX).round(1).tolist(),
    )


def _mask(marked: Pixels, parts: Sequence[Part], landmarks: Floats) -> Pixels:
    """The change map, within the face; and the changed parts, where the map has holes."""
    shape = marked.shape
    inside = hull(landmarks, shape, len(marked) / 16) > 0
    outlines = [mask for part, mask in part_masks(landmarks, shape, 0.3).items() if part in parts]
    mask = np.any([marked & inside, *outlines], axis=0) * np.uint8(255)
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((len(marked) // 20,) * 2, np.uint8))
