"""The noise in a block's viewing shares: they are COUNTS draws from a Dirichlet-multinomial."""

import math

import numpy as np
from scipy.special import gammaln

from fitkit.arrays import Array
from fitkit.simd.compiling import blank, inline, kernel, real_type
from fitkit.simd.elementary import log
from fitkit.simd.lanes import Lanes, any_of, where
from fitkit.simd.streams import Purpose, coarse_draw, uniform

# Counts let a share be exactly 0. Their number is fitkit's choice: it resolves a share to 2%, and the fitted
# precision, not it, says how much a block's viewing is worth.
COUNTS = 50
DEFAULT_PRECISION = 30.0  # where the data cannot show it, as when every trial of a block has the same shares


def estimate_precision(odd: Array, even: Array) -> float:
    """The precision that the scatter between two halves of each block implies, from their shares.

    A block's share has variance rho m (1 − m) about its mean m, where rho = (precision + COUNTS) /
    (COUNTS (precision + 1)). Each half has twice that, so their difference has four times as much.
    """
    scatter, binomial = np.nansum((odd - even) ** 2), np.nansum(odd * (1 - even))
    if scatter < 1e-12:
        return DEFAULT_PRECISION
    rho = min(float(scatter / (4 * binomial)), 0.99)
    return COUNTS * (1 - rho) / (COUNTS * rho - 1) if COUNTS * rho > 1 else math.inf


def as_counts(shares: Array) -> Array:
    """Shares (blocks, D) as whole numbers that sum to COUNTS. The largest remainders round up."""
    exact = (shares * COUNTS).round(9)  # so that the unit of time cannot break a tie
    whole = np.floor(exact)
    rank = np.argsort(np.argsort((whole - exact).round(9), axis=1, kind="stable"), axis=1)
    return np.asarray(whole + (rank < COUNTS - whole.sum(axis=1, keepdims=True)))


def observed(shown: Array, precision: Array | float, stream: Array) -> Array:
    """The shown shares with noise. An infinite precision turns all noise off, even that of counting."""
    if np.all(precision == math.inf):
        return shown
    seen, *scratch = (blank(*shown.shape[i:], dtype=real_type(shown)) for i in (0, 1, 1))
    key = uniform(stream, Purpose.VIEWING)
    _draw_from_urn(
        np.ascontiguousarray(shown), np.full(len(key), precision, float), key, tuple(scratch), seen
    )
    return seen


@kernel
def _draw_from_urn(
    shown: Lanes, precision: Lanes, key: Lanes, scratch: tuple[Lanes, ...], seen: Lanes
) -> None:
    """Pólya's urn: each draw adds a ball of its own colour, which gives the Dirichlet-multinomial.

    `balls` and `counts` are summed over the colours up to each. They come in a tuple so that their length is
    built in, and they can stay in registers.
    """
    (blocks, dimensions), (balls, counts) = shown.shape, scratch
    for b in range(blocks):
        so_far = 0.0
        for i in range(dimensions):
            so_far += precision * shown[b, i]
            balls[i], counts[i] = so_far, 0.0
        for drawn in range(COUNTS if any_of(shown[b, 0] >= 0) else 0):
            ball = coarse_draw(key, b * COUNTS + drawn) * (precision + drawn)
            for i in range(len(counts) - 1):
                counts[i] += where(ball < balls[i] + counts[i], 1.0, 0.0)
        counts[dimensions - 1], before = COUNTS, 0.0
        for i in range(dimensions):
            seen[b, i] = where(shown[b, i] >= 0, (counts[i] - before) / COUNTS, np.nan)
            before = counts[i]


def log_probability(counts: Array, shown: Array, precision: Array) -> Array:
    """The log probability of some blocks' counts (blocks, D), for each learner."""
    precision = np.minimum(precision, 1e8)  # which is as good as infinite, and loses no digits that matter
    each, total = blank(*shown.shape), blank(1, len(precision))
    each[...] = counts[..., None]
    _add_up_urns(each, np.ascontiguousarray(shown, float), precision, total)
    return np.asarray(total[0] + len(counts) * gammaln(COUNTS + 1) - gammaln(counts + 1).sum())


@kernel
def _add_up_urns(counts: Lanes, shown: Lanes, precision: Lanes, total: Lanes) -> None:
    blocks, dimensions = shown.shape
    total[0] = blocks * (_log_gamma(precision) - _log_gamma(precision + COUNTS))
    for b in range(blocks):
        for i in range(dimensions):
            if any_of(counts[b, i] > 0):  # a count of 0 adds nothing
                balls = precision * shown[b, i]
                total[0] += where(
                    balls > 1e-300, _log_gamma(balls + counts[b, i]) - _log_gamma(balls), -np.inf
                )


@inline
def _log_gamma(x: Lanes) -> Lanes:
    """ln Γ(x) less a constant, to 1e-11: Stirling's series at x + 6, brought back by Γ(x + 1) = x Γ(x)."""
    y = x + 6.0
    r = 1.0 / y
    series = r * (1 / 12 - r * r * (1 / 360 - r * r * (1 / 1260 - r * r * (1 / 1680 - r * r / 1188))))
    return (
        (y - 0.5) * log(y) - y + series - log(x * (x + 1.0) * (x + 2.0) * (x + 3.0) * (x + 4.0) * (x + 5.0))
    )
