"""Comparing the works of a collection: signatures, attribution, the atlas and the report."""
