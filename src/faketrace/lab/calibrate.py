"""Fitting a detector's calibration on validation files, through the scanning code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

from faketrace.bundle import Bundle, Role
from faketrace.calibration import Calibration
from faketrace.detection.examiner import Examiner
from faketrace.errors import DataError
from faketrace.lab.data.manifest import Entry
from faketrace.lab.parallel import thread_map
from faketrace.media import open_media
from faketrace.runtime import Hardware

MIN_AUTHENTIC_FACES = 300  # fewer cannot show a false-alarm rate of 1%
_TAIL_SHARE = 0.01  # the tail is used beyond the threshold, so it is measured there
_MIN_TAIL_FACES = 10
_LARGE_FACE_PX = 160


def calibrate(entries: Iterable[Entry], bundles: Mapping[Role, Bundle]) -> Calibration:
    examiner = Examiner(bundles, Hardware(threads=1))
    scores: dict[str, dict[str, list[float]]] = {
        "real": defaultdict(list),
        "fake": defaultdict(list),
    }
    for entry, found in thread_map(partial(_raw_scores, examiner), entries):
        for name, raw in found:
            scores[entry.label][name].append(raw)
    return fit(scores["real"], scores["fake"])


def fit(
    authentic: Mapping[str, list[float]], manipulated: Mapping[str, list[float]]
) -> Calibration:
    """Logistic regression at even odds, on raw scores by source."""
    if sum(map(len, authentic.values())) < MIN_AUTHENTIC_FACES or not manipulated:
        raise DataError(
            f"calibration needs {MIN_AUTHENTIC_FACES} authentic faces and some manipulated ones"
        )
    (real, real_weights), (fake, fake_weights) = _weighted(authentic), _weighted(manipulated)
    labels = [0] * len(real) + [1] * len(fake)
    model = LogisticRegression(C=1e4).fit(
        np.array(real + fake)[:, None], labels, real_weights + fake_weights
    )
    if model.coef_.item() <= 0:
        raise DataError("the detector does not score these fakes above these authentic faces")
    knee, *top = sorted(real)[-1 - max(_MIN_TAIL_FACES, round(_TAIL_SHARE * len(real))) :]
    return Calibration(
        slope=round(model.coef_.item(), 5),
        intercept=round(model.intercept_.item(), 5),
        tail=max(round(float(np.mean(top) - knee), 4), 1e-4),
        authentic={source: sorted(scores) for source, scores in authentic.items()},
        manipulated=sorted(fake),
    )


def _weighted(by_source: Mapping[str, list[float]]) -> tuple[list[float], list[float]]:
    """Scores, and weights that sum to one. A source counts as the square root of its size."""
    total = sum(len(scores) ** 0.5 for scores in by_source.values())
    weights = [len(scores) ** -0.5 / total for scores in by_source.values() for _ in scores]
    return [raw for scores in by_source.values() for raw in scores], weights


def _raw_scores(examiner: Examiner, entry: Entry) -> tuple[Entry, list[tuple[str, float]]]:
    """Each track's set and mean. In a fake file only the main face is taken to be the fake one."""
    with entry.reading(), open_media(entry.path) as media:
        tracks = sorted(examiner.examine(media).tracks, key=len, reverse=True)
    scores = []
    for track in tracks:
        if raw := [sighting.reading.raw_score for sighting in track if sighting.reading]:
            # Many small faces in crowds would hide how the detector does on portraits.
            size = "large" if track[0].side_px >= _LARGE_FACE_PX else "small"
            scores.append((f"{entry.source}, {size} faces", round(float(np.mean(raw)), 3)))
    return entry, scores[:1] if entry.label == "fake" else scores
