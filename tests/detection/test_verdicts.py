import math

import numpy as np
import pytest

from faketrace.calibration import Calibration
from faketrace.detection.detector import Reading
from faketrace.detection.examiner import Examination, Sighting
from faketrace.detection.regions import name_regions
from faketrace.detection.verdicts import Judge
from faketrace.errors import OptionError
from faketrace.faces import mesh
from faketrace.results import Region

# A thousand authentic faces from -7.89 to 2.1, of which ten lie above 2.
CALIBRATION = Calibration(
    slope=1,
    intercept=0,
    tail=0.5,
    authentic={"a": (np.arange(-789, 211) / 100).tolist()},
    manipulated=[1.0] * 50 + [5.0] * 150,
)
JUDGE = Judge(CALIBRATION, 0.01)
MOUTH = Region(box=(1, 2, 3, 4), part="mouth", score=0.9)


def sighting(raw, time_s=0.0, side=100):
    return Sighting(time_s, (0, 0, side, side), None if raw is None else Reading(raw, (MOUTH,)))


def still(*sightings):
    return JUDGE.judge(Examination([[s] for s in sightings], [0.0], 640, 480), None, complete=True)


def video(*tracks, seconds, complete=True):
    """Each track maps a second to a raw score."""
    found = [[sighting(raw, float(t)) for t, raw in track.items()] for track in tracks]
    return JUDGE.judge(
        Examination(found, [*map(float, range(seconds))], 640, 480), seconds, complete
    )


def test_the_threshold_keeps_to_the_rate_in_every_source():
    assert CALIBRATION.threshold(0.01) == 2
    assert CALIBRATION.threshold(0.05) == 1.6
    assert CALIBRATION.threshold(0.005) == pytest.approx(2 + 0.5 * math.log(2))
    harder = CALIBRATION.authentic | {"b": [0.0] * 296 + [3, 4, 5, 6]}
    assert CALIBRATION.model_copy(update={"authentic": harder}).threshold(0.01) == 3
    assert (JUDGE.error_rates.false_alarm_rate, JUDGE.error_rates.detection_rate) == (0.01, 0.75)


@pytest.mark.parametrize("rate", [0, 0.001, 0.5, math.nan])
def test_an_unsupported_rate_is_refused(rate):
    with pytest.raises(OptionError, match="1000 authentic faces"):
        CALIBRATION.threshold(rate)


def test_likelihood_ratios_stop_where_the_data_does():
    ratios = [CALIBRATION.likelihood_ratio(raw) for raw in (-1e6, math.log(3), 1e6)]
    assert ratios == pytest.approx([1 / 200, 3, 1000])
    assert CALIBRATION.score(math.log(3)) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("raw", "verdict"),
    [(-1, "no_evidence"), (1, "inconclusive"), (2.1, "manipulated"), (None, "not_assessed")],
)
def test_one_face(raw, verdict):
    judgement = still(sighting(raw))
    assert judgement.verdict == judgement.faces[0].verdict == verdict
    assert (judgement.score is None) == (raw is None)
    assert bool(judgement.faces[0].regions) == (verdict in ("inconclusive", "manipulated"))


def test_a_crowd_needs_stronger_evidence():
    others = [sighting(-3)] * 49
    assert still(sighting(3), *others).verdict == "inconclusive"
    assert still(sighting(4), *others).verdict == "manipulated"


def test_only_a_prominent_unassessed_face_withholds_no_evidence():
    assert still(sighting(-3, side=60), sighting(None, side=40)).verdict == "inconclusive"
    assert still(sighting(-3, side=300), sighting(None, side=40)).verdict == "no_evidence"


def test_a_partly_read_video_is_never_no_evidence():
    assert video(dict.fromkeys(range(9), -3), seconds=9, complete=False).verdict == "inconclusive"


def test_a_short_passage_is_found_with_its_times():
    judgement = video(
        dict.fromkeys(range(300), -3) | dict.fromkeys((100, 101, 102), 6), seconds=300
    )
    (face,) = judgement.faces
    assert judgement.verdict == "manipulated"
    assert [(s.start_s, s.end_s) for s in face.segments] == [(99.5, 102.5)]
    assert (face.time_s, len(face.frames)) == (100, 300)


def test_one_wild_frame_accuses_nobody():
    calm = dict.fromkeys(range(60), -2)
    assert video(calm | {30: 20}, seconds=60).verdict == "no_evidence"
    assert video(calm, {30: 20}, seconds=60).verdict == "inconclusive"


def test_segments_leave_out_the_time_a_face_is_absent():
    (face,) = video(dict.fromkeys([0, 1, 2, 17, 18, 19], 6), seconds=20).faces
    assert [(s.start_s, s.end_s) for s in face.segments] == [(0, 2.5), (16.5, 20)]


def test_regions_are_named_by_the_part_they_cover(finder, astronaut):
    landmarks = finder.find(astronaut)[0].landmarks
    found = np.array([[203, 135, 247, 160], [180, 70, 272, 175], [188, 92, 262, 112.0]])
    regions = name_regions(found, np.array([0.9, 0.7, 0.2]), landmarks)
    assert [(r.part, r.score) for r in regions] == [("mouth", 0.9), ("face", 0.7)]
    for part in mesh.PARTS:
        (region,) = name_regions(mesh.part_box(landmarks, part)[None], np.ones(1), landmarks)
        assert region.part == part
