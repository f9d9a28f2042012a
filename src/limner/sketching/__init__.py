"""From an image and its faces to a drawing: the edge forest and sketch synthesis."""
