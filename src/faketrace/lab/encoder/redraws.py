"""Authentic faces redrawn by a diffusion model's autoencoder.

A redraw differs from its original in nothing but the decoder's trace, so the pair has no shortcut.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Pixels
from faketrace.faces.crops import resize
from faketrace.lab.datasets.store import Store, StoredPicture, StoreWriter
from faketrace.lab.editors.autoencoder import Autoencoder
from faketrace.lab.engine.batches import pick
from faketrace.lab.imaging.degrade import jpeg

_SIDES_PX = {128: 14, 160: 20, 192: 20, 224: 16, 256: 14, 320: 10, 384: 6}
"""How often each is drawn. The time grows with the area."""
_MAX_ENLARGEMENT = 1.35
_FACES_AT_ONCE = {"cpu": 20, "cuda": 256}
_SAVED_SHARE = 0.7


def write_redraws(
    store: Store,
    out: Path,
    autoencoder: str,
    sources: Mapping[str, float],
    count: int,
    seed: int = 0,
    progress: Callable[[Sequence[int]], Iterable[int]] = iter,
) -> int:
    """A shard of redraws of `sources`' train faces, named after `out`. It goes on after a stop."""
    pools = {source: store.where("train", source, fake=False) for source in sources}
    network = Autoencoder(autoencoder)
    with closing(StoreWriter(out, repr((autoencoder, sources, seed)))) as writer:
        waiting: dict[int, list[StoredPicture]] = defaultdict(list)
        for index in progress(range(writer.notes.get("done", 0), count)):
            rng = np.random.default_rng([seed, index])
            real = _rescaled(store[rng.choice(pools[pick(rng, sources)])], rng)
            waiting[len(real.pixels)].append(real)
            if (index + 1) % _FACES_AT_ONCE[network.device] and index + 1 < count:
                continue
            for reals in waiting.values():
                drawn = network.redraw(np.stack([real.pixels for real in reals]), rng)
                for real, pixels in zip(reals, drawn, strict=True):
                    writer.add(_paired(real, pixels, out.name, rng))
            waiting.clear()
            writer.notes["done"] = index + 1
            writer.commit()
        return writer.finish()


def _paired(real: StoredPicture, drawn: Pixels, source: str, rng: Generator) -> StoredPicture:
    """A decoder wipes out a JPEG's traces, and their absence must not mark a fake."""
    original = real.pixels
    if rng.random() < _SAVED_SHARE:
        quality = int(rng.integers(85, 99))
        drawn, original = jpeg(drawn, quality), jpeg(original, quality)
    fake = replace(real, source=source, fake=True, kind="generated")
    return replace(fake, pixels=drawn, original=original)


def _rescaled(picture: StoredPicture, rng: Generator) -> StoredPicture:
    largest = max(min(_SIDES_PX), _MAX_ENLARGEMENT * len(picture.pixels))
    side = pick(rng, {side: share for side, share in _SIDES_PX.items() if side <= largest})
    faces = picture.faces.copy()
    for name in ("box", "landmarks"):
        faces[name] *= side / len(picture.pixels)
    return replace(picture, pixels=resize(picture.pixels, side, side), faces=faces)
