"""Running the ONNX networks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime

from limner.errors import ModelError

FORMAT_VERSION = "1"


class Network(Protocol):
    """A landmark network or a finder: ONNX when detecting, torch when labelling."""

    size: int

    def run(self, images: Sequence[np.ndarray]) -> Sequence[Sequence[np.ndarray]]:
        """For each RGB uint8 image, the network's outputs."""


class OnnxNetwork:
    """A network of the given kind, "landmarks" or "finder", read from `path`."""

    def __init__(self, path: Path, kind: str, threads: int | None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        try:
            self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ModelError(f"{path} is damaged, or is not an ONNX model") from error
        metadata = self.session.get_modelmeta().custom_metadata_map
        if metadata.get("limner.kind") != kind:
            raise ModelError(f"{path} is not one of limner's {kind} models")
        if metadata.get("limner.version") != FORMAT_VERSION:
            raise ModelError(f"{path} was made by a newer limner: upgrade to use it")
        self.path = path
        self.size = int(metadata["limner.size"])

    def run(self, images: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        # One at a time: int8 ranges follow the input, so a batch would change each result.
        return [
            [output[0] for output in self.session.run(None, {"image": image[None]})]
            for image in images
        ]
