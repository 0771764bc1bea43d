"""Measure the editors and the quality filter on the test faces of a manifest's portraits."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.random import Generator
from skimage.metrics import peak_signal_noise_ratio

from faketrace.base.arrays import Floats, Pixels
from faketrace.bundle import LAB_ROLES, open_bundles
from faketrace.defaults import MIN_QUALITY
from faketrace.faces.finder import ROLES, FaceFinder
from faketrace.faces.masks import part_masks
from faketrace.faces.mesh import PIECES
from faketrace.lab.chains.photos import list_photos, read_gallery
from faketrace.lab.chains.quality import QualityScorer
from faketrace.lab.editors import parts
from faketrace.lab.editors.base import Editor, EditRequest
from faketrace.lab.editors.learned import built_in_editors
from faketrace.lab.imaging import degrade
from faketrace.lab.imaging.compositing import Portrait, mix
from faketrace.lab.measures.metrics import auc
from faketrace.runtime import Hardware


def unlikeness(first: Pixels, second: Pixels, where: Pixels) -> float:
    """One minus the correlation of shape and texture. An editor is free to relight a part."""
    a, b = (_structure(pixels)[where].ravel() for pixels in (first, second))
    return float(1 - np.corrcoef(a, b)[0, 1])


def _structure(pixels: Pixels) -> Floats:
    values = pixels.astype(np.float32)
    return degrade.blur(values, 1) - degrade.blur(values, 8)


def measure_editors(edits: list[EditRequest], editors: dict[str, Editor]) -> None:
    for name, editor in editors.items():
        nearer, before, after, outside = defaultdict(list), [], [], 0
        for edit in edits:
            edited, donor = editor(edit), parts.lined_up(edit)
            core = part_masks(edit.landmarks, edited.shape, 0.3)[edit.part]
            before.append(unlikeness(edit.target.pixels, donor, core))
            after.append(unlikeness(edited, donor, core))
            nearer[edit.part].append(after[-1] < before[-1])
            outside += bool((edited != edit.target.pixels)[edit.mask == 0].any())
        print(
            f"{name}: unlikeness to the donor {np.mean(before):.2f} -> {np.mean(after):.2f}; "
            + "nearer: "
            + ", ".join(f"{part} {sum(won)}/{len(won)}" for part, won in nearer.items())
            + f"; changed outside the mask {outside}/{len(edits)}"
        )


def measure_reconstruction(edits: list[EditRequest], stylemap: Editor) -> None:
    psnr = [
        peak_signal_noise_ratio(e.target.pixels, stylemap(replace(e, mask=0 * e.mask)))
        for e in edits
    ]
    print(f"stylemap reconstruction: {np.mean(psnr):.1f} dB, at worst {np.min(psnr):.1f}")


def failures(
    editors: dict[str, Editor], rng: Generator
) -> dict[str, Callable[[EditRequest], Pixels]]:
    """Ways in which editors really fail. The scorer was trained on none of them."""

    def with_donor(edit: EditRequest, landmarks: Floats, editor: str) -> Pixels:
        return editors[editor](replace(edit, donor=Portrait(edit.donor.pixels, landmarks)))

    def lost(edit: EditRequest) -> Floats:
        return edit.donor.landmarks + rng.normal(0, 10, edit.landmarks.shape)

    return {
        "mesh, with scrambled landmarks": lambda e: with_donor(e, lost(e), "mesh"),
        "stylemap, from the wrong place": lambda e: with_donor(
            e, e.donor.landmarks + np.array([0, 40, 0]), "stylemap"
        ),
        "diffusion, from an upside-down donor": lambda e: with_donor(
            e, 256 - e.donor.landmarks, "diffusion"
        ),
        "a black hole": lambda e: mix(0 * e.target.pixels, e.target.pixels, e.mask),
    }


def measure_filter(
    edits: list[EditRequest], editors: dict[str, Editor], scorer: QualityScorer
) -> None:
    clean = [scorer(edit.target.pixels) for edit in edits]
    print(f"unedited: dropped {np.less(clean, MIN_QUALITY).mean():.1%}")
    for name, make in (editors | failures(editors, np.random.default_rng(0))).items():
        scores = [scorer(make(edit)) for edit in edits]
        area = auc(np.repeat([True, False], len(edits)), np.array(clean + scores))
        print(f"{name}: dropped {np.less(scores, MIN_QUALITY).mean():.1%}; AUC {area:.3f}")


def plan(faces: list[Portrait]) -> Iterator[EditRequest]:
    rng = np.random.default_rng(0)
    for index, face in enumerate(faces):
        part = list(PIECES)[index % len(PIECES)]
        others = [faces[(index + step) % len(faces)] for step in rng.integers(1, len(faces), 8)]
        yield parts.plan_edit(face, others[parts.best_donor(face, part, others)], part, index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--source", action="append", default=[])
    parser.add_argument("--split", default="test", choices=["val", "test"])
    parser.add_argument("--model", action="append", default=[], type=Path)
    args = parser.parse_args()
    bundles, hardware = open_bundles(args.model, [*ROLES, *LAB_ROLES]), Hardware()
    listed = list_photos(args.manifest, Path(), args.source)
    photos = [replace(photo, split=None) for photo in listed if photo.split == args.split]
    editors = built_in_editors(bundles, hardware)
    with TemporaryFile() as spool:
        gallery = read_gallery(photos, FaceFinder(bundles, Hardware(threads=1)), spool)
        edits = list(plan([sitter.face for split in gallery.splits.values() for sitter in split]))
        print(f"{len(edits)} faces")
        measure_reconstruction(edits, editors["stylemap"])
        measure_editors(edits, editors)
        measure_filter(edits, editors, QualityScorer(bundles["quality"], hardware))


if __name__ == "__main__":
    main()
