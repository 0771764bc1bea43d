"""Where a donor's part goes on a face, and which donor fits there."""

from collections.abc import Sequence

import cv2
import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.faces import mesh
from faketrace.faces.masks import hull
from faketrace.faces.mesh import PIECES
from faketrace.lab.editors.base import EditRequest
from faketrace.lab.imaging import degrade
from faketrace.lab.imaging.compositing import Portrait, fit_affine, mix, smooth_field, warp_affine
from faketrace.results.common import Part

_MARGIN = 0.055  # of the face's side
_RIM_PX = 9
_DARK = 10  # grey levels; ratios of darker pixels are noise
_PALE = 0.6


def plan_edit(target: Portrait, donor: Portrait, part: Part, seed: int = 0) -> EditRequest:
    landmarks = _posed(donor.landmarks, target.landmarks, part)
    return EditRequest(target, donor, part, landmarks, part_mask(target, part, landmarks), seed)


def _posed(donor: Floats, target: Floats, part: Part) -> Floats:
    """Turn and scale the donor's head in 3D as the target's is, then seat each piece."""
    own, wanted = donor - donor.mean(axis=0), target - target.mean(axis=0)
    left, spread, right = np.linalg.svd(own.T @ wanted)
    turned = own @ left @ right * spread.sum() / np.square(own).sum()
    landmarks = target.copy()
    for piece in PIECES[part]:
        landmarks[piece] = turned[piece] - turned[piece].mean(axis=0) + target[piece].mean(axis=0)
    return landmarks


def part_mask(face: Portrait, part: Part, new: Floats, margin: float = _MARGIN) -> Floats:
    """Covers the part at the face's landmarks and at the `new` ones, and spares the other parts."""
    both, shape = np.stack([face.landmarks, new])[..., :2], face.pixels.shape

    def cover(name: Part, points: Floats, share: float) -> Floats:
        pieces = (points[:, piece].reshape(-1, 2) for piece in PIECES[name])
        return np.max([hull(piece, shape, share * face.side_px) for piece in pieces], axis=0)

    others = np.max([cover(name, both[:1], margin / 4) for name in PIECES if name != part], axis=0)
    skin = hull(face.landmarks[:, :2], shape) * (1 - others)
    mask = np.maximum(cover(part, both, margin) * skin, cover(part, both, margin / 4))
    mask[:2] = mask[-2:] = mask[:, :2] = mask[:, -2:] = 0  # Poisson cloning needs a boundary
    return mask


def grown(mask: Floats, reach_px: int) -> Pixels:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * reach_px + 1,) * 2, np.uint8))


def rim(mask: Floats) -> Pixels:
    """The band around a mask's outline, where a seam would show."""
    kernel = np.ones((_RIM_PX, _RIM_PX), np.uint8)
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, kernel)


def lined_up(edit: EditRequest) -> Pixels:
    """The donor's picture with its part in place, lit as the skin around the target's part is."""
    target, band = edit.target.pixels, rim(edit.mask)
    moved = recoloured(_moved(edit.donor, edit.part, edit.landmarks, target.shape), target, band)
    own, wanted = (_spread(pixels, band) + _DARK for pixels in (moved, target))
    gain = smooth_field(wanted / own, target.shape)
    return ((moved + np.float32(_DARK)) * gain - _DARK).round().clip(0, 255).astype(np.uint8)


def _moved(donor: Portrait, part: Part, landmarks: Floats, shape: tuple[int, ...]) -> Pixels:
    matrix = fit_affine(donor.landmarks, landmarks, mesh.PARTS[part])
    return warp_affine(donor.pixels, matrix, shape)


def recoloured(pixels: Pixels, target: Pixels, band: Pixels) -> Pixels:
    """With the target's mean colour in `band`, and no more saturated: some photos are grey."""
    own, wanted = (np.array(cv2.mean(p, band)[:3]) + 1 for p in (pixels, target))
    paleness = (np.ptp(wanted) / wanted.mean()) / (np.ptp(own) / own.mean() + 1e-3)
    if paleness < _PALE:
        pixels = degrade.saturate(pixels, paleness**2)
        own = np.array(cv2.mean(pixels, band)[:3]) + 1
    return degrade.tone(pixels, wanted / own)


def _spread(pixels: Pixels, band: Pixels) -> Floats:
    """The colours in `band` carried smoothly across the picture, at a quarter of its size."""
    weighted = np.dstack([pixels * band[..., None], band]).astype(np.float32)
    small = cv2.resize(weighted, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    total = sum(share * degrade.blur(small, sigma) for sigma, share in ((1.5, 1), (6, 0.3)))
    total = total + 1e-3 * small.mean(axis=(0, 1))
    return np.divide(total[..., :3], total[..., 3:] + 1e-9)


def feathered(mask: Floats, width_px: float) -> Floats:
    """Fades to nothing at the outline, and stays zero outside it."""
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    ramp = (depth / width_px).clip(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def paste(source: Pixels, edit: EditRequest, feather_px: float) -> Pixels:
    return mix(source, edit.target.pixels, feathered(edit.mask, feather_px))


def best_donor(target: Portrait, part: Part, candidates: Sequence[Portrait]) -> int:
    """The one to leave the least seam: alike around the part in light, hair, glasses and focus."""
    mask = part_mask(target, part, target.landmarks)
    x, y, width, height = cv2.boundingRect(grown(mask, _RIM_PX + 1))
    near = np.s_[y : y + height, x : x + width]
    pixels, band, around = target.pixels[near], rim(mask)[near], grown(mask, _RIM_PX)[near]
    landmarks = target.landmarks - np.array([x, y, 0], np.float32)

    def mismatch(donor: Portrait) -> float:
        moved = recoloured(_moved(donor, part, landmarks, pixels.shape), pixels, band)
        seam = sum(cv2.mean(cv2.absdiff(moved, pixels), band)) / 3
        pose = np.abs(_gaze(donor.landmarks) - gaze).sum()
        return float(np.log(seam + 2) + 0.7 * abs(_focus(moved, around) - focus) + 1.5 * pose)

    focus, gaze = _focus(pixels, around), _gaze(target.landmarks)
    return int(np.argmin([mismatch(donor) for donor in candidates]))


def turn_degrees(landmarks: Floats) -> float:
    """How far a head is turned from the camera."""
    return float(np.degrees(np.arcsin(min(1.0, np.hypot(*_gaze(landmarks))))))


def _gaze(landmarks: Floats) -> Floats:
    """The x and y of the unit vector that the face points along."""
    left, right = (landmarks[piece].mean(axis=0) for piece in PIECES["eyes"])
    normal = np.cross(right - left, landmarks[mesh.PARTS["mouth"]].mean(axis=0) - left)
    return normal[:2] / np.linalg.norm(normal)


def _focus(pixels: Pixels, where: Pixels) -> float:
    edges = cv2.Laplacian(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.CV_32F)
    return float(np.log(cv2.mean(np.abs(edges), where)[0] + 0.5))
