"""Landmark files: one module a format, and `registry`, which reads and writes them all."""

from typing import Literal

# The formats that limner writes; it is here so that the command line need import none of them.
FormatName = Literal["jsonl", "csv", "pts", "ljson", "coco", "dlib", "iiif", "manifest"]
