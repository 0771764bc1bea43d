"""Training recipes: TOML files in which unknown keys are refused."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
)

from faketrace.errors import DataError
from faketrace.lab.data.tables import Table, read_toml

BUILT_IN = Path(__file__).with_name("recipes")

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Weights: TypeAlias = dict[str, PositiveFloat]


class Schedule(Table):
    steps: PositiveInt
    batch_size: int = Field(ge=2)
    """Pictures a step, over all processes."""
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.0
    optimiser: Literal["adam", "adamw"] = "adamw"
    decay: Literal["linear", "none"] = "linear"
    warmup_steps: NonNegativeInt = 0
    precision: Literal["bf16-mixed", "32-true"] = "bf16-mixed"
    seed: NonNegativeInt = 0
    average_steps: NonNegativeInt = 0
    """Export the moving average of the weights over about this many steps."""
    frozen_statistics: bool = False
    """Batch normalisation keeps its starting statistics. For trained weights only."""
    frozen: tuple[str, ...] = ()
    """Layers that keep their starting weights, such as `backbone.body.blocks.0`."""


class _Recipe(Table):
    name: str
    pretrained: bool = True
    from_shipped: bool = False
    """Start from the shipped torch weights of this role."""
    schedule: Schedule
    sources: Weights = {}
    """How often each of the store's sources is drawn from. Left out, all that suit are."""
    terms: str
    """What the training data allows the weights to be used for."""


class _BackboneRecipe(_Recipe):
    backbone: str
    side_px: int = Field(ge=32)


class FinderRecipe(_BackboneRecipe):
    role: Literal["finder"]
    width: PositiveInt = Field(multiple_of=4)


class LandmarksRecipe(_BackboneRecipe):
    role: Literal["landmarks"]
    width: PositiveInt
    crop_scale: PositiveFloat
    non_face_share: Share


class Architecture(Table):
    attention_maps: PositiveInt = 4
    condense_layers: PositiveInt
    growth: PositiveInt = Field(multiple_of=4)
    deep_channels: PositiveInt
    artifact_width: PositiveInt
    texture_artifact_width: PositiveInt
    dropout: Share = 0.2
    even_exposure: bool = False
    synthesis_head: bool = False
    multi_attention: bool = True
    """False leaves a plain backbone."""
    artifact_module: bool = True
    texture_block: Literal["condense", "dense"] = "condense"


class LossWeights(Table):
    detection: NonNegativeFloat
    cross_entropy: NonNegativeFloat
    regional: NonNegativeFloat


class Agda(Table):
    every_steps: NonNegativeInt
    """0 turns it off."""
    shrink: float = Field(0.3, gt=0, le=1)
    sigma_px: PositiveFloat
    weight: NonNegativeFloat = 0.5


class Blends(Table):
    share: Share
    """Of all pairs, those whose fake is made on the fly from an authentic face."""
    sources: Weights = {}
    part_swap_share: Share
    multi_scale_share: Share
    """Of labelled fakes that have an aligned original, those given the multi-scale swap."""


class DetectorRecipe(_BackboneRecipe):
    role: Literal["detector"]
    crop_scale: PositiveFloat
    steps_per_epoch: PositiveInt
    architecture: Architecture
    loss: LossWeights
    agda: Agda
    blends: Blends
    other_authentic_share: Share = 0.0
    """Of fakes with no original in the store, those paired with a face from `blends.sources`."""
    webcam_share: Share = 0.0
    """Of all pairs, those made to look like a poor video call."""
    generated_sources: tuple[str, ...] = ()
    """Sources whose fakes are generated whole, and so have no edited region."""
    label_noise: dict[str, Share] = {}
    """By source, the chance that an unaltered face is labelled fake."""


class StylemapLoss(Table):
    reconstruction: PositiveFloat
    perceptual: NonNegativeFloat
    adversarial: NonNegativeFloat
    """The size of its gradient, on the scale of `reconstruction`."""


class _EditorRecipe(_Recipe):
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
    """A `stylemap` run's torch weights. Left out, the shipped ones."""


class DiffusionRecipe(_EditorRecipe):
    role: Literal["diffusion"]
    autoencoder: Autoencoder
    ddim_steps: PositiveInt


class QualityRecipe(_BackboneRecipe):
    role: Literal["quality"]


Recipe: TypeAlias = (
    FinderRecipe
    | LandmarksRecipe
    | DetectorRecipe
    | StylemapRecipe
    | DiffusionRecipe
    | QualityRecipe
)
RECIPE: TypeAdapter[Recipe] = TypeAdapter(Annotated[Recipe, Field(discriminator="role")])


def read_recipe(name: str) -> Recipe:
    """A built-in recipe by name, or a TOML file by path."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.exists():
        raise DataError(f"cannot read the recipe {name}; built in: {', '.join(built_in)}")
    return read_toml(path, RECIPE)
