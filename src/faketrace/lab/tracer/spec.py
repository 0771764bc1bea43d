"""The tracer, as the engine sees it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from faketrace.bundle import Bundle
from faketrace.defaults import OWN_EDITORS
from faketrace.errors import DataError
from faketrace.lab.engine import runs
from faketrace.lab.engine.export import Trained, blank_pictures, to_onnx, write_bundle
from faketrace.lab.engine.objective import Objective, as_tensors
from faketrace.lab.engine.spec import Spec, Validation
from faketrace.lab.tracer.batches import TracerBatches
from faketrace.lab.tracer.chain_store import ChainStore
from faketrace.lab.tracer.objective import TracerObjective
from faketrace.lab.tracer.recipe import TracerRecipe
from faketrace.tracing.vocabulary import MAX_EDITORS, MAX_STEPS

MIN_VAL_CHAINS = 30
_VAL_BATCHES, _VAL_BATCH_SIZE = 8, 32


class TracerSpec(Spec[TracerRecipe]):
    recipe_class = TracerRecipe
    recipes = Path(__file__).with_name("recipes")
    optional_layers = ("backbone.blurred", "overlap_reader", "trace_map", "stand_in")

    def objective(self, pretrained: bool) -> TracerObjective:
        return TracerObjective(self.recipe, pretrained)

    def start(self, weights: Path | None) -> Objective:
        objective = super().start(weights)
        if weights and (reader := objective.network.part_reader):
            reader.level_new_editors(len(self._editors_of(weights)), len(self.recipe.editors))
        return objective

    def _editors_of(self, weights: Path) -> Sequence[str]:
        """A file of weights does not list them."""
        if weights.is_dir():
            return TracerRecipe.model_validate(runs.read_record(weights).recipe).editors
        return OWN_EDITORS if weights == self.shipped_weights() else self.recipe.editors

    def open_store(self, folders: Sequence[Path]) -> ChainStore:
        return ChainStore(folders)

    def fitted(self, store: ChainStore, sources: Sequence[str]) -> TracerRecipe:
        recipe = self.recipe
        steps = [step for _, chain in store.chains for step in chain.steps]
        steps = [step for step in steps if step.editor not in recipe.unnamed + recipe.harmless]
        used = Counter(step.editor for step in steps)
        redrew = Counter(step.editor for step in steps if step.redraws)
        redrawing = [editor for editor in used if redrew[editor] > used[editor] / 2]
        editors = tuple(dict.fromkeys([*recipe.editors, *sorted(used)]))
        longest = max(len(chain.steps) for _, chain in store.chains)
        if len(editors) > MAX_EDITORS or longest > MAX_STEPS:
            raise DataError(
                f"a tracer can know {MAX_EDITORS} editors and {MAX_STEPS} steps at most"
            )
        if sources and not store.faces:
            raise DataError("--source needs a store of faces beside the chains")
        return recipe.changed(
            editors=editors,
            redrawing=tuple(dict.fromkeys([*recipe.redrawing, *sorted(redrawing)])),
            max_steps=max(recipe.max_steps, longest),
            sources=super().fitted(store.faces, sources).sources if store.faces else {},
        )

    def groups(self, store: ChainStore) -> set[str]:
        return store.groups() | (super().groups(store.faces) if store.faces else set())

    def repositories(self, store: ChainStore) -> dict[str, list[str]]:
        chains: dict[str, list[str]] = {folder.resolve().name: [] for folder in dict(store.chains)}
        return chains | (super().repositories(store.faces) if store.faces else {})

    def validate(self, objective: Objective, store: ChainStore) -> Validation | None:
        """The loss on `val` chains, always drawn alike."""
        recipe = self.recipe
        chains = [
            (folder, chain)
            for folder, chain in store.val_chains
            if chain.group not in objective.inherited and len(chain.steps) <= recipe.max_steps
            if all(step.editor in recipe.editors for step in chain.steps)
        ]
        if len(chains) < MIN_VAL_CHAINS:
            return None
        batches = TracerBatches(recipe.changed(other_share=0), store.with_chains(chains))
        rng, device, totals = np.random.default_rng(0), objective.network.places.device, []
        for _ in range(_VAL_BATCHES):
            losses = objective(as_tensors(batches.draw(rng, _VAL_BATCH_SIZE), device), 0)
            totals.append(sum(loss.item() for loss in losses.values()))
        return Validation(fmean(totals), {"loss": fmean(totals)})

    def export(self, trained: Trained, out: Path) -> Bundle:
        side = self.recipe.side_px
        example = {
            "pixels": blank_pictures(side),
            "reference": blank_pictures(side),
            "has_reference": torch.ones(2).bool(),
        }
        graph = to_onnx(trained.objective.network, example)
        vocabulary = self.recipe.vocabulary().model_dump(mode="json")
        return write_bundle(out, graph, trained, side_px=side, vocabulary=vocabulary)
