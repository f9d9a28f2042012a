"""Networks as int8 ONNX files, and back again for fine-tuning."""

import io
import json
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnxruntime import quantization
from torch import nn

from limner.detection.networks import FORMAT_VERSION
from limner.files import atomic_path
from limner.training.networks.architectures import Deployed, Design, Module, build
from limner.training.networks.stem import narrow_stem, widen_stem

# 7-bit weights: with 8, sums overflow on processors without VNNI.
_WEIGHTS = {"per_channel": True, "reduce_range": True}


def export(network: Module, path: Path, calibration: Sequence[np.ndarray] = ()) -> None:
    """Write `network` for detection.

    A transformer's matrix products become int8. So do a CNN's convolutions, if it is given
    `calibration` images to measure their ranges on.
    """
    design = network.design
    network = network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    _fold_norms(network)
    with TemporaryDirectory() as folder, _quiet():
        work = Path(folder) / "model.onnx"
        model = _trace(network)
        onnx.save(model, work)
        if design.depth:
            # The verifier's last layers are its only Gemm nodes, which the quantiser renames so.
            judge = [f"{node.name}_MatMul" for node in model.graph.node if node.op_type == "Gemm"]
            head = _head_nodes(model) if design.kind == "landmarks" else judge
            quantization.quantize_dynamic(work, work, ["MatMul"], nodes_to_exclude=head, **_WEIGHTS)
        elif calibration:
            quantization.quantize_static(
                work,
                work,
                _Calibration(calibration),
                op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
                nodes_to_exclude=_head_nodes(model),
                activation_type=quantization.QuantType.QUInt8,
                calibrate_method=quantization.CalibrationMethod.Percentile,
                extra_options={"CalibPercentile": 99.999, "CalibTensorRangeSymmetric": False},
                **_WEIGHTS,
            )
        model = onnx.load(work)
    if calibration and not design.depth:
        stem = network.features.backbone
        widen_stem(model, stem.conv_stem.weight.numpy(force=True), stem.bn1.bias.numpy(force=True))
    metadata = {
        "limner.version": FORMAT_VERSION,
        "limner.kind": design.kind,
        "limner.size": str(design.size),
        "limner.margin": str(design.margin),
        "limner.design": json.dumps(asdict(design)),
        "limner.weights": json.dumps(_places_of_weights(network, model)),
    }
    onnx.helper.set_model_props(model, metadata)
    with atomic_path(path) as temporary:
        onnx.save(model, temporary, format="protobuf")


def import_network(path: Path) -> Module:
    """The network that `export` wrote, to within its rounding.

    Its batch norms are folded away, so keep their statistics frozen, or call `unfold_norms`.
    """
    model = onnx.load(path, format="protobuf")
    metadata, stored = {entry.key: entry.value for entry in model.metadata_props}, _weights(model)
    network = build(Design(**json.loads(metadata["limner.design"]))).eval()
    _fold_norms(network)
    state = network.state_dict()
    for key, (name, transposed) in json.loads(metadata["limner.weights"]).items():
        values = stored[name]
        state[key].copy_(torch.tensor(values.T if transposed else values).reshape(state[key].shape))
    return network


@torch.no_grad()
def unfold_norms(network: Module, images: np.ndarray) -> None:
    """Give folded batch norms the statistics of `images`, without changing any result."""

    def measure(norm: nn.BatchNorm2d, inputs: tuple[torch.Tensor]) -> None:
        assert norm.running_mean is not None and norm.running_var is not None
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_((variance + norm.eps).sqrt())
        norm.bias.add_(mean)

    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(measure) for norm in norms]
    Deployed(network).eval()(torch.from_numpy(images))
    for hook in hooks:
        hook.remove()


@torch.no_grad()
def _fold_norms(network: nn.Module) -> None:
    """Move each batch norm's scale into the convolution before it, leaving it a plain bias."""
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    for convolution, norm in pairwise(layers):
        if isinstance(norm, nn.BatchNorm2d):
            assert norm.running_mean is not None and norm.running_var is not None
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            convolution.weight *= gain.view(-1, 1, 1, 1)
            norm.bias.sub_(gain * norm.running_mean)
            norm.weight.fill_(1)
            norm.running_mean.zero_()
            norm.running_var.fill_(1 - norm.eps)


def _trace(network: Module) -> onnx.ModelProto:
    side = network.design.size or 128
    deployed, example = Deployed(network).eval(), torch.zeros(1, side, side, 3, dtype=torch.uint8)
    any_size = {1: 32 * torch.export.Dim("rows"), 2: 32 * torch.export.Dim("columns")}
    program = torch.onnx.export(
        deployed,
        (example,),
        input_names=["image"],
        output_names=list(deployed(example)),
        dynamic_shapes=None if network.design.size else (any_size,),
        opset_version=20,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that ran it.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    return model


def _weights(model: onnx.ModelProto) -> dict[str, np.ndarray]:
    """The model's tensors by name; those in int8 are turned back to floats."""
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for name, values in stored.items():
        if name.endswith("_quantized"):
            scale = stored.get(f"{name}_scale", stored.get(name.replace("_quantized", "_scale")))
            stored[name] = values * scale if values.ndim == 2 else (values.T * scale).T
    return stored | narrow_stem(stored)


def _places_of_weights(network: nn.Module, model: onnx.ModelProto) -> dict[str, tuple[str, bool]]:
    """For each parameter, the tensor that holds it and whether transposed, as names change.

    The folded norms' scales are nowhere, and need not be.
    """
    stored, places = _weights(model), {}
    for key, parameter in network.named_parameters():
        values = parameter.detach().numpy()
        sample = values.flat[:1000]
        matches = [
            (np.abs((tensor.T if flip else tensor).flat[:1000] - sample).sum(), name, flip)
            for name, tensor in stored.items()
            if tensor.size == values.size
            for flip in (False, True)
        ]
        if not (values == 1).all():
            places[key] = min(matches)[1:]
    return places


def _head_nodes(model: onnx.ModelProto) -> list[str]:
    """The last convolutions, and all that leads to no other: these need the digits of floats."""
    feeds_convolution: set[str] = set()
    head = []
    for node in reversed(model.graph.node):
        if node.op_type == "Conv" or feeds_convolution.intersection(node.output):
            last = not feeds_convolution.intersection(node.output)
            feeds_convolution.update(node.input)
            if not last:
                continue
        head.append(node.name)
    return head


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, images: Sequence[np.ndarray]) -> None:
        self.inputs = ({"image": image[None]} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's and the quantiser's advice, which is for their own developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
