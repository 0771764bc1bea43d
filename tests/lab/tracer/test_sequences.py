import pytest

from faketrace.lab.chains.protocols import paper_orders
from faketrace.lab.chains.records import Step
from faketrace.lab.tracer.evaluation.sequences import (
    ada_acc,
    ceilings,
    fixed_acc,
    is_right,
    strict_match,
)
from faketrace.tracing.vocabulary import Edit

PARTS = ["eyes", "eyebrows", "nose", "mouth"]


@pytest.mark.parametrize(
    ("true", "predicted", "ada", "fixed", "strict"),
    [
        ("MSDM", "MSDM", 1, 1, 1),
        ("MSDM", "MSMD", 2 / 4, 3 / 5, 0),
        ("MS", "MSD", 2 / 3, 4 / 5, 0),
        ("MSD", "SD", 0, 2 / 5, 0),
        ("M", "", 0, 4 / 5, 0),
        ("", "", 1, 1, 1),
    ],
)
def test_worked_cases(true, predicted, ada, fixed, strict):
    pairs = [(tuple(true), tuple(predicted))]
    assert [f(pairs) for f in (ada_acc, fixed_acc, strict_match)] == [ada, fixed, strict]


def test_ada_acc_pools_tokens():
    assert ada_acc([(tuple("MSDM"), tuple("MSMD")), ((), ())]) == 3 / 5


def commuting(order):
    """Steps of which only a redraw, S, can be ordered against the others."""
    return [
        Step(
            editor=editor,
            part=PARTS[index],
            redraws=editor == "S",
            after=tuple(i for i in range(index) if "S" in order[i : index + 1]),
        )
        for index, editor in enumerate(order)
    ]


def test_the_ceilings_when_local_edits_commute():
    orders = paper_orders("MSD")[1:]
    assert ceilings(map(commuting, orders), orders) == pytest.approx((62 / 72, 13 / 18))


def test_only_knowable_order_must_be_right():
    steps = commuting("MDS")
    first, second, third = (Edit(step.editor, step.part) for step in steps)
    assert is_right(steps, [second, first, third])
    assert not is_right(steps, [first, third, second])
    assert not is_right(steps, [first, second])
    assert not is_right(steps, [first, second, Edit("S", "mouth")])
    assert is_right([], [])
