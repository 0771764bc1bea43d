"""What the training loop needs to know about a network."""

from abc import ABC, abstractmethod
from typing import Any

from torch import Tensor, nn

from faketrace.lab.data.batches import Batches
from faketrace.lab.data.store import Store


class Objective(nn.Module, ABC):
    network: Any
    """A module with `predict`, the part of it that is exported."""

    @abstractmethod
    def batches(self, store: Store) -> Batches: ...

    @abstractmethod
    def forward(self, batch: dict[str, Tensor], step: int) -> dict[str, Tensor]:
        """Named, weighted losses, which the loop adds up."""
