"""The settings of a tracer's recipe."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from faketrace.defaults import OWN_EDITORS
from faketrace.lab.datasets.tables import Table
from faketrace.lab.engine.recipe import BackboneRecipe, Share
from faketrace.lab.imaging.other_tools import OtherTool
from faketrace.tracing.vocabulary import PARTS, Vocabulary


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
    blurred_change: bool = False
    """The `residue` CNN also reads its difference from the reference blurred: a redraw changes
    every pixel, but their means only where a part was replaced."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.part_tokens and not (self.fpn_width and self.encoder_layers):
            raise ValueError("part_tokens needs an FPN and an encoder")
        if self.overlap_tokens and not self.part_tokens:
            raise ValueError("overlap_tokens needs part_tokens")
        return self


class TracerRecipe(BackboneRecipe):
    """`sources` are those of a store of faces: unedited ones, and other tools' fakes."""

    role: Literal["tracer"]
    side_px: int = Field(default=256, ge=64, multiple_of=32)
    architecture: TracerArchitecture = TracerArchitecture()
    editors: tuple[str, ...] = ()
    """Those of the chains are added."""
    redrawing: tuple[str, ...] = ()
    """The editors that redraw the whole picture. Likewise."""
    unnamed: tuple[str, ...] = ()
    """Editors that are not added: their chains are examples of unknown tools."""
    harmless: tuple[str, ...] = ()
    """Likewise, but theirs are examples of no edit."""
    max_steps: PositiveInt = 4
    """Raised to the longest chain's."""
    names_parts: bool = False
    reference_share: Share
    """Of the examples, those that come with the earlier picture."""
    outside_share: Share = 0.0
    """Of the chains drawn, at least these have an editor that is not faketrace's own."""
    outside_reference_share: Share = 0.0
    """Raises `reference_share` for such chains. At 1, their editors need a reference."""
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
        outside = tuple(editor for editor in self.editors if editor not in OWN_EDITORS)
        return Vocabulary(
            editors=self.editors,
            redrawing=self.redrawing,
            needing_reference=outside if self.outside_reference_share == 1 else (),
            parts=PARTS if self.names_parts else ("face",),
            max_steps=self.max_steps,
        )
