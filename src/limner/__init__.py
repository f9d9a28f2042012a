"""Find and measure the faces in art."""

import os
import sys

import lazy_loader

__version__ = "0.2.0"

# These libraries report to their makers unless told not to as they start. Workers inherit this.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_XET_TELEMETRY_ENABLED="false"
)
# The program may have started them already.
if "onnxruntime" in sys.modules:
    sys.modules["onnxruntime"].disable_telemetry_events()
if "huggingface_hub.constants" in sys.modules:
    vars(sys.modules["huggingface_hub.constants"])["HF_HUB_DISABLE_TELEMETRY"] = True

# The public names are listed in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
