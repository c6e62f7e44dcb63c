"""Goes uphill on a store of draws, as far as the store can be trusted."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy

from fitkit.analyses.population.store import Reweighted, Store
from fitkit.arrays import Array

# A term of the objective: from the vector to its value, gradient and information.
Term = Callable[[Array], tuple[float, Array, Array]]

TRUSTED = 4  # times the variance of a fresh round, up to which a store serves
ROUGH = 1  # a Monte Carlo error in log likelihood, beyond which a likelihood counts as rough


class Ascent(NamedTuple):
    end: Reweighted
    is_trusted: bool  # whether it stopped short of the edge of the store
    gain: float = 0  # in the objective
    noise: float = 0  # the gain that Monte Carlo error alone would give on a level surface


class Axes(NamedTuple):
    """The directions that may change, scaled so that a step of 1 moves people by one of their SDs."""

    steps: Array  # (size, places)
    damping: float  # the curvature that Monte Carlo error could fake

    @classmethod
    def at(cls, point: Reweighted, places: Array) -> "Axes":
        """A random matrix's eigenvalues reach 2√size times the error of one entry."""
        penalty = point.store.distribution.penalty(point.vector)[2]
        metric = (point.derivatives.complete + penalty) / len(point.errors)
        steps = np.eye(len(metric))[:, places]
        steps = steps @ np.linalg.inv(np.linalg.cholesky(steps.T @ metric @ steps)).T
        error = float(np.linalg.norm(point.errors).clip(1e-6, ROUGH))  # or the roughest would never move
        return cls(steps, 2 * np.sqrt(len(places)) * error)


def ascend(
    store: Store, start: Array, places: Array, fresh_variance: float, *terms: Term, boldness: float = 1
) -> Ascent:
    """Raise the penalised log marginal likelihood and any further terms, over these places of the vector.

    It takes Newton's steps in a trust region. The whole is one proximal step, in which the damping holds it
    near the start. Repeated, it ends where it would without that. `boldness` divides the damping.
    """
    first, most_variance = Reweighted(store, start), TRUSTED * fresh_variance
    if not len(places) or first.variance > most_variance:
        return Ascent(first, is_trusted=not len(places))
    axes, damping = Axes.at(first, places)
    damping /= boldness

    @lru_cache(maxsize=2)
    def at(*step: float) -> tuple[Reweighted, float, Array, Array]:
        """The point, and the cost with its gradient and Hessian."""
        point = Reweighted(store, start + axes @ step) if any(step) else first
        own = point.loglik, point.derivatives.gradient, point.derivatives.information
        others = (term(point.vector) for term in (store.distribution.penalty, *terms))
        value, gradient, information = map(sum, zip(own, *others, strict=True))
        pull, stiffness = damping * np.array(step), damping * np.eye(len(step))
        return point, pull @ step / 2 - value, pull - gradient @ axes, stiffness + axes.T @ information @ axes

    def stop_at_the_edge(step: Array) -> None:
        if at(*step)[0].variance > most_variance:
            raise StopIteration

    origin = np.zeros(len(places))
    before = at(*origin)[1]
    minimize: Any = scipy.optimize.minimize
    found = minimize(
        lambda step: at(*step)[1:3], origin, method="trust-exact", jac=True, hess=lambda step: at(*step)[3],
        callback=stop_at_the_edge, options={"max_trust_radius": 1.01, "gtol": 0.05, "maxiter": 30},
    )  # fmt: skip
    end, noise = at(*found.x)[0], len(places) * first.errors @ first.errors / (2 * damping)
    return Ascent(end, end.variance <= most_variance, before - found.fun, noise + 0.01)
