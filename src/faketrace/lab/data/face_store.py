"""Finding the faces of a manifest's files once, for the detector's training."""

from collections.abc import Iterator

from faketrace.arrays import Pixels
from faketrace.faces.crops import Window, resize
from faketrace.faces.finder import Face, FaceFinder
from faketrace.lab.data.manifest import Entry
from faketrace.lab.data.store import Picture, face_rows
from faketrace.media import open_media, read_pixels

_SEARCH_SIDE_PX = 128  # only the largest face is wanted
_CONTEXT_SCALE = 1.3
_MAX_SIDE_PX = 400
_FRAMES_A_VIDEO = 8


def main_faces(entry: Entry, finder: FaceFinder) -> Iterator[Picture]:
    """The largest face of a still, or of several frames of a video, with a little context."""
    with entry.reading(), open_media(entry.path) as media:
        stride = max(1, media.count() // _FRAMES_A_VIDEO)
        for index, frame in enumerate(media.frames()):
            if index % stride == 0 and (faces := finder.find(frame.pixels, _SEARCH_SIDE_PX)):
                aligned = entry.original if media.kind == "image" else None
                yield _cut(entry, frame.pixels, faces[0], read_pixels(aligned) if aligned else None)


def _cut(entry: Entry, pixels: Pixels, face: Face, original: Pixels | None) -> Picture:
    window = Window.inside(face.box, _CONTEXT_SCALE, pixels.shape)
    side = min(round(window.side), _MAX_SIDE_PX)
    rows = face_rows(window.from_picture(face.box.reshape(2, 2)).reshape(1, 4) * side)
    rows["landmarks"] = window.from_picture(face.landmarks) * side
    if original is not None:
        original = (
            resize(window.view(original), side, side) if original.shape == pixels.shape else None
        )
    crop = resize(window.view(pixels), side, side)
    return Picture(
        crop, rows, entry.source, entry.group, entry.split, entry.label == "fake", original
    )
