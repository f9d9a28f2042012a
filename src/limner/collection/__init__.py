"""Works, their metadata and dates, and the one way to get an image's faces."""
