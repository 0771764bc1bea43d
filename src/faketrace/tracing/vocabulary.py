"""The tokens that a tracer writes a chain in."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, get_args

from pydantic import Field, ValidationError

from faketrace.bundle import Bundle
from faketrace.errors import BundleError
from faketrace.results.common import Frozen, Part

NM, SOS, EOS = range(3)
"""No manipulation, which pads a chain; its start; its end."""
PARTS: tuple[Part, ...] = get_args(Part)
MAX_EDITORS = 8
"""Every tracer has room for this many, so that fine-tuning can add some."""
MAX_STEPS = 8
TOKENS = 3 + MAX_EDITORS * len(PARTS)
UNEDITED, KNOWN, OTHER = range(3)
"""What a tracer takes a face for: unedited, edited by its editors alone, or by another tool."""


class Edit(NamedTuple):
    editor: str
    part: Part


class Vocabulary(Frozen):
    editors: tuple[str, ...] = Field(min_length=1, max_length=MAX_EDITORS)
    redrawing: tuple[str, ...] = ()
    """The editors that redraw the whole picture."""
    needing_reference: tuple[str, ...] = ()
    """The editors that are named only against an earlier copy."""
    parts: tuple[Part, ...]
    """`face` stands for any part that is not listed."""
    max_steps: int = Field(ge=1, le=MAX_STEPS)

    @classmethod
    def of(cls, tracer: Bundle) -> Self:
        try:
            return cls.model_validate(tracer.card.vocabulary)
        except ValidationError as error:
            raise BundleError(f"the card in {tracer.folder} lacks a tracer's vocabulary") from error

    def nameable(self, paired: bool) -> tuple[str, ...]:
        return tuple(e for e in self.editors if paired or e not in self.needing_reference)

    def named(self, edit: Edit) -> Edit:
        return edit if edit.part in self.parts else Edit(edit.editor, "face")

    def token(self, edit: Edit) -> int:
        editor, part = self.named(edit)
        return 3 + self.editors.index(editor) * len(PARTS) + PARTS.index(part)

    def encode(self, edits: Sequence[Edit]) -> list[int]:
        """SOS, the edits, NM up to `max_steps`, EOS."""
        return [SOS, *map(self.token, edits), *[NM] * (self.max_steps - len(edits)), EOS]

    def decode(self, tokens: Iterable[int], paired: bool) -> tuple[Edit, ...]:
        """Without the steps that cannot be named in this mode."""
        places = (divmod(token - 3, len(PARTS)) for token in tokens if token > EOS)
        edits = (Edit(self.editors[editor], PARTS[part]) for editor, part in places)
        return tuple(edit for edit in edits if edit.editor in self.nameable(paired))
