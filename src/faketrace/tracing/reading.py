"""Everything measured on a face for a trace, before any threshold is applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.bundle import Bundle, Role
from faketrace.detection.detector import is_large_enough
from faketrace.detection.quality import detail_px
from faketrace.errors import MediaError
from faketrace.faces.crops import Window
from faketrace.faces.finder import Face, FaceFinder
from faketrace.faces.searching import MIN_FACE_PX, in_photo
from faketrace.media import Picture
from faketrace.results.common import Part
from faketrace.runtime import Hardware, Network
from faketrace.tracing.alignment import Aligner, Overlay
from faketrace.tracing.changes import changed_parts
from faketrace.tracing.framing import frame
from faketrace.tracing.vocabulary import KNOWN, UNEDITED, Edit, Vocabulary

_MAX_REFERENCE_FACES = 30
_MAY_BE_UNEDITED = 0.05


class NotAssessed(Exception):
    """The picture was read, but has no face to trace."""


@dataclass(frozen=True)
class TraceReading:
    face: Face
    faces_found: int
    kinds: Floats
    """Log probabilities, by `UNEDITED`, `KNOWN` and `OTHER`."""
    chains: dict[tuple[Edit, ...], float]
    """The likeliest, first to last, with their probabilities. The empty chain may be one."""
    changed_parts: tuple[Part, ...] | None
    """None without a reference."""
    used_reference: bool
    detail_px: float
    lines_up: bool = True
    """False if the reference differs around the face too."""

    @property
    def known_logit(self) -> float:
        return float(self.kinds[KNOWN] - np.logaddexp.reduce(np.delete(self.kinds, KNOWN)))

    @property
    def unedited_probability(self) -> float:
        return float(np.exp(self.kinds[UNEDITED]))

    @property
    def may_be_unedited(self) -> bool:
        """The doubt is in the face's favour: a blink between two frames differs as edits do."""
        return self.unedited_probability > _MAY_BE_UNEDITED


class Reader:
    def __init__(self, bundles: Mapping[Role, Bundle], hardware: Hardware) -> None:
        bundle = bundles["tracer"]
        self.vocabulary, self._side_px = Vocabulary.of(bundle), bundle.card.side_px
        share = bundle.card.recipe.get("reference_share")
        self.needs_reference, self.takes_reference = share == 1, share != 0
        self._finder = FaceFinder(bundles, hardware)
        self._network = Network(bundle, ("kinds", "chains", "log_probabilities"), hardware)
        self.provider = self._network.provider

    def find(self, picture: Picture) -> list[Face]:
        """Largest first."""
        return in_photo(self._finder, picture)

    def read_largest(self, picture: Picture, reference: Picture | None) -> TraceReading | None:
        """None without a face to trace, or with a reference that does not line up."""
        try:
            reading = self.read(picture, self.find(picture), 1, reference)
        except MediaError, NotAssessed:
            return None
        return reading if reading.lines_up else None

    def read(
        self,
        picture: Picture,
        faces: Sequence[Face],
        number: int,
        reference: Picture | None = None,
    ) -> TraceReading:
        """Of the `number`th of the faces. A reference that lacks it raises `MediaError`."""
        if self.needs_reference and reference is None:
            raise NotAssessed("this model was trained on pairs alone, and needs a reference")
        if not faces:
            raise NotAssessed("no face was found")
        if number > len(faces):
            raise MediaError(f"there is no face {number}: {len(faces)} found")
        face = faces[number - 1]
        if not is_large_enough(face.box, picture.shape):
            raise NotAssessed(f"the face is too small: under {MIN_FACE_PX} px")
        crop, window = frame(picture, face, self._side_px)
        earlier, changed, lines_up = crop, None, True
        if reference is not None:
            landmarks = window.from_picture(face.landmarks) * self._side_px
            in_place = window if reference.shape == picture.shape and not window.angle else None
            overlay = self._align(crop, landmarks, reference, in_place)
            earlier, lines_up = overlay.pixels, overlay.is_same_picture
            changed = changed_parts(crop, earlier, landmarks)
        paired = reference is not None and self.takes_reference
        kinds, chains, scores = self._network.one(
            pixels=crop, reference=earlier if paired else crop, has_reference=np.array(paired)
        )
        likeliest = (self.vocabulary.decode(tokens, paired) for tokens in chains.tolist())
        found: dict[tuple[Edit, ...], float] = {}
        for chain, probability in zip(likeliest, np.exp(scores).tolist(), strict=True):
            found.setdefault(chain, probability)
        detail = detail_px(crop)
        return TraceReading(face, len(faces), kinds, found, changed, paired, detail, lines_up)

    def _align(
        self, crop: Pixels, landmarks: Floats, reference: Picture, window: Window | None
    ) -> Overlay:
        """`window` is where the crop would be in a reference that needs no alignment."""
        aligner = Aligner(crop, landmarks)
        overlays = [aligner.in_place(reference, window)] if window else []
        if overlays and overlays[0].is_unmoved:
            return overlays[0]
        faces = self.find(reference)[:_MAX_REFERENCE_FACES]
        for face in faces:
            overlays.append(aligner.by_face(reference, face.landmarks))
            if overlays[-1].is_sure:
                break
        if not overlays:
            raise MediaError("no face was found in the reference")
        best = max(overlays, key=lambda overlay: overlay.agreement)
        if not best.is_same_picture:
            # Less is left to compare around a swapped face, so it must match more closely.
            aligner = Aligner(crop, landmarks, whole_face=True)
            around = (aligner.by_face(reference, face.landmarks) for face in faces)
            best = next((overlay for overlay in around if overlay.is_sure), best)
        if not best.covers_face:
            raise MediaError("the reference is cropped through the face")
        return best
