"""`faketrace data`: preparing the stores that training reads."""

from collections import Counter
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from faketrace.cli import options
from faketrace.cli.chains import chains
from faketrace.cli.failures import tell_failures
from faketrace.cli.terminal import tell, tracked
from faketrace.errors import OptionError
from faketrace.wording.text import printable

if TYPE_CHECKING:
    from faketrace.faces.finder import FaceFinder
    from faketrace.lab.datasets.face_store import Extraction
    from faketrace.lab.datasets.manifest import Entry

app = typer.Typer(help="Prepare training data.", no_args_is_help=True)
app.command()(chains)

Frames = Annotated[int, typer.Option(min=1, help="Frames to take from each video.")]


@app.command("import")
def import_(
    layout: Literal["ffpp", "celebdf", "dfdc", "deepfakebench", "seqdeepfake", "folders", "pairs"],
    root: Annotated[Path, typer.Argument(help="The dataset's folder, which is only read.")],
    out: options.NewFolder,
    lists: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the official split lists are.")
    ] = None,
    split: Annotated[
        Literal["train", "val", "test", "unseen"] | None,
        typer.Option(help="Put every file in this split."),
    ] = None,
    subfolders: Annotated[
        Literal["groups", "methods"], typer.Option(help="What folders inside real and fake are.")
    ] = "groups",
    kind: Annotated[
        Literal["swap", "lip_sync", "reenactment", "part_edit", "generated"] | None,
        typer.Option(help="What kind of manipulation the fakes are."),
    ] = None,
    frames: Frames = 16,
    model: options.Models = None,
) -> None:
    """Turn a dataset into a store of faces, or into chains. Run it again to resume."""
    from faketrace.lab.datasets.face_store import build_face_store
    from faketrace.lab.datasets.importing.layouts import keep_manifest, list_dataset
    from faketrace.lab.datasets.importing.shortcuts import find_shortcuts
    from faketrace.lab.datasets.importing.tree import Tree
    from faketrace.lab.datasets.store import Store, is_store

    if layout in ("seqdeepfake", "pairs"):
        if lists or split or kind:
            raise OptionError(f"{layout} makes chains, and takes no --lists, --split or --kind")
        raise typer.Exit(_import_chains(layout, root, out, frames, _finder(model)))
    tree = Tree(root.resolve(), lists)
    entries = list_dataset(layout, tree, split, subfolders == "methods", kind or "")
    for note in tree.notes:
        tell(note)
    kept, code = keep_manifest(entries, out), 0
    if kind and kept != entries:
        raise OptionError(f"{out} was imported without --kind; name a new folder")
    if not is_store(out):
        code = _tell_faces([build_face_store(kept, out, _finder(model), frames, tracked)], entries)
    for warning in find_shortcuts(entries, Store(out)):
        tell(f"warning: {warning}")
    _print_counts(entries)
    raise typer.Exit(code)


@app.command()
def sources(
    clones: Annotated[Path, typer.Argument(help="A folder of git clones, each at OWNER/NAME.")],
    out: Annotated[Path, typer.Argument(help="A folder for their files and the manifest.")],
    pinned: Annotated[
        Path | None, typer.Option("--list", metavar="TSV", help="In place of the built-in list.")
    ] = None,
    source: options.Sources = None,
    join: Annotated[
        list[Path] | None,
        typer.Option(metavar="MANIFEST", help="List these files too; may be repeated."),
    ] = None,
) -> None:
    """Turn clones of the pinned public sources into a manifest. Run it again to add more."""
    from faketrace.lab.datasets.manifest import read_manifest
    from faketrace.lab.datasets.sources import PINNED, gather, read_sources

    listed = read_sources(pinned or PINNED)
    if unknown := set(source or ()) - {one.source for one in listed}:
        raise OptionError(f"the list has no source {min(unknown)}")
    base = [entry for path in join or () for entry in read_manifest(path.resolve())]
    chosen = [one for one in listed if not source or one.source in source]
    done = gather(chosen, clones, out, base, tracked)
    for note in done.notes:
        tell(note)
    _print_counts(done.entries)
    raise typer.Exit(tell_failures(done.failures))


@app.command()
def scenes(
    manifest: options.Manifest,
    out: options.NewFolder,
    wider: Annotated[Path, typer.Option(help="WIDER FACE: WIDER_train/ and wider_face_split/.")],
    points: Annotated[Path, typer.Option(help="RetinaFace's five-point labels, as XML files.")],
    backgrounds: Annotated[Path, typer.Option(help="Photos that mostly show no face.")],
    yunet: Annotated[Path, typer.Option(help="YuNet's ONNX file.")],
    face_mesh: Annotated[Path, typer.Option(help="Face Mesh's face_landmark.tflite.")],
    limit: options.Limit = 3000,
) -> None:
    """Label scenes and the manifest's close-ups for the finder and the landmark network."""
    from faketrace.lab.datasets.manifest import read_manifest, select
    from faketrace.lab.datasets.store import write_store
    from faketrace.lab.faces import scenes as labelling
    from faketrace.lab.faces.teachers import FaceMesh, YuNet

    entries = select(read_manifest(manifest), "train", limit=limit)
    finder, mesh = YuNet(yunet, labelling.TEACHER_MIN_SCORE), FaceMesh(face_mesh)
    pictures = chain(
        labelling.wider_scenes(wider, points, mesh),
        labelling.portraits(tracked(entries, "close-ups"), finder, mesh),
        labelling.backgrounds(backgrounds, finder),
    )
    print(f"{write_store(out, pictures)} pictures")


@app.command()
def mistakes(store: options.Store, model: options.Models = None) -> None:
    """Add a finder's false proposals to a store of scenes, for the face score to learn from."""
    from faketrace.bundle import open_bundles
    from faketrace.faces.proposals import Proposer
    from faketrace.lab.datasets.store import Store
    from faketrace.lab.faces.mistakes import mine_mistakes
    from faketrace.runtime import Hardware

    opened = Store(store)
    proposer = Proposer(open_bundles(model or (), ["finder"])["finder"], Hardware(threads=1))
    indices = [*opened.where("train", "wider"), *opened.where("train", "backgrounds")]
    print(f"{mine_mistakes(opened, tracked(indices, 'scenes'), proposer)} false proposals")


@app.command()
def faces(
    manifest: options.Manifest,
    out: Annotated[Path, typer.Argument(help="A new store, or one to add sources to.")],
    source: options.Sources = None,
    limit: options.Limit = None,
    frames: Frames = 8,
    model: options.Models = None,
) -> None:
    """Cut out the faces of a manifest's train and val files. Only new sources are cut."""
    from faketrace.lab.datasets.face_store import build_shards, learned_from
    from faketrace.lab.datasets.manifest import read_manifest

    entries = learned_from(read_manifest(manifest.resolve()), source or (), limit)
    shards = build_shards(entries, out, _finder(model), frames, tracked)
    new = {name: done for name, done in shards.items() if done}
    if kept := len(shards) - len(new):
        tell(f"{kept} of the {len(shards)} sources were cut already")
    raise typer.Exit(_tell_faces([*new.values()], [e for e in entries if e.source in new]))


@app.command()
def redraws(
    store: options.Store,
    name: Annotated[str, typer.Argument(help="Of the new source, such as redraws-sd.")],
    autoencoder: Annotated[
        str, typer.Option(help="A diffusers AutoencoderKL: a folder, or a name on Hugging Face.")
    ],
    count: Annotated[int, typer.Option(min=1, help="Faces to redraw.")],
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=WEIGHT]", help="Draw from this source; may be repeated."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Add a source of fakes to a store: its real faces, redrawn by a diffusion model's decoder."""
    from faketrace.lab.datasets.manifest import MAX_SOURCE_LENGTH
    from faketrace.lab.datasets.store import Store, shard_for
    from faketrace.lab.encoder.redraws import write_redraws
    from faketrace.lab.engine.adapting import source_weights

    if shard_for(store, name).name != name or len(name) > MAX_SOURCE_LENGTH:
        raise OptionError(f"a name is up to {MAX_SOURCE_LENGTH} small letters, digits, - and _")
    opened, given = Store(store), dict(map(_weighted, source or ()))
    if name in opened.pictures["source"]:
        raise OptionError(f"{store} already has a source named {name}")
    defaults = source_weights({}, opened, list(given), fake=False)
    if lacking := given.keys() - defaults.keys():
        raise OptionError(f"the source {min(lacking)} has no real faces to redraw")
    weights = {one: given.get(one) or default for one, default in defaults.items()}
    progress = partial(tracked, description="faces")
    print(
        f"{write_redraws(opened, store / name, autoencoder, weights, count, seed, progress)} faces"
    )


def _weighted(text: str) -> tuple[str, float | None]:
    name, has_weight, weight = text.partition("=")
    if has_weight and not (weight.replace(".", "", 1).isdecimal() and float(weight)):
        raise OptionError(f"the weight in --source {text} is not a positive number")
    return name, float(weight) if has_weight else None


def _tell_faces(done: list[Extraction], entries: list[Entry]) -> int:
    """Returns the exit code."""
    code = tell_failures([failure for one in done for failure in one.failures])
    if empty := sum(one.empty for one in done):
        tell(f"{empty} files had no usable face, or none that differs from the original")
    print(f"{sum(one.faces for one in done)} faces from {len(entries)} files")
    return code


def _print_counts(entries: list[Entry]) -> None:
    counts = Counter((entry.source, entry.split, entry.label) for entry in entries)
    for source, split in sorted({key[:2] for key in counts}):
        real, fake = (counts[source, split, label] for label in ("real", "fake"))
        print(printable(f"{source} {split}: {real} real, {fake} fake"))


def _import_chains(layout: str, root: Path, out: Path, frames: int, finder: FaceFinder) -> int:
    """Returns the exit code."""
    from faketrace.lab.chains.pairs import import_pairs
    from faketrace.lab.chains.seqdeepfake import import_seqdeepfake

    if layout == "pairs":
        kept, failures = import_pairs(root, out, finder, frames, tracked)
        for label, count in Counter(one.label for one in kept).items():
            print(printable(f"{label}: {count} chains"))
    else:
        kept, failures = import_seqdeepfake(root, out, finder, tracked)
    for split, count in Counter(one.split for one in kept).items():
        print(f"{split}: {count} chains")
    return tell_failures(failures)


def _finder(model: list[Path] | None) -> FaceFinder:
    from faketrace.bundle import open_bundles
    from faketrace.faces.finder import ROLES, FaceFinder
    from faketrace.runtime import Hardware

    return FaceFinder(open_bundles(model or (), ROLES), Hardware(threads=1))
