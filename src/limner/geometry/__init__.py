"""Crops, alignment, shape models and the thin-plate spline."""
