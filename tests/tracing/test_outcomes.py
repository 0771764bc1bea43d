from types import SimpleNamespace

import numpy as np
import pytest

from faketrace.results.trace import Rate, TraceErrorRates
from faketrace.tracing.calibration import Gate
from faketrace.tracing.outcomes import decide
from faketrace.tracing.reading import TraceReading
from faketrace.tracing.vocabulary import EOS, NM, PARTS, SOS, Edit, Vocabulary

VOCABULARY = Vocabulary(
    editors=("mesh", "stylemap", "diffusion"), redrawing=("stylemap",), parts=PARTS, max_steps=4
)
RATE = Rate(count=1, of=100)
RATES = TraceErrorRates(unedited=RATE, other_tools=RATE, known_editors=RATE)
GATE = Gate(
    threshold=1,
    foreign_below=0,
    clear_above=0.5,
    slope=1,
    kind_slope=0,
    intercept=0,
    error_rates=RATES,
)
NOSE, EYES, MOUTH = Edit("mesh", "nose"), Edit("diffusion", "eyes"), Edit("stylemap", "mouth")


def find(chains, kinds=(0.01, 0.98, 0.01), changed=None, verdict="no_evidence", **options):
    detail_px, gate = options.get("detail_px", 150), options.get("gate", GATE)
    reading = TraceReading(None, 1, np.log(kinds), chains, changed, changed is not None, detail_px)
    scan = SimpleNamespace(
        verdict=verdict, manipulation="swap" * (verdict == "manipulated") or None
    )
    return decide(reading, gate, VOCABULARY, lambda: scan)


def test_a_chain_is_padded_between_its_start_and_end():
    tokens = VOCABULARY.encode([NOSE, EYES])
    assert (tokens[0], *tokens[3:]) == (SOS, NM, NM, EOS)
    assert VOCABULARY.decode(tokens, paired=True) == (NOSE, EYES)


def test_local_edits_are_merged_and_never_ordered():
    found = find({(MOUTH, NOSE): 0.5, (NOSE, EYES, MOUTH): 0.29, (EYES, NOSE, MOUTH): 0.2})
    assert (found.probability, [other.probability for other in found.alternatives]) == (0.5, [0.49])
    found = find({(NOSE, EYES, MOUTH): 0.89, (EYES, NOSE, MOUTH): 0.01, (NOSE, MOUTH): 0.1})
    assert [step.after for step in found.steps] == [(), (), (0, 1)]
    assert [step.confidence for step in found.steps] == [0.99, 0.9, 0.99]
    assert found.probability == 0.9
    assert [(len(other.steps), other.probability) for other in found.alternatives] == [(2, 0.1)]


def test_a_redraw_orders_the_edits_on_either_side():
    assert [s.after for s in find({(NOSE, MOUTH, EYES): 1}).steps] == [(), (0,), (0, 1)]


def test_edits_of_one_part_or_of_the_whole_face_are_ordered():
    for later in (Edit("diffusion", "nose"), Edit("diffusion", "face")):
        assert [step.after for step in find({(NOSE, later): 1}).steps] == [(), (0,)]


def test_an_unsure_step_is_left_out_and_orders_nothing():
    found = find({(NOSE, MOUTH, EYES): 0.76, (NOSE, EYES): 0.24})
    assert [(step.part, step.after) for step in found.steps] == [("nose", ()), ("eyes", ())]
    assert (found.probability, found.alternatives) == (None, ())
    assert "may be missing" in found.reason
    assert find({(NOSE,): 0.76, (EYES,): 0.24}).outcome == "inconclusive"


def test_a_poor_picture_needs_surer_steps():
    gate = GATE.model_copy(update={"listed_from": {0: 0.97, 100: 0.9}})
    found = [find({(NOSE,): 0.95, (EYES,): 0.05}, gate=gate, detail_px=px) for px in (99, 100)]
    assert [one.outcome for one in found] == ["inconclusive", "traced"]


def test_an_editor_that_is_often_named_wrongly_needs_surer_steps():
    gate = GATE.model_copy(update={"editor_offsets": {"mesh": -1}})
    found = find({(NOSE, EYES): 0.95, (MOUTH,): 0.05}, gate=gate)
    assert [step.editor for step in found.steps] == ["diffusion"]


@pytest.mark.parametrize("changed", [None, ("nose",)])
def test_another_tools_work_leads_with_its_kind(changed):
    found = find({(NOSE,): 1}, (0.98, 0.01, 0.01), changed, "manipulated")
    assert (found.outcome, found.manipulation) == ("unknown_editor", "swap")
    assert "a face swap; the tool is not one that faketrace knows" in found.reason


def test_a_disputed_order_is_not_claimed():
    assert [s.after for s in find({(NOSE, MOUTH): 0.6, (MOUTH, NOSE): 0.4}).steps] == [(), ()]


@pytest.mark.parametrize(
    ("kinds", "changed", "verdict", "outcome"),
    [
        ((0.8, 0.1, 0.1), None, "no_evidence", "no_edit_found"),
        ((0.8, 0.1, 0.1), None, "inconclusive", "inconclusive"),
        ((0.8, 0.1, 0.1), None, "manipulated", "unknown_editor"),
        ((0.01, 0.01, 0.98), None, "no_evidence", "inconclusive"),
        ((0.2, 0.7, 0.1), None, "manipulated", "inconclusive"),
        ((0.04, 0.06, 0.9), ("nose",), None, "unknown_editor"),
        ((0.1, 0.1, 0.8), ("nose",), "no_evidence", "inconclusive"),
        ((0.1, 0.1, 0.8), ("nose",), "manipulated", "unknown_editor"),
        ((0.98, 0.01, 0.01), ("nose",), None, "inconclusive"),
        ((0.2, 0.7, 0.1), ("nose",), None, "inconclusive"),
        ((0.01, 0.98, 0.01), (), None, "inconclusive"),
        ((0.8, 0.1, 0.1), None, "not_assessed", "not_assessed"),
        ((0.8, 0.1, 0.1), (), None, "no_edit_found"),
    ],
)
def test_no_chain_is_given_below_the_threshold(kinds, changed, verdict, outcome):
    found = find({(NOSE,): 1}, kinds, changed, verdict)
    assert (found.outcome, found.steps, found.alternatives) == (outcome, (), ())


def test_a_tool_that_needs_a_reference_is_neither_named_nor_ruled_out_without_one():
    vocabulary = VOCABULARY.model_copy(update={"needing_reference": ("diffusion",)})
    tokens = vocabulary.encode([NOSE, EYES])
    assert vocabulary.decode(tokens, paired=True) == (NOSE, EYES)
    assert vocabulary.decode(tokens, paired=False) == (NOSE,)
    reading = TraceReading(None, 1, np.log([0.01, 0.01, 0.98]), {}, None, False, 150)
    scan = SimpleNamespace(verdict="manipulated", manipulation="swap")
    assert decide(reading, GATE, vocabulary, lambda: scan).reason.endswith("this picture alone")
