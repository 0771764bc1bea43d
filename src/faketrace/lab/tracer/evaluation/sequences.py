"""The Modelship paper's measures of predicted chains, and the best that the pixels allow."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import permutations, zip_longest

from faketrace.lab.chains.records import Order, Step, with_order
from faketrace.tracing.vocabulary import Edit

type Pairs = Iterable[tuple[Order, Order]]
"""The true and the predicted editors of each chain."""

_FIXED_SLOTS = 5


def ada_acc(pairs: Pairs) -> float:
    """Right tokens over all tokens, each pair padded to its longer one. Two empty ones count 1."""
    return _pooled(pairs, 1)


def fixed_acc(pairs: Pairs) -> float:
    """Seq-DeepFake's: the same with every chain padded to five."""
    return _pooled(pairs, _FIXED_SLOTS)


def strict_match(pairs: Pairs) -> float:
    return _mean([true == predicted for true, predicted in pairs])


def _pooled(pairs: Pairs, least: int) -> float:
    return _mean(
        [
            wanted == got
            for true, predicted in pairs
            for wanted, got, _ in zip_longest(true, predicted, range(least))
        ]
    )


def is_right(steps: Sequence[Step], predicted: Sequence[Edit]) -> bool:
    """Every editor and part is right, and so is the order wherever it can be known."""
    return tuple(predicted) in {tuple(step.edit for step in order) for order in _orders(steps)}


def ceilings(chains: Iterable[Sequence[Step]], labels: Collection[Order]) -> tuple[float, float]:
    """The Ada-ACC and Strict-Match of a tracer that knows all but the unknowable order.

    It guesses among the orders that fit the pixels and that the dataset has as `labels`.
    """
    tokens: list[float] = []
    whole = []
    for steps in chains:
        orders = (tuple(step.editor for step in order) for order in _orders(steps))
        possible = [order for order in orders if order in labels]
        tokens += [_commonest_share(column) for column in zip(*possible, strict=True)] or [1]
        whole.append(_commonest_share(possible))
    return _mean(tokens), _mean(whole)


def _orders(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """Every order of the steps that would leave the same pixels."""
    # Chains of 0.3.0 also list the edits that merely touch.
    ruled = zip(steps, with_order(steps), strict=True)
    before = [range(i) if s.after is None else r.after or () for i, (s, r) in enumerate(ruled)]
    for order in permutations(range(len(steps))):
        if all(set(before[index]) <= set(order[:place]) for place, index in enumerate(order)):
            yield [steps[index] for index in order]


def _commonest_share(values: Sequence[object]) -> float:
    return max(Counter(values).values()) / len(values)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)
