"""Newton's steps up the penalised log likelihood, damped so that they do not chase Monte Carlo error."""

from typing import NamedTuple

import numpy as np
import scipy

from fitkit.analyses.population.store import Reweighted
from fitkit.arrays import Array


class Step(NamedTuple):
    change: Array  # in the vector
    length: float  # how far that moves people, in the population's SDs
    gain: float  # in the penalised log likelihood, as foretold

    def within(self, reach: float) -> "Step":
        share = reach / max(self.length, reach)
        return Step(share * self.change, share * self.length, self.gain)


class Quadratic:
    """The surface near a point, over the places of the vector that may change."""

    def __init__(self, point: Reweighted, places: Array) -> None:
        self.of_likelihood, information, complete = point.derivatives
        _, pull, stiffness = point.store.distribution.penalty(point.vector)
        own, metric = np.ix_(places, places), (complete + stiffness) / len(point.errors)
        curvatures, axes = scipy.linalg.eigh((information + stiffness)[own], metric[own])
        # The eigenvalues of a random matrix reach 2√size times the error of one entry.
        error = np.linalg.norm(point.errors)
        damping = 2 * np.sqrt(len(places)) * error + 1e-6
        self.axes, self.curvatures = np.eye(len(metric))[:, places] @ axes, curvatures.clip(0) + damping
        self.gradient = self.of_likelihood + pull
        # Half of what Monte Carlo error alone would gain on a level surface.
        self.negligible = len(places) * error**2 / (4 * damping) + 0.01

    def step(self, gradient: Array) -> Step:
        """To the peak, if the gradient were this one."""
        slopes = gradient @ self.axes
        lengths = slopes / self.curvatures
        return Step(self.axes @ lengths, float(np.linalg.norm(lengths)), float(slopes @ lengths / 2))
