"""One name for the part that a tool always changes."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from faketrace.lab.chains.records import Chain, Step, with_order
from faketrace.results.common import Part

_USUAL = 0.75


def with_usual_parts(chains: Sequence[Chain]) -> list[Chain]:
    """The change map misses some of a faint swap, and spills over a new mouth now and then.

    Where it wavers so between `face` and one part, no tracer could be sure of either.
    """
    counts: dict[str, Counter[Part]] = defaultdict(Counter)
    for step in (step for chain in chains for step in chain.steps):
        counts[step.editor][step.part] += 1

    def settled(step: Step) -> Step:
        ((part, count),) = counts[step.editor].most_common(1)
        is_usual = count >= _USUAL * counts[step.editor].total() and "face" in (part, step.part)
        return step.model_copy(update={"part": part}) if is_usual else step

    return [c.model_copy(update={"steps": with_order([*map(settled, c.steps)])}) for c in chains]
