"""Verdicts of a detector that is fused with an encoder."""

import numpy as np
import pytest

from faketrace.detection.calibration import Band, Calibration, Scale
from faketrace.detection.detector import Reading
from faketrace.detection.encoder import Encoding
from faketrace.detection.examiner import Examination, Sighting
from faketrace.detection.fusion import Fusion
from faketrace.detection.verdicts import Judge
from faketrace.results.common import MANIPULATIONS
from faketrace.results.scan import Region
from faketrace.wording.scan import scan_error_rates

# Its threshold is 2.
BAND = Band(
    slope=1,
    intercept=0,
    tail=0.5,
    authentic={"a": (np.arange(-789, 211) / 100).tolist()},
    manipulated={"generated": [5.0] * 90 + [1.0] * 10, "swap": [5.0] * 60 + [1.0] * 40},
)
FUSION = Fusion(seam_weight=0.5, artwork_above=1)
MOUTH = Region(box=(1, 2, 3, 4), part="mouth", score=0.9)


def judge_of(fusion=FUSION, video_offset=0):
    in_video = fusion.model_copy(update={"offsets": {"generated": video_offset}})
    scales = [
        Scale(medium="image", left_out=True, fusion=fusion, bands=[BAND]),
        Scale(medium="video", fusion=in_video, bands=[BAND]),
    ]
    return Judge(Calibration(scales=scales), 0.01)


def encoding(artwork=-5, taught=-100, **kinds):
    odds = np.array([*(kinds.get(kind, -9.0) for kind in MANIPULATIONS), -50, -50])
    return Encoding(odds, np.array([*[-100.0] * len(MANIPULATIONS), taught]), artwork)


def sighting(encoded, seam=0, time_s=0.0):
    return Sighting(time_s, (0, 0, 99, 99), Reading(seam, 90, (MOUTH,), {}, encoded))


def still(*sightings, judge=None):
    examination = Examination([[s] for s in sightings], [0.0], 640, 480)
    return (judge or judge_of()).judge(examination, None, complete=True)


def video(encodings, judge=None):
    track = [sighting(encoded, 0, float(time_s)) for time_s, encoded in enumerate(encodings)]
    examination = Examination([track], [s.time_s for s in track], 640, 480)
    return (judge or judge_of()).judge(examination, len(track), complete=True)


@pytest.mark.parametrize("kind", MANIPULATIONS)
def test_a_finding_names_its_kind(kind):
    judgement = still(sighting(encoding(**{kind: 4})))
    (face,) = judgement.faces
    assert judgement.verdict == "manipulated"
    assert judgement.manipulation == face.manipulation == kind
    assert max(face.kinds, key=lambda own: own.likelihood_ratio).manipulation == kind
    assert len(face.kinds) == len(MANIPULATIONS)
    assert ("AI-generated" in judgement.reason) == (kind == "generated") == (not face.regions)


def test_no_kind_is_named_without_a_finding_or_when_two_fit():
    assert still(sighting(encoding(swap=1))).manipulation is None
    torn = still(sighting(encoding(swap=4, lip_sync=4)))
    assert (torn.verdict, torn.manipulation) == ("manipulated", None)


def test_seams_add_to_edits_and_have_no_say_on_faces_drawn_whole():
    assert still(sighting(encoding(swap=1), seam=4)).verdict == "manipulated"
    assert still(sighting(encoding(swap=3), seam=-8)).verdict == "no_evidence"
    for kind in ("generated", "reenactment"):
        assert still(sighting(encoding(**{kind: 3}), seam=-8)).verdict == "manipulated"


def test_artwork_is_not_assessed_and_accuses_nobody_beside_it():
    painting = sighting(encoding(generated=9, artwork=2))
    alone = still(painting)
    assert (alone.verdict, alone.score, "a painting" in alone.reason) == (
        "not_assessed",
        None,
        True,
    )
    assert still(painting, sighting(encoding())).verdict == "no_evidence"


def test_each_medium_has_its_own_scale_and_error_rates():
    judge, suspect = judge_of(video_offset=-3), encoding(generated=3)
    photo, clip = still(sighting(suspect), judge=judge), video([suspect] * 9, judge)
    assert (photo.verdict, clip.verdict) == ("manipulated", "no_evidence")
    assert "in videos kept for validation" in scan_error_rates(clip.error_rates)
    words = scan_error_rates(photo.error_rates)
    assert "in photos from sources left out of training" in words
    assert "face swap 60% of 100; AI-generated 90% of 100" in words


def test_the_encoder_s_reading_stands_for_the_frames_that_it_passes_over():
    calm, fake = encoding(), encoding(lip_sync=6)
    (face,) = video([calm, *[None] * 19, fake, None, None, None, calm, *[None] * 20]).faces
    assert (face.verdict, face.manipulation) == ("manipulated", "lip_sync")
    assert [(s.start_s, s.end_s) for s in face.segments] == [(19.5, 23.5)]


def test_what_a_user_taught_counts_only_where_it_was_validated():
    taught = sighting(encoding(taught=5))
    assert still(taught).verdict == "no_evidence"
    found = still(taught, judge=judge_of(FUSION.model_copy(update={"taught": True})))
    assert (found.verdict, found.manipulation) == ("manipulated", None)
