"""From a face's raw score to a likelihood ratio, a threshold and its error rates."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.detection.fusion import Fusion
from faketrace.errors import OptionError
from faketrace.results.common import MANIPULATIONS, Frozen, Manipulation, Medium
from faketrace.results.scan import ErrorRates, KindRate

_MIN_EXCEEDING = 3  # a threshold set by a face or two would be an accident
_MAX_FALSE_ALARM_RATE = 0.2
_CONFIDENCE = 0.95
_MIN_SOURCE_FACES = 30  # a smaller source only counts in the pool
_SMALL_SOURCE_FACTOR = 3  # times the rate: what a source too small to show the rate is held to
SUSPECT_RATIO = 2
"""Weaker evidence favours neither side."""
MIN_AUTHENTIC_FACES = round(_MIN_EXCEEDING / FALSE_ALARM_RATE)
"""Those that it takes to show the default rate."""

Scores = Annotated[list[FiniteFloat], Field(min_length=1)]


class Band(Frozen):
    """The calibration of faces of like quality."""

    from_px: NonNegativeInt = 0
    """The effective resolution at which the band begins."""
    slope: PositiveFloat
    intercept: FiniteFloat
    """The log likelihood ratio is `slope * raw score + intercept`."""
    tail: PositiveFloat
    """The rise in raw score that makes an authentic face e times rarer."""
    authentic: dict[str, Scores] = Field(min_length=1)
    """Raw scores of validation faces, by source."""
    manipulated: dict[Manipulation | Literal[""], Scores] = Field(min_length=1)
    """By kind, where that is known."""
    floor: FiniteFloat | None = None
    """The default rate's lowest threshold, from a larger calibration of the same detector."""

    @field_validator("manipulated", mode="before")
    @classmethod
    def _from_version_2(cls, scores: Any) -> Any:
        return {"": scores} if isinstance(scores, list) else scores

    @property
    def fakes(self) -> list[float]:
        return [raw for scores in self.manipulated.values() for raw in scores]

    @property
    def misses_most(self) -> bool:
        """Whether most fakes would not even be suspected."""
        return median(self.fakes) < self.raw_score(SUSPECT_RATIO)

    @property
    def pooled(self) -> list[float]:
        return [raw for scores in self.authentic.values() for raw in scores]

    def raw_score(self, likelihood_ratio: float) -> float:
        return (math.log(likelihood_ratio) - self.intercept) / self.slope

    def likelihood_ratio(self, raw: float) -> float:
        """No stronger, either way, than the number of validation faces can show."""
        strongest = math.log(sum(map(len, self.authentic.values())))
        log_ratio = min(self.slope * raw + self.intercept, strongest)
        return math.exp(max(log_ratio, -math.log(sum(map(len, self.manipulated.values())))))

    def score(self, raw: float) -> float:
        """The probability of manipulation at even prior odds."""
        ratio = self.likelihood_ratio(raw)
        return ratio / (1 + ratio)

    def handicap(self, chances: float) -> float:
        """What to take off a raw score that is the best of several chances."""
        return self.tail * math.log(chances)

    def threshold(self, false_alarm_rate: float) -> float:
        """The raw score that keeps to the rate overall and in each source large enough to tell."""
        pooled = sorted(self.pooled)
        cuts = [self.raw_score(1), *_cuts((pooled, *self.authentic.values()), false_alarm_rate)]
        if (lowest := _MIN_EXCEEDING / len(pooled)) > false_alarm_rate:
            # Too few faces to show the rate: go on from the one that they do show, along the tail.
            shown = pooled[-_MIN_EXCEEDING:][0]
            cuts.append(shown + self.handicap(lowest / false_alarm_rate))
            cuts += _cuts([pooled], false_alarm_rate, fewest=0)  # and keep it on these
        if self.floor is not None:
            cuts.append(self.floor + self.handicap(FALSE_ALARM_RATE / false_alarm_rate))
        return max(cuts)


def _cuts(
    sets: Iterable[Sequence[float]], rate: float, fewest: int = _MIN_EXCEEDING
) -> list[float]:
    """Each set's lowest score that keeps to the rate, if that lets `fewest` exceed it."""
    return [
        sorted(scores)[-1 - allowed]
        for scores in sets
        if (allowed := int(len(scores) * rate + 1e-9)) >= fewest
    ]


def _alarming(sets: Iterable[Sequence[float]], rate: float) -> Iterator[float]:
    """A set too small to show that a rate is kept can still show that it is not.

    At these cuts, every set passes a one-sided binomial test of the rate.
    """
    for scores in sets:
        count = len(scores)
        if not _MIN_SOURCE_FACES <= count < _MIN_EXCEEDING * _SMALL_SOURCE_FACTOR / rate:
            continue
        exactly, at_most = (1 - rate) ** count, 0.0
        for allowed, score in enumerate(sorted(scores, reverse=True)):
            at_most += exactly
            if at_most >= _CONFIDENCE:
                yield score
                break
            exactly *= (count - allowed) / (allowed + 1) * rate / (1 - rate)


class Scale(Frozen):
    """The calibration of one medium, or of both together."""

    medium: Medium | None = None
    left_out: bool = False
    """Whether all its faces come from sources that training never saw."""
    fusion: Fusion | None = None
    """None for a detector without an encoder."""
    bands: list[Band] = Field(min_length=1)
    """In rising order of quality."""

    @property
    def authentic_faces(self) -> int:
        return sum(len(band.pooled) for band in self.bands)

    @property
    def lowest_rate(self) -> float:
        """The lowest false-alarm rate that its faces can show."""
        return _MIN_EXCEEDING / self.authentic_faces

    def is_too_poor(self, index: int) -> bool:
        """Whether a band misses most fakes, though the best band does not."""
        return self.bands[index].misses_most and not self.bands[-1].misses_most

    def band_index(self, detail_px: float) -> int:
        return sum(band.from_px <= detail_px for band in self.bands[1:])

    def thresholds(self, false_alarm_rate: float) -> list[float]:
        """One for each band."""
        found = np.array([band.threshold(false_alarm_rate) for band in self.bands])
        # An easy source can hide a hard one that is spread thinly over the bands.
        margins = self._margins(found).values()
        small = _alarming(margins, _SMALL_SOURCE_FACTOR * false_alarm_rate)
        found += max([0, *_cuts(margins, false_alarm_rate), *small])
        # Sources drop out as the rate falls, so carry the default thresholds along the tail too.
        if false_alarm_rate < FALSE_ALARM_RATE:
            stricter = [band.handicap(FALSE_ALARM_RATE / false_alarm_rate) for band in self.bands]
            found = np.maximum(found, np.add(self.thresholds(FALSE_ALARM_RATE), stricter))
        return found.round(6).tolist()

    def _margins(self, thresholds: Iterable[float]) -> dict[str, list[float]]:
        """By source, how far each authentic face lies above its band's threshold."""
        margins: dict[str, list[float]] = defaultdict(list)
        for band, threshold in zip(self.bands, thresholds, strict=True):
            for source, scores in band.authentic.items():
                margins[source] += [raw - threshold for raw in scores]
        return margins

    def error_rates(self, false_alarm_rate: float) -> ErrorRates:
        thresholds = self.thresholds(false_alarm_rate)
        cuts = list(zip(self.bands, thresholds, strict=True))
        by_kind: dict[str, list[bool]] = defaultdict(list)
        for band, cut in cuts:
            for kind, scores in band.manipulated.items():
                by_kind[kind] += [raw > cut for raw in scores]
        caught = np.concatenate(list(by_kind.values()))
        by_band = [np.greater(band.pooled, cut) for band, cut in cuts]
        by_source = [np.greater(margins, 0) for margins in self._margins(thresholds).values()]
        alarms = np.concatenate(by_band)
        telling = [own for own in (*by_band, *by_source) if len(own) >= MIN_AUTHENTIC_FACES]
        worst = max(float(own.mean()) for own in (alarms, *telling))
        return ErrorRates(
            false_alarm_rate=round(float(alarms.mean()), 4),
            worst_false_alarm_rate=round(worst, 4),
            detection_rate=round(float(caught.mean()), 4),
            authentic_faces=len(alarms),
            manipulated_faces=len(caught),
            medium=self.medium,
            left_out=self.left_out,
            by_kind=tuple(
                KindRate(
                    manipulation=kind,
                    detection_rate=round(fmean(by_kind[kind]), 4),
                    manipulated_faces=len(by_kind[kind]),
                )
                for kind in MANIPULATIONS
                if kind in by_kind
            ),
        )


class Calibration(Frozen):
    format_version: Literal[3] = 3
    scales: list[Scale] = Field(min_length=1)
    """A medium that has none of its own takes the one for both, or else the first."""

    @model_validator(mode="before")
    @classmethod
    def _from_version_2(cls, content: Any) -> Any:
        """Version 2 was one scale's bands."""
        is_old = isinstance(content, dict) and content.get("format_version") == 2
        return {"scales": [{"bands": content.get("bands")}]} if is_old else content

    def scale(self, medium: Medium) -> Scale:
        return min(self.scales, key=lambda s: (s.medium != medium, s.medium is not None))

    def check(self, false_alarm_rate: float) -> None:
        """Refuse a rate, other than the default, that is beyond what the faces can show."""
        best = min(self.scales, key=lambda scale: scale.lowest_rate)
        lowest = min(best.lowest_rate, FALSE_ALARM_RATE)
        if not lowest <= false_alarm_rate <= _MAX_FALSE_ALARM_RATE:
            raise OptionError(
                f"the false-alarm rate must lie between {math.ceil(lowest * 1e4) / 1e4:g} and "
                f"{_MAX_FALSE_ALARM_RATE}: this model was calibrated on {best.authentic_faces} "
                "authentic faces"
            )
