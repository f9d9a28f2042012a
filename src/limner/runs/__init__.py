"""Detection over a whole collection: on all cores or many machines, and resumable."""
