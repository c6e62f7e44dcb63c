"""A quantity's profile likelihood, which gives both its 95% interval and its p.

Curvature at the top would be quicker. But where parameters trade, the likelihood is a plateau with a wall on
one side, which curvature cannot see. So the profile moves the quantity, and lets everything else adjust
(Venzon & Moolgavkar, 1988). A value is allowed if it, or any beyond it, has fallen by less than t² / 2.
"""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from fitkit.analyses.population.ascent import Quadratic, Step
from fitkit.analyses.population.quantities import Quantity
from fitkit.analyses.population.store import Point
from fitkit.analyses.population.surface import PRECISE, ROUGHEST, Surface
from fitkit.arrays import Array
from fitkit.runs.record import Number, Record

SIDES = -1, 1
NEAR = 0.2  # in log likelihood: a point this near an end is enough to interpolate it


class End(Record):
    """It is open if the ranges run out first, and failed if the draws do."""

    kind: Literal["closed", "open", "failed"]
    value: Number = np.nan  # NaN unless it is closed
    point: Point  # the nearest to it


class Interval(Record):
    """On the scale that is searched."""

    best: float
    ends: list[End]
    p: Number  # that a contrast is 0; NaN if it could not be found

    @property
    def values(self) -> Array:
        """The estimate and the ends. Unless both are closed, there is no estimate."""
        low, high = (x.value for x in self.ends)
        return np.array([np.nan if np.isnan(high - low) else self.best, low, high])


def profile(
    surface: Surface,
    quantity: Quantity,
    known: Sequence[Point] = (),
    testing: bool = False,
    earlier: Interval | None = None,
) -> Interval:
    """`known` points, from other questions, may show that a value is allowed on a peak of its own.

    With `testing`, the side towards 0 also gives a p. The ends of an `earlier` interval are not sought again.
    """
    best, freedom = quantity.value(surface.top), surface.problem.freedom
    ends, p, known = [], np.nan, [x for x in known if x.error < ROUGHEST / 2]
    t = float(stdtrit(freedom, 0.975))
    for i, side in enumerate(SIDES):
        walk = Walk(surface, quantity, side, t, testing and (side < 0) == (best > 0))
        end = walk.beyond(earlier.ends[i] if earlier else walk.end(surface.summit), known)
        zero = walk.zero(end.point, known) if walk.tests_zero else None
        end = walk.beyond(end, [zero] if zero else [])
        distances, ts = walk.line(end, zero)
        if end.kind == "closed":
            end = end.model_copy(update={"value": best + side * np.interp(t, ts, distances)})
        if zero:
            p = 2 * stdtr(freedom, -np.interp(abs(best), distances, ts))
        ends.append(end)
    return Interval(best=best, ends=ends, p=p)


class Walk(NamedTuple):
    """Along one side of a profile."""

    surface: Surface
    quantity: Quantity
    side: int
    t: float  # at an end
    tests_zero: bool

    def distance(self, point: Point) -> float:
        return self.side * (self.quantity.value(point.vector) - self.quantity.value(self.surface.top))

    def spare(self, point: Point) -> float:
        """How far it may still fall."""
        return self.t**2 / 2 - _fall(point)

    def is_at_edge(self, point: Point) -> bool:
        """Short of a 0 that is to be tested, the walk goes on all the same."""
        is_before_zero = self.tests_zero and self.side * self.quantity.value(point.vector) < 0
        return self.quantity.at_edge(point.vector, self.side) and not is_before_zero

    def end(self, start: Point) -> End:
        """A start that further draws refute leads nowhere."""
        is_open = self.is_at_edge(start) and self.spare(start) > 0
        point = start if is_open else self.surface.climb(start.vector, self._to_end)
        if point and point.error < ROUGHEST and self.is_at_edge(point):
            return End(kind="open", point=point)
        if point and point.error < ROUGHEST and abs(self.spare(point)) < 2 * NEAR:
            return End(kind="closed", point=point)
        return End(kind="failed", point=self.surface.summit if point and self.spare(point) < 0 else start)

    def beyond(self, end: End, known: Sequence[Point]) -> End:
        """The end, or a farther one that the walk from some allowed point leads to."""
        start = max((end.point, *(x for x in known if self.spare(x) > 0)), key=self.distance)
        if end.kind == "open" or start is end.point:
            return end
        return max(end, self.end(start), key=lambda x: self.distance(x.point))

    def zero(self, start: Point, known: Sequence[Point]) -> Point | None:
        """The highest point at 0."""
        found = self.surface.climb(start.vector, partial(to_value, self.quantity, 0))
        others = (x for x in known if abs(self.quantity.value(x.vector)) < 1e-9)
        return found and min((found, *others), key=_fall)

    def line(self, end: End, zero: Point | None) -> Array:
        """Distances, and the t at each. It only rises, so a 0 that contradicts the end has no say."""
        points = [zero] if zero and end.kind != "closed" and self.spare(zero) > 0 else [end.point, zero]
        own, *other = ((self.distance(x), np.sqrt(2 * max(_fall(x), 0))) for x in points if x)
        knots = np.array(sorted([(0, 0), own, *(x for x in other if np.subtract(x, own).prod() >= 0)]))
        return np.vstack([knots, 100 * knots[-1]]).T

    def _to_end(self, near: Quadratic, point: Point, reach: float) -> Step | None:
        """To where the quadratic has fallen as far as it may. A peak that is lower than that is left."""
        if self.spare(point) > 0 and self.is_at_edge(point):
            return None
        across, ridge = _across_and_along(self.quantity, near, point)
        slope = self.side * near.of_likelihood @ ridge.change
        square = slope**2 + 4 * ridge.gain * (self.spare(point) + across.gain)
        is_there = abs(self.spare(point)) < NEAR or (square < 0 and abs(slope) < NEAR * ridge.length)
        distance = (slope + np.sqrt(max(square, 0))) / (2 * ridge.gain)
        is_done = is_there and across.gain < near.negligible
        return None if is_done else _joined(across, ridge, self.side * distance, reach)


def _fall(point: Point) -> float:
    """With its Monte Carlo error to spare. Where that is large, the climb has flattered it by as much."""
    return -min(point.at_most, point.height + 2 * PRECISE)


def to_value(quantity: Quantity, value: float, near: Quadratic, point: Point, reach: float) -> Step | None:
    across, ridge = _across_and_along(quantity, near, point)
    gap = value - quantity.value(point.vector)
    is_there = abs(gap) * ridge.length < 0.01 and across.gain < near.negligible
    return None if is_there else _joined(across, ridge, gap, reach)


def _across_and_along(quantity: Quantity, near: Quadratic, point: Point) -> tuple[Step, Step]:
    """The step uphill that keeps the quantity as it is, and the step along the ridge that adds 1 to it."""
    gradient = quantity.gradient(point.vector)
    ridge = near.step(gradient / (2 * near.step(gradient).gain))
    return near.step(near.gradient - gradient * (near.gradient @ ridge.change)), ridge


def _joined(across: Step, ridge: Step, distance: float, reach: float) -> Step:
    up = across.within(min(reach, 1))
    along = Step(distance * ridge.change, abs(distance) * ridge.length, 0).within(reach)
    return Step(up.change + along.change, np.hypot(up.length, along.length), up.gain)
