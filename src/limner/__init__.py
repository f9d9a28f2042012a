"""Find and measure the faces in art."""

import os

import lazy_loader

__version__ = "0.2.0"

# onnxruntime reads this as it starts; worker processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# The public names are listed in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
