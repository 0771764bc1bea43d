"""Beyond the paper: tokens for the facial parts and for where they meet, taught by masks."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faketrace.results.common import Part
from faketrace.tracing.vocabulary import MAX_EDITORS

EDITOR_CLASSES = MAX_EDITORS + 1
"""None, and each editor."""
REDRAW_CLASSES = 3
"""How often the picture was redrawn since: never, once, more."""
NEIGHBOURS: tuple[tuple[Part, Part], ...] = (
    ("eyes", "eyebrows"),
    ("eyes", "nose"),
    ("eyebrows", "nose"),
    ("nose", "mouth"),
)
"""The parts whose masks can overlap."""


class PartReading(NamedTuple):
    tokens: Tensor
    """(B, parts, width)."""
    places: Tensor
    """(B, parts, cells): the log of each cell's share in each part."""
    of_cells: Tensor
    """(B, classes, cells)."""
    of_parts: Tensor
    """(B, classes, parts)."""


class PartReader(nn.Module):
    """Finds `count` regions, pools a token from each, and classifies each and every cell."""

    def __init__(self, channels: int, width: int, count: int, classes: int) -> None:
        super().__init__()
        self._count = count
        self.cells = nn.Conv2d(channels, count + classes, 1)
        self.token = nn.Sequential(nn.Linear(channels, width), nn.LayerNorm(width))
        self.names = nn.Embedding(count, width)
        self.modes = nn.Embedding(2, width)
        self.parts = nn.Linear(width, classes)

    @torch.no_grad()
    def level_new_editors(self, known: int, editors: int) -> None:
        """Start each editor after the `known` ones as their average.

        Training has ruled the spare classes out so firmly that undoing it would wreck the CNN.
        """
        for layer, first in ((self.cells, self._count + 1), (self.parts, 1)):
            for values in layer.parameters():
                values[first + known : first + editors] = values[first : first + known].mean(dim=0)

    def forward(self, fine: Tensor, has_reference: Tensor) -> PartReading:
        logits = self.cells(fine).flatten(2).float()
        places = logits[:, : self._count].log_softmax(dim=2)
        tokens = self.token(places.exp() @ fine.flatten(2).transpose(1, 2))
        of_parts = self.parts(tokens).float().transpose(1, 2)
        tokens = tokens + self.names.weight + self.modes(has_reference.long())[:, None]
        return PartReading(tokens, places, logits[:, self._count :], of_parts)
