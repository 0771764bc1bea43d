"""The exported image encoder, which knows the kinds of fake and tells artwork from photos."""

from dataclasses import dataclass

import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.bundle import Bundle
from faketrace.results.common import MANIPULATIONS
from faketrace.runtime import Hardware, Network

FAKE_HEADS = (*MANIPULATIONS, "gan", "redraw")
"""`gan` and `redraw` count as `generated`. On one logit they would compete with it."""
_GLANCE_STEP = 3  # training shows it about a third of the patches, too


def kind_of(head: str) -> str:
    return "generated" if head in ("gan", "redraw") else head


@dataclass(frozen=True, slots=True)
class Encoding:
    """Log odds against an authentic photo."""

    heads: Floats
    """In the order of `FAKE_HEADS`."""
    taught: Floats
    """What a user's fine-tuning adds: for each kind, and then for fakes of no given kind."""
    artwork: float

    @property
    def highest(self) -> float:
        return max(float(self.heads.max()), float(self.taught.max()))


class Encoder:
    def __init__(self, bundle: Bundle, hardware: Hardware) -> None:
        self.card = bundle.card
        self._network = Network(bundle, ("heads", "taught", "artwork"), hardware)

    def read(self, crop: Pixels, step: int = 1) -> Encoding:
        """Of every `step`th patch."""
        heads, taught, artwork = self._network.one(pixels=crop, step=np.array(step, np.int64))
        return Encoding(heads, taught, float(artwork))

    def suspects(self, crop: Pixels) -> bool:
        """By a glance, which is too rough to be scored."""
        return self.read(crop, _GLANCE_STEP).highest > 0
