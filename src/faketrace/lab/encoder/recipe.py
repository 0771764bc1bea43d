"""What an encoder's recipe holds."""

from typing import Literal, Self, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from faketrace.lab.datasets.tables import Table
from faketrace.lab.engine.recipe import BackboneRecipe, Share, Weights
from faketrace.results.common import MANIPULATIONS

Head = Literal[
    "swap", "lip_sync", "reenactment", "part_edit", "generated", "gan", "redraw", "artwork"
]
HEADS: tuple[Head, ...] = get_args(Head)
"""The scanner's `FAKE_HEADS`, and one for artwork."""
TAUGHT = (*MANIPULATIONS, "unnamed")
"""The logits of the head that fine-tuning adds."""
Making = Literal["as-is", "pasted-face", "pasted-mouth", "self-blend", "part-swap"]


class Draw(Table):
    """One way to get an example for a head."""

    share: PositiveFloat
    head: Head | Literal["unnamed"]
    made: Making = "as-is"
    """`pasted-` ones need aligned originals; blends and part swaps take authentic faces.

    For the `swap` head, a part swap replaces the whole face.
    """
    sources: Weights | str
    """Or the name of a table in `authentic`."""
    against: str = "stills"
    """The table in `authentic` that pairs a face whose own scene has no authentic picture."""
    donors: Weights = {}
    """Generated faces that lend theirs in a part swap. Left out, the target's own source does."""


class EncoderRecipe(BackboneRecipe):
    role: Literal["encoder"]
    crop_scale: PositiveFloat
    blocks: int = Field(ge=3)
    frozen_blocks: NonNegativeInt
    rank: PositiveInt
    patch_share: Share = 1.0
    """Of a crop's patches, those that a training step looks at. Time falls in proportion."""
    light_share: Share = 0.35
    """Of the pairs, those that are at most resized and saved well, so that faint traces survive."""
    patch_loss: NonNegativeFloat = 0.5
    kind_loss: NonNegativeFloat = 0.5
    seam_weight: NonNegativeFloat = 1.0
    """Of the paper's detector beside this encoder."""
    teaches: bool = False
    """Keep every weight, and train a second head whose odds add to the first one's."""
    authentic: dict[str, Weights] = {}
    draws: dict[str, Draw] = {}

    @property
    def heads(self) -> tuple[str, ...]:
        """Those that learn."""
        return TAUGHT if self.teaches else HEADS

    def sources_of(self, draw: Draw) -> Weights:
        return self.authentic[draw.sources] if isinstance(draw.sources, str) else draw.sources

    @model_validator(mode="after")
    def _fits(self) -> Self:
        for name, draw in self.draws.items():
            for table in (draw.against, draw.sources):
                if isinstance(table, str) and table not in self.authentic:
                    raise ValueError(f"the draw {name} needs a table authentic.{table}")
            if draw.head not in self.heads:
                raise ValueError(f"the head of the draw {name} is one of {', '.join(self.heads)}")
        return self
