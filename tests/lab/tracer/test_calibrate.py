from types import SimpleNamespace

from faketrace.lab.tracer.calibrate import _fit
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


def test_one_editors_mistakes_do_not_silence_another():
    found = [seen([], (), -5)] * 30 + [seen([APP], (APP,), 4)] * 20
    found += [seen([MESH], (MESH,), 4)] * 30 + [seen([APP], (MESH,), 4)] * 10
    gate = _fit(found, VOCABULARY)
    assert gate.confidence("mesh", 0.99, 4) < LEAST_CONFIDENCE
    assert gate.confidence("app", 0.99, 4) >= gate.least_confidence(150)
