"""The photos that chains are made from: listed, cut to the face, and split by person."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, get_args

import numpy as np

from faketrace.base.folders import VIDEO_EXTENSIONS
from faketrace.base.parallel import thread_map
from faketrace.errors import DataError, MediaError
from faketrace.faces import boxes, mesh
from faketrace.faces.crops import Window, resize
from faketrace.faces.finder import FaceFinder
from faketrace.faces.proposals import VIDEO_SIDE_PX
from faketrace.lab.chains.records import Split
from faketrace.lab.datasets.importing.splits import group_name
from faketrace.lab.datasets.importing.tree import media_below
from faketrace.lab.datasets.labelled_faces import CONTEXT_SCALE
from faketrace.lab.datasets.manifest import MANIFEST, read_manifest
from faketrace.lab.editors.base import SIDE_PX
from faketrace.lab.editors.parts import turn_degrees
from faketrace.lab.imaging.compositing import Portrait
from faketrace.media import open_media

_MIN_FACE_PX = 80
_MAX_TURN_DEGREES = 35
_MAX_ROLL_DEGREES = 30
_MIN_PHOTOS = 300
_PHOTOS_A_CHAIN = 2
_LARGEST_PERSON = 30  # photos; a larger subfolder may still be one, if it fits in a split
_PEOPLE_A_SPLIT = 2  # a target and a donor
_PART_POINTS = [index for pieces in mesh.PIECES.values() for piece in pieces for index in piece]


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str
    """What the dataset calls it: its path below the folder or manifest given."""
    group: str = ""
    """Left empty, a photo is a person of its own, named after its content."""
    split: Split | None = None


@dataclass(frozen=True)
class Sitter:
    photo: Photo
    face: Portrait


@dataclass(frozen=True)
class Gallery:
    splits: dict[Split, list[Sitter]]
    skipped: dict[str, str]
    """Why each unusable photo is."""


def list_photos(photos: Path, out: Path, sources: Sequence[str] = ()) -> list[Photo]:
    """The stills below a folder, or the real ones of a manifest."""
    if photos.is_file() or (photos / MANIFEST).exists():
        listed = _of_manifest(photos, sources)
    elif sources:
        raise DataError("--source needs a manifest in place of a folder of photos")
    elif photos.is_dir():
        listed = _of_folder(photos, out)
    else:
        raise DataError(f"{photos} is neither a folder nor a manifest")
    if not (stills := [p for p in listed if p.path.suffix.lower() not in VIDEO_EXTENSIONS]):
        raise DataError(f"{photos} has no photos")
    return stills


def _of_folder(folder: Path, out: Path) -> list[Photo]:
    paths = [p for p in media_below(folder) if out.resolve() not in p.resolve().parents]
    sizes, photos = Counter(path.parent for path in paths), []
    for path in paths:
        name, parent = _name(path, folder), _name(path.parent, folder)
        fits = sizes[path.parent] <= min(max(_LARGEST_PERSON, len(paths) // 10), len(paths) - 1)
        photos.append(Photo(path, name, group_name("folder", parent) * (fits and parent != ".")))
    return photos


def _of_manifest(manifest: Path, sources: Sequence[str]) -> list[Photo]:
    entries = [entry for entry in read_manifest(manifest) if entry.label == "real"]
    if missing := set(sources) - {entry.source for entry in entries}:
        raise DataError(f"the manifest has no real files from {', '.join(sorted(missing))}")
    entries = [entry for entry in entries if not sources or entry.source in sources]
    root = manifest if manifest.is_dir() else manifest.parent
    is_split = any(entry.split in ("val", "test") for entry in entries)
    return [
        Photo(entry.path, _name(entry.path, root), entry.group, entry.split if is_split else None)
        for entry in entries
        if entry.split != "unseen"
    ]


def _name(path: Path, root: Path) -> str:
    below = path.relative_to(root) if path.is_relative_to(root) else path
    return below.as_posix().encode(errors="backslashreplace").decode()


def sample_photos(photos: Sequence[Photo], count: int, seed: int) -> list[Photo]:
    """As many as `count` chains can use: a small dataset should not wait on a large folder."""
    wanted = min(len(photos), max(_MIN_PHOTOS, _PHOTOS_A_CHAIN * count))
    return random.Random(seed).sample(photos, wanted)


def read_gallery(
    photos: Iterable[Photo], finder: FaceFinder, spool: IO[bytes], workers: int | None = None
) -> Gallery:
    """The faces' pixels go to `spool`, an open scratch file: there may be too many for memory."""

    def cut(photo: Photo) -> tuple[Photo, Portrait | str, str]:
        try:
            return photo, *_cut(photo.path, finder)
        except MediaError as error:
            return photo, str(error), ""

    found, skipped, first = [], {}, dict[str, str]()
    for photo, face, digest in thread_map(cut, photos, workers):
        if isinstance(face, str):
            skipped[photo.name] = face
        elif (twin := first.setdefault(digest, photo.name)) != photo.name:
            skipped[photo.name] = f"it is a copy of {twin}"
        else:
            spool.write(face.pixels.tobytes())
            group = photo.group or group_name("photo", digest[:16])
            found.append((replace(photo, group=group), face.landmarks))
    if (people := len({photo.group for photo, _ in found})) < (least := 3 * _PEOPLE_A_SPLIT):
        example = "".join(f" ({name}: {why})" for name, why in list(skipped.items())[:1])
        raise DataError(
            f"chains need usable photos of {least} people or more, two for each split, and a "
            f"subfolder counts as one; there are {people}, "
            f"and {len(skipped)} photos cannot be used{example}"
        )
    spool.flush()
    pixels = np.asarray(np.memmap(spool, np.uint8, "r")).reshape(-1, SIDE_PX, SIDE_PX, 3)
    sitters = [Sitter(p, Portrait(crop, at)) for (p, at), crop in zip(found, pixels, strict=True)]
    return Gallery(_split(sitters), dict(sorted(skipped.items())))


def _cut(path: Path, finder: FaceFinder) -> tuple[Portrait, str]:
    """The largest face, and the hash of its pixels."""
    with open_media(path) as media:
        picture = next(media.frames()).picture
    if not (faces := finder.find(picture, VIDEO_SIDE_PX)):
        raise MediaError("no face was found")
    face = faces[0]
    if boxes.long_side(face.box) < _MIN_FACE_PX:
        raise MediaError(f"the face is under {_MIN_FACE_PX} px")
    if turn_degrees(face.landmarks) > _MAX_TURN_DEGREES:
        raise MediaError("the face is turned away")
    if abs(np.degrees(mesh.roll(face.landmarks))) > _MAX_ROLL_DEGREES:
        raise MediaError("the face is tilted")
    window = Window.inside(face.box, CONTEXT_SCALE, picture.shape)
    landmarks = window.from_picture(face.landmarks)
    if np.abs(landmarks[_PART_POINTS, :2] - 0.5).max() > 0.49:
        raise MediaError("part of the face is outside the picture")
    crop = resize(window.view(picture), SIDE_PX, SIDE_PX)
    return Portrait(crop, landmarks * SIDE_PX), hashlib.sha256(crop.tobytes()).hexdigest()


def _split(sitters: list[Sitter]) -> dict[Split, list[Sitter]]:
    """A person's split follows from their name alone, so that datasets of one folder agree."""
    people: dict[str, list[Sitter]] = defaultdict(list)
    for sitter in sitters:
        people[sitter.photo.group].append(sitter)
    dealt: dict[Split, list[str]] = {split: [] for split in get_args(Split)}
    for group in sorted(people, key=_lot):
        dealt[people[group][0].photo.split or split_of_person(group)].append(group)
    spares = [dealt["train"]] if sitters[0].photo.split else list(dealt.values())
    for split, groups in dealt.items():
        while len(groups) < _PEOPLE_A_SPLIT:
            if len(largest := max(spares, key=len)) <= _PEOPLE_A_SPLIT:
                raise DataError(
                    f"the manifest has under {_PEOPLE_A_SPLIT} usable people in {split}, and none "
                    "to spare in train; those in val and test stay where they are"
                )
            groups.append(largest.pop())
    return {
        split: [s for group in groups for s in people[group]] for split, groups in dealt.items()
    }


def _lot(group: str) -> int:
    return int.from_bytes(hashlib.sha256(group.encode()).digest())


def split_of_person(group: str) -> Split:
    return split_of(_lot(group))


def split_of(number: int) -> Split:
    """Eight in ten are `train`, one `val` and one `test`."""
    return "val" if number % 10 == 4 else "test" if number % 10 == 9 else "train"
