"""A trace in plain words."""

import textwrap
from typing import TYPE_CHECKING

from faketrace.cli.terminal import printable
from faketrace.cli.text import sentence

if TYPE_CHECKING:
    from faketrace.results import Rate, TraceResult, TraceStep


def describe(result: "TraceResult") -> str:
    if result.status == "error":
        lines = [f"{result.path}: ERROR", f"  {result.error}"]
    else:
        lines = [f"{result.path}: {result.outcome.replace('_', ' ').upper()}"]
        lines += [f"  {line}" for line in _findings(result)]
        lines += ["", *textwrap.wrap(_caveat(result), 88)]
    return "\n".join(map(printable, lines))


def _findings(result: "TraceResult") -> list[str]:
    lines = [sentence(result.reason)]
    if result.box:
        lines.append(f"Face {result.options.face} of {result.faces_found} at {list(result.box)}")
    if result.changed_parts:
        lines.append(f"Changed since the reference: {', '.join(result.changed_parts)}")
    for index, step in enumerate(result.steps):
        lines.append(
            f"  {index + 1}. {step.part} by {step.editor}, "
            f"confidence {step.confidence:.0%}{_order(index, step)}"
        )
    if result.alternatives:
        lines.append(f"This chain has probability {result.probability:.0%}. Others:")
    for other in result.alternatives:
        chain = ", ".join(f"{edit.part} by {edit.editor}" for edit in other.steps)
        lines.append(f"  {other.probability:.0%}: {chain}")
    return lines


def _order(index: int, step: "TraceStep") -> str:
    unknown = [earlier for earlier in range(index) if earlier not in step.after]
    claims = (("after", step.after), ("before or after", unknown))
    return "".join(f"; {word} {', '.join(str(i + 1) for i in at)}" for word, at in claims if at)


def _caveat(result: "TraceResult") -> str:
    text = f"This tracer knows only these editors: {', '.join(result.known_editors)}."
    if rates := result.error_rates:
        text += (
            f" In validation it reported a chain for {_count(rates.unedited)} unedited faces, "
            f"{_count(rates.other_tools)} changed by other tools, and "
            f"{_count(rates.known_editors)} changed by these."
        )
    return text + ' "No edit found" does not show that a photo is genuine.'


def _count(rate: "Rate") -> str:
    return f"{rate.count:,} of {rate.of:,}"
