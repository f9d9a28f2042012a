from .errors import LimnerError as LimnerError
from .face import Face as Face
