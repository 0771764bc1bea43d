"""`faketrace data`: preparing the stores that training reads."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from faketrace.cli import options
from faketrace.cli.terminal import tracked

app = typer.Typer(help="Prepare training data.", no_args_is_help=True)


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
    from faketrace.lab.data import scenes as labelling
    from faketrace.lab.data.manifest import read_manifest, select
    from faketrace.lab.data.store import write_store
    from faketrace.lab.data.teachers import FaceMesh, YuNet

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
    from faketrace.lab.data.mistakes import mine_mistakes
    from faketrace.lab.data.store import Store
    from faketrace.runtime import Hardware

    opened = Store(store)
    proposer = Proposer(open_bundles(model or (), ["finder"])["finder"], Hardware(threads=1))
    indices = [*opened.where("train", "wider"), *opened.where("train", "backgrounds")]
    print(f"{mine_mistakes(opened, tracked(indices, 'scenes'), proposer)} false proposals")


@app.command()
def faces(
    manifest: options.Manifest,
    out: options.NewFolder,
    source: options.Sources = None,
    limit: options.Limit = None,
    model: options.Models = None,
) -> None:
    """Find and cut out the main face of each training file, for the detector."""
    from faketrace.bundle import open_bundles
    from faketrace.faces.finder import ROLES, FaceFinder
    from faketrace.lab.data.face_store import main_faces
    from faketrace.lab.data.manifest import read_manifest, select
    from faketrace.lab.data.store import write_store
    from faketrace.lab.parallel import thread_map
    from faketrace.runtime import Hardware

    entries = select(read_manifest(manifest), "train", source or (), limit)
    finder = FaceFinder(open_bundles(model or (), ROLES), Hardware(threads=1))
    found = thread_map(lambda entry: list(main_faces(entry, finder)), tracked(entries, "files"))
    print(f"{write_store(out, chain.from_iterable(found))} faces from {len(entries)} files")
