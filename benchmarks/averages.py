"""How sharp average portraits are, from true points, from limner's and from dlib's.

Every method gets the true box of each face of Artistic-Faces, and warps to the mean of the true
points. Sharpness is the mean squared gradient round the eyes and mouth of the average.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from tables import table

import limner
from limner.collection.labelled import read_labelled
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.images import read_image, write_image
from limner.markup import FEATURES
from limner.study.average_portrait import Averager

SIZE = 320
# Run by the peers' Python. dlib's own boxes are squares, about as large as the points' box.
DLIB = """
import json, sys, cv2, dlib
predict = dlib.shape_predictor(sys.argv[1])
found = []
for path, box in json.load(sys.stdin):
    shape = predict(cv2.imread(path)[..., ::-1].copy(), dlib.rectangle(*box))
    found.append([(point.x, point.y) for point in shape.parts()])
print(json.dumps(found))
"""


def dlib_points(python, predictor, paths, faces):
    squares = [Crop.from_box(face.box, margin=1) for face in faces]
    boxes = [[round(c + s * q.side / 2) for s in (-1, 1) for c in (q.x, q.y)] for q in squares]
    job = json.dumps(list(zip(map(str, paths), boxes, strict=True)))
    return np.array(
        json.loads(subprocess.check_output([python, "-c", DLIB, predictor], input=job, text=True)),
        float,
    )


def sharpness(average, points):
    mask = np.zeros(average.shape[:2], np.uint8)
    for feature in ("left_eye", "right_eye", "mouth"):
        cv2.fillConvexPoly(mask, cv2.convexHull(points[FEATURES[feature]].round().astype(int)), 1)
    mask = cv2.dilate(mask, np.ones((11, 11), np.uint8))
    grey = cv2.cvtColor(average, cv2.COLOR_RGB2GRAY)
    energy = sum(cv2.Sobel(grey, cv2.CV_32F, *order) ** 2 for order in ((1, 0), (0, 1)))
    return float(energy[mask > 0].mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--peers", required=True, help="a Python that has dlib and OpenCV")
    parser.add_argument(
        "--predictor", default="/usr/share/dlib/shape_predictor_68_face_landmarks.dat"
    )
    parser.add_argument("--picture", type=Path, help="write the averages here, a row a method")
    options = parser.parse_args()

    labelled = list(read_labelled(options.data / "artistic-faces"))
    paths, faces = [path for path, _ in labelled], [found[0] for _, found in labelled]
    images = [read_image(path) for path in paths]
    ours = [limner.detect(i, boxes=[face.box])[0] for i, face in zip(images, faces, strict=True)]
    methods = {
        "True points": np.array([face.points for face in faces], float),
        "limner": np.array([face.points for face in ours], float),
        "dlib": dlib_points(options.peers, options.predictor, paths, faces),
        "The box alone": np.array(
            [Crop.from_box(face.box).to_image(mean_face()) for face in faces]
        ),
    }
    sets = defaultdict(list)
    for index, path in enumerate(paths):
        sets[path.parent.name].append(index)

    scores, pictures = defaultdict(list), defaultdict(list)
    for members in [*sets.values(), range(len(paths))]:
        plain = Averager.fit(methods["True points"][members], SIZE, one_side=False)
        for name, points in methods.items():
            pairs = [(images[index], points[index]) for index in members]
            for refined, averager in enumerate((plain, plain.guided_by(pairs))):
                average = averager.average(averager.warp(*pair) for pair in pairs)
                scores[name, refined].append(sharpness(average, plain.points))
            pictures[name].append(average)

    def shares(name, refined):
        values = 100 * np.divide(scores[name, refined], scores["True points", False])
        return f"{values[:-1].mean():.0f}%", f"{values[-1]:.0f}%"

    rows = [[name, *shares(name, False), *shares(name, True)] for name in methods]
    columns = ["Each artist", f"All {len(paths)} faces"]
    header = ["Points", *columns, *(f"{column}, refined" for column in columns)]
    print(table("Sharpness at eyes and mouth, against the true points' unrefined", header, rows))
    if options.picture:
        write_image(options.picture, np.vstack([np.hstack(row) for row in pictures.values()]))


if __name__ == "__main__":
    main()
