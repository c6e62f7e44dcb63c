"""Very fast simulated annealing, with re-annealing (Ingber 1989, Mathl. Comput. Modelling 12, 967-973).

    T(k) = exp(−c k^(1/P))                        for P parameters, after k points
    y    = sgn(u − ½) T ((1 + 1/T)^|2u − 1| − 1)  a step, as a fraction of the parameter's range
    P(accept a point that is worse by Δ) = exp(−Δ / T_cost)

Each parameter has its own temperature, which counts generated points. The cost's counts accepted points,
and starts at the mean cost of a few random ones. Ingber's own c freezes the search within a few hundred
evaluations, so here it is set to reach COLDEST as the budget ends.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.errors import FitError, InputError
from fitkit.public import public

COLDEST = 1e-7
RANDOM_POINTS = 5
REANNEAL_EVERY = 80  # points for each parameter; much more often, and the search never cools
NUDGE = 0.01  # of the range, for finite differences: wide enough to see past a rough surface


class Proposal(NamedTuple):
    position: Array
    probe: tuple[int, float] | None = None  # for a finite difference: the axis, and the cost to compare with


class Annealer:
    """VFSA on the unit cube, by ask and tell. Several proposals may be out at once."""

    def __init__(self, dimensions: int, budget: int, rng: np.random.Generator) -> None:
        self.dimensions, self.rng = dimensions, rng
        self.c = -math.log(COLDEST) / budget ** (1 / dimensions)
        self.k, self.accepted, self.generated = np.zeros(dimensions), 0, 0
        self.first_costs: list[float] = []
        self.current = self.best = np.full(dimensions, 0.5)
        self.current_cost = self.best_cost = math.inf
        self.probes: list[Proposal] = []
        self.sensitivity = np.full(dimensions, np.nan)

    def temperature(self, k: Array | int) -> Array:
        cooled: Array = np.exp(-self.c * np.power(k, 1 / self.dimensions))
        return np.maximum(cooled, 1e-100)

    def ask(self) -> Proposal:
        if len(self.first_costs) < RANDOM_POINTS:
            return Proposal(self.rng.random(self.dimensions))
        if self.probes:
            return self.probes.pop()
        self.k, self.generated = self.k + 1, self.generated + 1
        if self.generated % (REANNEAL_EVERY * self.dimensions) == 0:
            self.sensitivity[:] = np.nan
            nudged = self.best + np.diag(np.where(self.best < 0.5, NUDGE, -NUDGE))
            self.probes = [Proposal(x, (axis, self.best_cost)) for axis, x in enumerate(nudged)]
        # Inverting the step's distribution between the bounds is the same as redrawing steps that leave them.
        t = self.temperature(self.k)
        v = self.rng.uniform(-np.log1p(self.current / t), np.log1p((1 - self.current) / t))
        return Proposal(np.clip(self.current + np.sign(v) * t * np.expm1(np.abs(v)), 0, 1))

    def tell(self, proposal: Proposal, cost: float) -> None:
        """A cost that is not finite marks a failure."""
        if proposal.probe:
            axis, reference = proposal.probe
            self.sensitivity[axis] = abs(cost - reference)
            if np.isfinite(self.sensitivity).all() and self.sensitivity.any():
                self._reanneal()
        if not math.isfinite(cost):
            return
        if cost < self.best_cost:
            self.best, self.best_cost = proposal.position, cost
        if len(self.first_costs) < RANDOM_POINTS:
            self.first_costs.append(abs(cost))
            self.current, self.current_cost = self.best, self.best_cost
        elif not proposal.probe:
            t_cost = np.mean(self.first_costs) * self.temperature(self.accepted)
            if cost - self.current_cost <= t_cost * self.rng.exponential():
                self.current, self.current_cost, self.accepted = proposal.position, cost, self.accepted + 1

    def _reanneal(self) -> None:
        """Warm the parameters that matter least, so that they take wider steps."""
        relative = self.sensitivity / self.sensitivity.max()
        t = self.temperature(self.k)
        self.k = (-np.log(t / np.maximum(relative, t)) / self.c) ** self.dimensions


def anneal(cost: Callable[[Array], float], dimensions: int, budget: int, seed: int) -> tuple[Array, float]:
    annealer = Annealer(dimensions, budget, np.random.default_rng(seed))
    for _ in range(budget):
        proposal = annealer.ask()
        annealer.tell(proposal, cost(proposal.position))
    return annealer.best, annealer.best_cost


@public
def vfsa(
    function: Callable[[Array], float],
    bounds: Sequence[tuple[float, float]],
    *,
    budget: int = 1000,
    seed: int = 0,
) -> tuple[Array, float]:
    """Minimise any function of a vector, by very fast simulated annealing.

    Parameters
    ----------
    function : callable
        From a vector to a number. A value that is not finite never wins.
    bounds : list of (float, float)
        The lowest and highest value of each element.
    budget : int, default 1000
        How often to call the function.
    seed : int, default 0
        Fixes every random number.

    Returns
    -------
    vector : ndarray
        The best that was found.
    value : float
        The function's value there.

    Examples
    --------
    >>> fitkit.vfsa(lambda x: (x[0] - 2) ** 2, [(0, 5)])[0].round(2)
    array([2.])
    """
    limits = np.asarray(bounds, float)
    if limits.shape[1:] != (2,) or not np.isfinite(limits).all() or (limits[:, 0] >= limits[:, 1]).any():
        raise InputError("bounds must be finite (low, high) pairs, each with low below high.")
    if budget < 1:
        raise InputError(f"budget must be at least 1, not {budget}.")
    low, high = limits.T

    def at(position: Array) -> Array:
        return np.asarray(np.clip(low + position * (high - low), low, high))

    best, cost = anneal(lambda position: float(function(at(position))), len(low), budget, seed)
    if cost == math.inf:
        raise FitError("The function never gave a finite value.")
    return at(best), cost
