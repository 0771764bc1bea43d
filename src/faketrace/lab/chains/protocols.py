"""Which editors a chain gets, and what befalls its pictures between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Literal, Self

import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Pixels
from faketrace.faces.crops import Window, resize
from faketrace.lab.chains.photos import split_of
from faketrace.lab.chains.records import Order, Split
from faketrace.lab.editors.base import SIDE_PX
from faketrace.lab.imaging import degrade

Protocol = Literal["paper", "wild"]

STAGES = 4
_WHOLE = Window(SIDE_PX / 2, SIDE_PX / 2, SIDE_PX)


def paper_orders(editors: Sequence[str]) -> list[Order]:
    """Four stages by three editors, none twice running, and unedited: 19 labels for our three."""
    return [()] + [
        order
        for order in product(editors, repeat=STAGES)
        if len(set(order)) >= min(3, len(editors))
        and (len(editors) == 1 or all(first != second for first, second in pairwise(order)))
    ]


def plan_chains(
    protocol: Protocol, editors: Sequence[str], count: int, seed: int
) -> list[tuple[Split, Order]]:
    """Labels, or under `wild` lengths, take turns within each split, so that they stay even."""
    rng, taken = np.random.default_rng(seed), Counter[Split]()
    orders, plans = paper_orders(editors), []
    turns = rng.permutation(len(orders) if protocol == "paper" else STAGES + 1)
    starts = Counter(map(split_of, range(count)))
    for index in range(count):
        split = split_of(index)
        # Each split takes up where the one before it ends, which evens out the whole as well.
        before = sum(size for name, size in starts.items() if name < split)
        turn = turns[(before + taken[split]) % len(turns)]
        taken[split] += 1
        order = orders[turn] if protocol == "paper" else rng.choice(editors, turn).tolist()
        plans.append((split, tuple(order)))
    return plans


@dataclass(frozen=True)
class Handling:
    """Cropping, resizing and re-saving, in that order. By default, none."""

    window: Window = _WHOLE
    scale: float = 1.0
    jpeg_quality: int | None = None
    is_last: bool = False
    """Any other picture is brought back to the editors' size."""

    @classmethod
    def draw(cls, rng: Generator, is_last: bool) -> Self:
        chance = 0.5 if is_last else 0.3
        side = int(rng.integers(228, SIDE_PX)) if rng.random() < chance else SIDE_PX
        window = degrade.random_window(rng, SIDE_PX, side)
        scale = degrade.log_uniform(rng, 0.65, 1.4) if rng.random() < chance else 1.0
        saved = rng.random() < (0.85 if is_last else 0.5)
        return cls(window, scale, int(rng.integers(60, 101)) if saved else None, is_last)

    def reframe(self, pixels: Pixels) -> Pixels:
        pixels = degrade.resave(self.window.view(pixels), self.scale, None)
        return pixels if self.is_last else resize(pixels, SIDE_PX, SIDE_PX)

    def __call__(self, pixels: Pixels) -> Pixels:
        return degrade.resave(self.reframe(pixels), 1, self.jpeg_quality)
