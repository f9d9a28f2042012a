"""Scores of landmarks and of the face finder against labels, with their plots."""
