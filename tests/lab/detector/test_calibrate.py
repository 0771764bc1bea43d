import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import EXAMPLES

from faketrace import Scanner
from faketrace.bundle import open_bundles
from faketrace.detection.calibration import Calibration
from faketrace.detection.detector import Reading
from faketrace.detection.encoder import Encoding
from faketrace.detection.examiner import Sighting
from faketrace.detection.fusion import Fusion
from faketrace.errors import DataError
from faketrace.lab.datasets.manifest import Entry
from faketrace.lab.detector.calibrate import Sample, fit, fit_bands
from faketrace.lab.detector.measuring import Measured, measure


def samples(fake, mean, count, detail_px=100):
    scores = np.random.default_rng(count).normal(mean, 1, count).tolist()
    return [Sample("a", fake, raw, detail_px) for raw in scores]


def test_a_known_likelihood_ratio_is_recovered_at_even_odds():
    # Unit normals at 0 and 2 have the log ratio 2x - 2, however unequal their numbers.
    (band,) = fit_bands(samples(False, 0, 20_000) + samples(True, 2, 4000))
    assert (band.slope, band.intercept) == pytest.approx((2, -2), abs=0.1)
    assert band.threshold(0.01) == pytest.approx(2.326, abs=0.1)


def test_qualities_get_their_own_bands_where_there_are_faces_enough():
    poor = samples(False, 1, 900, detail_px=45) + samples(True, 1.5, 300, detail_px=45)
    good = samples(False, 0, 1000) + samples(True, 3, 400) + samples(False, 0, 20, detail_px=200)
    low, high = fit_bands(poor + good)
    assert (low.from_px, high.from_px, len(high.pooled)) == (0, 56, 1020)
    assert low.slope < 1 < 2 < high.slope
    assert low.threshold(0.01) > high.threshold(0.01)


def test_a_track_is_calibrated_by_its_best_passage():
    frames = tuple((float(second), 9.0 if second < 3 else -3.0) for second in range(12))
    track = Sample("film", False, 0.0, 100, frames)
    (band,) = fit_bands([track, *samples(False, 0, 400), *samples(True, 3, 100)])
    assert band.authentic["film"] == pytest.approx([9 - band.handicap(2)], abs=0.001)


def test_classes_that_do_not_overlap_get_a_finite_line():
    (band,) = fit_bands(samples(False, -20, 300) + samples(True, 20, 5))
    assert 0 < band.slope < 1


def faces(label, mean, count, medium="image", generated_by=0, spread=1):
    entry = Entry(path="a", label=label, source="a", group="a", split="val")
    found = []
    for edited, generated, artwork in np.random.default_rng(count).normal(mean, 1, (count, 3)):
        kinds = np.array([edited, -50, -50, -50, generated * spread + generated_by, -50, -50])
        reading = Reading(0, 100, (), {}, Encoding(kinds, np.full(6, -100), artwork - mean))
        found.append(Measured(entry, medium, [Sighting(0, (0, 0, 99, 99), reading)]))
    return found


PLAIN = Fusion(seam_weight=0.3)


def test_too_few_faces_or_reversed_labels_are_refused():
    with pytest.raises(DataError, match="have 19 and 50"):
        fit(faces("real", 0, 19) + faces("fake", 2, 50), PLAIN)
    with pytest.raises(DataError, match="does not score"):
        fit_bands(samples(False, 2, 300) + samples(True, 0, 50))


def test_each_medium_levels_generated_faces_with_edits():
    photos = faces("real", 0, 900) + faces("fake", 3, 90)
    clips = faces("real", 0, 800, "video", generated_by=2) + faces("fake", 4, 80, "video")
    image, video = fit(photos + clips, PLAIN, trained_sources=["b"]).scales
    offsets = [scale.fusion.offsets["generated"] for scale in (image, video)]
    assert offsets == pytest.approx([0, -2], abs=0.3)
    assert image.left_out and not fit(photos, PLAIN, trained_sources=["a"]).scales[0].left_out


def test_a_head_with_wide_scores_is_narrowed_and_keeps_its_middle():
    (scale,) = fit(faces("real", 0, 900, spread=3) + faces("fake", 3, 90), PLAIN).scales
    assert scale.fusion.gains["generated"] == pytest.approx(1 / 3, abs=0.06)
    assert scale.fusion.offsets["generated"] == pytest.approx(0, abs=0.2)


def test_a_few_photos_neither_lower_the_shipped_threshold_nor_touch_video():
    shipped = open_bundles()["detector"].calibration(Calibration)
    mine = fit(faces("real", -9, 40) + faces("fake", 9, 40), PLAIN, shipped)
    assert mine.scale("image").thresholds(0.01)[0] >= max(shipped.scale("image").thresholds(0.01))
    assert mine.scale("video") == shipped.scale("video")


def test_frames_of_one_video_are_one_face_and_a_bad_file_is_named(tmp_path):
    columns = {"label": "real", "source": "s", "group": "g", "split": "val", "video": "v"}
    paths = [EXAMPLES / "astronaut.png"] * 3 + [tmp_path / "gone.png"]
    found, failures = measure([Entry(path=path, **columns) for path in paths], open_bundles())
    assert (len(found), len(failures)) == (1, 1)
    assert "gone.png" in failures[0]


def test_calibrating_a_copy_of_the_shipped_detector_needs_no_extra(tmp_path, astronaut, edited):
    Image.fromarray(np.tile(astronaut[20:220, 130:330], (2, 2, 1))).save(tmp_path / "crowd.png")
    Image.fromarray(edited).save(tmp_path / "fake.png")
    rows = ["path,label,source,group,split", *["crowd.png,real,s,a,val"] * 6]
    (tmp_path / "m.csv").write_text("\n".join([*rows, "fake.png,fake,s,b,val"]))
    program = (
        "import sys; sys.modules |= dict.fromkeys(['torch', 'sklearn', 'scipy', 'skimage'])\n"
        "from faketrace.cli import main; main()"
    )
    command = [sys.executable, "-c", program, "calibrate", "m.csv", "mine"]
    said = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "Before: 1 of 1 fakes and 0 of 24" in said and "they can show is 12.5%" in said
    result = Scanner(model=tmp_path / "mine").scan(edited)
    assert (result.verdict, result.error_rates.authentic_faces) == ("manipulated", 24)
