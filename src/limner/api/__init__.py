"""The public functions, by topic: they join files and detection to the parts below."""
