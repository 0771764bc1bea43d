"""Sequence Slice: the stages between any two images of a chain make an example of their own."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Floats, Pixels
from faketrace.errors import DataError, MediaError
from faketrace.faces.crops import resize
from faketrace.lab.chains.records import Chain, Step, View
from faketrace.media import read_pixels


@dataclass
class Slice:
    """A picture, the earlier one that it was made from, and the steps between. All are aligned."""

    pixels: Pixels
    reference: Pixels | None = None
    steps: tuple[Step, ...] = ()
    masks: list[Pixels] = field(default_factory=list)
    """One a step, if the chain has them."""

    def without(self, editors: Collection[str]) -> Slice:
        kept = [step.editor not in editors for step in self.steps]
        steps, masks = tuple(compress(self.steps, kept)), list(compress(self.masks, kept))
        return Slice(self.pixels, self.reference, steps, masks)


def draw_stages(chain: Chain, rng: Generator, paired: bool, whole_share: float) -> tuple[int, int]:
    """Without a reference, a slice must begin at the original: earlier edits would still show."""
    count = len(chain.steps)
    if rng.random() < whole_share or len(chain.images) == 1:
        return 0, count
    last = int(rng.integers(1, count + 1))
    return int(rng.integers(last)) if paired else 0, last


def read_slice(
    folder: Path, chain: Chain, first: int, last: int, side_px: int, paired: bool, masks: bool
) -> Slice:
    views = chain.views or (View(),) * (len(chain.steps) + 1)

    def read(path: str, stage: int, decode: Callable[[Path], Pixels] = read_pixels) -> Pixels:
        try:
            return _reframed(decode(folder / path), views[stage], views[last], side_px)
        except MediaError as error:
            raise DataError(f"{folder / path}: {error}") from error

    steps = chain.steps[first:last]
    found = Slice(read(chain.images[min(last, len(chain.images) - 1)], last), steps=steps)
    if paired and len(chain.images) > len(chain.steps):
        found.reference = read(chain.images[first], first) if steps else found.pixels
    if masks and all(step.mask for step in steps):
        found.masks = [read(str(s.mask), i, _read_mask) for i, s in enumerate(steps, first + 1)]
    return found


def _read_mask(path: Path) -> Pixels:
    mask = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    if mask is None:
        raise MediaError("the mask cannot be decoded")
    return mask


def _reframed(pixels: Pixels, own: View, wanted: View, side_px: int) -> Pixels:
    if own.box == wanted.box:
        return resize(pixels, side_px, side_px)
    start, end = np.reshape(own.box, (2, 2))
    corners: Floats = (np.reshape(wanted.box, (2, 2)) - start) / (end - start) * len(pixels)
    zoom = (corners[1] - corners[0]) / side_px
    matrix = np.column_stack([np.diag(zoom), corners[0] + zoom / 2 - 0.5])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        pixels, matrix, (side_px, side_px), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
