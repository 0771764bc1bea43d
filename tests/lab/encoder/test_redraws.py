import shutil

import pytest
from support import difference

from faketrace.cli.data import redraws
from faketrace.errors import FaketraceError
from faketrace.lab.datasets.store import Store


def test_redraws_join_the_store_as_a_source_of_generated_faces(face_store, autoencoder, tmp_path):
    folder = shutil.copytree(face_store.folder, tmp_path / "store")
    redraws(folder, "drawn", autoencoder, count=2, source=["toy=1.5"])
    store = Store(folder)
    assert store.sources(fake=True) == {"toy": 2, "drawn": 2}
    for picture in map(store.__getitem__, store.where("train", "drawn")):
        assert (picture.kind, picture.group in "ab") == ("generated", True)
        assert difference(picture.pixels, picture.original) > 1
        assert 0.5 < picture.portrait().side_px / len(picture.pixels) < 1

    for name, source, cause in (
        ("drawn", "toy", "already has"),
        ("../x", "toy", "small letters"),
        ("x", "toy=-1", "not a positive number"),
        ("x", "other", "no train pictures from other"),
        ("x", "drawn", "no real"),
    ):
        with pytest.raises(FaketraceError, match=cause):
            redraws(folder, name, autoencoder, count=1, source=[source])
