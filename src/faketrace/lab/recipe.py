"""Training recipes: TOML files in which unknown keys are refused."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    model_validator,
)

from faketrace.errors import DataError, explaining
from faketrace.lab.data.tables import Table, read_toml
from faketrace.vocabulary import PARTS, Vocabulary

BUILT_IN = Path(__file__).with_name("recipes")

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
OtherTool: TypeAlias = Literal["part-swap", "self-blend", "retouch", "inpaint", "liquify"]
Weights: TypeAlias = dict[str, PositiveFloat]


class Schedule(Table):
    steps: PositiveInt
    batch_size: int = Field(ge=2)
    """Pictures a step, over all processes."""
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.0
    optimiser: Literal["adam", "adamw", "muon"] = "adamw"
    backbone_rate_share: PositiveFloat = 1.0
    """The backbone's learning rate as a share of the rest's."""
    decay: Literal["linear", "none"] = "linear"
    tenfold_drops: tuple[Share, ...] = ()
    """Shares of the run after each of which the learning rate falls to a tenth."""
    max_gradient_norm: PositiveFloat = 5.0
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
    part_sources: tuple[str, ...] = ()
    """Sources whose fakes differ from their aligned originals in some parts only."""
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


class TracerArchitecture(Table):
    width: PositiveInt = Field(default=256, multiple_of=4)
    heads: PositiveInt = 4
    encoder_layers: NonNegativeInt = 2
    decoder_layers: PositiveInt = 2
    dropout: Share = 0.1
    fpn_width: NonNegativeInt = 256
    """0 leaves the CNN's last map alone."""
    cnn: Literal["plain", "dilated", "two-stream"] = "plain"
    trace_map: bool = True
    head: Literal["autoregressive", "queries", "classifier"] = "autoregressive"
    part_tokens: bool = False
    overlap_tokens: bool = False

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.part_tokens and not (self.fpn_width and self.encoder_layers):
            raise ValueError("part_tokens needs an FPN and an encoder")
        if self.overlap_tokens and not self.part_tokens:
            raise ValueError("overlap_tokens needs part_tokens")
        return self


class TracerRecipe(_BackboneRecipe):
    """`sources` are those of a store of faces: unedited ones, and other tools' fakes."""

    role: Literal["tracer"]
    side_px: int = Field(default=256, ge=64, multiple_of=32)
    architecture: TracerArchitecture = TracerArchitecture()
    editors: tuple[str, ...] = ()
    """Those of the chains are added."""
    redrawing: tuple[str, ...] = ()
    """The editors that redraw the whole picture. Likewise."""
    max_steps: PositiveInt = 4
    """Raised to the longest chain's."""
    names_parts: bool = False
    reference_share: Share
    """Of the examples, those that come with the earlier picture."""
    slice_share: Share
    """Of the chains drawn, those that are sliced."""
    unedited_share: Share = 0.0
    """Of the examples, unedited faces beyond the chains' own."""
    other_share: Share = 0.0
    """Of the examples, faces changed by `other_tools`, or fakes from the store."""
    other_tools: tuple[OtherTool, ...] = ()
    handled_share: Share = 0.0
    """Of the examples that are not `wild` already, those cropped, resized and re-saved."""
    mirrored: bool = False
    """Mirror half of the examples."""

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(
            editors=self.editors,
            redrawing=self.redrawing,
            parts=PARTS if self.names_parts else ("face",),
            max_steps=self.max_steps,
        )


Recipe: TypeAlias = (
    FinderRecipe
    | LandmarksRecipe
    | DetectorRecipe
    | StylemapRecipe
    | DiffusionRecipe
    | QualityRecipe
    | TracerRecipe
)
RECIPE: TypeAdapter[Recipe] = TypeAdapter(Annotated[Recipe, Field(discriminator="role")])


def read_recipe(name: str) -> Recipe:
    """A built-in recipe by name, or a TOML file by path."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.exists():
        raise DataError(f"cannot read the recipe {name}; built in: {', '.join(built_in)}")
    settings = read_toml(path)
    if (base := settings.pop("extends", None)) is not None:
        if str(base) not in built_in:
            raise DataError(f"{path}: extends must be one of {', '.join(built_in)}")
        settings = _merged(read_recipe(base).model_dump(), settings)
    if "role" not in settings:
        raise DataError(f"{path} needs a role, or a built-in recipe that it extends")
    with explaining(path):
        return RECIPE.validate_python(settings)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, but a list of sources is replaced whole."""
    return base | {
        key: _merged(base[key], value)
        if key != "sources" and isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
