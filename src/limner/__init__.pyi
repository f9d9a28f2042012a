from .api.detection import detect as detect
from .api.detection import detect_many as detect_many
from .api.detection import heatmaps as heatmaps
from .errors import LimnerError as LimnerError
from .face import Face as Face
from .formats.record import Record as Record
from .geometry.warp import warp as warp
