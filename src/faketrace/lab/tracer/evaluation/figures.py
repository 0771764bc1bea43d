"""A tracer's figures on cases whose history is known."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from faketrace.lab.measures.metrics import Estimate, share
from faketrace.lab.tracer.evaluation import sequences
from faketrace.lab.tracer.evaluation.cases import Case
from faketrace.results.common import Frozen, ModelInfo
from faketrace.results.trace import Outcome
from faketrace.tracing.vocabulary import Edit


class ChainFigures(Frozen):
    ada_acc: float
    ada_acc_ceiling: float
    strict_match: float
    strict_match_ceiling: float
    fixed_acc: float
    all_right: Estimate
    """Every editor and part right, and the order wherever it can be known."""
    missed: Estimate | None
    """Of the edited chains, those that came back `no_edit_found`."""
    mean_confidence: float | None
    steps_right: float | None
    """Of the steps reported; calibrated confidences have this mean."""
    orders_right: float | None
    """Of the claims in `after` between two right steps."""


class TraceRow(Frozen):
    set: str
    reference: bool
    count: int
    outcomes: dict[Outcome, int]
    chains: ChainFigures | None


class TraceEvaluation(Frozen):
    format_version: Literal[1] = 1
    models: tuple[ModelInfo, ...]
    calibrated: bool
    """If not, the likeliest chain always stands, as in the paper."""
    rows: list[TraceRow]
    failures: Sequence[str] = ()
    """The pictures that are missing or cannot be read, each with the cause."""

    def misses(self) -> list[str]:
        """The sets in which most chains were not all right."""
        return [
            f"{row.set} {'with' if row.reference else 'without'} a reference: "
            f"{row.chains.all_right.value:.0%} of chains all right"
            for row in self.rows
            if row.chains and row.chains.all_right.value < 0.5
        ]


@dataclass(frozen=True)
class Trace:
    outcome: Outcome
    edits: tuple[Edit, ...] = ()
    confidences: tuple[float, ...] = ()
    after: tuple[tuple[int, ...], ...] = ()


def summarise(answers: Iterable[tuple[Case, bool, Trace]]) -> list[TraceRow]:
    """A row for each set, with a reference and without."""
    sets: dict[tuple[str, bool], list[tuple[Case, Trace]]] = defaultdict(list)
    for case, paired, trace in answers:
        for name in case.sets:
            sets[name, paired].append((case, trace))
    return [
        TraceRow(
            set=name,
            reference=paired,
            count=len(found),
            outcomes=Counter(trace.outcome for _, trace in found),
            chains=_chain_figures(found) if found[0][0].labels else None,
        )
        for (name, paired), found in sets.items()
    ]


def _chain_figures(found: list[tuple[Case, Trace]]) -> ChainFigures:
    chains = [(case.steps or (), trace) for case, trace in found]
    pairs = [
        (tuple(step.editor for step in steps), tuple(edit.editor for edit in trace.edits))
        for steps, trace in chains
    ]
    ada_ceiling, strict_ceiling = sequences.ceilings((s for s, _ in chains), found[0][0].labels)
    edited = [trace.outcome for steps, trace in chains if steps]
    steps_right, orders_right = [], []
    for steps, trace in chains:
        truth = [step.edit for step in steps]
        steps_right += [edit in truth for edit in trace.edits]
        for later, after in zip(trace.edits, trace.after, strict=False):
            claims = (trace.edits[i] for i in after if {trace.edits[i], later} <= set(truth))
            orders_right += [truth.index(earlier) < truth.index(later) for earlier in claims]
    return ChainFigures(
        ada_acc=round(sequences.ada_acc(pairs), 4),
        ada_acc_ceiling=round(ada_ceiling, 4),
        strict_match=round(sequences.strict_match(pairs), 4),
        strict_match_ceiling=round(strict_ceiling, 4),
        fixed_acc=round(sequences.fixed_acc(pairs), 4),
        all_right=share(sum(sequences.is_right(s, t.edits) for s, t in chains), len(chains)),
        missed=share(edited.count("no_edit_found"), len(edited)) if edited else None,
        mean_confidence=_mean([value for _, trace in chains for value in trace.confidences]),
        steps_right=_mean(steps_right),
        orders_right=_mean(orders_right),
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(float(np.mean(values)), 4) if values else None
