"""Training the tracer."""

import torch
from torch import Tensor
from torch.nn import functional as F

from faketrace.lab.data.chain_store import ChainStore
from faketrace.lab.data.tracer_batches import TracerBatches
from faketrace.lab.networks.modelship.part_reader import (
    EDITOR_CLASSES,
    REDRAW_CLASSES,
    PartReading,
)
from faketrace.lab.networks.modelship.tracer import TracerNetwork
from faketrace.lab.recipe import TracerRecipe
from faketrace.lab.training.objective import Objective
from faketrace.tracing.vocabulary import OTHER

_CLASSES = [EDITOR_CLASSES, REDRAW_CLASSES]
_EDITED_CELL_WEIGHT = 5.0


class TracerObjective(Objective):
    def __init__(self, recipe: TracerRecipe, pretrained: bool) -> None:
        super().__init__()
        self.recipe = recipe
        self.network = TracerNetwork(recipe, pretrained)

    def batches(self, store: ChainStore) -> TracerBatches:
        return TracerBatches(self.recipe, store)

    def forward(self, batch: dict[str, Tensor], step: int) -> dict[str, Tensor]:
        memory = self.network.read(batch["pixels"], batch["reference"], batch["has_reference"])
        tokens, has_chain = batch["tokens"], batch["kind"] != OTHER
        logits = self.network.next_tokens(tokens[:, None, :-1], memory)[:, 0].transpose(1, 2)
        surprise = F.cross_entropy(logits, tokens[:, 1:], reduction="none").mean(dim=1)
        kinds = self.network.kinds(memory)
        self.measures["kind_accuracy"] = (kinds.argmax(1) == batch["kind"]).float().mean().item()
        losses = {
            "sequence": (surprise * has_chain).mean(),
            "kind": 0.5 * F.cross_entropy(kinds, batch["kind"]),
        }
        return losses | (_part_losses(memory.parts, batch) if memory.parts else {})


def _part_losses(reading: PartReading, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """A mask says where a part is, what edited it, and how often it has been redrawn since."""
    regions, has_masks = batch["regions"].flatten(2), batch["has_masks"]
    area = regions.sum(dim=2)
    places = -((regions * reading.places).sum(dim=2) / area.clamp(min=1e-3)).sum()
    places = places / (area > 0).sum().clamp(min=1) - area[area > 0].log().mean().nan_to_num()
    rest = (1 - regions.sum(dim=1, keepdim=True)).clamp(min=0)
    # The last of each row of labels is for the cells outside every mask.
    cover = torch.cat([_EDITED_CELL_WEIGHT * regions, rest], dim=1)
    cells = parts = torch.zeros((), device=regions.device)
    for name, count, of_cells, of_parts in zip(
        ("editors", "redraws"),
        _CLASSES,
        reading.of_cells.split(_CLASSES, dim=1),
        reading.of_parts.split(_CLASSES, dim=1),
        strict=True,
    ):
        wanted = (F.one_hot(batch[name], count).float().transpose(1, 2) @ cover).float()
        wrong = -(wanted * of_cells.log_softmax(dim=1)).sum(dim=1).mean(dim=1)
        cells = cells + (wrong * has_masks).mean()
        wrong = F.cross_entropy(of_parts, batch[name][:, :-1], reduction="none").mean(dim=1)
        parts = parts + (wrong * has_masks).mean()
    return {"places": 0.2 * places, "cells": cells, "parts": parts}
