"""Measuring a tracer on pictures whose history is known."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from faketrace.base.arrays import Pixels
from faketrace.bundle import TRACE_ROLES, open_bundles
from faketrace.lab.tracer.evaluation.cases import Case, answers
from faketrace.lab.tracer.evaluation.figures import Trace, TraceEvaluation, summarise
from faketrace.runtime import Hardware
from faketrace.tracer import Tracer
from faketrace.tracing.reading import Reader
from faketrace.tracing.vocabulary import Edit


def evaluate_tracer(cases: Iterable[Case], models: Sequence[Path]) -> TraceEvaluation:
    bundles = open_bundles(models, TRACE_ROLES)
    reader, calibrated = Reader(bundles, Hardware(threads=1)), bundles["tracer"].is_calibrated
    ask = through(Tracer(model=models, threads=1)) if calibrated else _likeliest(reader)
    found, failures = answers(cases, reader, ask)
    return TraceEvaluation(
        models=tuple(bundle.info() for bundle in bundles.values()),
        calibrated=calibrated,
        rows=summarise(found),
        failures=failures,
    )


def through(tracer: Tracer) -> Callable[[Pixels, Pixels | None], Trace]:
    def ask(pixels: Pixels, reference: Pixels | None) -> Trace:
        result = tracer.trace(pixels, reference)
        return Trace(
            result.outcome,
            tuple(Edit(step.editor, step.part) for step in result.steps),
            tuple(step.confidence for step in result.steps),
            tuple(step.after for step in result.steps),
        )

    return ask


def _likeliest(reader: Reader) -> Callable[[Pixels, Pixels | None], Trace]:
    def ask(pixels: Pixels, reference: Pixels | None) -> Trace:
        if not (reading := reader.read_largest(pixels, reference)):
            return Trace("not_assessed")
        chain = next(iter(reading.chains))
        return Trace("traced" if chain else "no_edit_found", chain)

    return ask
