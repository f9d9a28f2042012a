"""Running the ONNX networks."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime

from limner.errors import ModelError

FORMAT_VERSION = "2"
_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")


class Network(Protocol):
    """A network that looks at RGB images.

    Attributes:
        size: the side of its input, in pixels.
        margin: how it likes a face cut out, for `Crop.around`.
    """

    size: int
    margin: float

    def run(self, images: Sequence[np.ndarray]) -> Sequence[Sequence[np.ndarray]]:
        """For each RGB uint8 image, the network's outputs."""


class OnnxNetwork:
    """A network of the given kind, such as "landmarks" or "finder", read from `path`."""

    def __init__(self, path: Path, kind: str, threads: int | None) -> None:
        self.session = _open(path, threads)
        metadata = self.session.get_modelmeta().custom_metadata_map
        if metadata.get("limner.kind") != kind:
            raise ModelError(f"{path} is not one of limner's {kind} models")
        if (version := metadata.get("limner.version")) != FORMAT_VERSION:
            raise ModelError(
                f"{path} is in format {version}, and this limner reads {FORMAT_VERSION}: "
                "use the limner that made it, or a newer one"
            )
        self.path = path
        self.size = int(metadata["limner.size"])
        self.margin = float(metadata["limner.margin"])

    def run(self, images: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        # One at a time: int8 ranges follow the input, so a batch would change each result.
        return [
            [output[0] for output in self.session.run(None, {"image": image[None]})]
            for image in images
        ]


def _open(path: Path, threads: int | None) -> onnxruntime.InferenceSession:
    """A session on a GPU provider, if one is installed and starts; else on the CPU."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 4
    # Or its threads would go on spinning between two runs, in the way of the other steps.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    settings = {
        # Its own fallback prints to standard output, where results go.
        "enable_fallback": False,
        # On a CPU the fused step takes seven times as long as its two parts.
        "disabled_optimizers": ["SkipLayerNormFusion"],
    }
    for gpu in _GPUS:
        if gpu in onnxruntime.get_available_providers():
            with suppress(Exception):
                return onnxruntime.InferenceSession(path, options, [gpu, _CPU], **settings)
    try:
        return onnxruntime.InferenceSession(path, options, [_CPU], **settings)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ModelError(f"{path} is damaged, or is not an ONNX model") from error
