"""A result in plain words: the verdict, the strength of the evidence and the error rates."""

import textwrap
from collections import Counter
from typing import TYPE_CHECKING

from faketrace.cli.terminal import printable

if TYPE_CHECKING:
    from faketrace.results import ErrorRates, FaceResult, ScanResult

_STRENGTHS = ((100, "strong"), (10, "moderate"), (2, "weak"))
_MAX_SEGMENTS = 8


def describe(result: "ScanResult") -> str:
    name = printable(result.path or "(in memory)")
    if result.status == "error":
        return f"{name}: ERROR\n  {printable(result.error or '')}\n"
    lines = [f"{name}: {result.verdict.replace('_', ' ').upper()}", f"  {sentence(result.reason)}"]
    if result.status == "partial":
        lines.append(f"  Read only in part: {printable(result.error or '')}.")
    scope = []
    if count := len(result.faces):
        scope.append(f"{result.faces_assessed} of {count} face{'s' * (count > 1)} assessed")
    if result.covered_s is not None:
        scope.append(f"{result.frames_analysed} frames analysed over {_clock(result.covered_s)}")
    if scope:
        lines.append(f"  {'; '.join(scope)}.")
    for number, face in enumerate(result.faces, 1):
        if face.verdict != "not_assessed":
            lines += _face_lines(number, face)
    unassessed = Counter(face.reason for face in result.faces if face.verdict == "not_assessed")
    lines += [f"  {count} not assessed: {reason}." for reason, count in unassessed.items()]
    return "\n".join(lines) + "\n"


def caveats(rates: "ErrorRates", not_checked: list[str]) -> str:
    paragraphs = (
        f"At this threshold the detector called {rates.false_alarm_rate:.2%} of "
        f"{rates.authentic_faces:,} unedited validation faces manipulated "
        f"({rates.worst_false_alarm_rate:.1%} of the hardest kind), and caught "
        f"{rates.detection_rate:.0%} of {rates.manipulated_faces:,} fakes "
        'of kinds it was trained on. "No evidence" does not show that a file is genuine.',
        f"Not checked: {'; '.join(not_checked)}.",
    )
    return "".join(textwrap.fill(paragraph, 88) + "\n" for paragraph in paragraphs)


def _face_lines(number: int, face: "FaceResult") -> list[str]:
    when = "" if face.time_s is None else f", {_clock(face.time_s)}"
    lines = [f"  Face {number} at {list(face.box)}{when}: {face.verdict.replace('_', ' ')}"]
    if face.likelihood_ratio:
        lines.append(f"    Evidence: {_strength(face.likelihood_ratio)}")
    if face.regions:
        lines.append("    Where: " + ", ".join(f"{r.part} {list(r.box)}" for r in face.regions))
    if face.segments:
        spans = [f"{_clock(s.start_s)} to {_clock(s.end_s)}" for s in face.segments[:_MAX_SEGMENTS]]
        more = len(face.segments) - len(spans)
        lines.append("    When: " + ", ".join(spans) + f" and {more} more" * bool(more))
    return lines


def _strength(ratio: float) -> str:
    times = max(ratio, 1 / ratio)
    word = next((word for least, word in _STRENGTHS if times >= least), None)
    if word is None:
        return "favours neither side"
    side, faces = ("for", "manipulated") if ratio > 1 else ("against", "unedited")
    about = f"{float(f'{times:.2g}'):,.0f}"
    return f"{word}, {side} manipulation (a score {about} times likelier in {faces} faces)"


def sentence(reason: str) -> str:
    return f"{reason[0].upper()}{reason[1:]}."


def _clock(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
