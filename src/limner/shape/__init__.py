"""The shape of faces: the natural face, artist models, proportions and signatures."""
