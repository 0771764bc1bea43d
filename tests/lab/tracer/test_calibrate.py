from types import SimpleNamespace

from faketrace.lab.datasets.selection import Selection
from faketrace.lab.tracer.calibrate import _fit
from faketrace.lab.tracer.evaluation.cases import list_cases
from faketrace.lab.tracer.evaluation.figures import Trace, summarise
from faketrace.tracing.calibration import LEAST_CONFIDENCE
from faketrace.tracing.vocabulary import PARTS, Edit, Vocabulary

VOCABULARY = Vocabulary(editors=("mesh", "app"), redrawing=(), parts=PARTS, max_steps=4)
MESH, APP = Edit("mesh", "nose"), Edit("app", "face")


def seen(truth, answer, known_logit):
    steps = [SimpleNamespace(editor=edit.editor, edit=edit) for edit in truth]
    reading = SimpleNamespace(
        chains={answer: 0.99}, known_logit=known_logit, unedited_probability=0, detail_px=150
    )
    return SimpleNamespace(steps=steps, sets=("chains",)), reading


def test_a_harmless_editors_chains_count_as_unedited(chains):
    every = Selection(["train", "val", "test"])
    cases = list_cases([chains], every, harmless=("mesh", "stylemap", "diffusion"))
    (row,) = summarise((case, True, Trace("no_edit_found")) for case in cases if case.labels)
    assert (row.count, row.chains.all_right.value, row.chains.missed) == (38, 1, None)


def test_one_editors_mistakes_do_not_silence_another():
    found = [seen([], (), -5)] * 30 + [seen([APP], (APP,), 4)] * 20
    found += [seen([MESH], (MESH,), 4)] * 30 + [seen([APP], (MESH,), 4)] * 10
    gate = _fit(found, VOCABULARY)
    assert gate.confidence("mesh", 0.99, 4) < LEAST_CONFIDENCE
    assert gate.confidence("app", 0.99, 4) >= gate.least_confidence(150)


def test_one_look_alike_does_not_silence_a_tool_of_few_pairs():
    def other(name, known_logit):
        return SimpleNamespace(steps=None, sets=(name,)), seen([], (APP,), known_logit)[1]

    found = [seen([], (), -5)] * 30 + [seen([MESH], (MESH,), 6)] * 40
    found += [seen([APP], (APP,), 4)] * 5 + [other("retouch", -5)] * 200
    found += [other("self-blend", -3)] * 62 + [other("self-blend", 1)] * 6
    gate = _fit(found, VOCABULARY)
    assert 1 <= gate.threshold < 4
    assert gate.confidence("app", 0.99, 4) >= gate.least_confidence(150)
