"""The exported multi-attention detector."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faketrace.arrays import Floats, Pixels
from faketrace.bundle import Bundle
from faketrace.detection import quality
from faketrace.detection.regions import name_regions, score_parts
from faketrace.faces import boxes, mesh
from faketrace.faces.crops import Window, resize
from faketrace.faces.finder import Face
from faketrace.results import Part, Region
from faketrace.runtime import Hardware, Network

MIN_FACE_PX = 48
"""A face whose box has a shorter long side than this is not assessed."""
MIN_DETAIL_PX = 38
"""Nor is one with a lower effective resolution, measured on the detector's crop."""


@dataclass(frozen=True)
class Reading:
    raw_score: float
    detail_px: float
    regions: tuple[Region, ...]
    part_scores: dict[Part, float]


def is_large_enough(box: Floats, shape: tuple[int, ...]) -> bool:
    return bool(boxes.long_side(boxes.clip(box, shape)) >= MIN_FACE_PX)


def cut_out(pixels: Pixels, face: Face, scale: float, side_px: int) -> tuple[Pixels, Window]:
    """The crop that a detector takes, and the window that maps it back to the picture."""
    window = Window.inside(face.box, scale, pixels.shape)
    # Quarter turns bring a lying face near upright without resampling it.
    turns = round(mesh.roll(face.landmarks) / (math.pi / 2))
    crop = np.rot90(resize(window.view(pixels), side_px, side_px), turns)
    return crop, replace(window, angle=turns * math.pi / 2)


class Detector:
    def __init__(self, bundle: Bundle, hardware: Hardware) -> None:
        self._card = bundle.card
        self._network = Network(bundle, ("logits", "region_scores", "region_boxes"), hardware)
        self.provider = self._network.provider

    def read(self, pixels: Pixels, face: Face) -> Reading | None:
        """The mean reading of the face and its mirror image; None if it is too poor to assess."""
        if not is_large_enough(face.box, pixels.shape):
            return None
        crop, window = cut_out(pixels, face, self._card.crop_scale, self._card.side_px)
        detail_px = quality.detail_px(window.view(pixels))
        if detail_px < MIN_DETAIL_PX:
            return None
        logits, scores, found = self._network([crop, crop[:, ::-1]])
        found[1, :, ::2] = 1 - found[1, :, ::2]
        plain, mirrored = (window.boxes_to_picture(view.clip(0, 1)) for view in found)
        return Reading(
            float(logits.mean()),
            detail_px,
            name_regions(plain, scores[0], face.landmarks),
            score_parts(np.stack([plain, mirrored]), scores, face.landmarks),
        )
