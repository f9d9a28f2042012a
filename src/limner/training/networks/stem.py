"""A quicker first convolution for an int8 CNN, with the same result.

onnxruntime's fast kernel needs a multiple of four channels, and pixels have three. So a row is read
as cells of four pixels, twelve channels each, and every cell gives two pixels of the output. Both
changes of shape are free, and the pixels go in as the bytes that they are.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from limner.training.networks.architectures import PIXEL_MEAN, PIXEL_SCALE


def widen_stem(model: onnx.ModelProto, weights: np.ndarray, bias: np.ndarray) -> None:
    """Replace all up to the quantised result of the first convolution, of 3 x 3 and stride 2.

    Args:
        weights, bias: that convolution's `(C, 3, 3, 3)` and `(C,)` floats.
    """
    nodes, channels = list(model.graph.node), len(weights)
    stem = next(node for node in nodes if node.op_type == "Conv")
    rounding = next(node for node in nodes if stem.output[0] in node.input)
    # Over two cells, the kernel of the first output starts at pixel 3, and the second's at 5.
    kernels = np.zeros((2, channels, 3, 8, 3))
    kernels[0, :, :, 3:6] = kernels[1, :, :, 5:8] = weights.transpose(0, 2, 3, 1)
    wide = kernels.reshape(2 * channels, 3, 2, 12).transpose(0, 3, 1, 2)
    scales = np.abs(wide).max(axis=(1, 2, 3)) / 63 + 1e-8
    constants = {
        "cells": np.array([0, 0, -1, 12]),
        "pixels": np.array([0, 0, -1, channels]),
        "scale": np.float32(1 / PIXEL_SCALE),
        "zero": np.uint8(PIXEL_MEAN),
        "stem_quantized": np.rint(wide / scales[:, None, None, None]).astype(np.int8),
        "stem_scale": scales.astype(np.float32),
        "stem_zero": np.zeros(2 * channels, np.int8),
        "stem_bias_quantized": np.rint(np.tile(bias, 2) * PIXEL_SCALE / scales).astype(np.int32),
        "stem_bias_scale": (scales / PIXEL_SCALE).astype(np.float32),
    }
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(values), name) for name, values in constants.items()
    )
    new: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: object) -> str:
        new.append(helper.make_node(kind, inputs, [f"stem_{len(new)}"], **attributes))  # type: ignore[arg-type]
        return new[-1].output[0]

    cells = add("Transpose", add("Reshape", "image", "cells"), perm=[0, 3, 1, 2])
    sums = add(
        "Conv",
        add("DequantizeLinear", cells, "scale", "zero"),
        add("DequantizeLinear", "stem_quantized", "stem_scale", "stem_zero", axis=0),
        add("DequantizeLinear", "stem_bias_quantized", "stem_bias_scale", axis=0),
        strides=[2, 1],
        pads=[1, 1, 1, 0],
    )
    pairs = add("Transpose", add("QuantizeLinear", sums, *rounding.input[1:]), perm=[0, 2, 3, 1])
    add("Transpose", add("Reshape", pairs, "pixels"), perm=[0, 3, 1, 2])
    new[-1].output[0] = rounding.output[0]
    nodes.remove(rounding)
    needed, kept = {output.name for output in model.graph.output}, []
    for node in reversed([*new, *nodes]):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    model.graph.ClearField("node")
    model.graph.node.extend(reversed(kept))
    for tensor in list(model.graph.initializer):
        if tensor.name not in needed:
            model.graph.initializer.remove(tensor)


def narrow_stem(tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What `widen_stem` was given, from a model's tensors as floats; nothing if it was not used."""
    if "stem_quantized" not in tensors:
        return {}
    wide, bias = (np.split(tensors[f"{name}_quantized"], 2)[0] for name in ("stem", "stem_bias"))
    weights = wide.transpose(0, 2, 3, 1).reshape(-1, 3, 8, 3)[:, :, 3:6].transpose(0, 3, 1, 2)
    return {"narrow_stem": weights, "narrow_stem_bias": bias}
