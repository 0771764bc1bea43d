import hashlib

import numpy as np
import pytest
from miniatures import assert_parity, loss_ratio_to_shuffled, saving, tiny
from support import run_cli

from faketrace.bundle import open_bundles
from faketrace.cli import models
from faketrace.errors import DataError
from faketrace.faces.crops import resize
from faketrace.faces.proposals import Proposer
from faketrace.lab.catalogue import build_objective
from faketrace.lab.datasets.face_store import build_shards
from faketrace.lab.datasets.manifest import read_manifest
from faketrace.lab.engine import runs
from faketrace.lab.engine.lineage import checkout_commit
from faketrace.lab.faces.mistakes import mine_mistakes
from faketrace.lab.training import export, train, train_recipe
from faketrace.runtime import Hardware


@pytest.fixture(scope="module", params=["finder", "landmarks", "laptop"])
def trained(request, tmp_path_factory, face_store, scene_store):
    if request.param == "landmarks":
        mine_mistakes(scene_store, [0, 1], Proposer(open_bundles()["finder"], Hardware()))
    recipe, run = tiny(request.param, steps=400), tmp_path_factory.mktemp("run")
    store = face_store if recipe.role == "detector" else scene_store
    return recipe, run, list(train(saving(recipe, 10), store, run, device="cpu")), store


def test_training_lowers_every_loss(trained):
    reports = [report.losses for report in trained[2]]
    first = reports[0]
    last = {name: np.mean([report.get(name, 0) for report in reports[-5:]]) for name in first}
    assert sum(last.values()) < 0.7 * sum(first.values())
    for name in first.keys() - {"agda"}:  # AGDA skips most steps
        assert last[name] < first[name], name


def test_what_was_learned_is_in_the_pictures(trained):
    recipe, run, _, store = trained
    assert loss_ratio_to_shuffled(recipe, run, store) < 0.7


def test_onnx_matches_torch(trained, tmp_path, astronaut):
    recipe, run, *_ = trained
    bundle = export(run, tmp_path)
    objective = build_objective(recipe, pretrained=False)
    assert runs.load_result(run, objective) == 400
    width, height = (160, 96) if recipe.role == "finder" else (64, 64)
    crops = np.stack(
        [resize(astronaut[i : i + 150, 150:300], width, height) for i in (20, 50, 300)]
    )
    assert_parity(objective.network, bundle, crops)
    assert "a" in bundle.groups()
    assert b"site-packages" not in bundle.graph()


STAGED = """
extends = "paper"
backbone = "test_efficientnet"
pretrained = false
side_px = 64
[stages.first]
schedule.steps = 200
[stages.second]
architecture.synthesis_head = true
schedule = {steps = 100, precision = "bf16-mixed"}
"""


def test_from_a_manifest_to_a_card_through_two_stages_on_two_processes(manifest, finder, tmp_path):
    (tmp_path / "r.toml").write_text(STAGED)
    entries = [e.model_copy(update={"repository": "a/b@c"}) for e in read_manifest(manifest)]
    build_shards(entries, tmp_path / "store", finder, 8)
    words = "train r.toml store run --processes 2 --device cpu --steps 3 --batch-size 8"
    done = run_cli(*words.split(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "first  step 2/2" in done.stderr and "second  step 1/1" in done.stderr
    models.export(tmp_path / "run", tmp_path / "bundle")
    bundle = open_bundles([tmp_path / "bundle"])["detector"]
    assert (bundle.groups(), bundle.card.sources) == ({"a", "b"}, {"toy": ("a/b@c",)})
    parent = tmp_path / "run" / "stages" / "1" / "checkpoint.safetensors"
    assert bundle.card.parent_sha256 == hashlib.sha256(parent.read_bytes()).hexdigest()
    assert [stage["steps"] for stage in bundle.card.earlier_stages] == [2]
    assert bundle.card.commit == checkout_commit()
    again = train_recipe(
        tmp_path / "r.toml", tmp_path / "store", tmp_path / "run", steps=3, batch_size=8
    )
    assert list(again) == []


def test_a_source_that_a_later_stage_lacks_is_refused_before_the_first(face_store, tmp_path):
    (tmp_path / "r.toml").write_text(STAGED + "sources = {absent = 1}")
    with pytest.raises(DataError, match="absent"):
        next(train_recipe(tmp_path / "r.toml", face_store.folder, tmp_path / "run"))
    assert not (tmp_path / "run").exists()
