"""Muon (Jordan et al. 2024), with which a network trained from scratch needs fewer examples.

Torch's own takes no convolutions. timm's keeps flags in its state, which a checkpoint of plain
tensors cannot hold.
"""

from typing import Any

import torch
from torch import Tensor

from faketrace.lab.engine.hardware import has_bfloat16

_MOMENTUM = 0.93
_ADAM_RMS = 0.3  # of an update, so that one learning rate suits both kinds of step
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.AdamW):
    """Weight matrices move along their orthogonalised momentum; the rest as under AdamW."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for p in group["params"]:
                if p.ndim < 2 or p.grad is None:
                    continue
                state = self.state[p]
                if not state:  # AdamW looks for a `step` in any state that it loads
                    state |= {"momentum": torch.zeros_like(p), "step": torch.zeros(())}
                momentum = state["momentum"].lerp_(p.grad, 1 - _MOMENTUM)
                update = _orthogonalised(p.grad.lerp(momentum, _MOMENTUM).flatten(1))
                rate = group["lr"] * _ADAM_RMS * max(update.shape) ** 0.5
                p.mul_(1 - group["lr"] * group["weight_decay"]).sub_(
                    update.view(p.shape), alpha=rate
                )
                p.grad = None
        return super().step(closure)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T.contiguous()
    x, (a, b, c) = matrix / (matrix.norm() + 1e-7), _NEWTON_SCHULZ
    if has_bfloat16(matrix.device.type):
        x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float().contiguous()
