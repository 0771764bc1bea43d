"""Results in plain words, for the terminal and for reports alike."""

import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from faketrace.results import (
        Credentials,
        ErrorRates,
        Provenance,
        Rate,
        ScanResult,
        TraceResult,
        TraceStep,
    )

_BIDI_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_STRENGTHS = ((100, "strong"), (10, "moderate"), (2, "weak"))


def printable(text: str) -> str:
    """Spell out control characters, which could forge lines or recolour the screen."""
    return "".join(
        ascii(c)[1:-1]
        if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in _BIDI_CONTROLS
        else c
        for c in text
    )


def sentence(reason: str) -> str:
    return f"{reason[0].upper()}{reason[1:]}."


def clock(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def strength(ratio: float) -> str:
    times = max(ratio, 1 / ratio)
    word = next((word for least, word in _STRENGTHS if times >= least), None)
    if word is None:
        return "favours neither side"
    side, faces = ("for", "manipulated") if ratio > 1 else ("against", "unedited")
    about = f"{float(f'{times:.2g}'):,.0f}"
    return f"{word}, {side} manipulation (a score {about} times likelier in {faces} faces)"


def scope(result: "ScanResult") -> str:
    """How much was looked at."""
    counts = []
    if count := len(result.faces):
        counts.append(f"{result.faces_assessed} of {count} face{'s' * (count > 1)} assessed")
    if result.covered_s is not None:
        counts.append(f"{result.frames_analysed} frames analysed over {clock(result.covered_s)}")
    return "; ".join(counts)


def scan_error_rates(rates: "ErrorRates") -> str:
    return (
        f"At this threshold the detector called {rates.false_alarm_rate:.2%} of "
        f"{rates.authentic_faces:,} unedited validation faces manipulated "
        f"({rates.worst_false_alarm_rate:.1%} of the hardest kind), and caught "
        f"{rates.detection_rate:.0%} of {rates.manipulated_faces:,} fakes "
        "of kinds it was trained on."
    )


def trace_limits(result: "TraceResult") -> str:
    text = f"This tracer knows only these editors: {', '.join(result.known_editors)}."
    if rates := result.error_rates:
        text += (
            f" In validation it reported a chain for {_count(rates.unedited)} unedited faces, "
            f"{_count(rates.other_tools)} changed by other tools, and "
            f"{_count(rates.known_editors)} changed by these."
        )
    return text


def _count(rate: "Rate") -> str:
    return f"{rate.count:,} of {rate.of:,}"


def order(index: int, step: "TraceStep") -> str:
    """What is known of a step's place, counting steps from 1."""
    unknown = [earlier for earlier in range(index) if earlier not in step.after]
    claims = (("after", step.after), ("before or after", unknown))
    return "; ".join(f"{word} {', '.join(str(i + 1) for i in at)}" for word, at in claims if at)


def ai_declaration(provenance: "Provenance | None") -> str:
    if not provenance or not provenance.declares_ai:
        return ""
    extent = "partly made or edited" if provenance.declares_ai == "partly" else "made"
    return f"This file declares itself {extent} with AI ({'; '.join(provenance.declared_in)})."


def credentials(found: "Credentials") -> str:
    if found.state == "remote":
        return "stored on the web, and not fetched"
    if found.state != "valid":
        state = "invalid" if found.state == "invalid" else "could not be looked for or read"
        return f"{state} ({', '.join(found.problems)})"
    trust = "a trusted signer" if found.signer_trusted else "who is not on a trust list"
    return f"valid, signed by {found.signer or 'an unnamed signer'}, {trust}"
