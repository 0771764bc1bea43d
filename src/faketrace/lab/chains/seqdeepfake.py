"""Seq-DeepFake's layout, as a folder of chains that have their final images alone."""

import hashlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import get_args

from pydantic import TypeAdapter, ValidationError

from faketrace.base.files import replacing
from faketrace.base.parallel import thread_map
from faketrace.errors import DataError, MediaError
from faketrace.faces.finder import FaceFinder
from faketrace.lab.chains.records import Chain, Split, Step, refuse_chains, write_chains
from faketrace.lab.datasets.progress import Meter, untracked
from faketrace.lab.datasets.tables import read_rows
from faketrace.lab.editors.base import SIDE_PX
from faketrace.lab.imaging.png import save_png
from faketrace.media import read_pixels
from faketrace.results.common import Part
from faketrace.tracing.framing import frame

# One tool made each half, so what a tracer learns to name as the editor is the operation.
_OPERATIONS: dict[str, dict[str, Part]] = {
    "facial_components": {
        "nose": "nose",
        "eye": "eyes",
        "eyebrow": "eyebrows",
        "lip": "mouth",
        "hair": "face",
    },
    "facial_attributes": dict.fromkeys(
        ("bangs", "eyeglasses", "beard", "smiling", "young"), "face"
    ),
}
_LABEL = TypeAdapter(list[int])


def import_seqdeepfake(
    root: Path, out: Path, finder: FaceFinder, progress: Meter = untracked
) -> tuple[list[Chain], list[str]]:
    """Returns the chains, and why any picture was left out. Faces already cut out are kept."""
    refuse_chains(out)
    listed = list(_listed(_half(root.resolve())))
    (out / "images").mkdir(parents=True, exist_ok=True)

    def cut(item: tuple[Path, Chain]) -> Chain | str:
        path, chain = item
        if not (out / chain.images[0]).exists():
            try:
                pixels = read_pixels(path)
            except MediaError as error:
                return f"{path}: {error}"
            if not (faces := finder.find(pixels)):
                return f"{path}: no face was found"
            with replacing(out / chain.images[0]) as draft:
                save_png(draft, frame(pixels, faces[0], SIDE_PX)[0])
        return chain

    found = list(thread_map(cut, progress(listed, "files")))
    if not (chains := [chain for chain in found if isinstance(chain, Chain)]):
        raise DataError(f"none of the pictures can be used{''.join(f'; {f}' for f in found[:1])}")
    write_chains(out, chains)
    return chains, [failure for failure in found if isinstance(failure, str)]


def _half(root: Path) -> Path:
    halves = [root] if root.name in _OPERATIONS else [root / name for name in _OPERATIONS]
    if len(found := [half for half in halves if (half / "annotations").is_dir()]) != 1:
        raise DataError(
            f"name one of Seq-DeepFake's folders {' and '.join(_OPERATIONS)}, with its "
            f"annotations; {root} has {len(found)} of them"
        )
    return found[0]


def _listed(half: Path) -> Iterator[tuple[Path, Chain]]:
    operations = dict(enumerate(_OPERATIONS[half.name].items(), 1))
    for split in get_args(Split):
        for place, cells in read_rows(
            half / "annotations" / f"{split}.csv", ["file_path", "label"]
        ):
            try:
                named = [operations[n] for n in _LABEL.validate_json(cells["label"]) if n]
                parts = PurePosixPath(cells["file_path"].replace("\\", "/")).parts
            except (KeyError, ValidationError) as error:
                raise DataError(
                    f"{place}: a row needs a file_path, and a label such as [1, 4, 0, 0, 0]"
                ) from error
            # The lists give paths from wherever their authors ran the code.
            below = parts[parts.index(half.name) + 1 :] if half.name in parts else parts
            name = "/".join(below)
            id = hashlib.sha256(name.encode()).hexdigest()[:20]
            steps = tuple(Step(editor=editor, part=part) for editor, part in named)
            chain = Chain(
                id=id, split=split, images=(f"images/{id}.png",), steps=steps, target=name
            )
            yield half / name, chain
