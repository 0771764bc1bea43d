import json
from itertools import islice

import pytest
import torch
from miniatures import saving, tiny
from safetensors.torch import load_file, save_file

from faketrace.errors import DataError
from faketrace.lab.catalogue import build_objective, read_recipe
from faketrace.lab.detector.spec import DetectorSpec
from faketrace.lab.engine import loop, runs
from faketrace.lab.engine.spec import Validation
from faketrace.lab.training import adapt, train


def test_a_stopped_run_resumes_to_the_same_weights(face_store, tmp_path):
    recipe = saving(tiny("laptop-long", steps=9), 5)
    list(train(recipe, face_store, tmp_path / "whole", device="cpu"))
    next(train(recipe, face_store, tmp_path / "stopped", device="cpu"))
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


def test_the_average_of_the_weights_is_what_a_run_gives(face_store, tmp_path):
    recipe, name = tiny("laptop-long", steps=3), "network.classifier.1.weight"
    seen = [
        load_file(tmp_path / "checkpoint.safetensors")[f"model.{name}"].clone()
        for _ in train(saving(recipe, 1), face_store, tmp_path, device="cpu")
    ]
    objective = build_objective(recipe, pretrained=False)
    runs.load_result(tmp_path, objective)
    torch.testing.assert_close(objective.state_dict()[name], torch.stack(seen).mean(dim=0))


def test_an_unknown_source_is_refused_with_those_there_are(face_store):
    with pytest.raises(DataError, match="from ffpp-c23; it has toy"):
        adapt(read_recipe("paper"), face_store, ["ffpp-c23"])


def test_the_checkpoint_that_validates_best_is_the_result_across_a_stop(face_store, tmp_path):
    losses, seen, name = iter([3.0, 1.0, float("nan"), 2.0]), [], "network.classifier.1.weight"

    class Scripted(DetectorSpec):
        def validate(self, objective, store):
            seen.append(objective.state_dict()[name].clone())
            return Validation(next(losses), {})

    spec = Scripted(saving(tiny("laptop-long", steps=4), 1))
    list(islice(loop.train(spec, face_store, tmp_path / "run", device="cpu"), 3))
    list(loop.train(spec, face_store, tmp_path / "run", device="cpu"))
    objective = spec.objective(pretrained=False)
    assert runs.load_result(tmp_path / "run", objective) == 2
    torch.testing.assert_close(objective.state_dict()[name], seen[1], rtol=0, atol=0)
    last = load_file(tmp_path / "run" / "checkpoint.safetensors")
    assert seen[3].equal(last[f"average.{name}"]) and not seen[3].equal(last[f"model.{name}"])


def test_a_run_of_0_3_0_is_read_and_goes_on(face_store, tmp_path):
    recipe = tiny("laptop", steps=2)
    record = {
        "format_version": 1,
        "recipe": recipe.model_dump(),
        "command": "",
        "groups": ["a", "b"],
    }
    (tmp_path / "run.json").write_text(json.dumps(record))
    assert [done.step for done in train(recipe, face_store, tmp_path, device="cpu")] == [2]
    assert runs.read_record(tmp_path).commit is None
