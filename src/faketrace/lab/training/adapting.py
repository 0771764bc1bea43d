"""Fitting a recipe to a store and to the options of one run."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from faketrace.errors import DataError
from faketrace.lab.data.chain_store import ChainStore
from faketrace.lab.data.store import Store
from faketrace.lab.recipe import RECIPE, Recipe
from faketrace.vocabulary import MAX_EDITORS, MAX_STEPS


def adapt(
    recipe: Recipe,
    store: Store | ChainStore,
    sources: Sequence[str] = (),
    steps: int | None = None,
    batch_size: int | None = None,
) -> Recipe:
    """`sources` replaces the recipe's. Those without weights get the square root of their size."""
    settings: dict[str, Any] = recipe.model_dump()
    schedule = settings["schedule"]
    if steps:
        schedule["warmup_steps"] = schedule["warmup_steps"] * steps // schedule["steps"]
        schedule["average_steps"] = schedule["average_steps"] * steps // schedule["steps"]
        schedule["steps"] = steps
    schedule["batch_size"] = batch_size or schedule["batch_size"]
    if isinstance(store, ChainStore):
        _fit_to_chains(settings, store, sources)
    else:
        _fit_to_faces(settings, store, sources)
    return RECIPE.validate_python(settings)


def _fit_to_chains(settings: dict[str, Any], store: ChainStore, sources: Sequence[str]) -> None:
    steps = [step for _, chain in store.chains for step in chain.steps]
    used = Counter(step.editor for step in steps)
    redrew = Counter(step.editor for step in steps if step.redraws)
    redrawing = [editor for editor in used if redrew[editor] > used[editor] / 2]
    for key, found in (("editors", used), ("redrawing", redrawing)):
        settings[key] = list(dict.fromkeys([*settings[key], *sorted(found)]))
    longest = max(len(chain.steps) for _, chain in store.chains)
    if len(settings["editors"]) > MAX_EDITORS or longest > MAX_STEPS:
        raise DataError(f"a tracer can know {MAX_EDITORS} editors and {MAX_STEPS} steps at most")
    settings["max_steps"] = max(settings["max_steps"], longest)
    if store.faces:
        _fit_to_faces(settings, store.faces, sources)
    elif sources:
        raise DataError("--source needs a store of faces beside the chains")
    else:
        settings["sources"] = {}


def _fit_to_faces(settings: dict[str, Any], store: Store, sources: Sequence[str]) -> None:
    real, fake = store.sources(fake=False), store.sources(fake=True)
    if unknown := set(sources) - real.keys() - fake.keys():
        have = ", ".join(sorted(real | fake))
        raise DataError(f"{store.folder} has no train pictures from {min(unknown)}; it has {have}")
    tables = (
        [(settings, fake), (settings["blends"], real)]
        if "blends" in settings
        else [(settings, real)]
    )
    for table, sizes in tables:
        if sources or not table["sources"]:
            chosen = [name for name in sorted(sizes) if not sources or name in sources]
            if not chosen:
                kind = "fake" if sizes is fake else "real"
                raise DataError(
                    f"{store.folder} has no {kind} train pictures in the sources chosen"
                )
            table["sources"] = {name: round(sizes[name] ** 0.5, 2) for name in chosen}
