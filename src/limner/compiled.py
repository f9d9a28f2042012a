"""The one way that loops are compiled. Importing this imports numba, which takes a while."""

from collections.abc import Callable
from typing import Any

import numba
from numba.cpython.unsafe.numbers import trailing_zeros

# In compiled code, the place of a number's lowest set bit, in one instruction.
lowest_bit: Any = trailing_zeros


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, to run without the GIL; keep the result on disk where possible."""
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the home can be written to.
        return numba.njit(**options)(function)
