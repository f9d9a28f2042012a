"""Images on the web: a careful HTTP client, and IIIF versions 2 and 3."""
