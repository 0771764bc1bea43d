"""How one picture stands to another."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.comparing import geometry
from faketrace.comparing.borders import Border
from faketrace.comparing.laying import PIXELS, Layer, Pair
from faketrace.comparing.matching import SEARCHES_PX, Match, frame_to_frame, matches
from faketrace.comparing.places import Place, places
from faketrace.comparing.sheet import Sheet
from faketrace.comparing.spots import SURE, unmoved
from faketrace.faces import boxes
from faketrace.results.compare import Relation

_MIN_OVERLAP = 0.25
_MIN_FEATURES = 12
_SURE_IN_CLIP = 1.6
_COARSER, _REDRAWN_SUPPORT, _REDRAWN_MISMATCH = 3, 0.18, 0.05
_WIDE_MOTION = 0.12  # of the picture
_WARPED, _LIVE, _REPLACED = 0.38, 0.48, 0.9  # of a difference, once its content is moved back
_SWAY = 0.06  # of the picture: someone who sways differs only along their outline


@dataclass(frozen=True)
class Standing:
    relation: Relation
    reason: str
    pair: Pair | None = None
    """With `layer`, for copies of one picture."""
    layer: Layer | None = None
    places: tuple[Place, ...] = ()


_HIDDEN = Standing(
    "inconclusive", "only the finest detail differs, as after a redraw, which can hide a change"
)


def compare_pictures(first: Sheet, copy: Sheet, pixels: float = PIXELS) -> Standing:
    return judged(first, copy, matches(first, copy), pixels)


def judged(
    first: Sheet, copy: Sheet, found: Iterable[Match], pixels: float = PIXELS, in_clip: bool = False
) -> Standing:
    """By the first of the matches that the pixels confirm.

    Frames `in_clip` are known to show one moment, and are blotchier than photos.
    """
    support, mismatch = 0.0, 1.0
    for match in found:
        pair = Pair.of(first, copy, match)
        if layer := pair.layer(pixels):
            if _is_one_picture(match, layer, in_clip):
                return examined(pair, layer, _SURE_IN_CLIP if in_clip else SURE)
            if not in_clip and _is_redrawn(match, pair, layer):
                redrawn = examined(pair, layer)
                return _HIDDEN if redrawn.relation == "same" else redrawn
            support = max(support, match.support)
            mismatch = min(mismatch, layer.difference.mismatch(0.3))
    if _are_equal(first, copy):
        plain = frame_to_frame(first, copy)[0]
        pair = Pair(first, copy, plain, Border(first.box), Border(copy.box))
        return Standing("same", "nothing in the picture was changed", pair, pair.layer(pixels))
    if min(len(sheet.features(SEARCHES_PX[0]).points) for sheet in (first, copy)) < _MIN_FEATURES:
        return Standing("inconclusive", "one of the pictures has too little detail to match")
    if in_clip:
        return Standing("unrelated", "the frames do not match")
    if support > 0.35 or mismatch < 0.125:
        return Standing(
            "inconclusive", "the pictures are alike, but too poor to tell a copy from another shot"
        )
    if support > 0.1:
        return Standing("unrelated", "this is another picture, though of a like subject")
    return Standing("unrelated", "this is another picture")


def _are_equal(first: Sheet, copy: Sheet) -> bool:
    """A picture too plain to match is still a copy of itself."""
    view = first.grid(first.box, first.zoom_for(PIXELS))
    return first.shape == copy.shape and np.array_equal(first.sample(*view), copy.sample(*view))


def _is_one_picture(match: Match, layer: Layer, in_clip: bool) -> bool:
    """Most of it lines up, or some of it does to the last detail, as no second shot can."""
    mismatch = layer.difference.mismatch
    most = 0.2 if in_clip or match.support >= 0.6 else 0.07 if match.support >= 0.3 else 0
    return mismatch(0.3) < most or mismatch(0.1) < 0.04


def _is_redrawn(match: Match, pair: Pair, layer: Layer) -> bool:
    """A generator invents the finest detail anew, but keeps the rest as no second shot can."""
    if match.support < _REDRAWN_SUPPORT:
        return False
    coarse = pair.layer(layer.difference.valid.size / _COARSER**2)
    return coarse is not None and coarse.difference.mismatch(0.3) < _REDRAWN_MISMATCH


def examined(pair: Pair, layer: Layer, sure: float = SURE) -> Standing:
    found = tuple(places(pair, layer, sure))
    left = _left_by_motion(layer, found)
    if left is not None and left > _LIVE:
        return Standing("unrelated", "this is the same scene at another moment: things have moved")
    if left is not None and (left > _WARPED or (layer.difference.excess > 1).mean() < _SWAY):
        return Standing("inconclusive", "things have moved: by a warp, or between two moments")
    if found:
        count = len(found)
        reason = f"the content differs in {count} place{'s' * (count > 1)}"
        return Standing("changed", reason, pair, layer, found)
    if max(pair.shared) < _MIN_OVERLAP:
        reason = "the pictures overlap too little, though what they share is the same"
        return Standing("inconclusive", reason, pair, layer)
    return Standing("same", "nothing in the picture was changed", pair, layer)


def _left_by_motion(layer: Layer, found: tuple[Place, ...]) -> float | None:
    """If much has moved, the share of the difference that moving it back leaves, at the worst.

    A camera on a tripod repeats the background exactly, but not where people stand. A warp carries
    every detail along, while live things turn and fold. Faces are left out, since editors move
    their parts too.
    """
    if not found:
        return None
    difference, to_grid = layer.difference, np.linalg.inv(layer.grid)
    shape = difference.valid.shape

    def mask(box: Floats, scale: float = 1) -> Pixels:
        middle = np.tile(boxes.centre(box), 2)
        return geometry.footprint(to_grid, middle + (box - middle) * scale, shape) > 0

    faces = [place.face.box for place in found if place.face]
    marked = difference.excess > 1
    for box in faces:
        marked &= ~mask(box, 1.05)
    if marked.mean() < 0.004:
        return None
    left = unmoved(difference)
    moved = marked & (left < 0.5)

    def has_moved(face: Floats) -> bool:
        """A whole head has if its outline has, on both sides."""
        outline = mask(face, 1.5) & ~mask(face, 1.05) & difference.textured
        middle = int(geometry.moved(to_grid, boxes.centre(face))[0, 0])
        halves = [moved[at][outline[at]] for at in (np.s_[:, :middle], np.s_[:, middle:])]
        return all(half.size and half.mean() > 0.2 for half in halves)

    solid = cv2.morphologyEx(moved.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    reach = max(np.prod(cv2.boundingRect(solid * mask(place.box))[2:]) for place in found)
    is_wide = reach > _WIDE_MOTION * marked.size or (solid.mean() > 0.02 and len(found) > 3)
    is_followed = np.median(left[marked]) < _REPLACED
    if (is_wide and is_followed) or any(map(has_moved, faces)):
        return float(np.quantile(left[difference.excess > 1], 0.9))
    return None
