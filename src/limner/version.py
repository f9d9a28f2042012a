"""The installed release of limner."""

from importlib.metadata import version

__version__ = version("limner")
