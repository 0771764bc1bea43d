"""A trace in plain words."""

from typing import TYPE_CHECKING

from faketrace.defaults import OWN_EDITORS
from faketrace.wording.scan import KINDS, UNREADABLE
from faketrace.wording.text import joined, place

if TYPE_CHECKING:
    from faketrace.results.trace import Outcome, Rate, TraceResult, TraceStep

LIMITS: dict[Outcome, str] = {
    "traced": "A chain of edits is a lead to follow up, not proof. Another tool that works the "
    "same way can leave the same traces, and edits may be missing: only sure ones are listed.",
    "unknown_editor": "This does not say which tool was used, by whom, or why.",
    "inconclusive": "“Inconclusive” is no accusation: unedited faces get it too.",
    "no_edit_found": "“No edit found” does not show that a photo is genuine.",
    "not_assessed": "“Not assessed” says nothing either way.",
}


def headline(result: TraceResult) -> str:
    if result.status == "error":
        return "Could not be traced" if result.width else UNREADABLE
    if result.outcome == "unknown_editor":
        finding = "changed" if result.changed_parts else "looks changed"
        kind = f": {KINDS[result.manipulation]}" if result.manipulation else ""
        return f"Face {finding}{kind} (tool unknown)"
    return result.outcome.replace("_", " ").capitalize()


def which_face(result: TraceResult) -> str:
    if not result.box:
        return ""
    where = place(result.box, result.width or 1, result.height or 1)
    return f"Face {result.options.face} of {result.faces_found}, {where}"


def next_steps(result: TraceResult) -> list[str]:
    if result.status == "error" or (result.reference_sha256 and result.outcome == "traced"):
        return []
    if result.reference_sha256:
        return ["Compare the two copies, to see what differs anywhere in the picture."]
    if result.outcome == "not_assessed":
        return ["Get a better copy: the original upload, not a screenshot or a forward."]
    return ["Find an earlier copy and trace against it: that shows which parts changed."]


def trace_limits(result: TraceResult) -> str:
    text = f"faketrace can name only these editing tools: {', '.join(result.known_editors)}."
    if own := [editor for editor in result.known_editors if editor in OWN_EDITORS]:
        which = (
            "They are" if len(own) == len(result.known_editors) else f"Of these, {joined(own)} are"
        )
        text += f" {which} its own test tools, not apps that people use."
    if result.needing_reference and not result.reference_sha256:
        text += f" It names {joined(result.needing_reference)} only against an earlier copy."
    return " ".join([text, *_record(result)])


def _record(result: TraceResult) -> list[str]:
    """How often this outcome was wrong."""
    record = result.record
    if not (rates := record or (result.error_rates if result.outcome == "traced" else None)):
        return []
    unedited, others = f"{_count(rates.unedited)} unedited faces", _count(rates.other_tools)
    wrong = {
        "traced": f"{unedited}, and {others} changed by other tools",
        "unknown_editor": f"{unedited}, and {_count(rates.known_editors)} changed by these tools",
        "no_edit_found": f"{_count(rates.known_editors)} faces changed by these tools, and "
        f"{others} changed by others",
    }.get(result.outcome, unedited)
    mode = f" {'with' if record.with_reference else 'without'} an earlier copy" if record else ""
    lines = [f"In tests{mode}, it gave this answer for {wrong}."]
    if record and record.steps_right and record.complete:
        lines.append(
            f"Of the steps that it listed, {_count(record.steps_right)} were right, and "
            f"{_count(record.complete)} lists had every step."
        )
    return lines


def _count(rate: Rate) -> str:
    return f"{rate.count:,} of {rate.of:,}"


def order(index: int, step: TraceStep) -> str:
    """What is known of a step's place, counting steps from 1."""
    unknown = [earlier for earlier in range(index) if earlier not in step.after]
    claims = (("after", step.after), ("before or after", unknown))
    return "; ".join(f"{word} {', '.join(str(i + 1) for i in at)}" for word, at in claims if at)
