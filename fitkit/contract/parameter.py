"""A model's parameter: its range, its scale and the values that make sense for it."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fitkit.errors import InputError

POSITIVE = (1e-12, math.inf)


@dataclass(frozen=True)
class Parameter:
    """A named number that a search may move between two bounds.

    Parameters
    ----------
    name : str
        As in `set` and `learners.params`.
    low, high : float
        The range to search.
    default : float, optional
        It serves where no value is given, and is the middle of the range unless stated.
    meaning : str, optional
        A few words for reports.
    log, integer : bool, default False
        Whether to search on a log scale, and only among whole numbers.
    fixed : bool, default False
        Whether it stays at its default until it is given bounds.
    domain : (float, float), optional
        Every value that the model can take. By default that is from 0 up, or any number if `low` is negative.
    share_of : str, optional
        Parameters that are shares of the same thing, such as attention weights, are rescaled to sum to 1.

    Examples
    --------
    >>> round(fitkit.Parameter("rate", 0.01, 1, log=True).default, 3)
    0.1
    """

    name: str
    low: float
    high: float
    _: KW_ONLY
    default: float = math.nan
    meaning: str = ""
    log: bool = False
    integer: bool = False
    fixed: bool = False
    domain: tuple[float, float] | None = None
    share_of: str = ""

    def __post_init__(self) -> None:
        where = f"The bounds of {self.name}, {self.low:g}:{self.high:g},"
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low < self.high):
            raise InputError(f"{where} must be finite, with the lower one first and below the upper.")
        if self.log and self.low <= 0:
            raise InputError(f"{where} must be above 0, because {self.name} is searched on a log scale.")
        if self.domain is None:
            object.__setattr__(self, "domain", (0 if self.low >= 0 else -math.inf, math.inf))
        if math.isnan(self.default):
            object.__setattr__(self, "default", self.at(0.5))
        for value in (self.low, self.high, self.default):
            self.check(value)

    def check(self, value: float | str) -> float:
        """The value as a number, if the model can take it."""
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise InputError(
                f"{self.name} must be a number such as {self.default:g}, not '{value}'."
            ) from None
        low, high = self.domain or (-math.inf, math.inf)
        if not math.isfinite(number):
            raise InputError(f"{self.name} must be a finite number, not {value}.")
        if not low <= number <= high:
            limit = f"at least {low:g}" if number < low else f"at most {high:g}"
            raise InputError(f"{self.name} must be {limit}, not {number:g}.")
        if self.integer and number != round(number):
            raise InputError(f"{self.name} must be a whole number, not {number:g}.")
        return number

    def for_each(self, names: Iterable[str]) -> list["Parameter"]:
        """A copy for each dimension or condition, named as `name.dim1`."""
        return [replace(self, name=f"{self.name}.{name}") for name in names]

    def at(self, position: float) -> float:
        """The value at a position from 0 to 1 along the range."""
        if not 1e-9 < position < 1 - 1e-9:
            return float(self.low if position < 0.5 else self.high)
        low, high = self.ends
        value = float(low + position * (high - low))
        value = math.exp(value) if self.log else value
        return float(min(max(round(value) if self.integer else value, self.low), self.high))

    def at_each(self, positions: NDArray[np.float64]) -> NDArray[np.float64]:
        low, high = self.ends
        values = low + positions * (high - low)
        values = np.exp(values) if self.log else values
        return (values.round() if self.integer else values).clip(self.low, self.high)

    def position(self, value: float) -> float:
        """The inverse of `at`, for the nearest value in the range."""
        low, high = self.ends
        value = min(max(value, self.low), self.high)
        return ((math.log(value) if self.log else value) - low) / (high - low)

    @property
    def ends(self) -> tuple[float, float]:
        """Of the range, on the scale that is searched."""
        margin = 0.5 if self.integer else 0  # so that the end values get a full share of the range
        low, high = self.low - margin, self.high + margin
        return (math.log(low), math.log(high)) if self.log else (low, high)
