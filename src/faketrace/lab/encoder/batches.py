"""Pairs of an authentic face and an example for one head, framed and handled alike."""

from collections import defaultdict
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Floats, Pixels
from faketrace.detection.encoder import kind_of
from faketrace.errors import DataError
from faketrace.faces import mesh
from faketrace.faces.crops import Window, resize
from faketrace.faces.masks import hull
from faketrace.lab.datasets.donors import nearest_donor
from faketrace.lab.datasets.store import Indices, Store, StoredPicture
from faketrace.lab.encoder.recipe import Draw, EncoderRecipe
from faketrace.lab.engine.batches import Batch, Batches, pick, stack
from faketrace.lab.imaging import blends
from faketrace.lab.imaging.handling import handle
from faketrace.lab.imaging.pasting import paste_face, paste_mouth

AUTHENTIC = -1
"""In place of a head's index."""
_BLENDED_PX = 288  # blending at more costs time, and the final shrinking would hide it
_TIGHTEST = 0.72  # of the crop: some sources, and some users' pictures, have no margin
_INNER = [index for part, indices in mesh.PARTS.items() if part != "face" for index in indices]


class _View(NamedTuple):
    pixels: Pixels
    box: Floats
    """The face's, as shares of the side."""
    drawn: Floats
    """1 where a tool drew the picture, 0 where none did, and NaN where that is unknown."""


class EncoderBatches(Batches):
    def __init__(self, recipe: EncoderRecipe, store: Store, patches: int) -> None:
        """`patches` is their number along a side."""
        self._recipe, self._store, self._patches = recipe, store, patches
        self._shares = {name: draw.share for name, draw in recipe.draws.items()}
        self._reals = {
            source: store.where("train", source, fake=False)
            for table in recipe.authentic.values()
            for source in table
        }
        self._pools = {
            (name, source): self._pool(draw, source)
            for name, draw in recipe.draws.items()
            for source in recipe.sources_of(draw)
        }
        self._donors = {
            source: store.where("train", source, fake=True)
            for draw in recipe.draws.values()
            for source in draw.donors
        }
        self._scenes: dict[tuple[str, str], list[int]] = defaultdict(list)
        rows = store.pictures
        for index in np.flatnonzero(~rows["fake"] & (rows["split"] == "train")).tolist():
            self._scenes[rows["source"][index], rows["group"][index]].append(index)

    def _pool(self, draw: Draw, source: str) -> Indices:
        is_fake = draw.head != "artwork" and draw.made not in ("self-blend", "part-swap")
        pool, rows = self._store.where("train", source, is_fake), self._store.pictures
        if draw.made.startswith("pasted"):
            pool = pool[rows["aligned"][pool]]
        elif is_fake:
            kinds = rows["kind"][pool]
            pool = pool[kinds == (kind_of(draw.head) if kind_of(draw.head) in kinds else "")]
        if not len(pool):
            raise DataError(f"source '{source}' has no {draw.made} faces for the {draw.head} head")
        return pool

    def draw(self, rng: Generator, size: int) -> Batch:
        samples = []
        for _ in range((size + 1) // 2):
            name = pick(rng, self._shares)
            draw = self._recipe.draws[name]
            views = self._pair(
                draw, self._pools[name, pick(rng, self._recipe.sources_of(draw))], rng
            )
            seed, is_video = rng.integers(2**63), draw.against == "video"
            samples += [
                self._sample(view, np.random.default_rng(seed), is_video) | {"head": np.int64(head)}
                for view, head in zip(
                    views, (AUTHENTIC, self._recipe.heads.index(draw.head)), strict=True
                )
            ]
        return stack(samples[:size])

    def _pair(self, draw: Draw, pool: Indices, rng: Generator) -> tuple[_View, _View]:
        picture = self._store[rng.choice(pool)]
        if draw.made == "as-is":
            return self._labelled(draw, picture, rng)
        face = picture.portrait()
        if picture.original is not None:
            paste = paste_face if draw.made == "pasted-face" else paste_mouth
            real, fake = picture.original, paste(face, picture.original, rng)
        else:
            face = face.at_most(_BLENDED_PX)
            if draw.made == "self-blend":
                blend = blends.self_blend(face, rng)
            else:
                donors = self._donors[pick(rng, draw.donors)] if draw.donors else pool
                donor = nearest_donor(self._store, picture, donors, rng).at_most(_BLENDED_PX)
                parts = blends.draw_parts(rng, face_share=float(draw.head == "swap"))
                blend = blends.part_swap(face, [donor], parts, rng)
            real, fake = blend.real, blend.fake
        changed = cv2.dilate(cv2.absdiff(real, fake).max(axis=2), np.ones((3, 3), np.uint8)) > 1
        return _view(picture, real, 0), _view(picture, fake, changed)

    def _labelled(self, draw: Draw, picture: StoredPicture, rng: Generator) -> tuple[_View, _View]:
        drawn = _drawn(draw, picture)
        if picture.original is not None:
            return _view(picture, picture.original, 0), _view(picture, picture.pixels, drawn)
        real = self._counterpart(draw, picture, rng)
        # Sources differ in size, which must not tell the classes apart.
        side = min(len(real.pixels), len(picture.pixels))
        return (
            _view(real, resize(real.pixels, side, side), 0),
            _view(picture, resize(picture.pixels, side, side), drawn),
        )

    def _counterpart(self, draw: Draw, picture: StoredPicture, rng: Generator) -> StoredPicture:
        """From the same scene if there is one; else the nearer in size of two authentic faces."""
        if picture.fake and (scene := self._scenes.get((picture.source, picture.group))):
            return self._store[rng.choice(scene)]
        table = self._recipe.authentic[draw.against]
        drawn = [self._store[rng.choice(self._reals[pick(rng, table)])] for _ in range(2)]
        return min(drawn, key=lambda real: abs(np.log(len(real.pixels) / len(picture.pixels))))

    def _sample(self, view: _View, rng: Generator, is_video: bool) -> dict[str, Any]:
        shape = view.pixels.shape
        loose = Window.inside(view.box * shape[0], 1.08 * self._recipe.crop_scale, shape)
        reach = loose.side * rng.triangular(_TIGHTEST, 0.95, 1)
        middle = (loose.x, loose.y) + rng.uniform(-0.5, 0.5, 2) * (loose.side - reach)
        window = Window.inside(np.hstack([middle - reach / 2, middle + reach / 2]), 1, shape)
        columns, side = slice(None, None, rng.choice([-1, 1])), self._recipe.side_px
        crop = resize(
            handle(
                np.ascontiguousarray(window.view(view.pixels)),
                rng,
                is_video,
                self._recipe.light_share,
            ),
            side,
            side,
        )
        drawn = cv2.resize(view.drawn, shape[1::-1], interpolation=cv2.INTER_NEAREST)
        drawn = cv2.resize(window.view(drawn), (self._patches,) * 2, interpolation=cv2.INTER_AREA)
        return {"pixels": crop[:, columns], "drawn": drawn[:, columns].ravel()}


def _view(picture: StoredPicture, pixels: Pixels, drawn: Any) -> _View:
    box = picture.faces["box"][0] / len(picture.pixels)
    return _View(pixels, box, np.atleast_2d(drawn).astype(np.float32))


def _drawn(draw: Draw, picture: StoredPicture) -> Any:
    """A labelled fake comes with no mask, so only what its kind must have changed is known."""
    if kind_of(draw.head) == "generated":
        return 1
    if draw.head in ("artwork", "part_edit", "unnamed"):
        return np.nan
    points = picture.faces["landmarks"][0][_INNER if draw.head == "swap" else mesh.PARTS["mouth"]]
    margin_px = 0.05 * len(picture.pixels)
    return np.where(hull(points[:, :2], picture.pixels.shape, margin_px), 1, np.nan)
