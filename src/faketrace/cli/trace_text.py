"""A trace in plain words."""

import textwrap
from typing import TYPE_CHECKING

from faketrace.cli.text import heading, provenance_lines
from faketrace.wording import trace as trace_words
from faketrace.wording.text import printable

if TYPE_CHECKING:
    from faketrace.results.trace import TraceResult


def describe(result: TraceResult) -> str:
    lines = heading(result, trace_words.headline(result).upper())
    if result.status != "error":
        lines += [f"  {line}" for line in _findings(result)] + provenance_lines(result.provenance)
        lines += [f"  Next: {step}" for step in trace_words.next_steps(result)]
        caveat = trace_words.LIMITS[result.outcome]
        limits = f"{trace_words.trace_limits(result)} {caveat}"
        lines += ["", *textwrap.wrap(limits, 88, break_on_hyphens=False)]
    return "\n".join(map(printable, lines))


def _findings(result: TraceResult) -> list[str]:
    lines = []
    if result.box:
        lines.append(trace_words.which_face(result))
    if result.changed_parts:
        lines.append(f"Changed since the earlier copy: {', '.join(result.changed_parts)}")
    for index, step in enumerate(result.steps):
        facts = filter(None, [f"confidence {step.confidence:.0%}", trace_words.order(index, step)])
        lines.append(f"  {index + 1}. {step.part} by {step.editor} ({'; '.join(facts)})")
    if result.alternatives:
        lines.append(f"The tracer gives this chain as a whole {result.probability:.0%}. Others:")
    for other in result.alternatives:
        chain = ", ".join(f"{edit.part} by {edit.editor}" for edit in other.steps)
        lines.append(f"  {other.probability:.0%}: {chain}")
    return lines
