"""Running a bundle's graph with ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, get_args

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from faketrace import __version__
from faketrace.base.arrays import Floats, Pixels
from faketrace.base.parallel import cores
from faketrace.bundle import Bundle
from faketrace.errors import BundleError, OptionError
from faketrace.results.common import Device

_BATCH = 8  # more crops at once only fall out of the cache
_MAX_THREADS = 8  # the networks are too small to use more
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def versions() -> dict[str, str]:
    """Of everything that a result depends on."""
    own = {"faketrace": __version__, "onnxruntime": ort.__version__}
    return own | {name: version(name) for name in ("pillow", "av", "c2pa-python")}


@dataclass(frozen=True)
class Hardware:
    device: Device = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.device not in get_args(Device):
            raise OptionError(f"device must be auto, cpu or cuda, not {self.device!r}")
        if self.threads is not None and self.threads < 1:
            raise OptionError("threads must be at least 1")

    @property
    def cores(self) -> int:
        return self.threads or cores()

    @property
    def single(self) -> Hardware:
        """For a network so small that its runs go faster side by side than shared out."""
        return replace(self, threads=1)


class Network:
    """Thread-safe."""

    def __init__(self, bundle: Bundle, outputs: Sequence[str], hardware: Hardware) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = min(hardware.cores, _MAX_THREADS)
        options.log_severity_level = 3
        # Other networks and other workers need the cores on which waiting threads would spin.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(bundle.folder)
        )
        if bundle.card.base_sha256:  # left as they lie in the file, every process shares them
            options.add_session_config_entry("session.disable_prepacking", "1")
        has_cuda = hardware.device != "cpu" and _CUDA in ort.get_available_providers()
        providers, graph = [_CUDA, _CPU] if has_cuda else [_CPU], bundle.graph()
        try:
            self._session = ort.InferenceSession(graph, options, providers)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise BundleError(f"the graph in {bundle.folder} cannot be loaded: {error}") from error
        self.provider: str = self._session.get_providers()[0]
        if hardware.device == "cuda" and self.provider != _CUDA:
            raise OptionError(
                "CUDA is not available: it needs a GPU and the onnxruntime-gpu package"
            )
        if not set(outputs) <= {output.name for output in self._session.get_outputs()}:
            raise BundleError(f"the graph in {bundle.folder} is not a {bundle.card.role} model")
        self._outputs = list(outputs)

    def __call__(self, pictures: Sequence[Pixels]) -> list[Floats]:
        """The outputs, in the order named, for one or more pictures of one size."""
        parts = [
            self._session.run(self._outputs, {"pixels": np.stack(pictures[i : i + _BATCH])})
            for i in range(0, len(pictures), _BATCH)
        ]
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    def one(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The outputs for one example of a graph with several inputs; no batch axis on either."""
        batch = {name: values[None] for name, values in inputs.items()}
        return [output[0] for output in self._session.run(self._outputs, batch)]

    def shape_of(self, name: str) -> list[int]:
        """Of one example of an input."""
        return next(found.shape[1:] for found in self._session.get_inputs() if found.name == name)
