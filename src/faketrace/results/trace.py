"""What a trace returns."""

from typing import Literal

from faketrace.results.common import Box, Frozen, Manipulation, ModelInfo, Part
from faketrace.results.provenance import Provenance

Outcome = Literal["traced", "no_edit_found", "unknown_editor", "inconclusive", "not_assessed"]


class PartBox(Frozen):
    part: Part
    box: Box


class TraceEdit(Frozen):
    editor: str
    part: Part


class TraceStep(TraceEdit):
    confidence: float
    """The chance that this editor did edit this part."""
    after: tuple[int, ...]
    """The indices of the steps known to precede it."""


class Alternative(Frozen):
    steps: tuple[TraceEdit, ...]
    probability: float


class Rate(Frozen):
    count: int
    of: int


class TraceErrorRates(Frozen):
    """How many validation faces of each kind came back `traced`."""

    unedited: Rate
    other_tools: Rate
    known_editors: Rate


class TraceRecord(TraceErrorRates):
    """How many validation faces of each kind got this result's outcome, in its mode."""

    with_reference: bool
    steps_right: Rate | None = None
    """For `traced`: of all the steps that were listed."""
    complete: Rate | None = None
    """For `traced`: the lists that had every step and no other."""


class TraceOptions(Frozen):
    face: int
    provider: str
    versions: dict[str, str]
    trust_sha256: str | None = None


class TraceResult(Frozen):
    schema_version: Literal[1] = 1
    path: str | None
    sha256: str | None = None
    reference_path: str | None = None
    reference_sha256: str | None = None
    status: Literal["ok", "error"]
    error: str | None = None
    provenance: Provenance | None = None
    outcome: Outcome
    reason: str
    manipulation: Manipulation | None = None
    """The kind that the detector names, for a face changed by no known editor."""
    box: Box | None = None
    faces_found: int = 0
    width: int | None = None
    height: int | None = None
    steps: tuple[TraceStep, ...] = ()
    probability: float | None = None
    """Of `steps` as a whole, on the scale of the alternatives'. None if some are left out."""
    alternatives: tuple[Alternative, ...] = ()
    changed_parts: tuple[Part, ...] = ()
    part_boxes: tuple[PartBox, ...] = ()
    """Of the parts in `steps` and `changed_parts`."""
    known_editors: tuple[str, ...]
    needing_reference: tuple[str, ...] = ()
    """The known editors that are named only against an earlier copy."""
    error_rates: TraceErrorRates | None = None
    record: TraceRecord | None = None
    models: tuple[ModelInfo, ...]
    options: TraceOptions
