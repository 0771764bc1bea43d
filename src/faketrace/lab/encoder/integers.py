"""Products with a frozen 8-bit matrix, forwards and backwards, in integers.

On an x86 CPU they take half the time of float32. Each token is rounded on its own scale, as in the
exported graph, so the adapters also learn around that rounding.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

_MIDDLE = 128


def has_integer_kernels(x: Tensor) -> bool:
    """Under autocast, bfloat16 is about as fast."""
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x.is_cpu and is_x86 and not torch.is_autocast_enabled("cpu")


class _Packed:
    def __init__(self, levels: Tensor, scale: Tensor) -> None:
        """`levels` is (outputs, inputs)."""
        self._weight = torch.ops.onednn.qlinear_prepack(levels.contiguous(), None)
        self._scale, self._zeros = scale, torch.zeros_like(scale, dtype=torch.long)

    def __call__(self, x: Tensor) -> Tensor:
        step = torch.maximum(x.amax(-1, True), -x.amin(-1, True)).clamp(min=1e-30) / 127
        rounded = (x * step.reciprocal()).add_(_MIDDLE + 0.5).byte()
        weight = self._weight, self._scale, self._zeros
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _MIDDLE, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(step)


class IntegerMatrix:
    def __init__(self, levels: Tensor, scale: Tensor) -> None:
        """`levels` is (inputs, outputs), with a `scale` for each output."""
        self._levels, self.scale = levels, scale

    @cached_property
    def forwards(self) -> _Packed:
        return _Packed(self._levels.T, self.scale)

    @cached_property
    def backwards(self) -> _Packed:
        return _Packed(self._levels, torch.ones(len(self._levels)))

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: IntegerMatrix) -> Tensor:
        ctx.matrix = matrix
        return matrix.forwards(x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.backwards(grad * ctx.matrix.scale), None
