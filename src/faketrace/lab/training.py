"""Training and exporting any model of the catalogue."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from faketrace.base.inputs import AnyPath
from faketrace.bundle import CARD, Bundle
from faketrace.errors import DataError
from faketrace.lab.catalogue import parse_recipe, read_stages, spec_of
from faketrace.lab.engine import hardware, loop, runs
from faketrace.lab.engine.adapting import rescheduled
from faketrace.lab.engine.export import Trained
from faketrace.lab.engine.recipe import Recipe
from faketrace.lab.engine.weights import save_weights


def train_recipe(
    recipe: AnyPath,
    store: AnyPath,
    run: AnyPath,
    *,
    also: Iterable[AnyPath] = (),
    sources: Sequence[str] = (),
    steps: int | None = None,
    batch_size: int | None = None,
    weights: AnyPath | None = None,
    processes: int | None = 1,
    device: str = "auto",
) -> Iterator[loop.Progress]:
    """`faketrace train`: each stage in turn, yielding after every checkpoint.

    More than one process, or None for as many as suit, runs the calling script again in each.
    """
    given, folders = read_stages(os.fspath(recipe)), [Path(store), *map(Path, also)]
    opened = spec_of(next(iter(given.values()))).open_store(folders)
    total, stages = sum(stage.schedule.steps for stage in given.values()), {}
    for name, stage in given.items():
        share = steps and max(1, round(steps * stage.schedule.steps / total))
        stages[name] = adapt(stage, opened, sources, share, batch_size)
        # A source that the last stage lacks should not show only after the first has run.
        spec_of(stages[name]).groups(opened)
    sizes = [stage.schedule.batch_size for stage in stages.values()]
    processes = processes or hardware.count_processes(device, sizes)

    start = Path(weights) if weights else None
    words = ["faketrace", "train", Path(recipe).name, "STORE", "RUN"]
    options = [
        ("processes", processes),
        *(("source", name) for name in sources),
        *(("also", folder.name) for folder in folders[1:]),
        ("steps", steps),
        ("batch-size", batch_size),
        ("weights", start and start.name),
    ]
    words += [word for name, value in options if value for word in (f"--{name}", str(value))]
    for number, (name, stage) in enumerate(stages.items(), 1):
        folder = Path(run) if number == len(stages) else Path(run, runs.STAGES, str(number))
        reports = train(
            stage,
            opened,
            folder,
            command=shlex.join(words),
            weights=start,
            processes=processes,
            device=device,
        )
        yield from (replace(done, stage=name if len(stages) > 1 else "") for done in reports)
        start = folder


def adapt(
    recipe: Recipe,
    store: Any,
    sources: Sequence[str] = (),
    steps: int | None = None,
    batch_size: int | None = None,
) -> Recipe:
    """The recipe, fitted to a store and to the options of one run."""
    recipe = recipe.changed(schedule=rescheduled(recipe.schedule, steps, batch_size))
    return spec_of(recipe).fitted(store, sources)


def train(recipe: Recipe, store: Any, run: Path, **options: Any) -> Iterator[loop.Progress]:
    """One stage, already fitted to its store. `options` are those of `loop.train`."""
    return loop.train(spec_of(recipe), store, run, **options)


def export(run: AnyPath, out: AnyPath, weights: AnyPath | None = None) -> Bundle:
    """Write the run's result as a bundle in the new folder `out`.

    `weights` names a safetensors file for the torch network, in float16 and not compacted.
    """
    run, out = Path(run), Path(out)
    if (out / CARD).exists():
        raise DataError(f"{out} already holds a model; name a new folder")
    record = runs.read_record(run)
    spec = spec_of(parse_recipe(record.recipe, run))
    objective = spec.objective(pretrained=False)
    steps = runs.load_result(run, objective)
    bundle = spec.export(Trained(record, objective, steps), out)
    if weights:
        save_weights(Path(weights), objective.network, record.groups)
    return bundle
