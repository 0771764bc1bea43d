"""Pictures whose history is known, to measure or calibrate a tracer on."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from faketrace.base.arrays import Pixels
from faketrace.base.folders import VIDEO_EXTENSIONS
from faketrace.base.parallel import thread_map
from faketrace.errors import DataError, MediaError
from faketrace.lab.chains.records import Chain, Order, Step, View, read_chains
from faketrace.lab.datasets.manifest import Entry
from faketrace.lab.datasets.selection import Selection
from faketrace.lab.imaging import degrade
from faketrace.lab.imaging.compositing import Portrait
from faketrace.lab.imaging.other_tools import OtherTool, manipulate
from faketrace.lab.tracer.chain_store import holds_chains
from faketrace.media import read_pixels
from faketrace.tracing.reading import Reader

type Loader = Callable[[], Pixels]

_GOOD_JPEG = 75
_FACES_A_TOOL = 100


@dataclass(frozen=True)
class Case:
    sets: tuple[str, ...]
    """The rows of the figures that it counts in."""
    group: str | None
    picture: Loader
    reference: Loader | None
    steps: tuple[Step, ...] | None
    """None for another tool's work."""
    labels: Collection[Order] = ()
    """For a chain, every order of editors that its dataset has."""
    must_be_new = True


def list_cases(
    folders: Sequence[Path],
    selection: Selection,
    tools: Sequence[OtherTool] = (),
    harmless: Collection[str] = (),
) -> list[Case]:
    """Each folder holds chains or labelled files. `tools` also change some of the chains' faces.

    The steps of `harmless` editors are no edits.
    """
    cases: list[Case] = []
    faces_left = _FACES_A_TOOL
    for folder in folders:
        if not holds_chains(folder):
            cases += _of_files(selection.read(folder)[0])
            continue
        everything = [_without(chain, harmless) for chain in read_chains(folder)]
        splits = selection.splits_among({chain.split for chain in everything})
        if not (chains := [c for c in everything if c.split in splits][: selection.limit]):
            raise DataError(f"{folder} has no {' or '.join(splits)} chains")
        labels = {tuple(step.editor for step in chain.steps) for chain in everything}
        cases += [_of_chain(folder, chain, labels) for chain in chains]
        of_originals = list(_of_originals(folder, chains, tools, faces_left))
        faces_left -= sum(case.steps == () for case in of_originals)
        cases += of_originals
    return cases


def _without(chain: Chain, editors: Collection[str]) -> Chain:
    steps = tuple(step for step in chain.steps if step.editor not in editors)
    return chain.model_copy(update={"steps": steps})


def _of_chain(folder: Path, chain: Chain, labels: Collection[Order]) -> Case:
    sets = [folder.resolve().name]
    if chain.views and (chain.views[-1].jpeg_quality or 0) >= _GOOD_JPEG:
        sets.append(f"{sets[0]}, last JPEG {_GOOD_JPEG}+")
    first, last = (partial(_read, folder / chain.images[at]) for at in (0, -1))
    reference = first if len(chain.images) > len(chain.steps) else None
    return Case(tuple(sets), chain.group, last, reference, chain.steps, labels)


def _of_originals(
    folder: Path, chains: list[Chain], tools: Sequence[OtherTool], count: int
) -> Iterator[Case]:
    """Each target once, re-saved or not; and the first `count` after each of the tools."""
    whole = [c for c in chains if c.landmarks and c.views[:1] == (View(),)]
    targets = list({chain.target: chain for chain in whole}.values())

    def face(index: int) -> Portrait:
        chain = targets[index % len(targets)]
        return Portrait(_read(folder / chain.images[0]), np.array(chain.landmarks, "f4"))

    def picture(index: int, tool: OtherTool | None) -> Pixels:
        own, rng = face(index), np.random.default_rng(index)
        pixels = manipulate(tool, own, face(index + 1), rng) if tool else own.pixels
        return _reposted(pixels) if index % 2 else pixels

    for index, chain in enumerate(targets):
        original = partial(_read, folder / chain.images[0])
        yield Case(("originals",), chain.group, partial(picture, index, None), original, ())
        for tool in tools if index < count else ():
            yield Case((tool,), chain.group, partial(picture, index, tool), original, None)


def _of_files(entries: Sequence[Entry]) -> Iterator[Case]:
    """An unedited photo is its own reference only after a re-save, or the test would be empty."""
    for entry in entries:
        if entry.path.suffix.lower() in VIDEO_EXTENSIONS:
            continue
        picture, name = partial(_read, entry.path), f"{entry.source} {entry.label}"
        if entry.label == "real":
            yield Case((name,), entry.group, picture, partial(_resaved, entry.path), ())
        else:
            reference = partial(_read, entry.original) if entry.original else None
            yield Case((name,), entry.group, picture, reference, None)


def _resaved(path: Path) -> Pixels:
    return _reposted(_read(path))


def _reposted(pixels: Pixels) -> Pixels:
    return degrade.resave(pixels, 0.9, 85)


def _read(path: Path) -> Pixels:
    try:
        return read_pixels(path)
    except MediaError as error:
        raise MediaError(f"{path}: {error}") from error


def answers[Answer](
    cases: Iterable[Case], reader: Reader, ask: Callable[[Pixels, Pixels | None], Answer]
) -> tuple[list[tuple[Case, bool, Answer]], list[str]]:
    """Each case with its reference and without, as far as the model allows; and the failures."""

    def both(case: Case) -> list[tuple[Case, bool, Answer]] | str:
        try:
            pixels, earlier = case.picture(), case.reference and case.reference()
        except MediaError as error:
            return str(error)
        modes = [False] * (not reader.needs_reference)
        modes += [True] * (reader.takes_reference and earlier is not None)
        return [(case, paired, ask(pixels, earlier if paired else None)) for paired in modes]

    found = list(thread_map(both, cases))
    failures = [own for own in found if isinstance(own, str)]
    if failures and len(failures) == len(found):
        raise OSError(f"none of the {len(found)} pictures can be read, such as {failures[0]}")
    answered = [answer for own in found if not isinstance(own, str) for answer in own]
    return answered, list(dict.fromkeys(failures))
