"""Slices of chains, unedited faces, and faces changed by other tools, all handled alike."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Pixels
from faketrace.errors import DataError
from faketrace.faces.crops import resize
from faketrace.faces.masks import hull
from faketrace.lab.chains.records import Chain, Step, View
from faketrace.lab.editors.base import SIDE_PX
from faketrace.lab.engine.batches import Batch, Batches, pick, stack
from faketrace.lab.imaging import degrade
from faketrace.lab.imaging.compositing import Portrait, warp_affine
from faketrace.lab.imaging.other_tools import manipulate
from faketrace.lab.tracer.chain_store import ChainStore
from faketrace.lab.tracer.network.cnns import STRIDES
from faketrace.lab.tracer.part_labels import label_parts
from faketrace.lab.tracer.picking import ChainPicker, outside_editors
from faketrace.lab.tracer.recipe import TracerRecipe
from faketrace.lab.tracer.sequence_slice import Slice, draw_stages, read_slice
from faketrace.tracing.vocabulary import KNOWN, OTHER, UNEDITED

_FROM_STORE = 0.4  # of the unedited faces and of the other tools' fakes, if there is a store
_RECODED = 0.6  # a tool saves its result anew, and that noise must not pass for its trace
_UNKNOWN_STEP = Step(editor="", part="face")


class TracerBatches(Batches):
    def __init__(self, recipe: TracerRecipe, store: ChainStore) -> None:
        self._recipe, self._vocabulary, self._store = recipe, recipe.vocabulary(), store
        landmarked = [(f, c) for f, c in store.chains if c.landmarks and _is_whole(c)]
        self._any, self._landmarked = (ChainPicker(recipe, c) for c in (store.chains, landmarked))
        if recipe.other_share and not (landmarked and recipe.other_tools):
            raise DataError("other_share needs other_tools, and chains made by `data chains`")
        if (recipe.reference_share == 1 or recipe.unedited_share) and any(
            len(chain.images) <= len(chain.steps) for _, chain in store.chains
        ):
            raise DataError(
                "these chains have their final images alone, and the recipe needs originals; "
                "see the recipe tracer-seqdeepfake"
            )
        self._pools = {
            fake: {
                source: store.faces.where("train", source, fake)
                for source in recipe.sources
                if store.faces and source in store.faces.sources(fake)
            }
            for fake in (False, True)
        }

    def draw(self, rng: Generator, size: int) -> Batch:
        return stack([self._sample(rng) for _ in range(size)])

    def _sample(self, rng: Generator) -> dict[str, Any]:
        recipe, lot = self._recipe, rng.random()
        picker = self._landmarked if lot < recipe.other_share else self._any
        folder, chain, paired = picker.pick(rng)
        if lot < recipe.other_share:
            kind = OTHER
            found = self._stored(rng, True, paired) or self._other(folder, chain, paired, rng)
        elif lot < recipe.other_share + recipe.unedited_share:
            kind = UNEDITED
            found = self._stored(rng, False, paired) or self._unedited(folder, chain, paired, rng)
        else:
            stages = draw_stages(chain, rng, paired, 1 - recipe.slice_share)
            masks = recipe.architecture.part_tokens
            found = read_slice(folder, chain, *stages, recipe.side_px, paired, masks)
            found = found.without(recipe.harmless)
            is_unknown = any(step.editor in recipe.unnamed for step in found.steps)
            kind = OTHER if is_unknown else KNOWN if found.steps else UNEDITED
            if chain.views and not all(view == View() for view in chain.views):
                return self._example(found, kind, rng)
        if rng.random() < recipe.handled_share:
            found = _handled(found, rng)
        return self._example(found, kind, rng)

    def _stored(self, rng: Generator, fake: bool, paired: bool) -> Slice | None:
        if not (pools := self._pools[fake]) or rng.random() > _FROM_STORE:
            return None
        assert self._store.faces
        source = pick(rng, {name: self._recipe.sources[name] for name in pools})
        picture, side = self._store.faces[rng.choice(pools[source])], self._recipe.side_px
        earlier = picture.original if fake else picture.pixels
        if paired and earlier is None:
            return None
        reference = resize(earlier, side, side) if paired and earlier is not None else None
        return Slice(resize(picture.pixels, side, side), reference)

    def _unedited(self, folder: Path, chain: Chain, paired: bool, rng: Generator) -> Slice:
        # With a reference, whatever came before it is no edit of the slice.
        stage = int(rng.integers(len(chain.images))) if paired and rng.random() < 0.3 else 0
        return read_slice(folder, chain, stage, stage, self._recipe.side_px, paired, False)

    def _other(self, folder: Path, chain: Chain, paired: bool, rng: Generator) -> Slice:
        side = self._recipe.side_px
        stage = int(rng.integers(len(chain.images))) if paired and rng.random() < 0.15 else 0
        found = read_slice(folder, chain, 0, stage, side, paired, False)
        donor_folder, donor_chain, _ = self._landmarked.pick(rng)
        donor = read_slice(donor_folder, donor_chain, 0, 0, side, False, False)
        tool = self._recipe.other_tools[rng.integers(len(self._recipe.other_tools))]
        face = _portrait(found, chain)
        pixels = manipulate(tool, face, _portrait(donor, donor_chain), rng)
        mask = (pixels != face.pixels).any(axis=2) & (hull(face.landmarks[:, :2], pixels.shape) > 0)
        if outside_editors(chain) and rng.random() < _RECODED:
            pixels = degrade.video_compress(pixels, "libx264", int(rng.integers(16, 28)), (1, 0))
        if stage:
            return Slice(pixels, found.reference)
        return Slice(pixels, found.reference, (_UNKNOWN_STEP,), [mask * np.uint8(255)])

    def _example(self, found: Slice, kind: int, rng: Generator) -> dict[str, Any]:
        edits = [step.edit for step in found.steps if kind == KNOWN]
        labels = label_parts(found, self._vocabulary, self._recipe.side_px // STRIDES[0])
        mirror = np.s_[:: rng.choice([1, -1]) if self._recipe.mirrored else 1]
        reference = found.pixels if found.reference is None else found.reference
        return {
            "pixels": found.pixels[:, mirror],
            "reference": reference[:, mirror],
            "has_reference": found.reference is not None,
            "kind": kind,
            "tokens": np.array(self._vocabulary.encode(edits)),
            "has_masks": kind == UNEDITED or bool(found.masks),
        } | {name: v[..., mirror] if v.ndim == 3 else v for name, v in labels.items()}


def _is_whole(chain: Chain) -> bool:
    """Its landmarks hold for all its images."""
    return all(view.box == View().box for view in chain.views)


def _portrait(found: Slice, chain: Chain) -> Portrait:
    return Portrait(found.pixels, np.array(chain.landmarks, "f4") * len(found.pixels) / SIDE_PX)


def _handled(found: Slice, rng: Generator) -> Slice:
    """Cropped, resized and re-saved, as is the reference now and then on its own."""
    side = len(found.pixels)
    kept = round(side * rng.uniform(0.86, 1)) if rng.random() < 0.5 else side
    window = degrade.random_window(rng, side, kept)

    def reframed(pixels: Pixels) -> Pixels:
        return resize(window.view(pixels), side, side)

    def worn(pixels: Pixels) -> Pixels:
        if rng.random() < 0.1:
            pixels = degrade.tone(pixels, rng.uniform(0.9, 1.1), degrade.log_uniform(rng, 0.9, 1.1))
        scale = degrade.log_uniform(rng, 0.55, 1.3) if rng.random() < 0.4 else 1
        quality = int(rng.integers(60, 101)) if rng.random() < 0.75 else None
        return resize(degrade.resave(pixels, scale, quality), side, side)

    pixels, reference = reframed(worn(found.pixels)), found.reference
    if reference is not None:
        reference = worn(reference) if rng.random() < 0.35 else reference
        # Alignment is good to a fraction of a pixel, and resamples the reference.
        slip = np.column_stack([np.eye(2), rng.normal(0, 0.08, 2) * (rng.random() < 0.5)])
        reference = warp_affine(reframed(reference), slip, pixels.shape)
    return Slice(pixels, reference, found.steps, [reframed(mask) for mask in found.masks])
