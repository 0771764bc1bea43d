"""`faketrace evaluate`, in Python. It needs no extra unless it draws plots."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import get_args

from faketrace.base.inputs import AnyPath
from faketrace.bundle import TRACE_ROLES, Bundle, Role, open_bundles
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.errors import OptionError
from faketrace.lab.datasets.leaks import held_out
from faketrace.lab.datasets.manifest import Split
from faketrace.lab.datasets.progress import Meter, untracked
from faketrace.lab.datasets.selection import Selection
from faketrace.lab.detector.evaluate import evaluate_detector, evaluate_predictions
from faketrace.lab.detector.evaluation.figures import Evaluation
from faketrace.lab.imaging.other_tools import OtherTool
from faketrace.lab.tracer.chain_store import is_for_tracer
from faketrace.lab.tracer.evaluate import evaluate_tracer
from faketrace.lab.tracer.evaluation.cases import list_cases
from faketrace.lab.tracer.evaluation.figures import TraceEvaluation
from faketrace.lab.tracer.recipe import TracerRecipe


def evaluate(
    data: AnyPath,
    *,
    also: Iterable[AnyPath] = (),
    splits: Sequence[Split] = (),
    sources: Sequence[str] = (),
    limit: int | None = None,
    skip_trained: bool = False,
    models: Iterable[AnyPath] = (),
    predictions: AnyPath | None = None,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    robustness: bool = False,
    output: AnyPath | None = None,
    record: bool = False,
    progress: Meter = untracked,
) -> Evaluation | TraceEvaluation:
    """Measure a detector, another tool's `predictions`, or a tracer, on labelled files.

    The arguments are the command's options, and the result's attributes are its JSON's fields.
    """
    folders, models = [Path(data), *map(Path, also)], [*map(Path, models)]
    if predictions and (robustness or models or skip_trained):
        raise OptionError("--predictions cannot go with --robustness, --model or --skip-trained")
    role: Role = "tracer" if not predictions and is_for_tracer(folders[0], models) else "detector"
    if len(folders) > 1 and role != "tracer":
        raise OptionError("--also is for tracers")
    measured = next((b for b in map(Bundle.open, models) if b.card.role == role), None)
    if record and not measured:
        raise OptionError(f"--record writes to the card of a {role} given with --model")
    out = _new_folder(Path(output)) if output else None
    selection = Selection(splits, sources, limit, skip_trained)

    figures: Evaluation | TraceEvaluation
    if role == "tracer":
        tracer = open_bundles(models, TRACE_ROLES)["tracer"]
        tools = get_args(OtherTool) if robustness else ()
        harmless = TracerRecipe.model_validate(tracer.card.recipe).harmless
        cases = list_cases(folders, selection, tools, harmless)
        figures = evaluate_tracer(
            progress(held_out(cases, tracer.groups(), skip_trained), "pictures"), models
        )
    elif predictions:
        figures = evaluate_predictions(folders[0], selection, Path(predictions), out)
    else:
        figures = evaluate_detector(
            folders[0], selection, models, false_alarm_rate, robustness, out, progress
        )
    if out:
        (out / "figures.json").write_text(figures.model_dump_json(indent=2) + "\n", "utf-8")
    if record and measured:
        # Failures hold paths, which a card that is passed on should not.
        stored = figures.model_dump(mode="json", exclude={"failures"}, exclude_none=True)
        measured.with_evaluation(stored, figures.misses())
    return figures


def _new_folder(output: Path) -> Path:
    import_module("faketrace.lab.detector.evaluation.plots")  # to fail early without the extra
    if output.exists() and any(output.iterdir()):
        raise OptionError(f"--output {output} is not empty; name a new folder")
    output.mkdir(parents=True, exist_ok=True)
    return output
