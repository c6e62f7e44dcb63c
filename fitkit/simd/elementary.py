"""`exp` and `log` on lanes, from plain arithmetic: the system's own take one number at a time."""

import math

from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, from_bits, maximum, minimum, to_bits

LN2 = math.log(2)
ROUND = 1.5 * 2**52  # adding this leaves the nearest integer in the low bits
ONE, HALF_ROOT_TWO = 0x3FF0000000000000, 0x3FE6A09E667F3BCD  # as bits
EXP_SERIES = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
LOG_SERIES = tuple(2 / n for n in range(15, 0, -2))


@inline
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return minimum(maximum(x, low), high)


@inline
def _cubic(c: tuple[float, ...], n: int, x: Lanes) -> Lanes:
    return (c[n] * x + c[n + 1]) * (x * x) + (c[n + 2] * x + c[n + 3])


@inline
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Estrin's scheme, four terms at a time: unlike Horner's, few steps wait for the one before."""
    total = _cubic(coefficients, 0, x)
    for n in range(4, len(coefficients), 4):
        total = total * ((x * x) * (x * x)) + _cubic(coefficients, n, x)
    return total


@inline
def exp(x: Lanes) -> Lanes:
    """e^x = 2^k e^r, to a relative error under 1e-13. It saturates beyond ±700, so it never overflows."""
    x = clip(x, -700.0, 700.0)
    k = x * (1 / LN2) + ROUND
    return _polynomial(EXP_SERIES, x - (k - ROUND) * LN2) * from_bits((to_bits(k) << 52) + ONE)


@inline
def log(x: Lanes) -> Lanes:
    """ln x = k ln 2 + 2 atanh((m − 1) / (m + 1)), for x = 2^k m > 0 with m near 1."""
    exponent = (to_bits(x) + (ONE - HALF_ROOT_TWO)) >> 52
    k = from_bits(exponent | 0x4330000000000000) - (2.0**52 + 1023)
    m = from_bits(to_bits(x) - (exponent << 52) + ONE)
    s = (m - 1.0) / (m + 1.0)
    return k * LN2 + s * _polynomial(LOG_SERIES, s * s)
