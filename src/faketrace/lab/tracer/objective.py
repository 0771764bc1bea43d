"""Training the tracer."""

import torch
from torch import Tensor
from torch.nn import functional as F

from faketrace.lab.engine.objective import Objective
from faketrace.lab.tracer.batches import TracerBatches
from faketrace.lab.tracer.chain_store import ChainStore
from faketrace.lab.tracer.network.baselines import build_tracer
from faketrace.lab.tracer.network.part_reader import EDITOR_CLASSES, REDRAW_CLASSES, PartReading
from faketrace.lab.tracer.recipe import TracerRecipe
from faketrace.tracing.vocabulary import OTHER

_CLASSES = [EDITOR_CLASSES, REDRAW_CLASSES]
_EDITED_CELL_WEIGHT = 5.0


class TracerObjective(Objective):
    def __init__(self, recipe: TracerRecipe, pretrained: bool) -> None:
        super().__init__()
        self.recipe = recipe
        self.network = build_tracer(recipe, pretrained)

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
        losses |= _part_losses(memory.parts, batch) if memory.parts else {}
        return losses | (_overlap_losses(memory.overlaps, batch) if memory.overlaps else {})


def _place_loss(reading: PartReading, regions: Tensor) -> Tensor:
    """Near zero when each token is pooled evenly from its region."""
    present = regions.sum(dim=2) > 0
    wanted = F.normalize(regions[present], p=1, dim=1)
    return (
        0.2
        * F.kl_div(reading.places[present], wanted, reduction="sum")
        / present.sum().clamp(min=1)
    )


def _overlap_losses(reading: PartReading, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Where two masks overlap, the later edit's outline cuts across the earlier one."""
    overlaps, second_is_later = batch["overlaps"].flatten(2), batch["second_is_later"].float()
    present = overlaps.sum(dim=2) > 0
    of_cells = F.binary_cross_entropy_with_logits(
        reading.of_cells, second_is_later[..., None].expand_as(overlaps), overlaps, reduction="sum"
    )
    of_pairs = F.binary_cross_entropy_with_logits(
        reading.of_parts.diagonal(dim1=1, dim2=2), second_is_later, present.float(), reduction="sum"
    )
    return {
        "overlap_places": 0.5 * _place_loss(reading, overlaps),
        "overlap_cells": of_cells / overlaps.sum().clamp(min=1),
        "overlap_order": 0.5 * of_pairs / present.sum().clamp(min=1),
    }


def _as_shares(labels: Tensor, count: int) -> Tensor:
    """(B, count, labels). The label `count`, an unknown tool, is every editor alike.

    Taught by the kind of face alone, the CNN is slow to learn what sets such tools apart.
    """
    shares = F.one_hot(labels, count + 1).float().transpose(1, 2)
    return torch.cat([shares[:, :1], shares[:, 1:-1] + shares[:, -1:] / (count - 1)], dim=1)


def _part_losses(reading: PartReading, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """A mask says where a part is, what edited it, and how often it has been redrawn since."""
    regions, has_masks = batch["regions"].flatten(2), batch["has_masks"]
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
        labels = _as_shares(batch[name], count)
        wrong = -((labels @ cover).float() * of_cells.log_softmax(dim=1)).sum(dim=1).mean(dim=1)
        cells = cells + (wrong * has_masks).mean()
        wrong = F.cross_entropy(of_parts, labels[..., :-1], reduction="none").mean(dim=1)
        parts = parts + (wrong * has_masks).mean()
    return {"places": _place_loss(reading, regions), "cells": cells, "parts": parts}
