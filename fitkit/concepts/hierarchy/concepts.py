"""A concept: what it knows of each attribute, as one row of numbers.

    Info(C, i) = Σ_v P(v | C)²      for a symbolic attribute
               = acuity / σ         for a continuous one, where σ = max(SD, acuity)

Continuous values arrive in units of their acuity, so both kinds of Info lie in (0, 1]. A symbolic value
is its position among the attribute's values, or UNHEARD_OF. NaN is a missing value.
"""

import math
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.simd.compiling import helper

# A row starts with these. The links are row numbers, and 0 is none.
SIZE, PARENT, CHILD, SIBLING, SERIAL, HEAD = range(6)
# Then each attribute has these. SQUARES sums the squared counts, or the squared deviations from the mean.
SALIENCE, SEEN, SQUARES, COUNTS = range(4)
MEAN = COUNTS
UNHEARD_OF = -1.0
SURPRISE = 2  # SDs


class Attribute(NamedTuple):
    start: int  # of its cells in a row
    levels: int  # 0 if it is continuous
    weight: float


def starts(levels: Array) -> Array:
    """Where each attribute's cells start, and then the length of a row."""
    return np.cumsum([HEAD, *(COUNTS + np.maximum(levels, 1))])


@helper
def seen(c: Array, a: Attribute) -> float:
    return c[a.start + SEEN]


@helper
def count(c: Array, a: Attribute, x: float) -> float:
    return c[a.start + COUNTS + int(x)] if x >= 0 else 0.0


@helper
def sigma(c: Array, a: Attribute) -> float:
    return math.sqrt(max(c[a.start + SQUARES] / seen(c, a), 1.0))


@helper
def _mass(a: Attribute, m: float, squares: float) -> float:
    if a.levels:
        return squares / m
    return m if squares <= m else m * math.sqrt(m / squares)


@helper
def mass(c: Array, a: Attribute) -> float:
    """Info, times the number of values behind it."""
    return _mass(a, seen(c, a), c[a.start + SQUARES]) if seen(c, a) else 0.0


@helper
def _squares_with(c: Array, a: Attribute, x: float) -> float:
    if a.levels:
        return c[a.start + SQUARES] + 2 * count(c, a, x) + 1
    return c[a.start + SQUARES] + (x - c[a.start + MEAN]) ** 2 * seen(c, a) / (seen(c, a) + 1)


@helper
def mass_with(c: Array, a: Attribute, x: float) -> float:
    """`mass`, if the value were added."""
    return _mass(a, seen(c, a) + 1, _squares_with(c, a, x))


@helper
def add(c: Array, a: Attribute, x: float) -> None:
    c[a.start + SQUARES] = _squares_with(c, a, x)
    c[a.start + SEEN] += 1
    if a.levels:
        c[a.start + COUNTS + int(x)] += 1
    else:
        c[a.start + MEAN] += (x - c[a.start + MEAN]) / seen(c, a)


@helper
def pool(c: Array, a: Attribute, other: Array) -> None:
    """Add all of another concept's values."""
    m, more = seen(c, a), seen(other, a)
    if not more:
        return
    c[a.start + SEEN] = m + more
    if a.levels:
        squares = 0.0
        for v in range(a.start + COUNTS, a.start + COUNTS + a.levels):
            c[v] += other[v]
            squares += c[v] * c[v]
        c[a.start + SQUARES] = squares
    else:
        gap = other[a.start + MEAN] - c[a.start + MEAN]
        c[a.start + SQUARES] += other[a.start + SQUARES] + gap * gap * m * more / (m + more)
        c[a.start + MEAN] += gap * (more / (m + more))


@helper
def _extreme(c: Array, a: Attribute, sign: float) -> float:
    best = 0
    for v in range(1, a.levels):
        if sign * count(c, a, v) > sign * count(c, a, best):
            best = v
    return float(best)


@helper
def typical(c: Array, a: Attribute) -> float:
    """The mode or the mean."""
    return _extreme(c, a, 1.0) if a.levels else c[a.start + MEAN]


@helper
def surprising(c: Array, a: Attribute) -> float:
    return _extreme(c, a, -1.0) if a.levels else c[a.start + MEAN] + SURPRISE * sigma(c, a)


@helper
def likeness(c: Array, a: Attribute, x: float) -> float:
    """How well a value matches the concept, from 0 to 1."""
    if not seen(c, a):
        return 0.0
    if a.levels:
        return count(c, a, x) / seen(c, a)
    return math.exp(-0.5 * ((x - c[a.start + MEAN]) / sigma(c, a)) ** 2) / sigma(c, a)
