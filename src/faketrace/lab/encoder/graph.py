"""The encoder as an ONNX graph whose frozen matrices stay in the base file, in 8-bit integers."""

import json
from itertools import count
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from timm.data.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD
from torch import Tensor, nn

from faketrace.bundle import BASE
from faketrace.detection.encoder import FAKE_HEADS
from faketrace.lab.encoder.network import EPSILON, GAIN, HEAD_WIDTH, SILENT, Adapted, Block, Encoder
from faketrace.lab.encoder.recipe import HEADS, TAUGHT

_ORT = "com.microsoft"
_TYPES = {"I8": TensorProto.INT8, "F16": TensorProto.FLOAT16, "F32": TensorProto.FLOAT}


class _Graph:
    def __init__(self, base: bytes) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []
        self._names = map(str, count())
        self._start = 8 + int.from_bytes(base[:8], "little")  # of a safetensors file's data
        self._header = json.loads(base[8 : self._start])

    def __call__(self, op: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """An input that is not a name is stored in the graph."""
        names = [value if isinstance(value, str) else self._stored(value) for value in inputs]
        output = output or next(self._names)
        self.nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def _stored(self, values: Any) -> str:
        array = values.detach().numpy() if isinstance(values, Tensor) else np.asarray(values)
        self.tensors.append(numpy_helper.from_array(array, next(self._names)))
        return self.tensors[-1].name

    def widened(self, halves: Any) -> str:
        return self("Cast", halves, to=TensorProto.FLOAT)

    def frozen(self, name: str) -> str:
        found = self._header[name]
        first, end = found["data_offsets"]
        tensor = TensorProto(name=name, dims=found["shape"], data_type=_TYPES[found["dtype"]])
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": BASE, "offset": self._start + first, "length": end - first}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return name


def to_onnx(network: Encoder, base: bytes, side_px: int) -> bytes:
    """From `pixels` to the fields of `faketrace.detection.encoder.Encoding`.

    It looks at every `step`th token, starting with the class token.
    """
    g, width = _Graph(base), network.positions.shape[-1]
    mean, std = 255 * np.array([OPENAI_CLIP_MEAN, OPENAI_CLIP_STD], np.float32)
    x = g("Transpose", g("Div", g("Sub", g.widened("pixels"), mean), std), perm=[0, 3, 1, 2])
    strides = network.embedding.shape[2:]
    x = g("Conv", x, g.widened(g.frozen("patch_embed.proj.weight")), strides=strides)
    x = g("Transpose", g("Reshape", x, [0, width, -1]), perm=[0, 2, 1])
    x = g("Add", g("Pad", x, [0, 1, 0, 0, 0, 0]), network.positions)
    end = [network.positions.shape[1]]
    x = _norm(g, g("Slice", x, [0], end, [1], "step"), network.norm_pre)
    read = []
    for index, block in enumerate(network.blocks):
        assert isinstance(block, Block)
        x = _block(g, x, block, f"blocks.{index}")
        if index in network.taps:
            tokens = _norm(g, x, nn.LayerNorm(width))
            patches = g("Slice", tokens, [1], end, [1])
            read += [g("Gather", tokens, 0, axis=1), g("ReduceMean", patches, [1], keepdims=0)]
    norm = network.norm
    assert norm.running_var is not None
    centred = g("Sub", g("Concat", *read, axis=1), norm.running_mean)
    features = g("Mul", centred, GAIN * (norm.running_var + norm.eps).rsqrt())
    logits = g("Gemm", features, network.head.weight, network.head.bias, transB=1)
    g("Gemm", features, *_taught(network), transB=1, output="taught")
    g("Gather", logits, list(map(HEADS.index, FAKE_HEADS)), axis=1, output="heads")
    g("Gather", logits, HEADS.index("artwork"), axis=1, output="artwork")
    pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["n", side_px, side_px, 3])
    step = helper.make_tensor_value_info("step", TensorProto.INT64, [1])
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        for name in ("heads", "taught", "artwork")
    ]
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_ORT, 1)]
    graph = helper.make_graph(g.nodes, "encoder", [pixels, step], outputs, g.tensors)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def _taught(network: Encoder) -> tuple[Tensor, Tensor]:
    """Weights and biases."""
    if network.taught:
        return network.taught.weight, network.taught.bias
    return torch.zeros(len(TAUGHT), network.head.in_features), torch.full([len(TAUGHT)], SILENT)


def _norm(g: _Graph, x: str, norm: nn.LayerNorm) -> str:
    return g("LayerNormalization", x, norm.weight, norm.bias, epsilon=EPSILON)


def _block(g: _Graph, x: str, block: Block, name: str) -> str:
    width = len(block.norm1.weight)
    qkv = _linear(g, _norm(g, x, block.norm1), block.qkv, f"{name}.attn.qkv")
    thirds = [g("Slice", qkv, [i * width], [(i + 1) * width], [2]) for i in range(3)]
    attended = g("MultiHeadAttention", *thirds, num_heads=width // HEAD_WIDTH, domain=_ORT)
    x = g("Add", x, _linear(g, attended, block.proj, f"{name}.attn.proj"))
    hidden = _linear(g, _norm(g, x, block.norm2), block.fc1, f"{name}.mlp.fc1")
    return g(
        "Add", x, _linear(g, g("QuickGelu", hidden, domain=_ORT), block.fc2, f"{name}.mlp.fc2")
    )


def _linear(g: _Graph, x: str, layer: Adapted, name: str) -> str:
    """Each token is rounded on its own scale: a few of CLIP's are far larger than the rest."""
    one, middle = np.float32(1), np.uint8(128)
    largest = g("Max", g("ReduceMax", x, [2]), g("Neg", g("ReduceMin", x, [2])), np.float32(1e-6))
    step = g("Div", largest, np.float32(127))
    rounded = g("QuantizeLinear", g("Div", x, step), one, middle)
    weight, scale = g.frozen(f"{name}.weight"), g.frozen(f"{name}.scale")
    product = g("MatMulIntegerToFloat", rounded, weight, one, scale, middle, domain=_ORT)
    out = g("Add", g("Mul", product, step), g.frozen(f"{name}.bias"))
    if not layer.rank:
        return out
    down, up = (g.widened(part.weight.T.half()) for part in (layer.down, layer.up))
    return g("Add", out, g("MatMul", g("MatMul", x, down), up))
