"""`exp` and `log` on lanes, from plain arithmetic: the system's own take one number at a time."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numba.extending import overload

from fitkit.simd.compiling import inline
from fitkit.simd.lanes import (
    PLAIN,
    SINGLE_WIDTH,
    Lanes,
    LanesType,
    from_bits,
    maximum,
    minimum,
    to_bits,
    where,
)

Function: TypeAlias = Callable[[Lanes], Lanes]

LN2 = math.log(2)
EXP_SERIES = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
LOG_SERIES = tuple(2 / n for n in range(15, 0, -2))
# The terms from r⁵ down to r² of Chebyshev's interpolation, which needs two fewer than Taylor's series.
SHORT_EXP_SERIES = 0.00836317308, 0.0418756445, 0.16666577, 0.499993722

# For each precision: a number that, when added, leaves the nearest integer in the low bits; and the bits of
# 1 and of √½.
ROUND, ONE, ROOT_HALF = 1.5 * 2**52, 0x3FF0000000000000, 0x3FE6A09E667F3BCD
SINGLE_ROUND, SINGLE_ONE, SINGLE_ROOT_HALF = 1.5 * 2**23, 0x3F800000, 0x3F3504F3


@inline
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return minimum(maximum(x, low), high)


@inline
def _cubic(c: tuple[float, ...], n: int, x: Lanes) -> Lanes:
    return (c[n] * x + c[n + 1]) * (x * x) + (c[n + 2] * x + c[n + 3])


@inline
def polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Estrin's scheme, four terms at a time: unlike Horner's, few steps wait for the one before."""
    total = _cubic(coefficients, 0, x)
    for n in range(4, len(coefficients), 4):
        total = total * ((x * x) * (x * x)) + _cubic(coefficients, n, x)
    return total


def _exp(x: Lanes) -> Lanes:
    """e^x = 2^k e^r, to a relative error under 1e-13. It saturates beyond ±700, so it never overflows."""
    x = clip(x, -700.0, 700.0)
    k = x * (1 / LN2) + ROUND
    return polynomial(EXP_SERIES, x - (k - ROUND) * LN2) * from_bits((to_bits(k) << 52) + ONE)


def _single_exp(x: Lanes) -> Lanes:
    """The same to a relative error under 1e-6, saturating beyond ±80."""
    x = clip(x, -80.0, 80.0)
    k = x * (1 / LN2) + SINGLE_ROUND
    r = x - (k - SINGLE_ROUND) * LN2
    return (_cubic(SHORT_EXP_SERIES, 0, r) * (r * r) + (r + 1.0)) * from_bits((to_bits(k) << 23) + SINGLE_ONE)


def _log(x: Lanes) -> Lanes:
    """ln x = k ln 2 + 2 atanh((m − 1) / (m + 1)), for x = 2^k m > 0 with m near 1."""
    exponent = (to_bits(x) + (ONE - ROOT_HALF)) >> 52
    k = from_bits(exponent | 0x4330000000000000) - (2.0**52 + 1023)
    m = from_bits(to_bits(x) - (exponent << 52) + ONE)
    s = (m - 1.0) / (m + 1.0)
    return k * LN2 + s * polynomial(LOG_SERIES, s * s)


def _single_log(x: Lanes) -> Lanes:
    exponent = (to_bits(x) + (SINGLE_ONE - SINGLE_ROOT_HALF)) >> 23
    k = from_bits(exponent | 0x4B000000) - (2.0**23 + 127)
    m = from_bits(to_bits(x) - (exponent << 23) + SINGLE_ONE)
    s = (m - 1.0) / (m + 1.0)
    return k * LN2 + s * _cubic(LOG_SERIES, 4, s * s)


def _by_precision(plain: Callable[[float], float], double: Function, single: Function) -> Function:
    """One function, which compiles to whichever of these suits its argument."""

    def function(x: Lanes) -> Lanes:
        return plain(x)

    def choose(x: Lanes) -> Any:
        if isinstance(x, LanesType):
            return single if x.width == SINGLE_WIDTH else double
        return function if isinstance(x, PLAIN) else None

    function.__name__ = function.__qualname__ = plain.__name__
    overload(function, jit_options={"forceinline": True, "error_model": "numpy"})(choose)
    return function


exp, log = _by_precision(np.exp, _exp, _single_exp), _by_precision(np.log, _log, _single_log)
HUGE = 1e300  # which single precision takes as infinity


@inline
def normalise(values: Lanes, shares: Lanes) -> None:
    """Each value over their sum; equal shares where that is 0."""
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    scale = 1.0 / total
    for i in range(len(values)):
        shares[i] = where(scale >= HUGE, 1.0 / len(values), values[i] * scale)
