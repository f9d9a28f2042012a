"""From pixels to faces: the finder, landmark estimation and shape fitting."""
