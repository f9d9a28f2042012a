"""dlib's 68 points from given boxes, for `sketches.py`. The peers' environment has no limner.

Reads the predictor's path and (image, box) pairs as JSON; prints (points, seconds) pairs.
"""

import json
import sys
import time

import cv2
import dlib

predictor_file, faces = json.load(sys.stdin)
predict = dlib.shape_predictor(predictor_file)
answers = []
for path, (x0, y0, x1, y1) in faces:
    pixels = cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2RGB)
    # Of nine squares tried on 300-W's training faces, this suits dlib best: larger, and higher.
    size = (x1 - x0 + y1 - y0) / 2
    x, y, half = (x0 + x1) / 2, (y0 + y1) / 2 - 0.12 * size, 0.6 * size
    box = dlib.rectangle(*(round(edge) for edge in (x - half, y - half, x + half, y + half)))
    start = time.process_time()
    shape = predict(pixels, box)
    seconds = time.process_time() - start
    answers.append(([(point.x, point.y) for point in shape.parts()], seconds))
json.dump(answers, sys.stdout)
