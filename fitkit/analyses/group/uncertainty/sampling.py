"""The people's sampling error, as the SSE sees it: with the parts' weights folded in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.record import SamplingError
from fitkit.arrays import Array
from fitkit.fitting.verdict import ENDS
from fitkit.measures.sampling.deviations import Deviations, deviations_of

WIDER = 1.15  # the factor on an interval whose variances are only assumed


@dataclass(frozen=True, eq=False)
class Sampling:
    observed: Observations
    deviations: Deviations

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The part, condition and weight of each fitted value, by its place among all the values."""
        cells = self.deviations.cells
        return cells.assign(weight=cells["part"].map(self.observed.weights)).dropna(subset="weight")

    @cached_property
    def noise(self) -> Array:
        """(samples, fitted values): how other samples of people would differ from their mean."""
        return np.asarray(
            self.deviations.values[:, self.cells.index] * np.sqrt(self.cells["weight"].to_numpy())
        )

    @property
    def record(self) -> SamplingError:
        floor = dict.fromkeys(self.observed.people.parts, 0.0) | self.deviations.floor
        totals = np.square(self.noise).sum(axis=1)
        low, high = np.quantile(totals, ENDS)
        return SamplingError(
            source=self.deviations.source,
            samples=len(totals),
            floor=floor | {"total": totals.mean()},
            floor_range=(low, high),
            too_few=self.deviations.too_few,
        )

    def critical(self, direction: Array) -> float:
        """The standard errors in half an interval for a weighted sum of the values, or NaN if there can be
        none.

        Its degrees of freedom are Satterthwaite's, so a small condition widens it as far as that condition
        matters.
        """
        if self.deviations.too_few:
            return np.nan
        names = self.cells["condition"].to_numpy()
        shares = [
            ((self.noise[:, names == x] @ direction[names == x]).var(), n)
            for x, n in self.deviations.freedom.items()
        ]
        spread = sum(variance**2 / n for variance, n in shares)
        freedom = sum(variance for variance, _ in shares) ** 2 / spread if spread else np.inf
        return float(stdtrit(freedom, ENDS[1]) * (WIDER if self.deviations.assumed else 1))

    def margin(self, gap: Array, monte_carlo: float = 0) -> float:
        """Half the interval for the difference in SSE between fixed predictions a and b, with gap = a − b.

        That difference is ‖a‖² − ‖b‖² − 2 (a − b)·y, which is linear in the people's measures y.
        """
        return float(self.critical(gap) * np.hypot(2 * (self.noise @ gap).std(), monte_carlo))


def sampling_of(observed: Observations) -> Sampling | str:
    """The sampling error, or the reason that it is unknown."""
    deviations = deviations_of(observed.experiment, observed.people)
    return deviations if isinstance(deviations, str) else Sampling(observed, deviations)
