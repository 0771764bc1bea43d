"""The multi-attention deepfake detector of Sheng et al. (Scientific Reports 15, 2025)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faketrace.lab.networks.anchors import decode_boxes
from faketrace.lab.networks.artifact_perception import (
    ArtifactPerception,
    Artifacts,
    artifact_anchors,
)
from faketrace.lab.networks.attention import attention_pool
from faketrace.lab.networks.layers import Backbone, conv_block
from faketrace.lab.networks.texture_enhancement import TextureEnhancement
from faketrace.lab.recipe import Architecture

_STRIDES = (4, 16, 32)  # in EfficientNet, stages 2, 5 and 7
_PROJECTION = 256


class Detection(NamedTuple):
    logits: Tensor  # (B,): log odds of manipulation
    attention: Tensor  # (B, M, h, w)
    texture_vectors: Tensor  # (B, M, C)
    deep_artifacts: Artifacts
    texture_artifacts: Artifacts


class MultiAttentionDetector(nn.Module):
    anchors: Tensor

    def __init__(self, backbone: str, sizes: Architecture, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(backbone, _STRIDES, pretrained)
        shallow, middle, deep = self.backbone.channels
        self.attention = conv_block(middle, sizes.attention_maps)
        self.texture = TextureEnhancement(
            shallow, sizes.condense_layers, sizes.growth, sizes.texture_artifact_width
        )
        self.deep = conv_block(deep, sizes.deep_channels)
        self.artifacts = ArtifactPerception(deep, sizes.artifact_width, sizes.deep_channels)
        self.project_texture = _projection(sizes.attention_maps * self.texture.channels)
        self.project_deep = _projection(sizes.deep_channels)
        self.classifier = nn.Sequential(nn.Dropout(sizes.dropout), nn.Linear(2 * _PROJECTION, 1))
        self.register_buffer("anchors", artifact_anchors(), persistent=False)

    def forward(self, pixels: Tensor) -> Detection:
        shallow, middle, deep = self.backbone(pixels)
        attention = self.attention(middle)
        texture, texture_artifacts = self.texture(shallow, attention.shape[2:])
        texture_vectors = attention_pool(texture, attention)

        deep_artifacts = self.artifacts(deep)
        pooled = attention_pool(self.deep(deep), attention.sum(dim=1, keepdim=True))[:, 0]
        # Unit length leaves each channel tiny; the shortcut would drown it.
        overall = pooled * pooled.shape[1] ** 0.5 + deep_artifacts.summary
        joined = torch.cat(
            [self.project_texture(texture_vectors.flatten(1)), self.project_deep(overall)], dim=1
        )
        logits = self.classifier(joined)[:, 0].float()
        return Detection(logits, attention, texture_vectors, deep_artifacts, texture_artifacts)

    def predict(self, pixels: Tensor) -> dict[str, Tensor]:
        """Logits (B,), and the deep artifact module's scores (B, N) and boxes (B, N, 4) in 0..1."""
        out = self.forward(pixels)
        return {
            "logits": out.logits,
            "region_scores": out.deep_artifacts.logits.softmax(dim=-1)[..., 1],
            "region_boxes": decode_boxes(out.deep_artifacts.offsets, self.anchors),
        }


def _projection(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _PROJECTION), nn.Hardswish())
