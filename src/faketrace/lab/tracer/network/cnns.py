"""The CNNs that a tracer can read pictures with. Each gives feature maps, finest first."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faketrace.lab.nn.layers import Backbone, conv_block

STRIDES = (8, 16, 32)
RESIDUE, SMALL_RESNET = "residue", "small-resnet"
"""The names of `ResidueCnn` and `SmallResNet` as backbones."""
_PATCH_PX = 4

# The three filters of the spatial rich model that Luo et al. use.
_SRM = torch.stack(
    [
        F.pad(torch.tensor([[-1, 2, -1], [2, -4, 2], [-1, 2, -1]]) / 4, [1] * 4),
        torch.tensor(
            [
                [-1, 2, -2, 2, -1],
                [2, -6, 8, -6, 2],
                [-2, 8, -12, 8, -2],
                [2, -6, 8, -6, 2],
                [-1, 2, -2, 2, -1],
            ]
        )
        / 12,
        F.pad(torch.tensor([[1, -2, 1]]) / 2, [1, 1, 2, 2]),
    ]
)


class TwoStream(nn.Module):
    """Luo et al. 2021: one backbone on the picture and one on its SRM noise."""

    filters: Tensor

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        self.rgb, self.noise = (single_stream(name, pretrained) for _ in range(2))
        self.channels = [2 * count for count in self.rgb.channels]
        self.register_buffer("filters", _SRM[:, None].repeat(1, 3, 1, 1) / 3, persistent=False)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        noise = F.conv2d(pixels.float().permute(0, 3, 1, 2), self.filters, padding=2).clamp(-3, 3)
        streams = self.rgb(pixels), self.noise(128 + 40 * noise.permute(0, 2, 3, 1))
        return [torch.cat(maps, dim=1) for maps in zip(*streams, strict=True)]


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_block(width, width, 3), nn.Conv2d(width, width, 1, bias=False)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


class ResidueCnn(nn.Module):
    """A small network for faint traces, which ImageNet backbones learned to ignore.

    Beside the picture it reads the picture's fine residue and its difference from a reference,
    both compressed so that one grey level counts and an edge does not drown it.
    """

    def __init__(self, blurred_change: bool) -> None:
        super().__init__()
        self.channels = [80, 112, 128]
        self.stem = nn.Sequential(
            *_patches(planes=4, width=64), conv_block(64, 48, 3), _Residual(48)
        )
        self.blurred = nn.Conv2d(4 * 3, 64, 1, bias=False) if blurred_change else None
        if self.blurred:
            nn.init.zeros_(self.blurred.weight)  # weights that lack it then read as they did
        self.stages = _stages([48, *self.channels], depths=[1, 2, 1])

    def forward(self, pixels: Tensor, reference: Tensor) -> list[Tensor]:
        values = _as_numbers(pixels)
        residue, change = _residue(values), values - _as_numbers(reference)
        planes = [values / 192 - 0.7, residue, residue.abs(), F.softsign(change / 4)]
        x = self.stem[0](_patch_rows(planes))
        if self.blurred:
            x = x + self.blurred(_blurred(change))
        return _maps(self.stages, self.stem[1:](x))


class SmallResNet(nn.Module):
    """For the paper's tables on a CPU. It reads one picture, and its fine residue."""

    def __init__(self, dilated: bool = False) -> None:
        """`dilated` has dilation in place of any stride over 8."""
        super().__init__()
        self.channels = [32, 48, 64]
        self.stem = _patches(planes=2, width=24)
        self.stages = _stages([24, *self.channels], depths=[1, 1, 1])
        for index in (1, 2) if dilated else ():
            for layer in self.stages[index].modules():
                if isinstance(layer, nn.Conv2d) and layer.kernel_size == (3, 3):
                    layer.stride, layer.dilation = (1, 1), (2**index,) * 2
                    layer.padding = layer.dilation

    def forward(self, pixels: Tensor) -> list[Tensor]:
        values = _as_numbers(pixels)
        return _maps(self.stages, self.stem(_patch_rows([values / 192 - 0.7, _residue(values)])))


type Cnn = Backbone | ResidueCnn | SmallResNet | TwoStream


def single_stream(name: str, pretrained: bool, dilated: bool = False) -> Backbone | SmallResNet:
    if name == SMALL_RESNET:
        return SmallResNet(dilated)
    return Backbone(name, STRIDES[-1:] if dilated else STRIDES, pretrained, dilated=dilated)


def _patches(planes: int, width: int) -> nn.Sequential:
    """Reads `_patch_rows`."""
    size = _PATCH_PX, 1
    conv = nn.Conv2d(planes * 3 * _PATCH_PX, width, size, size, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(width), nn.ReLU())


def _stages(widths: Sequence[int], depths: Sequence[int]) -> nn.ModuleList:
    return nn.ModuleList(
        nn.Sequential(
            conv_block(inputs, width, 3, stride=2), *(_Residual(width) for _ in range(depth))
        )
        for (inputs, width), depth in zip(pairwise(widths), depths, strict=True)
    )


def _maps(stages: nn.ModuleList, x: Tensor) -> list[Tensor]:
    return [x := stage(x) for stage in stages]


def _as_numbers(pixels: Tensor) -> Tensor:
    device = pixels.device.type
    is_cast = torch.is_autocast_enabled(device)
    return pixels.to(torch.get_autocast_dtype(device) if is_cast else torch.float)


def _residue(values: Tensor) -> Tensor:
    # Differences of differences stay exact in bfloat16, where a sum of neighbours would not.
    down, across = (values - values.roll(1, axis) for axis in (1, 2))
    return F.softsign((down - down.roll(-1, 1) + (across - across.roll(-1, 2))) / 8)


def _blurred(change: Tensor) -> Tensor:
    """Its means over one patch and over nine, compressed for large values and for small."""
    near = F.avg_pool2d(change.permute(0, 3, 1, 2), _PATCH_PX)
    far = F.avg_pool2d(near, 3, 1, 1)
    return F.softsign(torch.cat([near / 16, near.abs() / 2, far / 2, far.abs()], dim=1))


def _patch_rows(planes: Sequence[Tensor]) -> Tensor:
    """A patch's row of pixels goes in as channels: joining three at a time is slow."""
    rows = [plane.flatten(2).unflatten(2, (-1, 3 * _PATCH_PX)) for plane in planes]
    return torch.cat(rows, dim=3).permute(0, 3, 1, 2)
