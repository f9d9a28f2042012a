"""Everything that makes the shipped models."""
