"""The strategies, each as the probability of answering with one category at the stimulus (x1, x2).

guessing           1/2
biased-guessing    p
one-dimension      Φ(±(x_i − c) / noise)
conjunction        Φ(±(x1 − c1) / noise) Φ(±(x2 − c2) / noise)
linear             Φ((x1 cos t + x2 sin t − c) / noise)

With a bound, someone answers at random on a share of trials, the lapse rate. Without that, one stray answer
far from a sharp bound would be enough to bend it.
"""

from typing import Literal, TypeAlias

import numpy as np
from scipy.special import ndtr

from fitkit.arrays import Array
from fitkit.runs.record import Record

Strategy: TypeAlias = Literal["guessing", "biased-guessing", "one-dimension", "conjunction", "linear"]
# The lapse rate is not counted. Every bound has it, and a charge would only call noisy people guessers.
PARAMETERS: dict[Strategy, int] = {
    "guessing": 0,
    "biased-guessing": 1,
    "one-dimension": 2,
    "conjunction": 3,
    "linear": 3,
}
STRATEGIES = list(PARAMETERS)


class Bound(Record):
    """A strategy with its values, on the scale of the stimuli that it is given.

    Someone gives the `category` on the side of every plane where weights · x > criterion, but for noise. Each
    plane's weights have a length of 1. A guess has no planes, but a `probability` of that category.
    """

    strategy: Strategy
    category: int = 0
    weights: list[tuple[float, float]] = []  # noqa: RUF012, since pydantic copies defaults
    criteria: list[float] = []  # noqa: RUF012
    noise: float = 0
    lapse: float = 0
    probability: float = 0.5

    def chance(self, stimuli: Array) -> Array:
        """Of answering with the second category."""
        p = np.full(len(stimuli), self.probability)
        if self.weights:
            p = ndtr((stimuli @ np.transpose(self.weights) - self.criteria) / self.noise).prod(axis=1)
            p = self.lapse / 2 + (1 - self.lapse) * p
        return p if self.category else 1 - p

    def outline(self, reach: float) -> Array:
        """Points (points, 2) along it, which go this far from its middle."""
        if not self.weights:
            return np.empty((0, 2))
        weights = np.array(self.weights)
        middle = weights.T @ self.criteria
        arms = weights if len(weights) > 1 else np.array([[-1], [1]]) * [-weights[0, 1], weights[0, 0]]
        return np.asarray(middle + reach * np.array([arms[0], [0, 0], arms[1]]))
