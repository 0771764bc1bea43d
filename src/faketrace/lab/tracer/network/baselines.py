"""The paper's baselines and ablations: the tracer with some of its parts made simpler."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faketrace.lab.tracer.network.cnns import RESIDUE, Cnn, TwoStream, single_stream
from faketrace.lab.tracer.network.tracer import TracerNetwork
from faketrace.lab.tracer.recipe import TracerArchitecture, TracerRecipe
from faketrace.tracing.vocabulary import TOKENS


def build_tracer(recipe: TracerRecipe, pretrained: bool) -> TracerNetwork:
    shape = recipe.architecture
    has_all_parts = shape.fpn_width and shape.encoder_layers and shape.head != "classifier"
    return (TracerNetwork if has_all_parts and shape.cnn == "plain" else Baseline)(
        recipe, pretrained
    )


class Baseline(TracerNetwork):
    project: nn.Conv2d | None

    def _cnn(self, recipe: TracerRecipe, pretrained: bool) -> Cnn:
        if recipe.architecture.cnn == "plain" or recipe.backbone == RESIDUE:
            return super()._cnn(recipe, pretrained)
        if recipe.architecture.cnn == "two-stream":
            return TwoStream(recipe.backbone, pretrained)
        return single_stream(recipe.backbone, pretrained, dilated=True)

    def _add_neck(self, shape: TracerArchitecture) -> None:
        if shape.fpn_width:
            super()._add_neck(shape)
        channels = self.backbone.channels[-1]
        self.project = None if shape.fpn_width else nn.Conv2d(channels, shape.width, 1)

    def _fuse(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        if self.project is None:
            return super()._fuse(maps)
        return maps[-1], self.project(F.avg_pool2d(maps[-1], maps[-1].shape[2] // self._side))

    def _cross(self, shape: TracerArchitecture) -> nn.Module:
        return super()._cross(shape) if shape.encoder_layers else Difference(shape.width)

    def _decoder(self, shape: TracerArchitecture, length: int) -> nn.Module:
        if shape.head == "classifier":
            return Classifier(shape.width, length)
        return super()._decoder(shape, length)


class Difference(nn.Sequential):
    """In place of attention between the two pictures: their difference at each position."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.Linear(2 * width, width), nn.ReLU())

    def forward(self, x: Tensor, places: Tensor, memory: tuple[Tensor, Tensor]) -> Tensor:  # type: ignore[override]
        return super().forward(torch.cat([x, (x - memory[0]).abs()], dim=2))


class Classifier(nn.Module):
    """MC-Cls: one classifier for each place in the chain, on the pooled features."""

    def __init__(self, width: int, length: int) -> None:
        super().__init__()
        self.logits = nn.Linear(width, length * TOKENS)

    def forward(self, tokens: Tensor, memory: Tensor, places: Tensor, log_map: Tensor) -> Tensor:
        logits = self.logits(memory.mean(dim=1)).float().unflatten(1, (1, -1, TOKENS))
        return logits[:, :, : tokens.shape[2]].expand(-1, tokens.shape[1], -1, -1)
