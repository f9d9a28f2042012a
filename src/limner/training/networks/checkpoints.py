"""Networks and their training state on disk, as safetensors."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from limner.errors import ModelError
from limner.files import atomic_path
from limner.training.networks.architectures import Design, Module, build

_VERSION = "1"


def write_tensors(path: Path, tensors: dict[str, Tensor], **notes: object) -> None:
    """Write tensors, and notes that JSON can hold."""
    metadata = {"limner.version": _VERSION, "limner.notes": json.dumps(notes)}
    with atomic_path(path) as temporary:
        save_file({key: value.contiguous() for key, value in tensors.items()}, temporary, metadata)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict]:
    """The tensors and notes that `write_tensors` wrote."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise ModelError(f"{path} is damaged: delete it to train that step again") from error
    if metadata.get("limner.version") != _VERSION:
        raise ModelError(f"{path} is not a checkpoint of this version of limner")
    return tensors, json.loads(metadata["limner.notes"])


def save_network(network: Module, path: Path) -> None:
    """Write a network's design and weights."""
    write_tensors(path, network.state_dict(), design=asdict(network.design))


def load_network(path: Path) -> Module:
    """The network that `save_network` wrote."""
    weights, notes = read_tensors(path)
    network = build(Design(**notes["design"]))
    network.load_state_dict(weights)
    return network.eval()
