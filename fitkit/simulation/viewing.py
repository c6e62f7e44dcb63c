"""From attention to viewing shares. The link and the noise are fitkit's own, and the same for every model.

    s = a^view_power, rescaled to sum 1            for a block's mean attention shares a
    v ← v + (s − v) / (1 + view_lag)               starting from equal shares
    shown = (1 − view_floor) v + view_floor / D

A block's observed shares are COUNTS draws from a Dirichlet-multinomial around the shown ones.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import gammaln

from fitkit.arrays import Array
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.measures.precision import COUNTS
from fitkit.simd.compiling import blank, inline, kernel, real_type
from fitkit.simd.elementary import exp, log
from fitkit.simd.lanes import Lanes, any_of, maximum, where
from fitkit.simd.streams import Purpose, draw, uniform

LINK = (
    Parameter(
        "view_power",
        0.3,
        8,
        default=1,
        log=True,
        domain=POSITIVE,
        meaning="how sharply viewing follows attention",
    ),
    Parameter("view_lag", 0, 10, default=0, meaning="blocks by which viewing lags behind attention"),
    Parameter("view_floor", 0, 0.9, default=0.01, domain=(0, 1), meaning="share of viewing spread evenly"),
)


def linked(attention: Array, params: Mapping[str, Array], v: Array | None = None) -> Array:
    """Shown shares (blocks, D, n), from attention summed within blocks. A block without trials is NaN.

    `v` carries the lagging shares from one call to the next.
    """
    blocks, dimensions, n = attention.shape
    power, lag, floor = (params[p.name] if p.name in params else np.full(n, float(p.default)) for p in LINK)
    shown = blank(blocks, dimensions, n, dtype=real_type(attention))
    _link(attention, power, lag, floor, np.full((dimensions, n), 1 / dimensions) if v is None else v, shown)
    return shown


@kernel
def _link(a: Lanes, power: Lanes, lag: Lanes, floor: Lanes, v: Lanes, shown: Lanes) -> None:
    blocks, dimensions = a.shape
    for b in range(blocks):
        top, total = a[b, 0], 0.0
        for i in range(dimensions):
            top = maximum(top, a[b, i])
        for i in range(dimensions):
            shown[b, i] = where(a[b, i] > 1e-300, exp(power * log(a[b, i] / top)), 0.0)
            total += shown[b, i]
        for i in range(dimensions):
            v[i] = where(top > 0, v[i] + (shown[b, i] / total - v[i]) / (1.0 + lag), v[i])
            shown[b, i] = where(top > 0, (1.0 - floor) * v[i] + floor / dimensions, np.nan)


def observed(shown: Array, precision: Array | float, stream: Array) -> Array:
    """The shown shares with noise."""
    if np.all(precision == math.inf):
        return shown
    seen, counts = (blank(*x, dtype=real_type(shown)) for x in (shown.shape, shown.shape[1:]))
    key = uniform(stream, Purpose.VIEWING)
    _draw_from_urn(np.ascontiguousarray(shown), np.full(len(key), precision, float), key, (counts,), seen)
    return seen


@kernel
def _draw_from_urn(shown: Lanes, precision: Lanes, key: Lanes, space: tuple[Lanes], seen: Lanes) -> None:
    """Pólya's urn: each draw adds a ball of its own colour, which gives the Dirichlet-multinomial.

    The counts come in a tuple so that their length is built in, and they can stay in registers.
    """
    (blocks, dimensions), (counts,) = shown.shape, space
    for b in range(blocks):
        for i in range(dimensions):
            counts[i] = 0.0
        for drawn in range(COUNTS if any_of(shown[b, 0] >= 0) else 0):
            left = draw(key, b * COUNTS + drawn) * (precision + drawn)
            for i in range(dimensions - 1):
                balls = precision * shown[b, i] + counts[i]
                counts[i] += where((left >= 0) & (left < balls), 1.0, 0.0)
                left -= balls
            counts[dimensions - 1] += where(left >= 0, 1.0, 0.0)
        for i in range(dimensions):
            seen[b, i] = where(shown[b, i] >= 0, counts[i] / COUNTS, np.nan)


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
