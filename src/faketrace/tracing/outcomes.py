"""From a reading to an outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from faketrace.results.common import Manipulation, Verdict
from faketrace.results.trace import Alternative, Outcome, TraceEdit, TraceStep
from faketrace.tracing.calibration import Gate
from faketrace.tracing.ordering import distinct_chains, known_before, step_probability
from faketrace.tracing.reading import TraceReading
from faketrace.tracing.vocabulary import Vocabulary
from faketrace.wording.scan import TRACES
from faketrace.wording.text import counted

_MAX_ALTERNATIVES = 3
_MIN_ALTERNATIVE = 0.01


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    reason: str
    steps: tuple[TraceStep, ...] = ()
    probability: float | None = None
    alternatives: tuple[Alternative, ...] = ()
    manipulation: Manipulation | None = None


class Suspicion(Protocol):
    """The detector's answer for the face."""

    @property
    def verdict(self) -> Verdict: ...
    @property
    def manipulation(self) -> Manipulation | None: ...


def decide(
    reading: TraceReading, gate: Gate, vocabulary: Vocabulary, scan: Callable[[], Suspicion]
) -> Finding:
    """Without a reference, `scan` alone can accuse a face of no known chain."""
    if reading.known_logit > gate.threshold and any(reading.chains):
        if reading.changed_parts == ():
            return Finding(
                "inconclusive", "there are traces, but no part differs from the earlier copy"
            )
        return _traced(reading, gate, vocabulary)
    if reading.changed_parts == ():
        return Finding("no_edit_found", "no part of the face differs from the earlier copy")
    found, tool = scan(), _of_the_tool(reading, gate, vocabulary)
    if reading.changed_parts:
        if reading.may_be_unedited and found.verdict != "manipulated":
            return Finding(
                "inconclusive",
                "parts differ from the earlier copy, but re-saving or a slight move may do that",
            )
        return _untraced("was changed", found.manipulation, tool)
    if found.verdict == "not_assessed":
        return Finding(
            "not_assessed", "the face has too little detail to trace without a reference"
        )
    if found.verdict == "manipulated":
        return _untraced("looks changed", found.manipulation, tool)
    if reading.unedited_probability > gate.clear_above and found.verdict == "no_evidence":
        return Finding("no_edit_found", "no traces of editing were found")
    return Finding(
        "inconclusive", "the traces found are too weak, and unedited faces have them too"
    )


def _of_the_tool(reading: TraceReading, gate: Gate, vocabulary: Vocabulary) -> str | None:
    """None if it may be a known one."""
    if reading.known_logit >= gate.foreign_below:
        return None
    if vocabulary.needing_reference and not reading.used_reference:
        return "the tool is not one that faketrace knows from this picture alone"
    return "the tool is not one that faketrace knows"


def _untraced(finding: str, kind: Manipulation | None, tool: str | None) -> Finding:
    lead = f"the face {finding}" + (f", and shows {TRACES[kind]}" if kind else "")
    if tool:
        return Finding("unknown_editor", f"{lead}; {tool}", manipulation=kind)
    return Finding("inconclusive", f"{lead}; it is unclear by which tools", manipulation=kind)


def beside(found: Finding, others: str, is_asked_for: bool) -> Finding:
    """With what `others` says of the rest. Only a face that was asked for is cleared alone."""
    if not others:
        return found
    is_cleared = found.outcome == "no_edit_found"
    outcome = "inconclusive" if is_cleared and not is_asked_for else found.outcome
    return replace(
        found, outcome=outcome, reason=f"{found.reason}{', but' if is_cleared else ';'} {others}"
    )


def _traced(reading: TraceReading, gate: Gate, vocabulary: Vocabulary) -> Finding:
    chains = distinct_chains(reading.chains, vocabulary.redrawing)
    (best, probability), *rivals = chains.items()
    confidences = {
        edit: gate.confidence(edit.editor, step_probability(chains, edit), reading.known_logit)
        for edit in best
    }
    least = gate.least_confidence(reading.detail_px)
    if not (listed := tuple(edit for edit in best if confidences[edit] >= least)):
        return Finding(
            "inconclusive", "there are traces like a known tool's, but no step is sure enough"
        )
    steps = tuple(
        TraceStep(editor=edit.editor, part=edit.part, confidence=confidences[edit], after=after)
        for edit, after in zip(
            listed, known_before(listed, chains, vocabulary.redrawing), strict=True
        )
    )
    reason = f"the face shows traces of {counted(len(steps), 'edit')} by known tools"
    if listed != best:
        return Finding("traced", f"{reason}; other edits may be missing from the list", steps)
    alternatives = tuple(
        Alternative(
            steps=tuple(TraceEdit(editor=edit.editor, part=edit.part) for edit in chain),
            probability=round(share, 3),
        )
        for chain, share in rivals[:_MAX_ALTERNATIVES]
        if share >= _MIN_ALTERNATIVE
    )
    return Finding("traced", reason, steps, round(probability, 3), alternatives)
