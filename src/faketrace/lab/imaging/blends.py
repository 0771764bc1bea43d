"""Fakes made on the fly. Each knows where it changed the face, which gives the artifact boxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Floats, Pixels
from faketrace.faces import mesh
from faketrace.faces.masks import hull
from faketrace.lab.imaging import degrade
from faketrace.lab.imaging.compositing import (
    Portrait,
    fit_affine,
    mix,
    pixel_grid,
    remap,
    smooth_field,
    warp_affine,
)
from faketrace.results.common import Part

_INNER = [index for part, indices in mesh.PARTS.items() if part != "face" for index in indices]
SWAPPED_PARTS: dict[str, tuple[Part, list[int]]] = {
    **{part: (part, indices) for part, indices in mesh.PARTS.items()},
    "face": ("face", _INNER),
    # Each landmark of the picture's left comes just before its mirror image.
    "left eye": ("eyes", mesh.PARTS["eyes"][::2]),
    "right eye": ("eyes", mesh.PARTS["eyes"][1::2]),
}
"""What a part swap can replace, and the landmarks that guide it."""
_WINDOWS = ((0.18, 0.36), (0.36, 0.54), (0.54, 0.72))  # shares of the face's side


@dataclass(frozen=True)
class Blend:
    real: Pixels
    """The fake's counterpart: it differs only inside the boxes."""
    fake: Pixels
    boxes: Floats


def self_blend(face: Portrait, rng: Generator) -> Blend:
    """Shiohara and Yamasaki 2022: blend a face with a slightly altered copy of itself."""
    source, target = _altered(face.pixels, face.side_px, rng), face.pixels
    if rng.random() < 0.35:
        source, target = target, source
    mask = _soften(
        hull(face_outline(face, rng), target.shape), face.side_px * rng.uniform(0.008, 0.05)
    )
    strength = rng.choice([0.5, 0.75, 1, 1, 1, 1]) if rng.random() < 0.95 else 0.25
    fake = mix(_nudged(source, face, rng), target, mask * np.float32(strength))
    return Blend(target, fake, _box_of(mask)[None])


def draw_parts(rng: Generator, face_share: float = 0.25) -> list[str]:
    """The whole face, or up to three of `SWAPPED_PARTS`."""
    if rng.random() < face_share:
        return ["face"]
    eyes = rng.choice(["eyes", "left eye", "right eye"], p=[0.4, 0.3, 0.3])
    count = rng.choice([1, 2, 3], p=[0.5, 0.3, 0.2])
    parts = [eyes, "eyebrows", "nose", "mouth"]
    return rng.choice(parts, count, replace=False, p=[0.36, 0.04, 0.3, 0.3]).tolist()


def part_swap(
    face: Portrait, donors: Sequence[Portrait], parts: list[str], rng: Generator
) -> Blend:
    """Replace each of `parts` with that of one of the donors."""
    fake, found = face.pixels, []
    for name in parts:
        part, guide = SWAPPED_PARTS[name]
        moved = _aligned(donors[int(rng.integers(len(donors)))], face, guide, rng)
        if part == "face":
            mask = hull(face_outline(face, rng, inner=True), fake.shape)
        else:
            margin = mesh.part_margin_px(face.landmarks, part) * rng.uniform(0.7, 1.6)
            mask = hull(face.landmarks[guide, :2], fake.shape, margin)
        if rng.random() < 0.35:
            moved = degrade.lose_detail(moved, rng.uniform(0.4, 0.9))
        fake = _paste(moved, fake, mask, face.side_px, rng)
        found.append(_box_of(mask))
    return Blend(face.pixels, fake, np.array(found))


def multi_scale_swap(fake: Portrait, original: Pixels, rng: Generator) -> Blend:
    """Dong et al. 2023: paste the fake's most dissimilar window, or its face, onto its original."""
    scale = int(rng.integers(len(_WINDOWS) + 1))
    if scale == len(_WINDOWS):
        mask = hull(fake.landmarks[:, :2], original.shape)
    else:
        width, height = (rng.uniform(*_WINDOWS[scale], 2) * fake.side_px).astype(int).tolist()
        x0, y0, x1, y1 = most_dissimilar_window(fake.pixels, original, width, height)
        mask = np.zeros(original.shape[:2], np.float32)
        mask[y0:y1, x0:x1] = 1
    pasted = _paste(fake.pixels, original, mask, fake.side_px, rng, match_colour=False)
    return Blend(original, pasted, _box_of(mask)[None])


def most_dissimilar_window(
    first: Pixels, second: Pixels, width: int, height: int
) -> tuple[int, int, int, int]:
    # Not at the top: calibrating and evaluating use this module on the base install.
    from skimage.metrics import structural_similarity

    grey = (
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) for pixels in (first, second)
    )
    sums = cv2.integral(
        1 - structural_similarity(*grey, full=True, data_range=255)[1], sdepth=cv2.CV_64F
    )
    height, width = min(height, first.shape[0]), min(width, first.shape[1])
    totals = (
        sums[height:, width:]
        - sums[:-height, width:]
        - sums[height:, :-width]
        + sums[:-height, :-width]
    )
    top, left = divmod(int(totals.argmax()), totals.shape[1])
    return left, top, left + width, top + height


def _altered(pixels: Pixels, side_px: float, rng: Generator) -> Pixels:
    """The mismatches that a generated face has with its frame: colour, resolution, texture."""
    if recoloured := rng.random() < 0.7:
        pixels = degrade.saturate(pixels, rng.uniform(0.85, 1.15))
        lift = rng.uniform(-1, 1, 3) * rng.uniform(0, 0.07) * pixels[::8, ::8].mean()
        pixels = degrade.tone(
            pixels, rng.uniform(0.9, 1.1), degrade.log_uniform(rng, 0.9, 1.1), lift
        )
    generated_px = degrade.log_uniform(rng, 0.25, 0.7) * min(side_px, 170)
    changes: list[Callable[[Pixels], Pixels]] = [
        lambda p: degrade.lose_detail(p, generated_px / side_px),
        lambda p: degrade.sharpen(degrade.lose_detail(p, generated_px / side_px), 1.0),
        lambda p: degrade.smooth_skin(degrade.lose_detail(p, 0.7), rng.uniform(15, 50)),
        lambda p: degrade.sharpen(p, rng.uniform(0.5, 1.5)),
        lambda p: p if recoloured else degrade.blur(p, side_px / 110),
    ]
    return changes[rng.choice(len(changes), p=[0.35, 0.15, 0.2, 0.15, 0.15])](pixels)


def _nudged(pixels: Pixels, face: Portrait, rng: Generator) -> Pixels:
    """Moved by a few percent and bent a little, as landmarks that do not quite agree would."""
    middle = face.landmarks[:, :2].mean(axis=0)
    knots = rng.normal(0, rng.uniform(0, 0.008), (6, 6, 2)) + rng.uniform(-1, 1, 2) * (0.025, 0.015)
    stretched = (pixel_grid(pixels.shape) - middle) * rng.uniform(0.96, 1.04, 2).astype(np.float32)
    return remap(pixels, stretched + middle + smooth_field(knots * face.side_px, pixels.shape))


def face_outline(face: Portrait, rng: Generator, inner: bool = False) -> Floats:
    """Points whose hull is one of the shapes that face swaps use, deformed."""
    points = face.landmarks[:, :2]
    middle = points[_INNER].mean(axis=0)
    upright = mesh.window_around(face.landmarks, 1.0).from_picture(points)[:, 1]
    brow, nose = upright[mesh.PARTS["eyebrows"]].min(), upright[mesh.PARTS["nose"]].mean()
    shape = (
        "inner"
        if inner
        else rng.choice(["inner", "to brows", "full", "lower"], p=[0.35, 0.4, 0.15, 0.1])
    )
    if shape == "inner":
        core = middle + (points[_INNER] - middle) * rng.uniform(1.05, 1.25)
        points = np.vstack(
            [core, middle + (points[upright > nose] - middle) * rng.uniform(0.6, 0.9)]
        )
    else:
        top = {"to brows": float(brow) - 0.05, "full": -1.0, "lower": float(nose)}[str(shape)]
        points = middle + (points[upright >= top] - middle) * rng.uniform(0.85, 1.02)
    return points + rng.normal(0, 0.012 * face.side_px, points.shape)


def _soften(mask: Floats, sigma_px: float) -> Floats:
    return degrade.blur(mask, max(sigma_px, 0.5))


def _box_of(mask: Floats) -> Floats:
    x, y, width, height = cv2.boundingRect((mask > 0.5).astype(np.uint8))
    return np.array([x, y, x + width, y + height], np.float32)


def _aligned(donor: Portrait, face: Portrait, guide: list[int], rng: Generator) -> Pixels:
    """The donor's picture under the affine map that best lays its `guide` points on the face's."""
    matrix = fit_affine(donor.landmarks, face.landmarks, guide)
    if guide is not _INNER:  # a retoucher keeps some of the part's own size and tilt
        middle = face.landmarks[guide, :2].mean(axis=0).tolist()
        slip = cv2.getRotationMatrix2D(middle, rng.normal(0, 2.5), rng.uniform(0.95, 1.15))
        matrix = slip @ np.vstack([matrix, [0, 0, 1]])
    return warp_affine(donor.pixels, matrix, face.pixels.shape)


def _paste(
    source: Pixels,
    target: Pixels,
    mask: Floats,
    side_px: float,
    rng: Generator,
    match_colour: bool = True,
) -> Pixels:
    """Poisson or alpha blending under a hard mask."""
    inside = (mask > 0.5).astype(np.uint8) * 255
    inside[[0, -1]] = inside[:, [0, -1]] = 0
    x, y, width, height = cv2.boundingRect(inside)
    if min(width, height) < 4:
        return target
    if match_colour:
        (mean, spread), (own_mean, own_spread) = (
            cv2.meanStdDev(p, mask=inside) for p in (target, source)
        )
        gain = (spread.mean() / max(own_spread.mean(), 1.0)).clip(0.4, 2)
        source = degrade.tone(source, gain, lift=(mean - gain * own_mean).ravel())
    if rng.random() < 0.35:
        return cv2.seamlessClone(
            source, target, inside, (x + width // 2, y + height // 2), cv2.NORMAL_CLONE
        )
    return mix(source, target, _soften(mask, side_px * rng.uniform(0.008, 0.04)))
