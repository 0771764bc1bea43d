"""Fitting a detector's calibration on the faces of validation files."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from faketrace.base.arrays import Floats
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.detection.calibration import MIN_AUTHENTIC_FACES, Band, Calibration, Scale
from faketrace.detection.encoder import FAKE_HEADS
from faketrace.detection.fusion import Fusion
from faketrace.detection.passages import passages
from faketrace.detection.scoring import scored
from faketrace.errors import DataError
from faketrace.lab.detector.measuring import Measured
from faketrace.lab.measures.bands import banded
from faketrace.lab.measures.logistic import fit_logistic
from faketrace.results.common import Medium

FEWEST_AUTHENTIC_FACES = 20
_ARTWORK_SHARE = 0.005  # of photos and fakes, those that may be taken for artwork
_BAND_STARTS_PX = (56, 80, 112)
_MIN_MANIPULATED_FACES = 50  # for a band of its own
_TAIL_SHARE = 0.02  # the tail is used beyond the threshold, so it is measured near there
_MIN_TAIL_FACES = 10
_MIN_REACH = 1  # in log odds: a head's scores that lie closer together show no scale


class Sample(NamedTuple):
    source: str
    fake: bool
    raw_score: float
    detail_px: float
    frames: tuple[tuple[float, float], ...] = ()
    """Of a video's track: times in seconds, and raw scores."""
    kind: str = ""


def fit(
    faces: Sequence[Measured],
    plain: Fusion | None = None,
    parent: Calibration | None = None,
    trained_sources: Collection[str] = (),
) -> Calibration:
    """A scale for each medium that has faces enough, or else one for both.

    `plain` is None for a detector without an encoder. `parent` is the calibration of the
    detector that this one is a copy of, or was taught from: it serves for a medium that the faces
    lack, and sets the lowest threshold where they are too few to show the default rate.
    """
    faces = [face for face in faces if face.entry.kind != "artwork"]
    groups: dict[Medium | None, list[Measured]] = {
        medium: own
        for medium in get_args(Medium)
        if _can_fit(own := [face for face in faces if face.medium == medium])
    }
    if not groups and not _can_fit(faces):
        counts = Counter(face.entry.label for face in faces)
        raise DataError(
            f"calibration needs {FEWEST_AUTHENTIC_FACES} authentic faces and some manipulated "
            f"ones; these files have {counts['real']} and {counts['fake']} that can be assessed"
        )
    scales = []
    for medium, own in (groups or {None: faces}).items():
        earlier = parent.scale(medium or "image") if parent else None
        fusion: Fusion | None
        if earlier and earlier.fusion:
            fusion = earlier.fusion.model_copy(update={"taught": True})
        else:
            fusion = plain and _fusion(own, faces, plain)
        bands = fit_bands([sample for face in own if (sample := _sample(face, fusion))])
        if earlier and len(bands[0].pooled) < MIN_AUTHENTIC_FACES:
            bands = [
                bands[0].model_copy(update={"floor": max(earlier.thresholds(FALSE_ALARM_RATE))})
            ]
        left_out = not any(face.entry.source in trained_sources for face in own)
        scales.append(Scale(medium=medium, left_out=left_out, fusion=fusion, bands=bands))
    if parent and groups:
        scales += [scale for scale in parent.scales if scale.medium not in groups]
    return Calibration(scales=scales)


def _can_fit(faces: Sequence[Measured]) -> bool:
    counts = Counter(face.entry.label for face in faces)
    return counts["real"] >= FEWEST_AUTHENTIC_FACES and counts["fake"] > 0


def _fusion(faces: Sequence[Measured], of_all_media: Sequence[Measured], plain: Fusion) -> Fusion:
    by_source = defaultdict(list)
    for face in faces:
        if face.entry.label == "real" and (heads := scored(face.track, plain).heads) is not None:
            by_source[face.entry.source].append(heads.mean(axis=0))
    pooled = [heads for own in by_source.values() for heads in own]
    sets = [pooled, *(own for own in by_source.values() if len(own) >= MIN_AUTHENTIC_FACES)]
    tops = np.max([_tops(np.array(own)) for own in sets], axis=0)
    # Lowering a head whole would bury its weaker evidence under the other heads' noise.
    middles = np.median(pooled, axis=0)
    reaches = np.maximum(tops - middles, _MIN_REACH)
    gains = np.minimum(reaches[0] / reaches, 1).round(3)
    offsets = np.minimum(tops[0] - gains * tops, (1 - gains) * middles).round(3)
    artwork = [scored(face.track, plain).artwork for face in of_all_media]
    return Fusion(
        seam_weight=plain.seam_weight,
        gains=dict(zip(FAKE_HEADS, gains.tolist(), strict=True)),
        offsets=dict(zip(FAKE_HEADS, offsets.tolist(), strict=True)),
        artwork_above=round(float(np.quantile(artwork, 1 - _ARTWORK_SHARE)), 3),
    )


def _tops(heads: Floats) -> Floats:
    """Each head's mean over the authentic faces that it scores highest."""
    count = max(_MIN_TAIL_FACES, round(FALSE_ALARM_RATE * len(heads)))
    return np.sort(heads, axis=0)[-count:].mean(axis=0)


def _sample(face: Measured, fusion: Fusion | None) -> Sample | None:
    """None for a face that would not be assessed."""
    own, entry = scored(face.track, fusion), face.entry
    if own.is_artwork:
        return None
    frames = tuple(zip((s.time_s for s in own.sightings), own.raw.tolist(), strict=True))
    raw = _rounded_up(float(own.raw.mean()))
    return Sample(entry.source, entry.label == "fake", raw, own.detail_px, frames, entry.kind)


def fit_bands(samples: Sequence[Sample]) -> list[Band]:
    """A band for each range of quality. One with too few faces joins its neighbour."""
    bands = []
    for start, own in banded(samples, lambda s: s.detail_px, _BAND_STARTS_PX, _is_enough).items():
        # A track is judged by its best passage, and discounting passages needs a first fit.
        draft = _band(start, own)
        judged = _band(start, [_as_judged(sample, draft) for sample in own])
        # The tail sets that discount, so a scan must get the one behind the stored scores.
        bands.append(judged.model_copy(update={"tail": draft.tail}))
    return bands


def _as_judged(sample: Sample, band: Band) -> Sample:
    if not sample.frames:
        return sample
    times_s, raw = np.array(sample.frames).T
    best = max(passage.evidence for passage in passages(times_s, raw, band))
    return sample._replace(raw_score=_rounded_up(best))


def _rounded_up(raw: float) -> float:
    """So that the face which sets a threshold does not itself exceed it."""
    return math.ceil(raw * 1000) / 1000


def _is_enough(samples: Sequence[Sample]) -> bool:
    fakes = sum(sample.fake for sample in samples)
    return fakes >= _MIN_MANIPULATED_FACES and len(samples) - fakes >= MIN_AUTHENTIC_FACES


def _band(from_px: int, samples: Sequence[Sample]) -> Band:
    slope, intercept = _logistic_fit(samples)
    if slope <= 0:
        raise DataError("the detector does not score these fakes above these authentic faces")
    authentic: dict[str, list[float]] = defaultdict(list)
    manipulated: dict[Any, list[float]] = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: sample.raw_score):
        scores = manipulated[sample.kind] if sample.fake else authentic[sample.source]
        scores.append(sample.raw_score)
    real = sorted(sample.raw_score for sample in samples if not sample.fake)
    knee, *top = real[-1 - max(_MIN_TAIL_FACES, round(_TAIL_SHARE * len(real))) :]
    return Band(
        from_px=from_px,
        slope=round(slope, 5),
        intercept=round(intercept, 5),
        tail=max(round(float(np.mean(top) - knee), 4), 1e-4),
        authentic=authentic,
        manipulated=manipulated,
    )


def _logistic_fit(samples: Sequence[Sample]) -> list[float]:
    """Slope and intercept at even odds, with a source counting as the square root of its size."""
    sizes = Counter((sample.source, sample.fake) for sample in samples)
    weights = np.array([sizes[sample.source, sample.fake] ** -0.5 for sample in samples])
    fake = np.array([sample.fake for sample in samples])
    weights /= np.where(fake, weights[fake].sum(), weights[~fake].sum())
    # Platt's softened targets keep the slope finite when the classes do not overlap.
    targets = np.where(fake, 1 - 1 / (fake.sum() + 2), 1 / ((~fake).sum() + 2))
    return fit_logistic([sample.raw_score for sample in samples], targets, weights)
