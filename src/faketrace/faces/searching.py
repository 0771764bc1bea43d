"""Finding the faces of a whole file with few runs of the finder, its dearest network."""

from collections.abc import Iterable, Iterator

from faketrace.faces import boxes
from faketrace.faces.finder import Face, FaceFinder
from faketrace.faces.proposals import PHOTO_SIDE_PX, VIDEO_SIDE_PX
from faketrace.media import Frame, Picture

MIN_FACE_PX = 48
"""A face whose box has a shorter long side than this is not assessed."""

_FOUND_PX = 20  # the finder is reliable down to this size
_FOLLOWED = 2
"""Frames between searches. A face that is in so few is too fleeting to be called manipulated."""


def in_photo(finder: FaceFinder, picture: Picture, thorough: bool = False) -> list[Face]:
    """A glance finds every face that can be assessed. Tiny ones matter only beside small ones."""
    long = max(picture.shape[:2])
    glance_px = max(VIDEO_SIDE_PX, round(long * _FOUND_PX / MIN_FACE_PX))
    if not thorough and glance_px < 0.8 * min(long, PHOTO_SIDE_PX):
        faces = finder.find(picture, glance_px)
        if faces and min(boxes.long_side(face.box) for face in faces) >= 2 * MIN_FACE_PX:
            return faces
    return finder.find(picture, PHOTO_SIDE_PX)


def in_video(
    finder: FaceFinder, frames: Iterable[Frame], thorough: bool = False
) -> Iterator[tuple[Frame, list[Face]]]:
    """Faces are followed between searches. A newcomer has those frames searched after all."""
    side_px = PHOTO_SIDE_PX if thorough else VIDEO_SIDE_PX
    held: list[tuple[Frame, list[Face]]] = []
    faces: list[Face] = []
    for frame in frames:
        is_due = not faces or len(held) == _FOLLOWED
        if not is_due and (followed := finder.follow(frame.picture, faces)):
            faces = followed
            held.append((frame, faces))
            continue
        known, faces = faces, finder.find(frame.picture, side_px)
        has_newcomer = bool(held) and not _are_among(faces, known)
        for earlier, own in held:
            yield earlier, finder.find(earlier.picture, side_px) if has_newcomer else own
        held.clear()
        yield frame, faces
    yield from held


def _are_among(faces: list[Face], known: list[Face]) -> bool:
    return len(faces) <= len(known) and all(
        any(boxes.iou(face.box[None], other.box[None]) > 0.1 for other in known) for face in faces
    )
