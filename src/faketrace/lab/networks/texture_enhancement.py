"""The texture enhancement module: shallow features (SF) to TF, THF and DTHF."""

from collections.abc import Sequence

from torch import Tensor, nn

from faketrace.lab.networks.artifact_perception import ArtifactPerception, Artifacts
from faketrace.lab.networks.condense import CondenseLayer
from faketrace.lab.networks.layers import resample


def texture_residual(shallow: Tensor, pooled_size: Sequence[int]) -> Tensor:
    """TF: what is left of the shallow map once its local averages are taken away."""
    return shallow - resample(resample(shallow, pooled_size), shallow.shape[2:])


class TextureEnhancement(nn.Module):
    def __init__(self, inputs: int, layers: int, growth: int, artifact_width: int) -> None:
        super().__init__()
        self.channels = inputs + layers * growth
        self.enhance = nn.Sequential(
            *(CondenseLayer(inputs + i * growth, growth) for i in range(layers)),
            nn.BatchNorm2d(self.channels),
            nn.ReLU(),
        )
        self.artifacts = ArtifactPerception(self.channels, artifact_width, self.channels)

    def forward(self, shallow: Tensor, attention_size: Sequence[int]) -> tuple[Tensor, Artifacts]:
        """DTHF, (B, channels, H, W) at the shallow map's size, and this branch's artifacts."""
        enhanced = self.enhance(texture_residual(shallow, attention_size))
        artifacts = self.artifacts(enhanced)
        return enhanced + artifacts.summary[:, :, None, None], artifacts
