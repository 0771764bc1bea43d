"""From the likeliest chains to one chain, the order that can be claimed in it, and its rivals."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from faketrace.tracing.vocabulary import Edit

type Edits = tuple[Edit, ...]
type Precedence = list[tuple[int, ...]]
"""For each step, the indices of those that come before it."""

_SURE_ORDER = 0.85


def knowable_order(
    chain: Edits, redrawing: Collection[str], is_sure: Callable[[Edit, Edit], bool] | None = None
) -> Precedence:
    """The order that the pixels can show: wherever one edit lies wholly over another.

    So it does if either redraws the picture or covers the face, or if both are of one part. Where
    neighbouring parts merely touch, too few pixels tell.
    """
    after: Precedence = []
    for index, later in enumerate(chain):
        known: set[int] = set()
        for place, earlier in enumerate(chain[:index]):
            is_wide = any(e.editor in redrawing or e.part == "face" for e in (earlier, later))
            if (is_wide or earlier.part == later.part) and (not is_sure or is_sure(earlier, later)):
                known |= {place, *after[place]}
        after.append(tuple(sorted(known)))
    return after


def distinct_chains(
    chains: Mapping[Edits, float], redrawing: Collection[str]
) -> dict[Edits, float]:
    """The edited chains, likeliest first, scaled to leave out the chance of no edit.

    Those that differ only in an order that cannot be known are merged under the likeliest.
    """
    alike: dict[object, list[Edits]] = defaultdict(list)
    for chain in filter(None, sorted(chains, key=chains.__getitem__, reverse=True)):
        earlier = (tuple(sorted(chain[i] for i in at)) for at in knowable_order(chain, redrawing))
        alike[tuple(sorted(zip(chain, earlier, strict=True)))].append(chain)
    merged = {group[0]: sum(map(chains.__getitem__, group)) for group in alike.values()}
    edited = max(1 - chains.get((), 0), sum(merged.values()), 1e-30)
    return {c: merged[c] / edited for c in sorted(merged, key=merged.__getitem__, reverse=True)}


def step_probability(chains: Mapping[Edits, float], edit: Edit) -> float:
    return sum(probability for chain, probability in chains.items() if edit in chain)


def known_before(
    steps: Edits, chains: Mapping[Edits, float], redrawing: Collection[str]
) -> Precedence:
    """The knowable order, as far as the rival chains agree on it."""

    def is_sure(earlier: Edit, later: Edit) -> bool:
        both = {c: p for c, p in chains.items() if earlier in c and later in c}
        agreed = sum(p for c, p in both.items() if c.index(earlier) <= c.index(later))
        return agreed >= _SURE_ORDER * sum(both.values())

    return knowable_order(steps, redrawing, is_sure)
