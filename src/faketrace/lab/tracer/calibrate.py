"""Fitting a tracer's thresholds and confidences on validation cases."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from faketrace.bundle import Bundle, Role
from faketrace.errors import DataError
from faketrace.lab.datasets.progress import Meter, untracked
from faketrace.lab.measures.bands import banded
from faketrace.lab.measures.logistic import fit_logistic
from faketrace.lab.tracer.evaluate import through
from faketrace.lab.tracer.evaluation.cases import Case, answers
from faketrace.lab.tracer.evaluation.figures import Trace
from faketrace.results.trace import Outcome, Rate, TraceErrorRates, TraceRecord
from faketrace.runtime import Hardware
from faketrace.tracer import Tracer
from faketrace.tracing.calibration import LEAST_CONFIDENCE, Gate, TraceCalibration, logit
from faketrace.tracing.ordering import distinct_chains, step_probability
from faketrace.tracing.reading import Reader, TraceReading
from faketrace.tracing.vocabulary import KNOWN, OTHER, UNEDITED, Edit, Vocabulary

MIN_CASES = 30
"""Of each of the two kinds. Fewer could not rule out a false chain for one face in ten."""
_ALLOWED = {UNEDITED: 0.01, OTHER: 0.04}
"""The share of each kind of face that may come back with a chain, in all and in each large set."""
_LARGE_SET = 50
_SPARED = 0.03
"""The share of known chains that a large set gives up in any case: tools that were never seen
score between them and the tools that were."""
_CLEARED, _DISOWNED = 0.06, 0.05
"""The shares of known chains that may pass for unedited, and for another tool's work."""
_RIGHT = 0.95
"""The share of listed steps that must be right, in each band of picture quality."""
_BAND_STARTS_PX = (115, 130)
_MIN_BAND_STEPS = 100


class _Step(NamedTuple):
    editor: str
    probability: float
    reading: TraceReading
    is_right: bool


def calibrate_tracer(
    cases: Sequence[Case], bundles: Mapping[Role, Bundle], progress: Meter = untracked
) -> tuple[TraceCalibration, list[str]]:
    """And the failures of the pictures that cannot be read."""
    reader = Reader(bundles, Hardware(threads=1))
    modes = defaultdict(list)
    answered, failures = answers(progress(cases, "pictures"), reader, reader.read_largest)
    for case, paired, reading in answered:
        if reading:
            modes["paired" if paired else "alone"].append((case, reading))
    if not modes:
        raise DataError("none of the validation pictures could be traced")
    known = {mode: _within(reader.vocabulary, mode == "paired") for mode in modes}
    gates = {mode: _fit(found, known[mode]) for mode, found in modes.items()}
    draft = TraceCalibration.model_validate(gates)
    tracer = Tracer(model=[b.folder for b in bundles.values()], threads=1, calibration=draft)
    traces, _ = answers(progress(cases, "answers"), reader, through(tracer))
    for mode, gate in gates.items():
        own = [(case, trace) for case, paired, trace in traces if paired == (mode == "paired")]
        records = _records(own, known[mode], with_reference=mode == "paired")
        gates[mode] = gate.model_copy(update={"records": records})
    return TraceCalibration.model_validate(gates), failures


def _within(vocabulary: Vocabulary, paired: bool) -> Vocabulary:
    """An editor that a mode cannot name counts there as an unknown tool."""
    return vocabulary.model_copy(update={"editors": vocabulary.nameable(paired)})


def _truth(case: Case, vocabulary: Vocabulary) -> list[Edit]:
    return [vocabulary.named(step.edit) for step in case.steps or ()]


def _records(
    found: list[tuple[Case, Trace]], vocabulary: Vocabulary, with_reference: bool
) -> dict[Outcome, TraceRecord]:
    """What users will be told of each outcome, counted through the whole tracer."""
    found = [(case, trace) for case, trace in found if trace.outcome != "not_assessed"]
    totals = Counter(_kind(case, vocabulary) for case, _ in found)
    counts = Counter((trace.outcome, _kind(case, vocabulary)) for case, trace in found)
    lists = [(trace.edits, _truth(case, vocabulary)) for case, trace in found if trace.edits]
    of_lists = {
        "steps_right": _rate([edit in truth for edits, truth in lists for edit in edits]),
        "complete": _rate([sorted(edits) == sorted(truth) for edits, truth in lists]),
    }
    names = {"unedited": UNEDITED, "other_tools": OTHER, "known_editors": KNOWN}
    return {
        outcome: TraceRecord(
            with_reference=with_reference,
            **{name: Rate(count=counts[outcome, k], of=totals[k]) for name, k in names.items()},
            **(of_lists if outcome == "traced" else {}),
        )
        for outcome, _ in counts
    }


def _rate(hits: Sequence[bool]) -> Rate:
    return Rate(count=sum(hits), of=len(hits))


def _kind(case: Case, vocabulary: Vocabulary) -> int:
    if case.steps is None or any(step.editor not in vocabulary.editors for step in case.steps):
        return OTHER
    return KNOWN if case.steps else UNEDITED


def _fit(found: list[tuple[Case, TraceReading]], vocabulary: Vocabulary) -> Gate:
    kinds = np.array([_kind(case, vocabulary) for case, _ in found])
    logits = np.array([reading.known_logit for _, reading in found])
    unedited = np.array([reading.unedited_probability for _, reading in found])
    counts = np.bincount(kinds, minlength=3)
    if min(counts[UNEDITED], counts[KNOWN]) < MIN_CASES:
        raise DataError(
            f"calibrating a tracer needs {MIN_CASES} edited chains and {MIN_CASES} unedited faces "
            f"in val; these have {counts[KNOWN]} and {counts[UNEDITED]} that can be traced. Add "
            "more chains, or a manifest of real photos, with --also"
        )
    known, cuts = logits[kinds == KNOWN], []
    if len(known) >= _LARGE_SET:  # the least of a few would turn away many more
        cuts.append(np.quantile(known, _SPARED, method="lower") - 1e-3)
    sets = np.array([case.sets[0] for case, _ in found])
    for kind in _ALLOWED.keys() & set(kinds):
        own = [(kinds == kind) & (sets == name) for name in set(sets)]
        for chosen in (kinds == kind, *(mask for mask in own if mask.sum() >= _LARGE_SET)):
            cuts.append(np.quantile(logits[chosen], 1 - _ALLOWED[kind], method="higher"))
    threshold = float(max(0, *cuts))
    traced = logits > threshold

    def rate(kind: int) -> Rate:
        return _rate(traced[kinds == kind].tolist())

    steps = []
    for case, reading in (pair for pair, kept in zip(found, traced, strict=True) if kept):
        chains = distinct_chains(reading.chains, vocabulary.redrawing)
        truth = _truth(case, vocabulary)
        steps += [
            _Step(edit.editor, step_probability(chains, edit), reading, edit in truth)
            for edit in next(iter(chains), ())
        ]
    slope, kind_slope, *offsets, intercept = _confidence_line(steps, vocabulary.editors)
    gate = Gate(
        threshold=threshold,
        foreign_below=float(np.quantile(known, _DISOWNED).clip(0, threshold)),
        clear_above=min(0.5, float(np.quantile(unedited[kinds == KNOWN], 1 - _CLEARED))),
        slope=slope,
        kind_slope=kind_slope,
        intercept=intercept,
        editor_offsets=dict(zip(vocabulary.editors, offsets, strict=True)),
        error_rates=TraceErrorRates(
            unedited=rate(UNEDITED), other_tools=rate(OTHER), known_editors=rate(KNOWN)
        ),
    )
    return gate.model_copy(update={"listed_from": _listed_from(steps, gate)})


def _confidence_line(steps: Sequence[_Step], editors: Sequence[str]) -> list[float]:
    """Two slopes, an offset for each editor, and the intercept."""
    evidence = [
        (logit(s.probability), s.reading.known_logit, *(s.editor == name for name in editors))
        for s in steps
    ]
    # One right and one wrong step at no evidence keep the fit defined on a small or flawless set.
    blank = [(0.0,) * (2 + len(editors))] * 2
    right = [False, True, *(step.is_right for step in steps)]
    return [round(value, 4) for value in fit_logistic(blank + evidence, right, penalty=1)]


def _listed_from(steps: Sequence[_Step], gate: Gate) -> dict[int, float]:
    """For each band, the lowest confidence from which enough of the steps are right."""
    bands = banded(
        steps,
        lambda s: s.reading.detail_px,
        _BAND_STARTS_PX,
        lambda own: len(own) >= _MIN_BAND_STEPS,
    )
    return {start: _least_confidence(own, gate) for start, own in bands.items()}


def _least_confidence(steps: Sequence[_Step], gate: Gate) -> float:
    confidences = np.array(
        [gate.confidence(s.editor, s.probability, s.reading.known_logit) for s in steps]
    )
    right = np.array([step.is_right for step in steps])

    def suffices(cut: float) -> bool:
        listed = right[confidences >= cut]
        return bool(listed.sum() >= _RIGHT * len(listed))

    cuts = np.arange(LEAST_CONFIDENCE, 1.005, 0.01).round(2).tolist()  # the last lists nothing
    return next(filter(suffices, cuts))
