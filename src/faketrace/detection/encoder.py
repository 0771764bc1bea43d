"""The exported image encoder, which knows the kinds of fake and tells artwork from photos."""

from dataclasses import dataclass

from faketrace.base.arrays import Floats, Pixels
from faketrace.bundle import Bundle
from faketrace.results.common import MANIPULATIONS
from faketrace.runtime import Hardware, Network

FAKE_HEADS = (*MANIPULATIONS, "gan", "redraw")
"""`gan` and `redraw` count as `generated`. On one logit they would compete with it."""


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

    def read(self, crop: Pixels) -> Encoding:
        heads, taught, artwork = self._network.one(pixels=crop)
        return Encoding(heads, taught, float(artwork))
