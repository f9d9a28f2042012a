"""VGG16's features, which Gatys' method and the paper's texture signature share."""
