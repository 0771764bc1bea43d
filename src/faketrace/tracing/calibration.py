"""When a tracer's reading counts as a chain, and how far each step can be trusted."""

import math
from typing import Literal

from pydantic import Field, FiniteFloat

from faketrace.results.common import Frozen
from faketrace.results.trace import Outcome, TraceErrorRates, TraceRecord

_CERTAIN = 1e-4
LEAST_CONFIDENCE = 0.9
"""No step with less is listed."""


def logit(probability: float) -> float:
    probability = min(max(probability, _CERTAIN), 1 - _CERTAIN)
    return math.log(probability / (1 - probability))


class Gate(Frozen):
    threshold: FiniteFloat
    """A chain is reported above this logit that the tracer's own editors made the face."""
    foreign_below: FiniteFloat
    """Under that logit, a changed face is put down to another tool."""
    clear_above: FiniteFloat
    """The probability of being unedited above which no edit is said to be found."""
    slope: FiniteFloat
    kind_slope: FiniteFloat
    intercept: FiniteFloat
    editor_offsets: dict[str, FiniteFloat] = Field(default_factory=dict)
    """Added to the intercept, since some editors' steps are wrong more often than others'."""
    error_rates: TraceErrorRates
    listed_from: dict[int, FiniteFloat] = Field(default_factory=dict)
    """The confidence that a step needs, by the effective resolution at which each band begins."""
    records: dict[Outcome, TraceRecord] = Field(default_factory=dict)

    def least_confidence(self, detail_px: float) -> float:
        start = max((px for px in self.listed_from if px <= detail_px), default=None)
        return LEAST_CONFIDENCE if start is None else self.listed_from[start]

    def confidence(self, editor: str, probability: float, known_logit: float) -> float:
        """From the share of the likeliest chains that has a step."""
        odds = self.slope * logit(probability) + self.kind_slope * known_logit + self.intercept
        odds += self.editor_offsets.get(editor, 0)
        return round(min(0.5 + math.tanh(odds / 2) / 2, 0.99), 3)


class TraceCalibration(Frozen):
    format_version: Literal[1, 2] = 2
    """Version 1 has no `editor_offsets`, `listed_from` or `records`."""
    alone: Gate | None = None
    paired: Gate | None = None
