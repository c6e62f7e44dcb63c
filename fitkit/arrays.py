"""The type of an array, and the arithmetic on arrays that several layers share."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def ratio(a: Array, b: Array) -> Array:
    """a / b, and NaN where b is 0."""
    result: Array = a / np.where(b == 0, np.nan, b)
    return result


def jackknife_error(left_out: Sequence[float] | Array) -> float:
    """The standard error of a statistic, from its values with each replicate left out in turn."""
    return float(np.sqrt((len(left_out) - 1) * np.var(left_out)))


def holm(p: Array) -> Array:
    """Holm's correction. statsmodels' own collects garbage on every call, which takes a tenth of a second."""
    order = np.argsort(p)
    corrected: Array = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected[np.argsort(order)]
