import json
import math

import numpy as np
import pytest
from support import ROOT

from faketrace.detection.calibration import Band, Calibration, Scale
from faketrace.detection.detector import Reading
from faketrace.detection.examiner import Examination, Sighting
from faketrace.detection.regions import name_regions, part_outlines, score_parts
from faketrace.detection.verdicts import Judge
from faketrace.errors import OptionError
from faketrace.faces import mesh
from faketrace.results.scan import Region

# A thousand authentic faces from -7.89 to 2.1, of which ten lie above 2.
BAND = Band(
    slope=1,
    intercept=0,
    tail=0.5,
    authentic={"a": (np.arange(-789, 211) / 100).tolist()},
    manipulated=[1.0] * 50 + [5.0] * 150,
)


def judge_of(*bands):
    return Judge(Calibration(scales=[Scale(bands=list(bands))]), 0.01)


JUDGE = judge_of(BAND)
MOUTH = Region(box=(1, 2, 3, 4), part="mouth", score=0.9)


def sighting(raw, time_s=0.0, side=100, detail_px=90):
    reading = None if raw is None else Reading(raw, detail_px, (MOUTH,), {"mouth": 0.9})
    return Sighting(time_s, (0, 0, side, side), reading)


def still(*sightings, judge=JUDGE):
    return judge.judge(Examination([[s] for s in sightings], [0.0], 640, 480), None, complete=True)


def video(*tracks, seconds, complete=True):
    """Each track maps a second to a raw score."""
    found = [[sighting(raw, float(t)) for t, raw in track.items()] for track in tracks]
    return JUDGE.judge(
        Examination(found, [*map(float, range(seconds))], 640, 480), seconds, complete
    )


def test_the_threshold_keeps_to_the_rate_in_every_source():
    assert BAND.threshold(0.01) == 2
    assert BAND.threshold(0.05) == 1.6
    assert Scale(bands=[BAND]).thresholds(0.005) == pytest.approx([2 + 0.5 * math.log(2)])
    harder = BAND.authentic | {"b": [0.0] * 296 + [3, 4, 5, 6]}
    assert BAND.model_copy(update={"authentic": harder}).threshold(0.01) == 3
    assert (JUDGE.error_rates.false_alarm_rate, JUDGE.error_rates.detection_rate) == (0.01, 0.75)


@pytest.mark.parametrize("rate", [0, 0.001, 0.5, math.nan])
def test_an_unsupported_rate_is_refused(rate):
    with pytest.raises(OptionError, match="1000 authentic faces"):
        Judge(Calibration(scales=[Scale(bands=[BAND])]), rate)


def test_likelihood_ratios_stop_where_the_data_does():
    ratios = [BAND.likelihood_ratio(raw) for raw in (-1e6, math.log(3), 1e6)]
    assert ratios == pytest.approx([1 / 200, 3, 1000])
    assert BAND.score(math.log(3)) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("raw", "verdict"),
    [(-1, "no_evidence"), (1, "inconclusive"), (2.1, "manipulated"), (None, "not_assessed")],
)
def test_one_face(raw, verdict):
    judgement = still(sighting(raw))
    assert judgement.verdict == judgement.faces[0].verdict == verdict
    assert (judgement.score is None) == (raw is None)
    assert bool(judgement.faces[0].regions) == (verdict in ("inconclusive", "manipulated"))


def test_a_poor_face_is_judged_by_its_own_band():
    poor = BAND.model_copy(update={"slope": 0.2, "authentic": {"a": [0.0] * 296 + [4, 5, 6, 7]}})
    good = BAND.model_copy(update={"from_px": 80})
    judge = judge_of(poor, good)
    low, high = (still(sighting(3.9, detail_px=px), judge=judge).faces[0] for px in (79, 80))
    assert (low.verdict, high.verdict) == ("inconclusive", "manipulated")
    assert low.likelihood_ratio < 3 < 40 < high.likelihood_ratio


def test_a_hard_source_keeps_to_the_rate_though_no_band_has_much_of_it():
    authentic = {"easy": [0.0] * 800 + [1.0] * 20, "hard": [0.0] * 146 + [2, 3, 4, 5]}
    bands = [BAND.model_copy(update={"authentic": authentic, "from_px": px}) for px in (0, 80)]
    assert bands[0].threshold(0.01) == 1
    assert Scale(bands=bands).thresholds(0.01) == [4, 4]


@pytest.mark.parametrize(
    ("calm", "alarms", "moves"), [(1, 1, False), (5, 3, False), (48, 2, False), (42, 8, True)]
)
def test_a_small_source_raises_the_threshold_only_if_it_clearly_breaks_the_rate(
    calm, alarms, moves
):
    authentic = BAND.authentic | {"new": [0.0] * calm + [5.0] * alarms}
    (threshold,) = Scale(bands=[BAND.model_copy(update={"authentic": authentic})]).thresholds(0.01)
    assert threshold == pytest.approx(5 if moves else 2, abs=0.04)


def test_too_few_faces_to_show_the_rate_set_the_threshold_along_the_tail():
    few = BAND.model_copy(update={"authentic": {"a": [0.0] * 27 + [1.0, 1.2, 1.4]}})
    assert few.threshold(0.01) == pytest.approx(1 + 0.5 * math.log(10))
    assert few.model_copy(update={"floor": 4}).threshold(0.01) == 4


def test_a_quality_at_which_most_fakes_are_missed_is_inconclusive():
    blind = BAND.model_copy(update={"manipulated": {"swap": [-1.0] * 6 + [5.0] * 4}})
    judge = judge_of(blind, BAND.model_copy(update={"from_px": 80}))
    poor, sharp = (still(sighting(-3, detail_px=px), judge=judge) for px in (50, 90))
    assert (poor.verdict, sharp.verdict) == ("inconclusive", "no_evidence")
    assert "most fakes this small or compressed are missed" in poor.reason


def test_the_calibration_of_0_3_0_opens_whole():
    text = (ROOT / "tests" / "released" / "calibration-0.3.0.json").read_text()
    calibration = Calibration.model_validate_json(text)
    assert calibration.scale("image") == calibration.scale("video")
    for band, stored in zip(
        calibration.scale("image").bands, json.loads(text)["bands"], strict=True
    ):
        assert band.model_dump(exclude={"floor"}) | {"manipulated": band.fakes} == stored
    assert Judge(calibration, 0.01).error_rates.false_alarm_rate <= 0.01


def test_an_hour_of_unedited_video_keeps_to_the_rate():
    """Films differ as stills do; frames wander about their film's level."""
    rng = np.random.default_rng(0)
    levels = rng.normal(-3, 1, 4000)
    band = BAND.model_copy(
        update={"authentic": {"a": (levels + rng.normal(0, 0.5, 4000)).tolist()}}
    )
    judge = judge_of(band.model_copy(update={"intercept": 3, "tail": 0.4}))
    times_s = [*map(float, range(3600))]
    alarms = 0
    for level in np.quantile(levels, [0.1, 0.5, 0.9, 0.98]):
        track = list(map(sighting, level + rng.normal(0, 0.5, 3600), times_s, strict=True))
        alarms += (
            judge.judge(Examination([track], times_s, 9, 9), 3600, True).verdict == "manipulated"
        )
    assert not alarms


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


def test_a_passage_that_only_length_excuses_is_inconclusive_with_its_times():
    scores = dict.fromkeys(range(3000), -3) | dict.fromkeys((100, 101, 102), 2.1)
    (face,) = video(scores, seconds=3000).faces
    assert (face.verdict, "a short stretch" in face.reason) == ("inconclusive", True)
    assert [(s.start_s, s.end_s) for s in face.segments] == [(99.5, 102.5)]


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
    regions = name_regions(found, np.array([0.9, 0.7, 0.2]), part_outlines(landmarks))
    assert [(r.part, r.score) for r in regions] == [("mouth", 0.9), ("face", 0.7)]
    for part in mesh.PARTS:
        box = mesh.part_box(landmarks, part)[None]
        (region,) = name_regions(box, np.ones(1), part_outlines(landmarks))
        assert region.part == part


def test_a_box_raises_the_scores_of_the_parts_under_it(finder, astronaut):
    landmarks = finder.find(astronaut)[0].landmarks
    found = np.array([[mesh.part_box(landmarks, part) for part in ("mouth", "face")]])
    scores = score_parts(found, np.array([[0.9, 0.2]]), part_outlines(landmarks))
    assert [scores[part] for part in ("mouth", "eyes", "face")] == pytest.approx([0.9, 0.2, 0.2])
