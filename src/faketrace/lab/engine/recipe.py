"""What every training recipe holds. Each model adds its own settings."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from faketrace.lab.datasets.tables import Table

Share = Annotated[float, Field(ge=0, le=1)]
Weights = dict[str, PositiveFloat]


class Schedule(Table):
    steps: PositiveInt
    batch_size: int = Field(ge=2)
    """Pictures a step, over all processes."""
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.0
    optimiser: Literal["adam", "adamw", "muon"] = "adamw"
    backbone_rate_share: PositiveFloat = 1.0
    """The backbone's learning rate as a share of the rest's."""
    logits_rate_share: PositiveFloat = 1.0
    """Of a tracer's last layer, which alone starts from nothing for a new editor."""
    decay: Literal["linear", "none"] = "linear"
    tenfold_drops: tuple[Share, ...] = ()
    """Shares of the run after each of which the learning rate falls to a tenth."""
    max_gradient_norm: PositiveFloat = 5.0
    warmup_steps: NonNegativeInt = 0
    precision: Literal["bf16-mixed", "32-true"] = "bf16-mixed"
    """Hardware without bfloat16 uses float32 in any case."""
    seed: NonNegativeInt = 0
    save_every: PositiveInt = 100
    """Steps between checkpoints, each of which is validated."""
    average_steps: NonNegativeInt = 0
    """Export the moving average of the weights over about this many steps."""
    frozen_statistics: bool = False
    """Batch normalisation keeps its starting statistics. For trained weights only."""
    frozen: tuple[str, ...] = ()
    """Layers that keep their starting weights, such as `backbone.body.blocks.0`."""


class Recipe(Table):
    role: str
    """Names the kind of model, and so its `Spec`."""
    name: str
    pretrained: bool = True
    from_shipped: bool = False
    """Start from the shipped torch weights of this role."""
    schedule: Schedule
    sources: Weights = {}
    """How often each of the store's sources is drawn from. Left out, all that suit are."""
    terms: str
    """What the training data allows the weights to be used for."""


class BackboneRecipe(Recipe):
    backbone: str
    side_px: int = Field(ge=32)
