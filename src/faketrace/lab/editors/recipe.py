"""The settings of the learned editors' and the quality scorer's recipes."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from faketrace.lab.datasets.tables import Table
from faketrace.lab.engine.recipe import BackboneRecipe, Recipe


class StylemapLoss(Table):
    reconstruction: PositiveFloat
    perceptual: NonNegativeFloat
    adversarial: NonNegativeFloat
    """The size of its gradient, on the scale of `reconstruction`."""


class _EditorRecipe(Recipe):
    side_px: Literal[256] = 256
    patch_px: int = Field(ge=32, le=192, multiple_of=32)
    """The networks are convolutional, and learn from patches of this side."""
    width: PositiveInt = Field(multiple_of=4)


class StylemapRecipe(_EditorRecipe):
    role: Literal["stylemap"]
    backbone: str
    """Gives the perceptual loss its features."""
    style_channels: PositiveInt
    loss: StylemapLoss


class Autoencoder(Table):
    width: PositiveInt = Field(multiple_of=4)
    style_channels: PositiveInt
    weights: str = ""
    """A `diffusion-autoencoder` run's torch weights. Left out, the shipped ones."""


class DiffusionRecipe(_EditorRecipe):
    role: Literal["diffusion"]
    autoencoder: Autoencoder
    ddim_steps: PositiveInt


class QualityRecipe(BackboneRecipe):
    role: Literal["quality"]
