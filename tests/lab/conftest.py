import numpy as np
import pytest
import torch
from PIL import Image

from faketrace.faces import mesh
from faketrace.faces.crops import resize
from faketrace.lab.datasets.face_store import build_face_store
from faketrace.lab.datasets.manifest import read_manifest
from faketrace.lab.datasets.store import Store, StoredPicture, face_rows, write_store
from faketrace.lab.imaging.degrade import blur


@pytest.fixture(autouse=True)
def seeded_weights():
    """An untrained network is the same whichever tests ran before."""
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def manifest(tmp_path_factory, astronaut, hopper):
    """Two photos, and aligned fakes of them that are easy to learn: blurred and tinted."""
    folder = tmp_path_factory.mktemp("photos")
    rows = ["path,label,source,group,split,original"]
    for name, pixels in (("a", astronaut), ("b", resize(hopper, 256, 300))):
        Image.fromarray(pixels).save(folder / f"{name}.png")
        Image.fromarray(blur(pixels, 2) // np.uint8([2, 1, 1])).save(folder / f"{name}_fake.png")
        rows += [
            f"{name}.png,real,toy,{name},train,",
            f"{name}_fake.png,fake,toy,{name},train,{name}.png",
        ]
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


@pytest.fixture(scope="session")
def face_store(tmp_path_factory, manifest, finder):
    folder = tmp_path_factory.mktemp("faces")
    build_face_store(read_manifest(manifest), folder, finder, frames=8)
    return Store(folder)


@pytest.fixture(scope="session")
def scene_store(tmp_path_factory, finder, astronaut, hopper):
    """The astronaut, labelled, and a portrait with no label, in which any proposal is a mistake."""
    (face,) = finder.find(astronaut)
    rows = face_rows(face.box[None])
    rows["landmarks"], rows["points"] = face.landmarks, mesh.five_points(face.landmarks)
    folder = tmp_path_factory.mktemp("scenes")
    pictures = [
        StoredPicture(astronaut, rows, "toy", "a", "train"),
        StoredPicture(hopper, rows[:0], "unlabelled", "b", "train"),
    ]
    write_store(folder, pictures)
    return Store(folder)


@pytest.fixture(scope="session")
def autoencoder(tmp_path_factory):
    """The folder of a tiny, untrained one."""
    from diffusers import AutoencoderKL

    network = AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4,
        up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=[4] * 4,
        norm_num_groups=2,
    )
    network.save_pretrained(folder := tmp_path_factory.mktemp("autoencoder"))
    return str(folder)
