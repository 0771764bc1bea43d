"""A moving average of a network's weights, which is steadier than those of any one step."""

import torch
from torch import Tensor, nn


class WeightAverage:
    def __init__(self, model: nn.Module, steps: int) -> None:
        # Pruning masks and counters are left out: they have no meaningful mean.
        self._live = {name: p for name, p in model.named_parameters() if p.requires_grad} | {
            name: b for name, b in model.named_buffers() if ".running_" in name
        }
        self._steps = steps
        self.state: dict[str, Tensor] = (
            {name: tensor.detach().clone() for name, tensor in self._live.items()} if steps else {}
        )

    @torch.no_grad()
    def update(self, step: int) -> None:
        for name, mean in self.state.items():
            mean.lerp_(self._live[name], 1 / min(step + 1, self._steps))
