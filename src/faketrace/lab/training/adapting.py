"""Fitting a recipe to a store and to the options of one run."""

from collections.abc import Sequence
from typing import Any

from faketrace.errors import DataError
from faketrace.lab.data.store import Store
from faketrace.lab.recipe import RECIPE, Recipe


def adapt(
    recipe: Recipe,
    store: Store,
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
    return RECIPE.validate_python(settings)
