"""How much the measures, and so the differences between models, would vary in another sample of people.

With the parameters held fixed, the difference between two models' SSEs is linear in the people's measures y:

    ‖a − y‖² − ‖b − y‖² = ‖a‖² − ‖b‖² − 2 (a − b)·y

So the scatter of y gives its standard error. An SSE itself gets none: it is quadratic in y, and resampling
adds the noise a second time.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from fitkit.arrays import Array
from fitkit.data.subsets import resampled, strata
from fitkit.fitting.group.observations import Observations
from fitkit.fitting.group.problem import Problem
from fitkit.measures.individuals import Individuals
from fitkit.measures.parts import PARTS
from fitkit.measures.parts.part import Measures
from fitkit.records.fit import FitRecord
from fitkit.records.results import SamplingError
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.learners import measure_learners

SAMPLES = 1000
MOST_CELLS = 2 * 10**7  # beyond this there are fewer samples
LEVEL = 0.9
FEWEST_FREE = 3  # degrees of freedom


@dataclass(frozen=True, eq=False)
class Sampling:
    source: Literal["people", "model"]
    deviations: Measures  # (samples, known cells): each sample's measures less their mean
    observed: Observations
    freedom: float

    @property
    def record(self) -> SamplingError:
        parts = {part: float(np.square(x).sum(axis=1).mean()) for part, x in self.deviations.items()}
        floor = parts | {"total": sum(weight * parts[part] for part, weight in self.observed.weights.items())}
        return SamplingError(source=self.source, samples=len(self.deviations["error"]), floor=floor)

    def margin(self, gap: Array, monte_carlo: float = 0) -> float:
        """Half the interval for the difference in SSE of models whose weighted measures differ by `gap`."""
        weights = self.observed.weights
        noise = np.hstack([np.sqrt(weight) * self.deviations[part] for part, weight in weights.items()])
        se = np.hypot(2 * np.einsum("sc,c->s", noise, gap).std(), monte_carlo)
        return float(stats.t.ppf(0.5 + LEVEL / 2, self.freedom) * se)

    def between(self, one: FitRecord, other: FitRecord, monte_carlo: float) -> float:
        first, second = (self.observed.weighted(fit.learners.parts) for fit in (one, other))
        return self.margin(first - second, monte_carlo)


def sampling_of(problem: Problem, best: FitRecord) -> Sampling | str:
    """The sampling error, or the reason that it cannot be estimated."""
    observed, rng = problem.observed, np.random.default_rng([problem.options.seed, 2])
    people, data = observed.people, observed.experiment.dataset
    count = int(np.clip(MOST_CELLS // sum(known.size for known in observed.known.values()), 100, SAMPLES))
    if people.individuals:
        sizes = np.array([len(group) for group in strata(data)])
        freedom = int((sizes - 1).sum())
        if freedom < max(FEWEST_FREE, sizes.sum() / 2):
            return "there are too few people who did the same conditions"
        samples = resampled(data, count, rng)
        # A bootstrap within groups understates the variance by this factor.
        return Sampling(
            "people",
            _deviations(observed, people.individuals, samples, sizes.sum() / freedom),
            observed,
            freedom,
        )
    if people.roster is None:
        return "the curves do not say how many people they average; add a column n"
    learners = int(np.clip(10 * np.bincount(people.roster).max(), 1000, 5000))
    cohort = Cohort.of(observed.experiment, learners, problem.options.seed, "score", 0)
    needs = problem.needs(people.parts, individuals=True)
    _, pool = measure_learners(cohort, cohort.batches(), problem.space.agent(best.params), needs)
    samples = pool.replaying(people.roster, count, rng)
    return Sampling("model", _deviations(observed, pool, samples, 1), observed, np.inf)


def _deviations(observed: Observations, pool: Individuals, samples: Array, inflation: float) -> Measures:
    """A cell that a sample lacks counts as not deviating."""
    deviations = {}
    for part, known in observed.known.items():
        cells = np.ma.masked_invalid(PARTS[part].resample(pool, samples)[:, known])
        deviations[part] = np.sqrt(inflation) * (cells - cells.mean(axis=0)).filled(0)
    return deviations
