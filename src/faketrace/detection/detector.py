"""The exported multi-attention detector."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faketrace.arrays import Floats, Pixels
from faketrace.bundle import Bundle
from faketrace.detection.regions import name_regions
from faketrace.faces import boxes, mesh
from faketrace.faces.crops import Window, resize
from faketrace.faces.finder import Face
from faketrace.results import Region
from faketrace.runtime import Hardware, Network

MIN_FACE_PX = 48
"""A face whose box has a shorter long side than this is not assessed."""


@dataclass(frozen=True)
class Reading:
    raw_score: float
    regions: tuple[Region, ...]


def is_assessable(box: Floats, shape: tuple[int, ...]) -> bool:
    return bool(boxes.long_side(boxes.clip(box, shape)) >= MIN_FACE_PX)


class Detector:
    def __init__(self, bundle: Bundle, hardware: Hardware) -> None:
        self._card = bundle.card
        self._network = Network(bundle, ("logits", "region_scores", "region_boxes"), hardware)
        self.provider = self._network.provider

    def read(self, pixels: Pixels, face: Face) -> Reading:
        """The raw score is the mean of the face's and its mirror image's."""
        window = Window.inside(face.box, self._card.crop_scale, pixels.shape)
        # Quarter turns bring a lying face near upright without resampling it.
        turns = round(mesh.roll(face.landmarks) / (math.pi / 2))
        side_px = self._card.side_px
        crop = np.rot90(resize(window.view(pixels), side_px, side_px), turns)
        logits, scores, found = self._network([crop, crop[:, ::-1]])
        corners = replace(window, angle=turns * math.pi / 2).to_picture(
            found[0].clip(0, 1).reshape(-1, 2, 2)
        )
        in_picture = np.sort(corners, axis=1).reshape(-1, 4)
        return Reading(float(logits.mean()), name_regions(in_picture, scores[0], face.landmarks))
