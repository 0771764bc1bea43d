"""The Modelship paper's two tables, with every row trained on as many examples.

Prints a Markdown table. Run again on the same folder, it resumes.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch

from faketrace.bundle import CARD
from faketrace.lab.catalogue import read_recipe
from faketrace.lab.datasets.selection import Selection
from faketrace.lab.engine.hardware import keep_freed_memory
from faketrace.lab.measures.metrics import share
from faketrace.lab.tracer.chain_store import ChainStore
from faketrace.lab.tracer.evaluate import evaluate_tracer
from faketrace.lab.tracer.evaluation.cases import list_cases
from faketrace.lab.tracer.recipe import TracerRecipe
from faketrace.lab.training import adapt, export, train

_ALONE = {"reference_share": 0, "slice_share": 0}
_PLAIN = {"fpn_width": 0, "encoder_layers": 0, "trace_map": False, "head": "classifier"}
ROWS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "MAT": ({}, {}),
    "MC-Cls": (_ALONE, _PLAIN),
    "DRN": (_ALONE, _PLAIN | {"cnn": "dilated"}),
    "DETR": (_ALONE, {"fpn_width": 0, "trace_map": False, "head": "queries"}),
    "Two-Stream": (_ALONE, _PLAIN | {"cnn": "two-stream"}),
    "MAT without trace map": ({}, {"trace_map": False}),
    "MAT without slices": (_ALONE, {}),
    "MAT without slices or trace map": (_ALONE, {"trace_map": False}),
    "MAT without slices, trace map or autoregression": (
        _ALONE,
        {"trace_map": False, "head": "classifier"},
    ),
}
"""What each changes in the paper's recipe, and in its architecture."""


def recipe_of(row: str, recipe: str) -> TracerRecipe:
    settings, (changes, architecture) = read_recipe(recipe).model_dump(), ROWS[row]
    settings["architecture"] |= architecture
    return TracerRecipe.model_validate(settings | changes | {"name": row})


def measure(args: argparse.Namespace, row: str) -> str:
    torch.set_num_threads(1)
    keep_freed_memory()
    folder, store = args.out / row, ChainStore([args.chains])
    recipe = adapt(recipe_of(row, args.recipe), store, (), args.steps, args.batch_size)
    if not (folder / "bundle" / CARD).exists():
        list(train(recipe, store, folder / "run"))
        export(folder / "run", folder / "bundle")
    cases = [case for case in list_cases([args.chains], Selection([args.split])) if case.labels]
    (found,) = evaluate_tracer(cases, [folder / "bundle"]).rows
    assert found.chains
    cells = [row, "yes" if found.reference else "no"]
    # A chain's positions are not independent, so they count as one trial in both intervals.
    for value in (found.chains.ada_acc, found.chains.strict_match):
        around = share(round(value * found.count), found.count)
        cells.append(f"{100 * value:.1f} ({100 * around.low:.0f}-{100 * around.high:.0f})")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chains", type=Path, help="a folder of the paper protocol")
    parser.add_argument("out", type=Path)
    parser.add_argument("--recipe", default="tracer-paper-small", help="that of the row MAT")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--split", default="test", choices=["val", "test"])
    parser.add_argument("--processes", type=int, default=2, help="rows trained at once")
    args = parser.parse_args()
    print("| Method | Reference | Ada-ACC | Strict-Match |\n|---|---|---|---|")
    with ProcessPoolExecutor(args.processes, get_context("spawn")) as pool:
        for line in pool.map(partial(measure, args), ROWS):
            print(line, flush=True)


if __name__ == "__main__":
    main()
