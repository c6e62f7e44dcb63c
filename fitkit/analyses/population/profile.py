"""A quantity's profile likelihood, which gives both its 95% interval and its p.

Curvature at the top would be quicker. But where parameters trade, the likelihood is a plateau with a wall on
one side, which curvature cannot see. So the profile moves the quantity, and lets everything else adjust
(Venzon & Moolgavkar, 1988). A value is allowed if it, or any beyond it, has fallen by less than t² / 2.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from fitkit.analyses.population.ascent import ROUGH, Axes
from fitkit.analyses.population.quantities import Quantity
from fitkit.analyses.population.store import Point
from fitkit.analyses.population.surface import MOST_DRAWN, Surface
from fitkit.arrays import Array
from fitkit.runs.record import Number, Record

SIDES = -1, 1
LONGEST = 3  # of a step, in the population's SDs
NEAR = 0.15  # in t: a point this near an end is enough to interpolate it


class End(Record):
    """It is open if the ranges run out first, and failed if the draws do."""

    kind: Literal["closed", "open", "failed"]
    value: Number  # NaN unless it is closed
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


class Ridge(NamedTuple):
    """The profile near a point, by the curvature there. All is for each unit of the quantity."""

    direction: Array  # the change in the vector
    length: float  # of that, in the population's SDs
    slope: float
    curvature: float
    stiffness: float  # of a spring that can hold it: 100 times the most curvature that data could give

    def step(self, side: int, fall: float) -> float:
        """How far it is to that fall, or else as far as a step may go."""
        slope = side * self.slope
        to_the_fall = (slope + np.sqrt(slope**2 + 2 * self.curvature * fall)) / self.curvature
        return float(min(to_the_fall, LONGEST / self.length))


def profile(
    surface: Surface, quantity: Quantity, known: Sequence[Point] = (), testing: bool = False
) -> Interval:
    """`known` points, from other questions, may show that a value is allowed on a peak of its own."""
    walk = Walk(surface, quantity, known)
    if testing:
        walk.visit_zero()
    ends = [walk.end(side) for side in SIDES]
    return Interval(best=walk.best, ends=ends, p=walk.p_of_zero() if testing else np.nan)


class Walk:
    """The points of one profile so far. One that is well inside the interval is not climbed further."""

    def __init__(self, surface: Surface, quantity: Quantity, known: Sequence[Point]) -> None:
        self.surface, self.quantity, self.known = (
            surface,
            quantity,
            [x for x in known if x.error <= ROUGH],
        )
        self.t, self.best = float(stdtrit(surface.problem.freedom, 0.975)), quantity.value(surface.top)
        self.tested = False  # whether the profile is known at 0
        self.points = [surface.point(surface.at(surface.top))]

    def ridge(self, start: Point) -> Ridge:
        here = self.surface.at(start.vector)
        axes, damping = Axes.at(here, self.surface.places)
        information = here.derivatives.information + here.store.distribution.penalty(start.vector)[2]
        curvatures, rotation = np.linalg.eigh(axes.T @ information @ axes)
        gradient = self.quantity.derivatives(start.vector)[0] @ axes @ rotation
        step = gradient / (abs(curvatures) + damping)
        variance = gradient @ step
        direction = axes @ rotation @ step / variance
        return Ridge(
            direction, np.linalg.norm(step) / variance, here.derivatives.gradient @ direction, 1 / variance,
            100 * len(here.errors) / (gradient @ gradient),
        )  # fmt: skip

    def visit(self, start: Point, value: float, ridge: Ridge | None = None, enough: float = np.inf) -> bool:
        """Follow the ridge to a value, and climb while a stiff spring holds it there."""
        ridge, change = ridge or self.ridge(start), value - self.quantity.value(start.vector)
        stiffness = ridge.stiffness

        def term(vector: Array) -> tuple[float, Array, Array]:
            gap, (gradient, hessian) = value - self.quantity.value(vector), self.quantity.derivatives(vector)
            information = np.outer(gradient, gradient) - gap * hessian
            return -stiffness * gap**2 / 2, stiffness * gap * gradient, stiffness * information

        found = self.surface.climb(start.vector + change * ridge.direction, term, enough=enough)
        self.points += [self.surface.point(found)] if found else []
        return found is not None

    def visit_zero(self) -> None:
        at_zero = [x for x in self.known if abs(self.quantity.value(x.vector)) < 1e-9]
        self.surface.allowance = MOST_DRAWN
        self.tested = self.visit(max(at_zero, key=lambda x: x.height, default=self.points[0]), 0)

    def outwards(self, side: int) -> tuple[list[Point], Array, Array]:
        """The points from the top outwards, their distances, and the least t of any that far out."""
        distances = side * (np.array([self.quantity.value(x.vector) for x in self.points]) - self.best)
        order = [i for i in distances.argsort(kind="stable") if distances[i] >= 0]
        t = np.sqrt(2 * np.clip([-self.points[i].at_most for i in order], 0, None))
        return [self.points[i] for i in order], distances[order], np.minimum.accumulate(t[::-1])[::-1]

    def end(self, side: int) -> End:
        """Step outwards until a point has fallen too far, and then close in from both sides."""
        self.surface.allowance, well_inside = MOST_DRAWN, -((self.t - 2 * NEAR) ** 2) / 2
        self._take_up_farthest_known(side, well_inside)
        for _ in range(MOST_DRAWN):
            points, distances, t = self.outwards(side)
            last = int((t < self.t).sum()) - 1  # of those allowed
            pair, ridge = slice(last, last + 2), None
            if last + 1 < len(t):
                distance = np.interp(self.t, t[pair], distances[pair])
                nearest = last + int(np.argmin(abs(t[pair] - self.t)))
                if abs(t[nearest] - self.t) < NEAR or np.ptp(distances[pair]) < distance / 100:
                    return self._end_at(points[nearest], side, self.best + side * distance)
                distance = np.clip(distance, *np.quantile(distances[pair], [0.2, 0.8]))
            elif self.quantity.at_edge(points[last].vector, side):
                return self._end_at(points[last], side, np.nan)
            else:
                ridge, still_to_fall = (
                    self.ridge(points[last]),
                    (self.t + NEAR / 2) ** 2 / 2 + points[last].at_most,
                )
                distance = distances[last] + ridge.step(side, still_to_fall)
            if not self.visit(points[last], self.best + side * distance, ridge, enough=well_inside):
                break
        return End(kind="failed", value=np.nan, point=points[last])

    def _take_up_farthest_known(self, side: int, well_inside: float) -> None:
        """That spares the way there, and finds a peak that the way from the top would miss."""
        allowed = [x for x in (*self.points, *self.known) if x.at_most > -((self.t + NEAR) ** 2) / 2]
        farthest = max(allowed, key=lambda x: side * self.quantity.value(x.vector))
        if farthest.at_most > -(self.t**2) / 2 and self.quantity.at_edge(farthest.vector, side):
            self.points.append(farthest)
        elif not any(x is farthest for x in self.points):
            self.visit(farthest, self.quantity.value(farthest.vector), enough=well_inside)

    def _end_at(self, point: Point, side: int, value: float) -> End:
        """An end at the edge of a range is the range's doing, unless a test ruled out 0 beyond it."""
        if point.error > 2 * ROUGH:
            return End(kind="failed", value=np.nan, point=point)
        is_before_zero = self.tested and side * value < 0
        if self.quantity.at_edge(point.vector, side) and not is_before_zero:
            return End(kind="open", value=np.nan, point=point)
        return End(kind="closed", value=value, point=point)

    def p_of_zero(self) -> float:
        _, distances, t = self.outwards(-1 if self.best > 0 else 1)
        if not (self.tested or distances[-1] >= abs(self.best)):
            return np.nan
        return float(2 * stdtr(self.surface.problem.freedom, -np.interp(abs(self.best), distances, t)))
