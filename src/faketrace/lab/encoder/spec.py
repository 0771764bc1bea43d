"""The encoder, as the engine sees it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from faketrace.bundle import BASE, ENCODER, Bundle, open_bundles
from faketrace.errors import DataError, OptionError
from faketrace.lab.datasets.store import Store
from faketrace.lab.encoder import base
from faketrace.lab.encoder.graph import to_onnx
from faketrace.lab.encoder.objective import EncoderObjective
from faketrace.lab.encoder.recipe import Draw, EncoderRecipe
from faketrace.lab.encoder.validation import areas
from faketrace.lab.engine.adapting import source_weights
from faketrace.lab.engine.export import Trained, write_bundle
from faketrace.lab.engine.objective import Objective
from faketrace.lab.engine.spec import Spec, Validation


class EncoderSpec(Spec[EncoderRecipe]):
    recipe_class = EncoderRecipe
    recipes = Path(__file__).with_name("recipes")
    optional_layers = ("taught",)

    def objective(self, pretrained: bool) -> EncoderObjective:
        return EncoderObjective(self.recipe)

    def fitted(self, store: Store, sources: Sequence[str]) -> EncoderRecipe:
        """A recipe without draws gets one for each kind of fake in the store."""
        if self.recipe.draws:
            if sources:
                raise OptionError("this recipe names its sources in its draws; leave --source out")
            return self.recipe
        if not self.recipe.teaches:
            raise DataError("an encoder's recipe needs draws, unless it teaches")
        fakes = source_weights(self.recipe.sources, store, sources, fake=True)
        rows = store.pictures[store.pictures["fake"] & (store.pictures["split"] == "train")]
        by_kind: dict[str, dict[str, float]] = {}
        for source, kind in sorted(set(rows[["source", "kind"]].tolist())):
            if source in fakes:
                by_kind.setdefault(kind or "unnamed", {})[source] = fakes[source]
        draws = {
            kind: Draw.model_validate({"share": sum(own.values()), "head": kind, "sources": own})
            for kind, own in by_kind.items()
        }
        reals = source_weights({}, store, sources, fake=False)
        return self.recipe.changed(draws=draws, authentic={"stills": reals})

    def sources(self) -> set[str]:
        recipe = self.recipe
        tables = list(recipe.authentic.values())
        for draw in recipe.draws.values():
            tables += [recipe.sources_of(draw), draw.donors]
        return {source for table in tables for source in table}

    def validate(self, objective: Objective, store: Store) -> Validation | None:
        """On left-out sources, since an encoder soon knows its own by heart."""
        found = {} if self.recipe.teaches else areas(objective.network, self.recipe, store)
        return Validation(1 - fmean(found.values()), found) if found else None

    def export(self, trained: Trained, out: Path) -> Bundle:
        """A whole detector: the shipped multi-attention network, with this encoder inside."""
        recipe = self.recipe
        frozen = base.serialised(recipe.backbone, recipe.blocks)
        encoder = write_bundle(
            out / ENCODER,
            to_onnx(trained.objective.network, frozen, recipe.side_px),
            trained,
            side_px=recipe.side_px,
            crop_scale=recipe.crop_scale,
            base_sha256=hashlib.sha256(frozen).hexdigest(),
        )
        encoder.write(BASE, frozen)
        detector = open_bundles(roles=["detector"])["detector"].copy_to(out, with_encoder=False)
        return detector.with_evaluation(None)
