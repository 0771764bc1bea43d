"""Which chain an example comes from, and whether it comes with its reference."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from numpy.random import Generator

from faketrace.defaults import OWN_EDITORS
from faketrace.lab.chains.records import Chain
from faketrace.lab.tracer.recipe import TracerRecipe

type Stored = tuple[Path, Chain]


class ChainPicker:
    """Collected pairs are few, so the editors from outside get a share of their own."""

    def __init__(self, recipe: TracerRecipe, chains: Sequence[Stored]) -> None:
        self._recipe, self._chains = recipe, chains
        by_editor = defaultdict(list)
        for folder, chain in chains:
            for editor in outside_editors(chain):
                by_editor[editor].append((folder, chain))
        self._outside = list(by_editor.values())

    def pick(self, rng: Generator) -> tuple[Path, Chain, bool]:
        recipe, pool = self._recipe, self._chains
        if self._outside and rng.random() < recipe.outside_share:
            pool = self._outside[rng.integers(len(self._outside))]
        folder, chain = pool[int(rng.integers(len(pool)))]
        least = recipe.outside_reference_share if outside_editors(chain) else 0
        return folder, chain, rng.random() < max(recipe.reference_share, least)


def outside_editors(chain: Chain) -> list[str]:
    return sorted({step.editor for step in chain.steps}.difference(OWN_EDITORS))
