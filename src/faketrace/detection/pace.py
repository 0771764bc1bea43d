"""Choosing the frames of a track that the encoder reads. It costs ten times the other network."""

import math

from faketrace.detection.detector import Reading

_CLOSEST_S, _FURTHEST_S = 0.8, 2.9
_JUMP = 3.0  # in log odds
_CALM_READINGS = 3


class Pace:
    """One track's: every three seconds, and sooner once either network has changed its mind."""

    def __init__(self) -> None:
        self._time_s, self._seams, self._highest = -math.inf, 0.0, 0.0
        self._is_settled, self._calm_readings = False, 0

    def is_due(self, time_s: float, reading: Reading) -> bool:
        is_steady = self._is_settled and not _jumps(self._seams, reading.raw_score)
        return time_s - self._time_s >= (_FURTHEST_S if is_steady else _CLOSEST_S)

    def may_glance(self, reading: Reading) -> bool:
        """While neither network suspects anything, a glance tells whether to read again."""
        return self._calm_readings >= _CALM_READINGS and reading.raw_score < 0

    def note(self, time_s: float, reading: Reading) -> None:
        """A high reading stands for seconds only if the one before it agrees."""
        highest = reading.encoding.highest if reading.encoding else self._highest
        self._calm_readings = self._calm_readings + 1 if highest < 0 else 0
        self._is_settled = not _jumps(self._highest, highest)
        self._time_s, self._seams, self._highest = time_s, reading.raw_score, highest


def _jumps(before: float, after: float) -> bool:
    """Degrees of innocence are all alike."""
    return abs(max(before, 0) - max(after, 0)) > _JUMP
