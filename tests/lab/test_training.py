from importlib.resources import files

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import run_cli
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from faketrace.bundle import LAB_WEIGHTS, open_bundles
from faketrace.errors import DataError
from faketrace.faces.crops import resize
from faketrace.faces.proposals import Proposer
from faketrace.lab.data.mistakes import mine_mistakes
from faketrace.lab.export import export
from faketrace.lab.networks.detector import Detection
from faketrace.lab.recipe import BUILT_IN, RECIPE, read_recipe
from faketrace.lab.training import runs
from faketrace.lab.training.adapting import adapt
from faketrace.lab.training.detector import cross_entropy, part_twins
from faketrace.lab.training.loop import train
from faketrace.lab.training.roles import build_objective
from faketrace.runtime import Hardware, Network


def tiny(name, steps):
    settings = read_recipe(name).model_dump()
    settings |= {
        "backbone": "test_efficientnet",
        "pretrained": False,
        "side_px": 64,
        "sources": {"toy": 1},
    }
    settings["schedule"] |= {
        "steps": steps,
        "batch_size": 8,
        "warmup_steps": 2,
        "learning_rate": 3e-3,
        "precision": "32-true",
        "frozen": (),
    }
    if "blends" in settings:
        settings["blends"] |= {"sources": {"toy": 1}, "share": 0.2}
    return RECIPE.validate_python(settings)


@pytest.fixture(scope="module", params=["finder", "landmarks", "laptop"])
def trained(request, tmp_path_factory, face_store, scene_store):
    if request.param == "landmarks":
        mine_mistakes(scene_store, [0, 1], Proposer(open_bundles()["finder"], Hardware()))
    recipe, run = tiny(request.param, steps=400), tmp_path_factory.mktemp("run")
    store = face_store if recipe.role == "detector" else scene_store
    return recipe, run, list(train(recipe, store, run, device="cpu", save_every=10))


def test_training_lowers_every_loss(trained):
    reports = [report.losses for report in trained[2]]
    first = reports[0]
    last = {name: np.mean([report.get(name, 0) for report in reports[-5:]]) for name in first}
    assert sum(last.values()) < 0.7 * sum(first.values())
    for name in first.keys() - {"agda"}:  # AGDA skips most steps
        assert last[name] < first[name], name


def assert_parity(network, bundle, pixels):
    with torch.no_grad():
        expected = network.eval().predict(torch.from_numpy(pixels))
    found = Network(bundle, list(expected), Hardware("cpu"))(list(pixels))
    for (name, wanted), values in zip(expected.items(), found, strict=True):
        # The graph's weights are rounded to float16.
        np.testing.assert_allclose(
            values, wanted, atol=0.01 * max(1, wanted.abs().mean()), rtol=0.01, err_msg=name
        )


def test_onnx_matches_torch(trained, tmp_path, astronaut):
    recipe, run, _ = trained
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


def test_the_shipped_detector_matches_its_torch_weights(astronaut, edited):
    bundle = open_bundles()["detector"]
    network = build_objective(RECIPE.validate_python(bundle.card.recipe), pretrained=False).network
    network.load_state_dict(load_file(files("faketrace.lab") / "weights" / "detector.safetensors"))
    assert_parity(
        network,
        bundle,
        np.stack([resize(p[65:175, 170:280], 192, 192) for p in (astronaut, edited)]),
    )


def test_a_stopped_run_resumes_to_the_same_weights(face_store, tmp_path):
    recipe = tiny("laptop-long", steps=9)
    list(train(recipe, face_store, tmp_path / "whole", device="cpu"))
    next(train(recipe, face_store, tmp_path / "stopped", device="cpu", save_every=2))
    assert [p.step for p in train(recipe, face_store, tmp_path / "stopped", device="cpu")] == [9]
    whole, stopped = (
        load_file(tmp_path / n / "checkpoint.safetensors") for n in ("whole", "stopped")
    )
    torch.testing.assert_close(stopped, whole)
    assert {int(value) for key, value in whole.items() if key.endswith(".stage")} == {3}
    with pytest.raises(DataError, match="another recipe"):
        next(train(tiny("laptop", steps=10), face_store, tmp_path / "whole"))


def test_a_run_can_start_from_given_weights(face_store, tmp_path):
    recipe = tiny("laptop-finish", steps=1)
    state = build_objective(recipe, pretrained=False).network.state_dict()
    state["classifier.1.bias"].fill_(5)
    save_file(state, tmp_path / "start.safetensors")
    list(train(recipe, face_store, tmp_path, weights=tmp_path / "start.safetensors", device="cpu"))
    bias = load_file(tmp_path / "checkpoint.safetensors")["model.network.classifier.1.bias"]
    assert bias.item() == pytest.approx(5, abs=0.01)


def test_from_a_manifest_to_a_run_on_two_processes(manifest, tmp_path):
    text = (BUILT_IN / "paper.toml").read_text()
    changes = {
        '"efficientnet_b4.ra2_in1k"': '"test_efficientnet"\npretrained = false',
        "380": "64",
    }
    for old, new in changes.items():
        text = text.replace(old, new)
    (tmp_path / "r.toml").write_text(text)
    assert (
        run_cli("data", "faces", manifest, "store", cwd=tmp_path).stdout == "4 faces from 4 files\n"
    )
    done = run_cli(
        "train",
        "r.toml",
        "store",
        "run",
        "--processes",
        2,
        "--device",
        "cpu",
        "--steps",
        3,
        "--batch-size",
        8,
        cwd=tmp_path,
    )
    assert "step 3/3" in done.stderr
    assert done.returncode == 0
    assert run_cli("export", "run", "bundle", cwd=tmp_path).returncode == 0
    assert open_bundles([tmp_path / "bundle"])["detector"].groups() == {"a", "b"}


def test_twins_are_never_normalised_together():
    batch = {"label": torch.tensor([0, 1] * 20), "pair": torch.arange(40) // 2}
    first, second = part_twins(batch)
    assert first["pair"].tolist() == second["pair"].tolist() == list(range(20))
    assert (first["label"] + second["label"] == 1).all()
    assert 0 < first["label"].sum() < 20


def test_label_noise_bounds_the_loss_of_a_fake_that_looks_real():
    batch = {"label": torch.tensor([1]), "generated": torch.tensor([False])}
    out = Detection(torch.tensor([-20.0]), torch.zeros(1))
    losses = [cross_entropy(out, batch | {"label_noise": torch.tensor([n])}) for n in (0, 0.05)]
    assert losses == pytest.approx([20, -np.log(0.05)], rel=1e-4)


def test_fine_tuning_starts_from_the_shipped_weights_and_keeps_their_groups(face_store, tmp_path):
    recipe = adapt(read_recipe("finetune"), face_store, steps=2, batch_size=4)
    assert recipe.sources.keys() == recipe.blends.sources.keys() == {"toy"}
    list(train(recipe, face_store, tmp_path / "first", device="cpu"))
    expected = open_bundles()["detector"].groups() | {"a", "b"}
    assert set(runs.read_record(tmp_path / "first").groups) == expected

    shipped = load_file(LAB_WEIGHTS / "detector.safetensors")
    tuned = load_file(tmp_path / "first" / "checkpoint.safetensors")
    moved = {
        k for k, v in shipped.items() if not v.float().equal(tuned[f"model.network.{k}"].float())
    }
    assert "classifier.1.weight" in moved
    assert not [k for k in moved if k.startswith(recipe.schedule.frozen) or "running" in k]

    # A second stage, as for high and then low quality.
    recipe = recipe.model_copy(update={"from_shipped": False})
    list(train(recipe, face_store, tmp_path / "second", weights=tmp_path / "first", device="cpu"))
    assert set(runs.read_record(tmp_path / "second").groups) == expected
    logged = EventAccumulator(str(tmp_path / "second" / "tensorboard")).Reload().Tags()
    assert {"cross_entropy", "detection", "accuracy"} <= set(logged["scalars"])
    assert {"attention/3", "features/texture"} <= set(logged["images"])


def test_the_average_of_the_weights_is_what_a_run_gives(face_store, tmp_path):
    recipe, name = tiny("laptop-long", steps=3), "network.classifier.1.weight"
    seen = [
        load_file(tmp_path / "checkpoint.safetensors")[f"model.{name}"].clone()
        for _ in train(recipe, face_store, tmp_path, device="cpu", save_every=1)
    ]
    objective = build_objective(recipe, pretrained=False)
    runs.load_result(tmp_path, objective)
    torch.testing.assert_close(objective.state_dict()[name], torch.stack(seen).mean(dim=0))


@pytest.mark.parametrize(
    "change", [{"multi_attention": False}, {"artifact_module": False, "texture_block": "dense"}]
)
def test_ablated_networks_train_and_export(face_store, tmp_path, astronaut, change):
    recipe = tiny("laptop", steps=2)
    recipe = recipe.model_copy(
        update={"architecture": recipe.architecture.model_copy(update=change)}
    )
    (report,) = train(recipe, face_store, tmp_path / "run", device="cpu")
    assert "detection" not in report.losses
    objective = build_objective(recipe, pretrained=False)
    runs.load_result(tmp_path / "run", objective)
    pixels = np.stack([resize(astronaut, 64, 64)] * 3)
    assert_parity(objective.network, export(tmp_path / "run", tmp_path / "bundle"), pixels)


def test_an_unknown_source_is_refused_with_those_there_are(face_store):
    with pytest.raises(DataError, match="from ffpp-c23; it has toy"):
        adapt(read_recipe("paper"), face_store, ["ffpp-c23"])
