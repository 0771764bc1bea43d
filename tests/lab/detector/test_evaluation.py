import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import EXAMPLES, difference, read, run_cli, write_video

from faketrace.bundle import open_bundles
from faketrace.errors import DataError
from faketrace.lab.datasets.manifest import Entry, read_manifest, write_manifest
from faketrace.lab.detector.evaluation.answers import Answer
from faketrace.lab.detector.evaluation.figures import summarise
from faketrace.lab.detector.evaluation.predictions import read_predictions
from faketrace.lab.detector.evaluation.robustness import TREATMENTS, Treated
from faketrace.lab.measures.metrics import measure, share
from faketrace.media import open_media, read_pixels


def entry(path, label, **columns):
    defaults = {"source": "s", "group": str(Path(path).name), "split": "test"}
    return Entry(path=path, label=label, **defaults | columns)


def test_measures_by_hand():
    found = measure(np.array([0, 0, 1, 1], bool), np.array([0.1, 0.6, 0.6, 0.9]), list("abcd"))
    assert (found.auc.value, found.accuracy.value, found.detection_rate.value) == (0.875, 0.75, 0.5)
    assert found.calibration_error.value == pytest.approx(0.1)
    assert (share(0, 300).low, share(0, 300).high) == pytest.approx((0, 0.0126), abs=1e-4)


def test_auc_is_scikit_learns_and_copies_within_a_group_add_no_certainty():
    rng = np.random.default_rng(0)
    fake = rng.random(200) < 0.4
    scores = (0.3 * fake + 0.7 * rng.random(200)).round(1)
    groups = [*map(str, range(200))]
    once = measure(fake, scores, groups).auc
    assert once.low < once.value == pytest.approx(roc_auc_score(fake, scores), abs=1e-4)
    assert measure(np.tile(fake, 9), np.tile(scores, 9), groups * 9).auc == once


def test_frames_videos_methods_and_unscored_files():
    overall, first, second = summarise(
        [
            Answer(entry("r/0.png", "real", video="r"), 0.1),
            Answer(entry("r/1.png", "real", video="r"), 0.7),
            Answer(entry("a.mp4", "fake", method="A"), 0.8, frames=[0.6, 0.9]),
            Answer(entry("b.mp4", "fake", method="B"), None),
        ]
    )
    assert (overall.per_file.count, overall.per_file.auc.value) == (3, 1)
    assert (overall.per_frame.count, overall.per_frame.auc.value) == (5, pytest.approx(4 / 6, 1e-3))
    assert [tally.unscored for tally in overall.labels.values()] == [1, 0]
    assert [(row.method, row.per_frame.auc.value) for row in (first, second)] == [
        ("A", 0.75),
        ("B", 0.5),
    ]


def test_regions_and_subgroups():
    scores = {"eyes": 0.8, "nose": 0.3}
    (figures,) = summarise(
        [
            Answer(entry("a", "fake", parts="left_eye"), 0.9, "manipulated", part_scores=scores),
            Answer(entry("b", "fake", parts="Nose"), 0.9, "manipulated", part_scores={"eyes": 0.4}),
            Answer(entry("c", "real", subgroups="x y"), 0.9, "manipulated"),
            Answer(entry("d", "real", subgroups="y"), 0.1, "no_evidence"),
        ]
    )
    assert {part: own.auc for part, own in figures.regions.parts.items()} == {"eyes": 1, "nose": 0}
    assert figures.regions.accuracy.value == 0.5
    assert {name: t.manipulated.value for name, t in figures.subgroups.items()} == {
        "x": 1,
        "y": 0.5,
    }


FILES = [entry("/d/real/a.jpg", "real"), entry("/d/fake/a.jpg", "fake"), entry("/d/b.mp4", "fake")]


@pytest.mark.parametrize(
    "text",
    [
        "path,score\n/d/real/a.jpg,0.25\nfake/a.jpg,\nd/b.mp4,0.75\nother/b.mp4,1\n",
        "\ufeffFilename;Probability\r\nC:\\x\\real\\a.jpg;0,25\r\nb.mp4;50%\r\nb.mp4;1\r\nz;0\r\n",
    ],
)
def test_predictions_as_tools_write_them(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    answers, strangers = read_predictions(tmp_path / "p.csv", FILES, FILES)
    assert ([answer.score for answer in answers], strangers) == ([0.25, None, 0.75], 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,0.5", "a.jpg fits several"),
        ("x/b.mp4,0\ny/b.mp4,1", "the same file"),
        ("b.mp4,3.2", "not a number from 0"),
        ("b.mp4,0,93", "more cells"),
        ("c.jpg,0.5", "no score for any"),
    ],
)
def test_prediction_errors(tmp_path, row, cause):
    (tmp_path / "p.csv").write_text(f"path,score\n{row}\n")
    with pytest.raises(DataError, match=cause):
        read_predictions(tmp_path / "p.csv", FILES, FILES)


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_a_treatment_changes_photos_and_videos_repeatably(astronaut, tmp_path, treatment):
    pixels = astronaut[:201, 100:333]
    for source in (pixels, write_video(tmp_path / "a.mp4", [pixels[:200, :200]] * 3)):
        results = []
        for _ in range(2):
            with open_media(source) as media:
                results.append(read(Treated(media, treatment, seed=1))[1])
        before, first, second = read_pixels(source), *(frames[-1].pixels for frames in results)
        assert len(results[0]) == len(read(source)[1])
        assert difference(first, second) == 0
        assert first.shape != before.shape or 0 < difference(first, before) < 40


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, edited):
    folder = tmp_path_factory.mktemp("labelled")
    (folder / "broken.jpg").write_text("not a photo")
    files = {
        EXAMPLES / "astronaut.png": "real",
        EXAMPLES / "grace_hopper.jpg": "real",
        EXAMPLES / "astronaut_edited.png": "fake",
        write_video(folder / "clip.mp4", [edited[:256, 96:352]] * 3): "fake",
        folder / "broken.jpg": "fake",
    }
    write_manifest(folder / "manifest.csv", [entry(*f, source="$a_\\b$") for f in files.items()])
    return folder


def test_evaluate_writes_figures_plots_and_scores_that_it_can_read_back(labelled, tmp_path):
    done = run_cli("evaluate", labelled, "--split", "test", "--robustness", "--output", tmp_path)
    assert (done.returncode, done.stderr.count("broken.jpg")) == (1, 1)
    for phrase in ("AUC", "calibration error", "no score counts as 0.5", "H.264 CRF 40", " new "):
        assert phrase in done.stdout
    for name in ("roc", "reliability", "tsne"):
        assert read_pixels(tmp_path / f"{name}.png").std() > 5
    figures = json.loads((tmp_path / "figures.json").read_text())
    (ours,) = figures["sets"]
    assert (ours["per_file"]["count"], ours["per_frame"]["count"]) == (5, 7)
    assert (ours["labels"]["fake"]["unscored"], len(figures["robustness"])) == (1, len(TREATMENTS))

    scores = tmp_path / "predictions.csv"
    again = run_cli("evaluate", labelled, "--split=test", "--format=json", "--predictions", scores)
    assert json.loads(again.stdout)["sets"][0]["per_file"] == ours["per_file"]
    assert run_cli("evaluate", labelled, "--split=test", "--output", tmp_path).returncode == 2


def test_an_uncalibrated_detector_gets_figures_but_no_verdicts(labelled, tmp_path):
    open_bundles()["detector"].copy_to(tmp_path)
    # An unreadable file counts as 0.5, which has no fixed place among uncalibrated scores.
    readable = [one for one in read_manifest(labelled) if one.path.name != "broken.jpg"]
    write_manifest(manifest := tmp_path / "readable.csv", readable)
    done = run_cli("evaluate", manifest, "--split=test", "--format=json", "--model", tmp_path)
    (figures,) = json.loads(done.stdout)["sets"]
    assert (figures["per_file"]["auc"]["value"], figures["labels"]["fake"]["verdicts"]) == (1, {})
    assert not (tmp_path / "calibration.json").exists()


def test_groups_that_the_model_was_trained_on_are_refused_or_skipped(tmp_path):
    photo = shutil.copy(EXAMPLES / "astronaut.png", tmp_path)
    groups = [min(open_bundles()["detector"].groups()), "new"]
    write_manifest(tmp_path / "m.csv", [entry(photo, "real", group=group) for group in groups])
    refused = run_cli("evaluate", tmp_path / "m.csv", "--split", "test")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert groups[0] in refused.stderr
    skipped = run_cli("evaluate", tmp_path / "m.csv", "--split", "test", "--skip-trained")
    assert "1 files were left out" in skipped.stdout


def test_the_kind_counts_only_for_caught_fakes_whose_kind_is_known():
    def fake(name, kind, verdict, named):
        return Answer(entry(name, "fake", kind=kind), 0.9, verdict, manipulation=named)

    (figures,) = summarise(
        [
            fake("a", "swap", "manipulated", "swap"),
            fake("b", "swap", "manipulated", None),
            fake("c", "swap", "inconclusive", None),
            fake("d", "", "manipulated", "swap"),
        ]
    )
    assert figures.labels["fake"].right_kind == share(1, 2)
