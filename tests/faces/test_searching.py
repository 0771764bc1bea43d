import numpy as np
import pytest

from faketrace.faces import boxes
from faketrace.faces.crops import resize
from faketrace.faces.searching import in_photo, in_video
from faketrace.media import Frame


def scene(astronaut, shift=0, guest=None):
    pixels = np.full((300, 600, 3), 90, np.uint8)
    pixels[:, shift : shift + 300] = astronaut[:300, 80:380]
    if guest is not None:
        pixels[-len(guest) :, -len(guest) :] = guest
    return pixels


@pytest.mark.parametrize("step_px", [5, 40])
def test_a_followed_face_is_where_a_search_finds_it(finder, astronaut, step_px):
    frames = [Frame(scene(astronaut, step_px * i), i) for i in range(7)]
    for frame, (face,) in in_video(finder, frames):
        (searched,) = finder.find(frame.pixels)
        assert boxes.iou(face.box[None], searched.box[None]) > 0.85


@pytest.mark.parametrize("first", [3, 4, 5])
def test_a_face_that_stays_for_three_frames_is_found_in_each(finder, astronaut, hopper, first):
    guest, shown = resize(hopper[:512], 240, 240), range(first, first + 3)
    frames = [Frame(scene(astronaut, guest=guest if i in shown else None), i) for i in range(11)]
    counts = [(frame.time_s, len(faces)) for frame, faces in in_video(finder, frames)]
    assert counts == [(i, 1 + (i in shown)) for i in range(11)]


@pytest.mark.parametrize("width", [640, 900, 1200])
def test_the_smallest_face_that_is_assessed_is_found_beside_a_large_one(
    finder, astronaut, hopper, width
):
    pixels = np.full((600, width, 3), 90, np.uint8)
    pixels[:, :512], pixels[:108, -108:] = hopper, resize(astronaut[:256, 96:352], 108, 108)
    _, small = in_photo(finder, pixels)
    assert boxes.long_side(small.box) == pytest.approx(48, abs=5)
