"""The type of an array, and a division that leaves gaps."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def ratio(a: Array, b: Array) -> Array:
    """a / b, and NaN where b is 0."""
    result: Array = a / np.where(b == 0, np.nan, b)
    return result
