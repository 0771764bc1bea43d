"""From a training run to a model bundle."""

import hashlib
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from faketrace.bundle import CARD, GRAPH, GROUPS, Bundle, Card
from faketrace.errors import DataError
from faketrace.lab.networks.condense import compact
from faketrace.lab.networks.stylemap import STRIDE
from faketrace.lab.recipe import DiffusionRecipe, FinderRecipe, Recipe, StylemapRecipe, TracerRecipe
from faketrace.lab.training import runs
from faketrace.lab.training.roles import build_objective
from faketrace.lab.training.weights import save_weights

_MIN_HALVED = 1024  # smaller tensors, such as biases and anchors, keep full precision


class _Prediction(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return self.network.predict(**inputs)  # type: ignore[operator]


def export(run: Path, out: Path, weights: Path | None = None) -> Bundle:
    """Write the run's latest checkpoint as a bundle in the new folder `out`.

    `weights` names a safetensors file for the torch network, in float16 and not compacted.
    """
    if (out / CARD).exists():
        raise DataError(f"{out} already holds a model; name a new folder")
    record = runs.read_record(run)
    recipe = record.recipe
    objective = build_objective(recipe, pretrained=False)
    steps = runs.load_result(run, objective)
    graph = to_onnx(objective.network, recipe)
    card = Card(
        role=recipe.role,
        name=recipe.name,
        sha256=hashlib.sha256(graph).hexdigest(),
        side_px=recipe.side_px,
        crop_scale=getattr(recipe, "crop_scale", 1.0),
        vocabulary=recipe.vocabulary() if isinstance(recipe, TracerRecipe) else None,
        terms=recipe.terms,
        command=record.command,
        recipe=recipe.model_dump(mode="json"),
        figures={"steps_trained": steps},
    )
    out.mkdir(parents=True, exist_ok=True)
    bundle = Bundle(out, card)
    bundle.write(GRAPH, graph)
    bundle.write(GROUPS, "".join(f"{group}\n" for group in record.groups))
    bundle.write_card()
    if weights:
        save_weights(weights, objective.network, record.groups)
    return bundle


def to_onnx(network: nn.Module, recipe: Recipe) -> bytes:
    """The graph of `network.predict`. The finder's takes any size that is a multiple of 32."""
    model = _Prediction(compact(network)).eval()
    example = _example(recipe)
    axes = {0: Dim.DYNAMIC}
    if isinstance(recipe, FinderRecipe):
        axes |= {1: Dim.DYNAMIC, 2: Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            model,
            kwargs={"inputs": example},
            input_names=list(example),
            output_names=list(model(example)),
            dynamic_shapes={"inputs": dict.fromkeys(example, axes)},
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    _drop_provenance(proto.graph)
    _halve_weights(proto.graph)
    return proto.SerializeToString()


def _example(recipe: Recipe) -> dict[str, Tensor]:
    side = recipe.side_px
    inputs = {"pixels": torch.zeros(2, side, side, 3, dtype=torch.uint8)}
    if isinstance(recipe, StylemapRecipe):
        inputs |= {"donor": inputs["pixels"].clone(), "mask": torch.zeros(2, 1, side, side)}
    elif isinstance(recipe, DiffusionRecipe):
        noise = torch.zeros(2, recipe.autoencoder.style_channels, side // STRIDE, side // STRIDE)
        inputs |= {"guide": torch.zeros(2, 2, side, side), "noise": noise}
    elif isinstance(recipe, TracerRecipe):
        inputs |= {"reference": inputs["pixels"].clone(), "has_reference": torch.ones(2).bool()}
    return inputs


def _drop_provenance(graph: onnx.GraphProto) -> None:
    """The exporter records stack traces, and with them the paths of whoever trained."""
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")
    graph.ClearField("value_info")


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store weights as float16. ONNX Runtime widens them once, when it loads the graph."""
    for tensor in graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.ndim > 1 and values.size >= _MIN_HALVED:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
