"""Run one tool on some images, for `peers.py`. The peers' environment has no limner in it.

It answers each line on standard input, a JSON request, with one on the descriptor that it is given,
since some of the tools print to standard output.
"""

import json
import os
import re
import sys
import time
from importlib import metadata
from pathlib import Path

import cv2
import numpy as np

# For each of the 68 points, the Face Mesh vertex that lies nearest to it over 300-W's training set.
MESH_VERTICES = [
    127, 227, 177, 215, 172, 136, 149, 148, 152, 377, 378, 365, 397, 435, 401, 447, 356,
    70, 63, 105, 66, 55, 285, 296, 334, 293, 300, 168, 197, 5, 4, 75, 97, 2, 326, 460,
    7, 159, 158, 155, 153, 144, 382, 385, 387, 263, 373, 380,
    61, 39, 37, 11, 267, 304, 291, 321, 314, 17, 84, 181, 78, 38, 13, 268, 292, 317, 14, 87,
]  # fmt: skip
# Where dlib's own box lies in MTCNN's over that set, in MTCNN's longer side: lower, and smaller.
DLIB_DROP, DLIB_SIDE = 0.054, 0.83


def limner_tool(model):
    import limner

    return lambda pixels: [face.points for face in limner.detect(pixels, model=model, threads=1)]


def mediapipe_tool(_):
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, max_num_faces=10)

    def detect(pixels):
        faces = [face.landmark for face in mesh.process(pixels).multi_face_landmarks or []]
        units = [np.array([(face[i].x, face[i].y) for i in MESH_VERTICES]) for face in faces]
        return [points * pixels.shape[1::-1] - 0.5 for points in units]

    return detect


def with_dlib_points(find, predictor_file):
    import dlib

    predict = dlib.shape_predictor(predictor_file)
    return lambda pixels: [
        [(point.x, point.y) for point in predict(pixels, box).parts()] for box in find(pixels)
    ]


def dlib_tool(predictor_file):
    import dlib

    return with_dlib_points(dlib.get_frontal_face_detector(), predictor_file)


def mtcnn_tool(predictor_file):
    import dlib
    import torch
    from facenet_pytorch import MTCNN

    torch.set_num_threads(1)
    mtcnn = MTCNN(keep_all=True, min_face_size=30)

    def find(pixels):
        boxes, _ = mtcnn.detect(pixels)
        for x0, y0, x1, y1 in [] if boxes is None else boxes:
            side = max(x1 - x0, y1 - y0)
            x, y, half = (x0 + x1) / 2, (y0 + y1) / 2 + DLIB_DROP * side, DLIB_SIDE * side / 2
            yield dlib.rectangle(*(round(e) for e in (x - half, y - half, x + half, y + half)))

    return with_dlib_points(find, predictor_file)


TOOLS = {"limner": limner_tool, "mediapipe": mediapipe_tool, "dlib": dlib_tool, "mtcnn": mtcnn_tool}


def installed_bytes(packages):
    """The size of these packages and of all that they require, without torch's GPU libraries."""
    from packaging.requirements import Requirement

    files, seen, waiting = set(), set(), list(packages)
    while waiting:
        name = waiting.pop().lower().replace("_", "-")
        if name in seen or name.startswith(("nvidia-", "cuda-", "triton")):
            continue
        seen.add(name)
        try:
            package = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # facenet-pytorch is installed with --no-deps
            continue
        files |= {Path(file.locate()) for file in package.files}
        needs = map(Requirement, package.requires or [])
        waiting += [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
    if "limner" in seen:  # An editable install does not list its files.
        files |= set(Path(sys.modules["limner"].__file__).parent.rglob("*"))
    kept = (file for file in files if file.suffix != ".pyc" and "cuda" not in file.name)
    return sum(file.stat().st_size for file in kept if file.is_file())


def main():
    tool, argument, descriptor = sys.argv[1:]
    cv2.setNumThreads(1)
    detect = TOOLS[tool](argument)
    with os.fdopen(int(descriptor), "w") as answers:
        for request in map(json.loads, sys.stdin):
            if "image" in request:
                pixels = cv2.cvtColor(cv2.imread(request["image"]), cv2.COLOR_BGR2RGB)
                start = time.process_time()
                faces = detect(pixels)
                seconds = time.process_time() - start
                answer = {"points": np.array(faces, float).tolist(), "seconds": seconds}
            else:
                status = Path("/proc/self/status").read_text()
                answer = {
                    "total_seconds": time.process_time(),
                    "peak_bytes": 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1]),
                    "installed_bytes": installed_bytes(request["packages"]),
                }
            print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
