import cv2
import numpy as np
import pytest
from PIL import Image
from support import EXAMPLES, SHARED, needs_shared

import faketrace
from faketrace.faces import boxes
from faketrace.faces.crops import resize
from faketrace.lab.chains.records import read_chains
from faketrace.lab.datasets.manifest import read_manifest, select
from faketrace.lab.imaging import degrade
from faketrace.lab.imaging.compositing import pixel_grid, remap
from faketrace.media import open_media

CASES = SHARED.parent / "cases" / "copies"


def is_on(box, wanted):
    return boxes.iou(np.array([box], float), np.array([wanted], float)).item() > 0.4


def screenshot(pixels):
    page = np.pad(pixels, [(90, 140), (40, 60), (0, 0)], constant_values=250)
    page[:40] = (30, 90, 200)
    return cv2.putText(
        page, "Posted by someone", (40, 75), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0)
    )


def tilted(pixels):
    matrix = cv2.getRotationMatrix2D((256, 256), -7, 1)
    return cv2.warpAffine(pixels, matrix, (512, 512), flags=cv2.INTER_CUBIC)[50:-50, 50:-50]


HANDLING = {
    "cropped": lambda p: p[40:400, 60:450],
    "resized": lambda p: resize(p, 256, 256),
    "mirrored": lambda p: p[:, ::-1],
    "toned": lambda p: degrade.tone(p, 1.3, 0.7),
    "greyscale toned": lambda p: degrade.saturate(p, 0),
    "sharpened": lambda p: degrade.sharpen(p, 1.5),
    "recompressed": lambda p: degrade.jpeg(p, 50),
    "cropped framed": lambda p: screenshot(p[30:400]),
    "": lambda p: p,
}


@pytest.mark.parametrize("names", HANDLING)
def test_handling_is_named_and_is_no_change(comparer, astronaut, names):
    copy = comparer.compare(astronaut, HANDLING[names](astronaut)).copies[1]
    assert (copy.relation, copy.changes, copy.mirrored) == ("same", (), names == "mirrored")
    assert {name for name, value in copy.handling if value is True} == set(names.split())
    assert bool(copy.handled) == bool(names)


@pytest.mark.parametrize(("turn", "degrees"), [(np.rot90, -90), (tilted, 7)])
def test_a_turn_is_measured(comparer, astronaut, turn, degrees):
    copy = comparer.compare(astronaut, turn(astronaut)).copies[1]
    assert copy.relation == "same"
    assert copy.handling.turned_degrees == pytest.approx(degrees, abs=0.2)


def test_a_small_change_is_boxed_in_both_copies_through_a_stack_of_handling(comparer, astronaut):
    changed = astronaut.copy()
    changed[360:400, 140:180] = astronaut[60:100, 400:440]
    changed = degrade.jpeg(degrade.tone(resize(changed[:, ::-1], 256, 256)[20:], 0.9, 1.3), 55)
    (change,) = comparer.compare(astronaut, changed).copies[1].changes
    assert is_on(change.box, (166, 160, 186, 180)) and is_on(change.first_box, (140, 360, 180, 400))
    assert (change.kind, change.face, change.parts) == ("content", None, ())


def test_a_changed_face_has_its_number_its_parts_and_both_scans(
    comparer, scanner, astronaut, edited, hopper
):
    before, after = (np.hstack([hopper[:480], pixels[:480]]) for pixels in (astronaut, edited))
    result = comparer.compare(before, after)
    (change,) = result.copies[1].changes
    assert change.face == 2 and {"eyes", "nose", "mouth"} <= set(change.parts)
    for finding, pixels in ((change.in_first, before), (change.in_copy, after)):
        assert finding.verdict == scanner.scan(pixels).faces[1].verdict
    assert not result.links and "no direction of its own" in result.unordered[0].reason


def test_a_small_face_in_a_large_photo_is_compared_at_its_own_size(comparer, astronaut, hopper):
    large = resize(hopper, 2600, 3000)
    large[2300:2812, 200:712] = astronaut
    changed = large.copy()
    changed[2440:2452, 408:442] = astronaut[128:140, 208:242]
    (change,) = comparer.compare(large, changed).copies[1].changes
    assert change.parts == ("mouth",)


def test_captions_are_overlays_of_the_copy_that_has_them(comparer, astronaut):
    font = cv2.FONT_HERSHEY_DUPLEX
    lettered = cv2.putText(astronaut.copy(), "BREAKING", (60, 320), font, 1.4, (255, 255, 255), 4)
    banded = np.pad(astronaut, [(70, 0), (0, 0), (0, 0)], constant_values=255)
    cv2.putText(banded, "when you land", (30, 45), font, 1.2, (0, 0, 0), 2)
    for first, copy, side in (
        (astronaut, lettered, "copy"),
        (lettered, astronaut, "first"),
        (astronaut, banded, "copy"),
    ):
        changes = comparer.compare(first, copy).copies[1].changes
        assert {(change.kind, change.overlay_in) for change in changes} == {("overlay", side)}


def test_what_cannot_be_told(comparer, astronaut, hopper):
    blank, dot = np.full((200, 300, 3), 128, np.uint8), np.zeros((1, 1, 3), np.uint8)
    for first, copy, relation, why in (
        (astronaut, hopper, "unrelated", "another picture"),
        (astronaut[:, :290], astronaut[:, 230:], "inconclusive", "overlap too little"),
        (astronaut, blank, "inconclusive", "too little detail"),
        (dot, astronaut, "inconclusive", "too little detail"),
        (blank, blank, "same", "nothing"),
    ):
        found = comparer.compare(first, copy).copies[1]
        assert found.relation == relation and why in found.reason


@needs_shared
def test_another_shot_or_moment_is_unrelated(comparer):
    entries = select(read_manifest(SHARED), "test", ["london"])
    shots = [entry.path for entry in entries if entry.group == entries[0].group]
    with open_media(SHARED / "videos" / "intel" / "again.mkv") as media:
        frames = [frame.pixels for frame in media.frames()]
    for pair in (shots, (frames[4], frames[18])):
        assert comparer.compare(pair).copies[1].relation == "unrelated"


@pytest.mark.skipif(not CASES.is_dir(), reason="needs ../shared/cases, which is not distributed")
def test_copies_that_an_earlier_release_got_wrong(comparer):
    tracer, astronaut = faketrace.Tracer(timeout=None), EXAMPLES / "astronaut.png"
    for name, first, relation, outcome, face in (
        ("hopper_brighter.png", EXAMPLES / "grace_hopper.jpg", "same", "no_edit_found", 1),
        ("astronaut_sharpened.png", astronaut, "same", "no_edit_found", 1),
        ("astronaut_mirrored.jpg", astronaut, "same", "no_edit_found", 1),
        ("astronaut_badge_changed.jpg", astronaut, "changed", "inconclusive", 1),
        (
            "pair_second_face_swapped.jpg",
            CASES / "pair_earlier.jpg",
            "changed",
            "unknown_editor",
            2,
        ),
    ):
        copy = comparer.compare(first, CASES / name).copies[1]
        traced = tracer.trace(CASES / name, first)
        assert (copy.relation, traced.outcome, traced.options.face) == (relation, outcome, face)
        assert ("the picture was changed at" in traced.reason) == (relation == "changed")
    assert {(c.face, c.overlay_in) for c in copy.changes} >= {(2, None), (None, "copy")}
    assert "first" not in {change.overlay_in for change in copy.changes}


def test_a_disc_or_round_corners_are_a_frame(comparer, astronaut):
    away = np.abs(pixel_grid(astronaut.shape) - 255.5)
    for radius, frame in ((256, np.asarray), (30, screenshot)):
        is_cut = np.linalg.norm((away - 256 + radius).clip(0), axis=2, keepdims=True) > radius
        shown = degrade.jpeg(frame(np.where(is_cut, 250, astronaut).astype(np.uint8)), 80)
        copy = comparer.compare(astronaut, shown).copies[1]
        assert (copy.relation, copy.handling.framed) == ("same", True)


def test_a_strong_vignette_or_a_palette_is_no_change(comparer, astronaut):
    away = np.square(pixel_grid(astronaut.shape) / 256 - 1).sum(axis=2, keepdims=True)
    shaded = (astronaut * (1 - 0.2 * away**2)).astype(np.uint8)
    for copy in (shaded, Image.fromarray(astronaut).quantize(256)):
        assert comparer.compare(astronaut, copy).copies[1].relation == "same"


def test_a_large_change_is_not_taken_for_another_picture(comparer, astronaut, hopper):
    portrait, places = astronaut[20:240, 115:335], pixel_grid(astronaut.shape)
    headed = portrait.copy()
    headed[10:180, 35:185] = resize(hopper[40:360, 130:400], 150, 170)
    depth = (1 - np.square((places - (220, 330)) / 150).sum(axis=2, keepdims=True)).clip(0)
    warped = remap(astronaut, (places + depth * (16, 8)).astype(np.float32))
    for first, copy, box in (
        (portrait, headed, (35, 10, 185, 180)),
        (astronaut, warped, (70, 180, 370, 480)),
    ):
        found = comparer.compare(first, degrade.jpeg(copy, 85)).copies[1]
        assert found.relation == "changed" and is_on(found.changes[0].box, box)


def test_a_picture_that_a_generator_redrew_is_still_the_same_picture(comparer, chains):
    redrawn = [c for c in read_chains(chains) if c.steps and c.steps[0].redraws]
    copies = [comparer.compare(*(chains / p for p in c.images[:2])).copies[1] for c in redrawn]
    assert {copy.relation for copy in copies} == {"changed", "inconclusive"}
    for chain, copy in zip(redrawn, copies, strict=True):
        # Every other photo is the same one, whose parts change nothing but the finest detail.
        is_new_part = (int(chain.target[:2]) + int(chain.steps[0].donor[:2])) % 2
        assert [c.parts for c in copy.changes] == [(chain.steps[0].part,)] * is_new_part
