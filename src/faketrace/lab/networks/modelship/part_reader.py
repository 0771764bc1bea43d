"""Beyond the paper: a token for each facial part, taught by the chains' masks."""

from typing import NamedTuple

from torch import Tensor, nn

from faketrace.tracing.vocabulary import MAX_EDITORS, PARTS

EDITOR_CLASSES = MAX_EDITORS + 1
"""None, and each editor."""
REDRAW_CLASSES = 3
"""How often the picture was redrawn since: never, once, more."""


class PartReading(NamedTuple):
    tokens: Tensor
    """(B, parts, width)."""
    places: Tensor
    """(B, parts, cells): the log of each cell's share in each part."""
    of_cells: Tensor
    """(B, editor and redraw classes, cells)."""
    of_parts: Tensor
    """(B, editor and redraw classes, parts)."""


class PartReader(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        classes = EDITOR_CLASSES + REDRAW_CLASSES
        self.cells = nn.Conv2d(channels, len(PARTS) + classes, 1)
        self.token = nn.Sequential(nn.Linear(channels, width), nn.LayerNorm(width))
        self.names = nn.Embedding(len(PARTS), width)
        self.modes = nn.Embedding(2, width)
        self.parts = nn.Linear(width, classes)

    def forward(self, fine: Tensor, has_reference: Tensor) -> PartReading:
        logits = self.cells(fine).flatten(2).float()
        places = logits[:, : len(PARTS)].log_softmax(dim=2)
        tokens = self.token(places.exp() @ fine.flatten(2).transpose(1, 2))
        of_parts = self.parts(tokens).float().transpose(1, 2)
        tokens = tokens + self.names.weight + self.modes(has_reference.long())[:, None]
        return PartReading(tokens, places, logits[:, len(PARTS) :], of_parts)
