"""The shipped weights and built-in artist models."""

from pathlib import Path

MODELS = Path(__file__).parent
