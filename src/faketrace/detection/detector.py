"""Reading one face: by the exported multi-attention detector, and by its encoder if it has one."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.bundle import Bundle
from faketrace.detection import quality
from faketrace.detection.encoder import Encoder, Encoding
from faketrace.detection.regions import name_regions, part_outlines, score_parts
from faketrace.faces import boxes, mesh
from faketrace.faces.crops import Window, quarter_turns, resize
from faketrace.faces.finder import Face
from faketrace.faces.searching import MIN_FACE_PX
from faketrace.media import Picture
from faketrace.results.common import Part
from faketrace.results.scan import Region
from faketrace.runtime import Hardware, Network

MIN_DETAIL_PX = 38
"""A face with a lower effective resolution, measured on the detector's crop, is not assessed."""


@dataclass(frozen=True, slots=True)
class Reading:
    raw_score: float
    """The multi-attention detector's."""
    detail_px: float
    regions: tuple[Region, ...]
    part_scores: dict[Part, float]
    encoding: Encoding | None = None


class Cutting(NamedTuple):
    """All that is needed of a frame to read one of its faces."""

    crop: Pixels
    window: Window
    face: Face
    detail_px: float
    wide: Pixels | None
    """The encoder's crop, if there is an encoder."""


def is_large_enough(box: Floats, shape: tuple[int, ...]) -> bool:
    return bool(boxes.long_side(boxes.clip(box, shape)) >= MIN_FACE_PX)


def cut_out(picture: Picture, face: Face, scale: float, side_px: int) -> tuple[Pixels, Window]:
    """The crop that a detector takes, and the window that maps it back to the picture."""
    window = Window.inside(face.box, scale, picture.shape)
    return _upright(window.view(picture), window, face, side_px)


def _upright(pixels: Pixels, window: Window, face: Face, side_px: int) -> tuple[Pixels, Window]:
    """Quarter turns bring a lying face near upright without resampling it."""
    turns = quarter_turns(mesh.roll(face.landmarks))
    crop = np.rot90(resize(pixels, side_px, side_px), turns)
    return crop, replace(window, angle=turns * math.pi / 2)


class Detector:
    def __init__(self, bundle: Bundle, hardware: Hardware) -> None:
        self._card, encoder = bundle.card, bundle.encoder
        self._encoder = Encoder(encoder, hardware) if encoder else None
        outputs = ("logits", "region_scores", "region_boxes")
        self._network = Network(bundle, outputs, hardware.single)
        self.provider = self._network.provider

    def cut(self, picture: Picture, face: Face) -> Cutting | None:
        """None if the face is too small or too poor to assess."""
        if not is_large_enough(face.box, picture.shape):
            return None
        window = Window.inside(face.box, self._card.crop_scale, picture.shape)
        pixels = window.view(picture)
        if (detail_px := quality.detail_px(pixels)) < MIN_DETAIL_PX:
            return None
        wide = None
        if self._encoder:
            card = self._encoder.card
            wide, _ = cut_out(picture, face, card.crop_scale, card.side_px)
        return Cutting(*_upright(pixels, window, face, self._card.side_px), face, detail_px, wide)

    def read(self, cutting: Cutting) -> Reading:
        """A photo's face, by both networks."""
        return self.encoded(cutting, self.read_seams(cutting))

    def read_seams(self, cutting: Cutting, is_frame: bool = False) -> Reading:
        """A photo's face is also read in the mirror; a track has its other frames."""
        crop, window, face, detail_px, _ = cutting
        views = [self._network([view]) for view in [crop, crop[:, ::-1]][: 1 if is_frame else 2]]
        logits, scores, found = map(np.concatenate, zip(*views, strict=True))
        found[1:, :, ::2] = 1 - found[1:, :, ::2]
        placed = window.boxes_to_picture(found.clip(0, 1)).reshape(found.shape)
        outlines = part_outlines(face.landmarks)
        return Reading(
            float(logits.mean()),
            detail_px,
            name_regions(placed[0], scores[0], outlines),
            score_parts(placed, scores, outlines),
        )

    def is_suspect_at_a_glance(self, cutting: Cutting) -> bool:
        encoder, wide = self._encoder, cutting.wide
        return encoder is not None and wide is not None and encoder.suspects(wide)

    def encoded(self, cutting: Cutting, reading: Reading) -> Reading:
        if not self._encoder or cutting.wide is None:
            return reading
        return replace(reading, encoding=self._encoder.read(cutting.wide))
