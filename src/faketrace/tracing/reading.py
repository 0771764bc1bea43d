"""Everything measured on a face for a trace, before any threshold is applied."""

from collections.abc import Mapping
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
from faketrace.tracing.alignment import Aligner
from faketrace.tracing.changes import changed_parts
from faketrace.tracing.framing import frame
from faketrace.tracing.vocabulary import KNOWN, UNEDITED, Edit, Vocabulary

_MAX_REFERENCE_FACES = 30
_LOOKS_UNEDITED = 0.9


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

    @property
    def known_logit(self) -> float:
        return float(self.kinds[KNOWN] - np.logaddexp.reduce(np.delete(self.kinds, KNOWN)))

    @property
    def unedited_probability(self) -> float:
        return float(np.exp(self.kinds[UNEDITED]))

    @property
    def looks_unedited(self) -> bool:
        return self.unedited_probability > _LOOKS_UNEDITED


class Reader:
    def __init__(self, bundles: Mapping[Role, Bundle], hardware: Hardware) -> None:
        bundle = bundles["tracer"]
        self.vocabulary, self._side_px = Vocabulary.of(bundle), bundle.card.side_px
        share = bundle.card.recipe.get("reference_share")
        self.needs_reference, self.takes_reference = share == 1, share != 0
        self._finder = FaceFinder(bundles, hardware)
        self._network = Network(bundle, ("kinds", "chains", "log_probabilities"), hardware)
        self.provider = self._network.provider

    def read(
        self, picture: Picture, reference: Picture | None, number: int = 1, loosely: bool = False
    ) -> TraceReading:
        """Of the `number`th largest face. A reference that does not fit raises `MediaError`.

        `loosely` takes it even if it differs around the face.
        """
        if self.needs_reference and reference is None:
            raise NotAssessed("this model was trained on pairs alone, and needs a reference")
        faces = in_photo(self._finder, picture)
        if not faces:
            raise NotAssessed("no face was found")
        if number > len(faces):
            raise MediaError(f"there is no face {number}: {len(faces)} found")
        face = faces[number - 1]
        if not is_large_enough(face.box, picture.shape):
            raise NotAssessed(f"the face is too small: under {MIN_FACE_PX} px")
        crop, window = frame(picture, face, self._side_px)
        earlier, changed = crop, None
        if reference is not None:
            landmarks = window.from_picture(face.landmarks) * self._side_px
            in_place = window if reference.shape == picture.shape and not window.angle else None
            earlier = self._align(crop, landmarks, reference, in_place, loosely)
            changed = changed_parts(crop, earlier, landmarks)
        paired = reference is not None and self.takes_reference
        kinds, chains, scores = self._network.one(
            pixels=crop, reference=earlier if paired else crop, has_reference=np.array(paired)
        )
        likeliest = (self.vocabulary.decode(tokens, paired) for tokens in chains.tolist())
        found: dict[tuple[Edit, ...], float] = {}
        for chain, probability in zip(likeliest, np.exp(scores).tolist(), strict=True):
            found.setdefault(chain, probability)
        return TraceReading(face, len(faces), kinds, found, changed, paired, detail_px(crop))

    def _align(
        self,
        crop: Pixels,
        landmarks: Floats,
        reference: Picture,
        window: Window | None,
        loosely: bool,
    ) -> Pixels:
        """`window` is where the crop would be in a reference that needs no alignment."""
        aligner = Aligner(crop, landmarks)
        overlays = [aligner.in_place(reference, window)] if window else []
        if overlays and overlays[0].is_unmoved:
            return overlays[0].pixels
        faces = in_photo(self._finder, reference)[:_MAX_REFERENCE_FACES]
        for face in faces:
            overlays.append(aligner.by_face(reference, face.landmarks))
            if overlays[-1].is_sure:
                break
        best = max(overlays, key=lambda overlay: overlay.agreement, default=None)
        if best is None or not (loosely or best.is_same_picture):
            # Less is left to compare around a swapped face, so it must match more closely.
            aligner = Aligner(crop, landmarks, whole_face=True)
            around = (aligner.by_face(reference, face.landmarks) for face in faces)
            best = next((overlay for overlay in around if overlay.is_sure), None)
        if best is None:
            why = "it does not line up with this one" if faces else "no face was found in it"
            raise MediaError(f"the reference shows another picture: {why}")
        if not best.covers_face:
            raise MediaError("the reference is cropped through the face")
        return best.pixels
