"""Many images: finding them, on disk and behind IIIF servers, and running over them."""
