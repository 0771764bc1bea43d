"""An earlier copy of a photo, as a trace uses it."""

from dataclasses import dataclass

import cv2
import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.comparing import geometry
from faketrace.comparing.laying import Layer, Pair
from faketrace.comparing.places import Place
from faketrace.comparing.sheet import FindFaces, Sheet
from faketrace.comparing.stills import compare_pictures
from faketrace.errors import MediaError
from faketrace.faces import boxes
from faketrace.media import Picture
from faketrace.results.common import Part

_MIN_COVERED = 0.85
_WHOLE_PIXELS = 4_000_000
_MAX_NAMED = 3


@dataclass(frozen=True)
class Reference:
    """Faces go by their numbers in the later picture, from 1."""

    pair: Pair
    layer: Layer | None
    places: tuple[Place, ...]

    @classmethod
    def of(cls, picture: Picture, earlier: Picture, find_faces: FindFaces) -> Reference:
        found = compare_pictures(Sheet(earlier, find_faces), Sheet(picture, find_faces))
        if found.relation == "unrelated":
            raise MediaError("the reference shows another picture, or another shot of this scene")
        if not found.pair:
            raise MediaError(f"the reference cannot be used: {found.reason}")
        return cls(found.pair, found.layer, found.places)

    @property
    def changed(self) -> dict[int, Place]:
        """By face; the plainest change first, but those under an overlay last."""
        places = sorted(self.places, key=lambda place: place.overlay_in is not None)
        return {p.face.in_copy + 1: p for p in places if p.face and p.face.in_copy is not None}

    def parts(self, number: int) -> tuple[Part, ...]:
        return self.changed[number].parts if number in self.changed else ()

    def parts_at(self, point: Floats) -> tuple[Part, ...]:
        """Of the changed face that covers a point of the later picture."""
        for place in self.changed.values():
            if (
                place.face
                and (place.face.box[:2] < point).all()
                and (point < place.face.box[2:]).all()
            ):
                return place.parts
        return ()

    def marked(self, matrix: Floats, shape: tuple[int, int]) -> Pixels:
        """The change map, as an array whose points the matrix takes to the later picture."""
        if not self.layer:
            return np.zeros(shape, bool)
        to_map, back = np.linalg.inv(self.layer.grid) @ matrix, cv2.WARP_INVERSE_MAP
        excess = self.layer.difference.excess
        return cv2.warpPerspective(excess, to_map, shape[::-1], flags=cv2.INTER_LINEAR | back) > 1

    def chosen(self) -> int:
        """The face that changed, or else the largest that both pictures show."""
        numbers = [*self.changed, *range(1, len(self.pair.copy.faces) + 1)]
        return next(filter(self._covers, numbers), 1)

    def _covers(self, number: int) -> bool:
        pair = self.pair
        box = boxes.clip(boxes.bounds(pair.copy.faces[number - 1].landmarks), pair.copy.shape)
        return geometry.share_inside(pair.matrix, box, pair.first_border.content) >= _MIN_COVERED

    def laid(self, number: int) -> Pixels:
        """In the later picture's pixels: all of them or, in a large one, those around the face."""
        if not self._covers(number):
            raise MediaError("the reference is cropped through the face, or does not show it")
        copy, box = self.pair.copy, self.pair.copy.box
        if boxes.area(box) > _WHOLE_PIXELS:
            face = copy.faces[number - 1].box
            reach = 1.5 * boxes.long_side(face) * np.array([-1, -1, 1, 1])
            box = geometry.common((np.tile(boxes.centre(face), 2) + reach).round(), box)
        grid, shape = copy.grid(box, 1)
        return self.pair.first.sample(self.pair.matrix @ grid, shape)

    def others(self, number: int) -> str:
        """What else changed, in words; empty if nothing did."""
        faces = sorted(set(self.changed) - {number})
        elsewhere = [p for p in self.places if not p.face or p.face.in_copy is None]
        words = []
        if faces:
            named = ", ".join(map(str, faces))
            words.append(
                f"faces {named} were changed" if faces[1:] else f"face {named} was changed"
            )
        if elsewhere:
            shape = self.pair.copy.shape
            at = [
                str(list(boxes.rounded(boxes.clip(p.box, shape)))) for p in elsewhere[:_MAX_NAMED]
            ]
            more = len(elsewhere) - len(at)
            words.append(
                f"the picture was changed at {', '.join(at)}" + f" and {more} more" * bool(more)
            )
        return " and ".join(words)
