"""Cutting faces out of pictures, the same way for training and for scanning."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.faces import boxes
from faketrace.media import Picture
from faketrace.results.common import Box


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Shrink without aliasing, or enlarge."""
    # INTER_AREA is several times faster at exactly one half than at any other ratio.
    while pixels.shape[1] >= 3 * width and pixels.shape[0] >= 3 * height:
        even = pixels[: pixels.shape[0] & ~1, : pixels.shape[1] & ~1]
        if even.shape != pixels.shape and min(even.shape[:2]) < 500:
            break  # dropping a row would visibly shift a small picture
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=method)


def cut(picture: Picture, box: Box, zoom: float = 1) -> tuple[Pixels, Box]:
    """The part of `picture` in `box`, shrunk if `zoom` is under 1, and the box that it shows.

    That may fall short of `box`, by less than a pixel of the result.
    """
    x0, y0, x1, y1 = box
    if isinstance(picture, np.ndarray):
        part = picture[y0:y1, x0:x1]
    else:
        step = max(1, min(int(1 / zoom + 1e-6), x1 - x0, y1 - y0))
        x1, y1 = x1 - (x1 - x0) % step, y1 - (y1 - y0) % step
        part = picture.region(x0, y0, x1, y1, step)
    if zoom < 1:
        part = resize(part, max(1, round((x1 - x0) * zoom)), max(1, round((y1 - y0) * zoom)))
    return part, (x0, y0, x1, y1)


def overview(picture: Picture, zoom: float) -> tuple[Pixels, Box]:
    """`cut` of the whole picture."""
    return cut(picture, (0, 0, picture.shape[1], picture.shape[0]), zoom)


def quarter_turns(angle: float) -> int:
    """Those with which `np.rot90` best undoes a clockwise turn of `angle` radians."""
    return round(angle / (math.pi / 2))


@dataclass(frozen=True)
class Window:
    """A square of a picture, turned clockwise by `angle` radians about its centre."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def around(cls, box: Floats, scale: float, angle: float = 0.0) -> Self:
        x, y = boxes.centre(box).tolist()
        return cls(x, y, float(boxes.long_side(box)) * scale, angle)

    @classmethod
    def inside(cls, box: Floats, scale: float, shape: tuple[int, ...]) -> Self:
        """The upright square around `box`, moved and shrunk so that it needs no padding.

        Padding would tell a detector which dataset a face came from.
        """
        side = max(1, min(round(float(boxes.long_side(box)) * scale), *shape[:2]))
        x, y = boxes.centre(box).tolist()
        left = min(max(round(x - side / 2), 0), shape[1] - side)
        top = min(max(round(y - side / 2), 0), shape[0] - side)
        return cls(left + side / 2, top + side / 2, side)

    def _axes(self) -> Floats:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]], np.float32)

    def to_picture(self, points: Floats) -> Floats:
        """From (..., 2 or 3) points in 0..1 of the window to pixels. Depth is only scaled."""
        moved = points * self.side
        moved[..., :2] = (moved[..., :2] - self.side / 2) @ self._axes() + (self.x, self.y)
        return moved

    def from_picture(self, points: Floats) -> Floats:
        moved = points / self.side
        moved[..., :2] = (points[..., :2] - (self.x, self.y)) @ self._axes().T / self.side + 0.5
        return moved

    def boxes_to_picture(self, found: Floats) -> Floats:
        """(N, 4) boxes, for a window that is upright or turned by quarters."""
        return np.sort(self.to_picture(found.reshape(-1, 2, 2)), axis=1).reshape(-1, 4)

    def boxes_from_picture(self, found: Floats) -> Floats:
        return np.sort(self.from_picture(found.reshape(-1, 2, 2)), axis=1).reshape(-1, 4)

    def view(self, picture: Picture) -> Pixels:
        """The untouched pixels of a window made by `inside`."""
        left, top, side = (
            round(v) for v in (self.x - self.side / 2, self.y - self.side / 2, self.side)
        )
        return cut(picture, (left, top, left + side, top + side))[0]

    def warp(self, picture: Picture, side_px: int) -> Pixels:
        """The window's content at `side_px`, black where it leaves the picture."""
        corners = self.to_picture(np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32))
        reach = boxes.bounds(corners) + np.array([-2, -2, 3, 3])
        x0, y0, x1, y1 = boxes.clip(reach, picture.shape).astype(int).tolist()
        if x1 <= x0 or y1 <= y0:
            return np.zeros((side_px, side_px, 3), np.uint8)
        shrink = side_px / self.side  # under 0.7, warpAffine alone would alias
        part, (_, _, x1, y1) = cut(picture, (x0, y0, x1, y1), shrink if shrink < 0.7 else 1)
        zoom = (part.shape[1] / (x1 - x0), part.shape[0] / (y1 - y0))
        # OpenCV puts pixel centres, not edges, at whole numbers.
        source = ((corners[:3] - (x0, y0)) * zoom - 0.5).astype(np.float32)
        target = np.array([[0, 0], [side_px, 0], [0, side_px]], np.float32) - 0.5
        return cv2.warpAffine(part, cv2.getAffineTransform(source, target), (side_px, side_px))
