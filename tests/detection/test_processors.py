"""The int8 networks on a processor without VNNI, where sums of 8-bit products can overflow."""

import json
import platform
import shutil
import subprocess
import sys

import pytest

import limner
from limner.evaluation.metrics import nme
from limner.models import SAMPLES

PROGRAM = """
import json, sys, limner
from numpy._core._multiarray_umath import __cpu_features__ as has
assert has["AVX2"] and not has["AVX512VNNI"]
faces = (limner.detect(sys.argv[1], model=model, threads=1) for model in sys.argv[2:])
print(json.dumps([face.points.tolist() for (face,) in faces]))
"""


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-user on x86-64",
)
def test_an_emulated_haswell_finds_the_same_points():
    # The transformer's ranges follow its input, so float rounding can move its points a little.
    image, models = SAMPLES / "renoir.jpg", {"accurate": 0.3, "fast": 0.05}
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", PROGRAM, image, *models]
    emulated = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    for model, points in zip(models, emulated, strict=True):
        (face,) = limner.detect(image, model=model)
        assert nme(limner.Face(points).points, face.points) < models[model]
