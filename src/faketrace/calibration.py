"""From the detector's raw score to a likelihood ratio, a threshold and its error rates."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat, PositiveFloat

from faketrace.errors import OptionError
from faketrace.results import ErrorRates, Frozen

DEFAULT_FALSE_ALARM_RATE = 0.01
_MIN_EXCEEDING = 3  # a threshold set by a face or two would be an accident
_MAX_FALSE_ALARM_RATE = 0.2

Scores = Annotated[list[FiniteFloat], Field(min_length=1)]


class Calibration(Frozen):
    slope: PositiveFloat
    intercept: FiniteFloat
    """The log likelihood ratio is `slope * raw score + intercept`."""
    tail: PositiveFloat
    """The rise in raw score that makes an authentic face e times rarer."""
    authentic: dict[str, Scores] = Field(min_length=1)
    """Raw scores of validation faces, by source and size of face."""
    manipulated: Scores

    @property
    def neutral(self) -> float:
        """The raw score that favours neither side."""
        return -self.intercept / self.slope

    def likelihood_ratio(self, raw: float) -> float:
        """No stronger, either way, than the number of validation faces can show."""
        log_ratio = min(self.slope * raw + self.intercept, math.log(self._authentic_count))
        return math.exp(max(log_ratio, -math.log(len(self.manipulated))))

    def score(self, raw: float) -> float:
        """The probability of manipulation at even prior odds."""
        ratio = self.likelihood_ratio(raw)
        return ratio / (1 + ratio)

    def handicap(self, chances: float) -> float:
        """What to take off a raw score that is the best of several chances."""
        return self.tail * math.log(chances)

    def threshold(self, false_alarm_rate: float) -> float:
        """The raw score that keeps to the rate overall and in each set large enough to tell."""
        lowest = _MIN_EXCEEDING / self._authentic_count
        if not lowest <= false_alarm_rate <= _MAX_FALSE_ALARM_RATE:
            raise OptionError(
                f"the false-alarm rate must lie between {math.ceil(lowest * 1e4) / 1e4:g} and "
                f"{_MAX_FALSE_ALARM_RATE}: this model was calibrated on "
                f"{self._authentic_count} authentic faces"
            )
        sets = [*self.authentic.values(), np.concatenate(list(self.authentic.values())).tolist()]
        cuts = [
            sorted(scores)[-1 - allowed]
            for scores in sets
            if (allowed := int(len(scores) * false_alarm_rate + 1e-9)) >= _MIN_EXCEEDING
        ]
        # Sets drop out as the rate falls, so carry the default threshold along the tail too.
        if false_alarm_rate < DEFAULT_FALSE_ALARM_RATE:
            stricter = self.handicap(DEFAULT_FALSE_ALARM_RATE / false_alarm_rate)
            cuts.append(self.threshold(DEFAULT_FALSE_ALARM_RATE) + stricter)
        return max(*cuts, self.neutral)

    def error_rates(self, threshold: float) -> ErrorRates:
        authentic = np.concatenate(list(self.authentic.values()))
        enough = _MIN_EXCEEDING / DEFAULT_FALSE_ALARM_RATE
        sets = [authentic, *(np.array(s) for s in self.authentic.values() if len(s) >= enough)]
        rates = [round(float(np.mean(scores > threshold)), 4) for scores in sets]
        return ErrorRates(
            false_alarm_rate=rates[0],
            worst_false_alarm_rate=max(rates),
            detection_rate=round(float(np.mean(np.array(self.manipulated) > threshold)), 4),
            authentic_faces=len(authentic),
            manipulated_faces=len(self.manipulated),
        )

    @property
    def _authentic_count(self) -> int:
        return sum(map(len, self.authentic.values()))
