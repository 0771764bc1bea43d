import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import EXAMPLES, ROOT, SHARED, needs_shared, run_cli

import faketrace
from faketrace.bundle import open_bundles
from faketrace.errors import MediaError
from faketrace.faces.crops import resize
from faketrace.lab.chains.dataset import build_chains
from faketrace.lab.datasets.manifest import read_manifest, select
from faketrace.lab.datasets.selection import Selection
from faketrace.lab.imaging import degrade
from faketrace.lab.imaging.compositing import Portrait
from faketrace.lab.imaging.other_tools import manipulate
from faketrace.lab.tracer.evaluate import evaluate_tracer
from faketrace.lab.tracer.evaluation.cases import list_cases
from faketrace.media import read_pixels
from faketrace.tracing.reading import Reader
from faketrace.tracing.vocabulary import KNOWN, UNEDITED, Edit
from faketrace.wording.trace import trace_limits

CHAIN, ORIGINAL = EXAMPLES / "astronaut_chain.png", EXAMPLES / "astronaut.png"
STEPS = {("stylemap", "mouth"), ("mesh", "nose"), ("diffusion", "eyebrows")}
FLOORS = {
    "0.3.0": ([ROOT / "tests/released/stylemap-0.3.0"], (0.65, 0.7), (0.41, 0.5)),
    "today": ([], (0.5, 0.65), (0.22, 0.45)),
}
"""By the release whose editors make the chains: Ada-ACC and Strict-Match, each alone and with a
reference. Each floor is about two standard errors of 38 chains under its figure."""


@pytest.fixture(scope="module")
def tracer():
    return faketrace.Tracer()


def steps_of(result):
    return {(step.editor, step.part) for step in result.steps}


def test_the_example_is_traced_and_only_the_redraw_is_ordered():
    done = run_cli("trace", CHAIN, "--reference", ORIGINAL, "--format", "json")
    result = faketrace.TraceResult.model_validate_json(done.stdout)
    assert (done.returncode, result) == (0, faketrace.trace(CHAIN, reference=ORIGINAL))
    assert (result.outcome, steps_of(result)) == ("traced", STEPS)
    assert result.steps[0].editor == "stylemap"
    assert [step.after for step in result.steps] == [(), (0,), (0,)]
    assert set(result.changed_parts) == {"eyebrows", "nose", "mouth"}


def test_alone_the_example_gets_no_false_step(tracer):
    result = tracer.trace(CHAIN)
    assert steps_of(result) < STEPS and not result.record.with_reference
    assert "without an earlier copy" in trace_limits(result)
    assert "inswapper and wav2lip only against an earlier copy" in trace_limits(result)


def test_a_tracer_calibrated_by_0_3_0_still_traces(tmp_path):
    copy = open_bundles(roles=["tracer"])["tracer"].copy_to(tmp_path)
    copy.write(
        "calibration.json", (ROOT / "tests/released/tracer-calibration-0.3.0.json").read_bytes()
    )
    result = faketrace.trace(CHAIN, reference=ORIGINAL, model=tmp_path, timeout=None)
    assert (steps_of(result), result.record) == (STEPS, None)
    assert "0 of 1,074 unedited faces" in trace_limits(result)


def test_the_text_names_the_limit():
    text = run_cli("trace", CHAIN, "--reference", ORIGINAL).stdout
    assert "before or after 2" in text
    assert "can name only these editing tools: mesh, stylemap, diffusion" in text


@needs_shared
@pytest.mark.parametrize("release", FLOORS)
def test_chains_of_unseen_faces_are_near_the_published_figures(tmp_path, release):
    editors, least_ada_acc, least_strict_match = FLOORS[release]
    for entry in select(read_manifest(SHARED), "val", ["utkface", "uk-parliament"], limit=20):
        shutil.copy(entry.path, tmp_path)
    build_chains(tmp_path, tmp_path / "chains", 38, models=editors)
    cases = list_cases([tmp_path / "chains"], Selection(["train", "val", "test"]))
    cases = [case for case in cases if case.labels]
    rows = evaluate_tracer(cases, []).rows
    for row, least, traced in zip(rows, (0.94, 0.97), (9, 27), strict=True):
        assert row.chains.steps_right > least and row.chains.orders_right > 0.92
        assert row.outcomes["traced"] > traced
    # Without its calibration, the tracer lists unsure steps too.
    bare = open_bundles(roles=["tracer"])["tracer"].copy_to(tmp_path / "bare")
    rows = evaluate_tracer(cases, [bare.folder]).rows
    for row, ada_acc, strict_match in zip(rows, least_ada_acc, least_strict_match, strict=True):
        assert row.chains.ada_acc > ada_acc and row.chains.strict_match > strict_match


@pytest.mark.parametrize(
    "handle",
    [
        lambda p: p[10:400, 30:450],
        lambda p: resize(p, 1100, 1100),
        lambda p: degrade.jpeg(resize(p, 420, 420), 80),
        lambda p: np.rot90(p),
        lambda p: degrade.tone(p, 0.85),
        lambda p: p[:, ::-1],
        lambda p: degrade.sharpen(p, 2),
    ],
    ids=["cropped", "enlarged", "re-saved", "turned", "darker", "mirrored", "sharpened"],
)
def test_a_handled_reference_is_aligned(tracer, astronaut, handle):
    reference = handle(astronaut)
    assert set(tracer.trace(CHAIN, reference).changed_parts) == {"eyebrows", "nose", "mouth"}
    same = tracer.trace(astronaut, reference)
    assert (same.outcome, same.changed_parts) == ("no_edit_found", ())


def test_a_reference_that_does_not_fit_is_refused(tracer, astronaut, hopper):
    for reference, cause in (
        (hopper, "another picture"),
        (astronaut[300:], "does not show it"),
        (astronaut[120:], "cropped through the face"),
        (b"", "the reference: the file is empty"),
    ):
        result = tracer.trace(astronaut, reference)
        assert (result.status, result.outcome) == ("error", "not_assessed")
        assert cause in result.error


def test_a_doubtful_reference_serves_only_a_face_with_known_traces(astronaut, monkeypatch):
    def doubt(*_):
        raise MediaError("too poor to tell a copy from another shot")

    monkeypatch.setattr("faketrace.tracer.Reference.of", doubt)
    tracer = faketrace.Tracer(timeout=None)
    redrawn = tracer.trace(CHAIN, ORIGINAL)
    assert steps_of(redrawn) == STEPS and redrawn.record.with_reference
    assert "too poor" in tracer.trace(degrade.blur(astronaut, 1), astronaut).error
    assert "too poor" in tracer.trace(CHAIN, EXAMPLES / "grace_hopper.jpg").error


def read_loosely_as(monkeypatch, kind, chain):
    """No pair lines up around the face, and each is read as given."""
    read = Reader.read

    def reading(reader, picture, faces, number, reference=None):
        found = read(reader, picture, faces, number, reference)
        if reference is None:
            return found
        kinds = -20.0 * (np.arange(3) != kind)
        return replace(found, kinds=kinds, chains={chain: 0.999}, lines_up=False)

    monkeypatch.setattr(Reader, "read", reading)


@pytest.mark.parametrize(("editor", "counts"), [("inswapper", True), ("mesh", False)])
def test_a_pair_that_differs_around_the_face_counts_only_for_a_real_tool(
    astronaut, edited, monkeypatch, editor, counts
):
    read_loosely_as(monkeypatch, KNOWN, (Edit(editor, "face"),))
    result = faketrace.trace(edited, reference=astronaut, timeout=None)
    assert result.record.with_reference == counts
    assert steps_of(result) == ({(editor, "face")} if counts else set())


def test_a_face_that_only_moved_is_not_accused_unless_the_detector_does(
    astronaut, edited, monkeypatch
):
    read_loosely_as(monkeypatch, UNEDITED, ())
    moved = astronaut.copy()
    moved[132:160, 200:250] = astronaut[129:157, 200:250]
    found = [faketrace.trace(p, reference=astronaut, timeout=None) for p in (moved, edited)]
    assert [result.outcome for result in found] == ["inconclusive", "unknown_editor"]
    assert all(result.changed_parts and result.record.with_reference for result in found)


def test_no_chain_is_invented(tracer, finder, astronaut, hopper, edited):
    assert [tracer.trace(p).outcome for p in (astronaut, hopper)] == ["no_edit_found"] * 2
    assert tracer.trace(edited).outcome == "unknown_editor"
    swapped = tracer.trace(edited, astronaut)
    assert (swapped.outcome, swapped.steps) == ("unknown_editor", ())
    assert {"eyes", "nose", "mouth"} <= set(swapped.changed_parts)
    face = Portrait(hopper, finder.find(hopper)[0].landmarks)
    warped = tracer.trace(manipulate("liquify", face, face, np.random.default_rng(0)), hopper)
    assert warped.outcome == "unknown_editor" and warped.changed_parts


def test_faces_are_chosen_by_number(tracer, astronaut, edited, hopper):
    before, after = (np.hstack([hopper[:512], pixels]) for pixels in (astronaut, edited))
    first, second, third = (tracer.trace(after, before, face) for face in (1, 2, 3))
    assert (first.faces_found, first.changed_parts) == (2, ())
    assert second.changed_parts and second.box[0] > hopper.shape[1]
    assert third.error == "there is no face 3: 2 found"


def test_the_changed_or_suspect_face_is_the_default(tracer, astronaut, edited, hopper):
    before, after = (np.hstack([hopper[:480], pixels[:480]]) for pixels in (astronaut, edited))
    for result in (tracer.trace(after, before), tracer.trace(after)):
        assert result.options.face == 2 and result.box[0] > hopper.shape[1]
    first = tracer.trace(after, before, 1)
    assert first.outcome == "no_edit_found" and "but face 2 was changed" in first.reason


def test_a_change_beside_the_face_is_not_cleared(tracer, astronaut):
    changed = astronaut.copy()
    changed[340:420, 125:205] = astronaut[20:100, 400:480]
    result = tracer.trace(changed, astronaut)
    assert (result.outcome, result.changed_parts) == ("inconclusive", ())
    assert "the picture was changed at [1" in result.reason


def test_a_new_head_is_a_change_and_not_another_picture(tracer, astronaut, hopper):
    changed = astronaut.copy()
    changed[10:210, 140:310] = resize(hopper[20:380, 110:416], 170, 200)
    result = tracer.trace(changed, astronaut)
    assert result.status == "ok" and {"eyes", "nose", "mouth"} <= set(result.changed_parts)


def test_what_cannot_be_traced(tracer, astronaut, clip):
    assert tracer.trace(astronaut[300:]).reason == "no face was found"
    assert "too small" in tracer.trace(resize(astronaut, 170, 170)).reason
    done = run_cli("trace", clip, "--format", "json")
    assert done.returncode == 1 and "video" in json.loads(done.stdout)["error"]


def test_every_kind_of_input_from_several_threads(tracer):
    sources = [CHAIN, CHAIN.read_bytes(), Image.open(CHAIN), read_pixels(CHAIN)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda source: tracer.trace(source, ORIGINAL), sources))
    assert len({result.steps for result in results}) == 1


def test_tracing_needs_no_lab():
    call = f"faketrace.trace({str(CHAIN)!r}, timeout=None)"
    code = f"import faketrace, sys; {call}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "faketrace.lab"} & set(modules)
