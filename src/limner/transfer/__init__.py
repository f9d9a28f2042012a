"""Changing a picture: reshaping, painting by patches, Gatys' method and sketches."""
