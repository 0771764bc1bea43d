"""`chains.jsonl`: a line for each chain. docs/chains.md explains the fields."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from faketrace.base.files import replacing
from faketrace.errors import DataError, explaining
from faketrace.lab.datasets.tables import read_text
from faketrace.results.common import Frozen, Part
from faketrace.tracing.ordering import knowable_order
from faketrace.tracing.vocabulary import Edit

CHAINS = "chains.jsonl"
UNEDITED = "unedited"

Split = Literal["train", "val", "test"]
type Order = tuple[str, ...]
"""The editors of a chain, first to last."""


class Step(Frozen):
    editor: str
    part: Part
    mask: str | None = None
    donor: str | None = None
    donor_group: str | None = None
    redraws: bool = False
    """The editor changed the picture well beyond the mask."""
    after: tuple[NonNegativeInt, ...] | None = None
    """The earlier steps that the pixels can show to be earlier; all of them if not given."""

    @property
    def edit(self) -> Edit:
        return Edit(self.editor, self.part)


def with_order(steps: Sequence[Step]) -> tuple[Step, ...]:
    """With `after` as a tracer can claim it."""
    redrawing = {step.editor for step in steps if step.redraws}
    order = knowable_order(tuple(step.edit for step in steps), redrawing)
    return tuple(s.model_copy(update={"after": at}) for s, at in zip(steps, order, strict=True))


class View(Frozen):
    """How an image relates to the original."""

    box: tuple[float, float, float, float] = (0, 0, 1, 1)
    """The part of the original that it shows, in 0..1."""
    jpeg_quality: int | None = None
    """Of the save that came just before it was stored."""


class Chain(Frozen):
    format_version: Literal[1] = 1
    id: str
    split: Split
    images: tuple[str, ...] = Field(min_length=1)
    """The original, then one a stage; or the final image alone."""
    steps: tuple[Step, ...]
    views: tuple[View, ...] = ()
    target: str | None = None
    group: str | None = None
    quality: float | None = None
    dropped: NonNegativeInt = 0
    """Attempts with the same editors that were thrown away before this one."""
    landmarks: tuple[tuple[float, float, float], ...] = Field(default=(), repr=False)
    """Of the face as it was cut out, in pixels of a 256 px square."""

    @model_validator(mode="after")
    def _has_its_images(self) -> Self:
        if len(self.images) not in (1, len(self.steps) + 1):
            raise ValueError("images must be the original and one a step, or the final one alone")
        if any(max(step.after or [-1]) >= index for index, step in enumerate(self.steps)):
            raise ValueError("after may list earlier steps only")
        return self

    @property
    def label(self) -> str:
        return " > ".join(step.editor for step in self.steps) or UNEDITED


def read_chains(folder: Path) -> list[Chain]:
    chains = []
    for number, line in enumerate(read_text(folder / CHAINS).split("\n"), 1):
        with explaining(f"{folder / CHAINS}, line {number}"):
            chains += [Chain.model_validate_json(line)] if line.strip() else []
    return chains


def refuse_chains(out: Path) -> None:
    if (out / CHAINS).exists():
        raise DataError(f"{out} already holds chains; name a new folder")


def write_chains(out: Path, chains: Sequence[Chain]) -> None:
    with replacing(out / CHAINS) as draft:
        draft.write_text("".join(f"{c.model_dump_json()}\n" for c in chains), encoding="utf-8")
