"""Every face in a picture: proposed by RetinaFace, then landmarked and confirmed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from faketrace.arrays import Floats, Pixels
from faketrace.bundle import Bundle, Role
from faketrace.errors import MediaError
from faketrace.faces import boxes, mesh
from faketrace.faces.crops import Window
from faketrace.faces.proposals import PHOTO_SIDE_PX, Proposer
from faketrace.runtime import Hardware, Network

ROLES: tuple[Role, ...] = ("finder", "landmarks")
MIN_SCORE = 0.6
MAX_FACES = 5000


@dataclass(frozen=True)
class Face:
    box: Floats
    """May reach outside the picture."""
    landmarks: Floats
    """(P, 3) in pixels, in the order of `mesh.VERTICES`; depth grows away from the camera."""
    score: float


class FaceFinder:
    def __init__(self, bundles: Mapping[Role, Bundle], hardware: Hardware) -> None:
        self._proposer = Proposer(bundles["finder"], hardware)
        self._card = bundles["landmarks"].card
        self._network = Network(bundles["landmarks"], ("landmarks", "scores"), hardware)

    def find(
        self, pixels: Pixels, side_px: int = PHOTO_SIDE_PX, min_score: float = MIN_SCORE
    ) -> list[Face]:
        """Faces, largest first."""
        proposals = self._proposer.propose(pixels, side_px, min_score**2)
        if len(proposals) > MAX_FACES:
            raise MediaError(f"the picture is over the limit of {MAX_FACES} faces")
        if not proposals:
            return []
        windows = [
            Window.around(p.box, self._card.crop_scale, mesh.roll_of_points(p.points))
            for p in proposals
        ]
        outputs = self._network([window.warp(pixels, self._card.side_px) for window in windows])
        faces = [
            Face(proposal.box, window.to_picture(landmarks), math.sqrt(proposal.score * score))
            for proposal, window, landmarks, score in zip(proposals, windows, *outputs, strict=True)
        ]
        faces = _without_echoes([face for face in faces if face.score >= min_score])
        return sorted(faces, key=lambda face: -float(boxes.area(face.box)))


def _without_echoes(faces: list[Face]) -> list[Face]:
    """Drop a box nested with a better one: two pyramid levels saw one face at different sizes."""
    found = np.array([face.box for face in faces]).reshape(-1, 4)
    scores, areas = np.array([face.score for face in faces]), boxes.area(found)
    nested = boxes.intersection(found, found) > 0.8 * np.minimum(areas[:, None], areas)
    beaten = nested & (scores[:, None] < scores)
    return [face for index, face in enumerate(faces) if not beaten[index].any()]
