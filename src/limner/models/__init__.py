"""The shipped weights and built-in artist models."""

from pathlib import Path

MODELS = Path(__file__).parent
# Average portraits that limner made, for the demo and the studio.
SAMPLES = MODELS.parent / "samples"
