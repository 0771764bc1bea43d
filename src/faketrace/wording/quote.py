"""A result in two sentences that can be quoted as they stand. Each holds its own caveat."""

import math

from faketrace.results.common import Manipulation
from faketrace.results.compare import CompareResult
from faketrace.results.provenance import Provenance
from faketrace.results.scan import ErrorRates, FaceResult, ScanResult
from faketrace.results.trace import TraceResult
from faketrace.wording import provenance as provenance_words
from faketrace.wording.scan import grade
from faketrace.wording.text import clock, counted, joined, printable

_CHECK = "An automated check by faketrace"
_EITHER_WAY = "The check itself says nothing either way about what is genuine."
_NO_ACCUSATION = "The check neither accuses nor clears it: unedited faces get this result too."
_LIKE: dict[Manipulation | None, str] = {
    "swap": "a face swap",
    "lip_sync": "lip-sync",
    "reenactment": "reenactment",
    "part_edit": "an edited facial part",
    "generated": "an AI-generated face",
}
_MAX_SPANS = 2


def quote(result: ScanResult | TraceResult | CompareResult) -> str:
    """Two sentences on a scan, a trace or a comparison, to publish as they stand."""
    if isinstance(result, CompareResult):
        finding, caveat = _of_comparison(result)
    else:
        finding, caveat = _of_scan(result) if isinstance(result, ScanResult) else _of_trace(result)
        finding += _own_claims(result.provenance)
    return printable(f"{_CHECK} {finding}. {caveat}")


def _own_claims(provenance: Provenance | None) -> str:
    """A quote that found nothing would mislead without these."""
    claims = ["was changed after it was signed"] * provenance_words.is_changed(provenance)
    if provenance and provenance.declares_ai:
        claims.insert(0, provenance_words.ai_claim(provenance))
    return f"; separately, the file {joined(claims)}" if claims else ""


def _of_scan(result: ScanResult) -> tuple[str, str]:
    noun = {"image": "picture", "video": "video", None: "file"}[result.kind]
    medium = f"{'the readable part of ' * (result.status == 'partial')}this {noun}"
    rates = result.error_rates
    if result.verdict == "not_assessed":
        return f"could not assess {medium}, because {result.reason}", _EITHER_WAY
    if result.verdict == "inconclusive":
        doubt = f"could not tell whether a face in {medium} was manipulated: {result.reason}"
        return doubt, _NO_ACCUSATION
    if result.verdict == "no_evidence":
        unheard = "the sound, " * (result.kind == "video")
        return (
            f"found no signs of manipulation in {_share(result.faces_assessed, result)} in "
            f"{medium}, which does not show that it is genuine",
            f"In tests the tool missed {_percent(1 - rates.detection_rate)} of the fakes it was "
            f"shown, and it does not check {unheard}other kinds of fake or anything outside faces.",
        )
    accused = [face for face in result.faces if face.verdict == "manipulated"]
    kinds = {face.manipulation for face in accused}
    # The strength and the error rate are the verdict's. The kind is less certain.
    kind = kinds.pop() if len(kinds) == 1 else None
    like = f", with traces most like those of {_LIKE[kind]}" if kind else ""
    claim = "was" if len(accused) == 1 else "were"
    claim += " generated or manipulated" if kind == "generated" else " manipulated"
    weakest = grade(min(face.likelihood_ratio or 0 for face in accused)) or "faint"
    return (
        f"found {weakest} signs, but not proof, that {_share(len(accused), result)} in {medium} "
        f"{claim}{_when(accused)}{like}",
        f"In tests the tool wrongly flagged {_false_alarms(rates)}, and it may do worse on other "
        "kinds of picture.",
    )


def _share(count: int, result: ScanResult) -> str:
    """A video's tracks are not people: one person in two settings is two."""
    found = len(result.faces)
    if found == 1:
        return "the face"
    if result.kind == "video":
        return "a face" if count == 1 else "the faces checked" if count == found else "some faces"
    return f"the {found} faces" if count == found else f"{count} of the {found} faces"


def _when(faces: list[FaceResult]) -> str:
    spans = sorted({(s.start_s, s.end_s) for face in faces for s in face.segments})
    if len(spans) > _MAX_SPANS:
        return f" in {len(spans)} stretches from {clock(spans[0][0])} on"
    return f" {joined(f'from {clock(a)} to {clock(b)}' for a, b in spans)}" if spans else ""


def _false_alarms(rates: ErrorRates) -> str:
    text = f"{_percent(rates.false_alarm_rate)} of {rates.authentic_faces:,} unedited faces"
    if rates.worst_false_alarm_rate > rates.false_alarm_rate:
        text += f" ({_percent(rates.worst_false_alarm_rate)} of the hardest set)"
    return text


def _percent(share: float) -> str:
    """Of errors, so rounded up."""
    steps = 10 if share < 0.1 else 1
    return f"{math.ceil(round(100 * steps * share, 6)) / steps:g}%" if share else "none"


def _of_trace(result: TraceResult) -> tuple[str, str]:
    face = "the face" if result.faces_found == 1 else f"one of the {result.faces_found} faces"
    face += " in this picture"
    if result.outcome == "not_assessed":
        return "could not examine a face in this file for edits", _EITHER_WAY
    if result.outcome == "inconclusive":
        changed = ", though it differs from an earlier copy" * bool(result.changed_parts)
        return f"could not tell whether or how {face} was edited{changed}", _NO_ACCUSATION
    if result.outcome == "no_edit_found":
        return (
            f"found no edit to {face}, which does not show that it is genuine",
            "The tool knows only a few editing tools, and this check covers that face alone.",
        )
    if result.outcome == "unknown_editor":
        where = f" ({joined(result.changed_parts)})" if result.changed_parts else ""
        like = f", with traces like those of {_LIKE[kind]}" if (kind := result.manipulation) else ""
        return (
            f"found signs, but not proof, that {face} was changed{where}{like}",
            "It cannot say which tool was used, by whom, or why.",
        )
    parts = joined(dict.fromkeys(step.part for step in result.steps))
    return (
        f"found signs, but not proof, of {counted(len(result.steps), 'edit')} to {face} ({parts})",
        "It knows only a few editing tools, and others that work the same way can leave the same "
        "traces.",
    )


def _of_comparison(result: CompareResult) -> tuple[str, str]:
    others = result.copies[1:]
    count = sum(copy.relation == result.relation for copy in others)
    which = "the second" if len(others) == 1 else f"{count} of the other {len(others)}"
    opening = f"of {len(result.copies)} files"
    if result.relation == "changed":
        return (
            f"{opening} found content in {which} that differs from the first, which does not by "
            "itself show which is the original",
            "It cannot say who made a change, or why.",
        )
    if result.relation == "same":
        return (
            f"{opening} found no change of content between the first and {which}, which does not "
            "show that the picture is genuine",
            "An edit that the copies share, or a very small one, would not show.",
        )
    rest = "the second" if len(others) == 1 else "the others"
    return f"{opening} could not match the first with {rest}", _EITHER_WAY
