"""Making one chain. It depends on nothing but its seed, its number and the gallery."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Floats, Pixels
from faketrace.errors import DataError
from faketrace.faces.crops import Window
from faketrace.faces.mesh import PIECES
from faketrace.lab.chains.photos import Gallery, Sitter
from faketrace.lab.chains.protocols import Handling, Protocol
from faketrace.lab.chains.quality import Scorer
from faketrace.lab.chains.records import UNEDITED, Chain, Order, Split, Step, View, with_order
from faketrace.lab.editors import parts
from faketrace.lab.editors.base import SIDE_PX, Editor, EditRequest
from faketrace.lab.imaging.compositing import Portrait
from faketrace.lab.imaging.png import save_png
from faketrace.results.common import Part

_MAX_ATTEMPTS = 50
_DONOR_CANDIDATES = 10
_REDRAWN_SHARE = 0.25  # of the pixels outside the mask


@dataclass
class _Draft:
    """A chain as it grows."""

    id: str
    sitter: Sitter
    face: Portrait
    window: Window = field(default_factory=lambda: Window(0.5, 0.5, 1))
    """What `face` shows of the original."""
    files: dict[str, Pixels] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def add_file(self, name: str, pixels: Pixels) -> str:
        path = f"images/{self.id}/{name}.png"
        self.files[path] = pixels
        return path

    def pass_on(self, pixels: Pixels, landmarks: Floats, handling: Handling) -> None:
        crop = handling.window
        self.face = Portrait(handling(pixels), crop.from_picture(landmarks) * SIDE_PX)
        x, y = self.window.to_picture(np.array([crop.x, crop.y]) / SIDE_PX).tolist()
        self.window = Window(x, y, self.window.side * crop.side / SIDE_PX)
        (box,) = self.window.boxes_to_picture(np.array([[0.0, 0, 1, 1]])).round(5).tolist()
        self.views.append(View(box=box, jpeg_quality=handling.jpeg_quality))
        self.images.append(self.add_file(str(len(self.images)), self.face.pixels))


@dataclass(frozen=True)
class ChainMaker:
    gallery: Gallery
    editors: Mapping[str, Editor]
    scorer: Scorer
    min_quality: float
    protocol: Protocol
    seed: int
    out: Path

    def make(self, index: int, split: Split, order: Order) -> Chain:
        """A dropped attempt is repeated with the same editors: the filter favours no label."""
        for attempt in range(_MAX_ATTEMPTS):
            rng = np.random.default_rng([self.seed, index, attempt])
            draft, quality = self._attempt(f"{index:06}", self.gallery.splits[split], order, rng)
            if quality is None or quality < self.min_quality:
                continue
            for name, pixels in draft.files.items():
                (self.out / name).parent.mkdir(parents=True, exist_ok=True)
                save_png(self.out / name, pixels)
            return Chain(
                id=draft.id,
                split=split,
                images=tuple(draft.images),
                steps=with_order(draft.steps),
                views=tuple(draft.views),
                target=draft.sitter.photo.name,
                group=draft.sitter.photo.group,
                landmarks=draft.sitter.face.landmarks.astype(float).round(1).tolist(),
                quality=round(quality, 4),
                dropped=attempt,
            )
        raise DataError(
            f"{_MAX_ATTEMPTS} attempts at '{' > '.join(order) or UNEDITED}' were dropped: "
            f"they scored under {self.min_quality}, or an editor changed nothing"
        )

    def _attempt(
        self, id: str, sitters: list[Sitter], order: Order, rng: Generator
    ) -> tuple[_Draft, float | None]:
        """The quality is that of the last editor's result, and None if an editor declined."""
        sitter = sitters[rng.integers(len(sitters))]
        draft, edited = _Draft(id, sitter, sitter.face), sitter.face.pixels
        first = Handling() if order else self._handling(rng, is_last=True)
        draft.pass_on(edited, sitter.face.landmarks, first)
        others = [other for other in sitters if other.photo.group != sitter.photo.group]
        shuffled: list[Part] = rng.permutation(list(PIECES)).tolist()
        for stage, (name, part) in enumerate(zip(order, shuffled, strict=False), 1):
            drawn = rng.choice(len(others), _DONOR_CANDIDATES)
            donor = others[
                drawn[parts.best_donor(draft.face, part, [others[i].face for i in drawn])]
            ]
            edit = parts.plan_edit(draft.face, donor.face, part, int(rng.integers(2**31)))
            edited = self._edit(name, edit)
            changed = (edited != edit.target.pixels).any(axis=2)
            if not changed.any():
                return draft, None
            redraws = bool(changed[edit.mask == 0].mean() > _REDRAWN_SHARE)
            handling = self._handling(rng, stage == len(order))
            draft.pass_on(edited, edit.landmarks, handling)
            mask = handling.reframe(edit.mask.astype(np.uint8) * 255) > 127
            draft.steps.append(
                Step(
                    editor=name,
                    part=part,
                    mask=draft.add_file(f"{stage}_mask", mask * np.uint8(255)),
                    donor=donor.photo.name,
                    donor_group=donor.photo.group,
                    redraws=redraws,
                )
            )
        if not 0 <= (quality := float(self.scorer(edited))) <= 1:
            raise DataError(f"the scorer gave {quality}, which is not in 0..1")
        return draft, quality

    def _edit(self, name: str, edit: EditRequest) -> Pixels:
        edit.target.pixels.flags.writeable = False  # it is also the stage before
        edited = np.asarray(self.editors[name](edit))
        if edited.dtype != np.uint8 or edited.shape != (SIDE_PX, SIDE_PX, 3):
            raise DataError(
                f"the editor {name} must give {SIDE_PX} x {SIDE_PX} RGB uint8 pixels, "
                f"not {edited.dtype} {edited.shape}"
            )
        return edited

    def _handling(self, rng: Generator, is_last: bool) -> Handling:
        return Handling.draw(rng, is_last) if self.protocol == "wild" else Handling()
