"""How much the measures, and so the differences between models, would vary in another sample of people.

With the parameters held fixed, the difference between two models' SSEs is linear in the people's measures y:

    ‖a − y‖² − ‖b − y‖² = ‖a‖² − ‖b‖² − 2 (a − b)·y

So the scatter of y gives its standard error. An SSE itself gets none: it is quadratic in y, and resampling
adds the noise a second time.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from fitkit.arrays import Array
from fitkit.data.subsets import resampled, strata
from fitkit.fitting.problem import Problem
from fitkit.fitting.result import Fit
from fitkit.fitting.target import Target
from fitkit.measures.cohort import Cohort
from fitkit.measures.learners import measure_learners
from fitkit.measures.records import Parts

SAMPLES = 1000
MOST_CELLS = 2 * 10**7  # beyond this there are fewer samples
LEVEL = 0.9
FEWEST_FREE = 3  # degrees of freedom


@dataclass(frozen=True, eq=False)
class Sampling:
    source: str  # "people" or "model"
    deviations: Parts  # (samples, known cells): each sample's measures less their mean
    target: Target
    freedom: float

    @property
    def floor(self) -> dict[str, float]:
        """The SSE that the true model would be expected to leave, by part and as the weighted total."""
        parts = {part: float(np.square(x).sum(axis=1).mean()) for part, x in self.deviations.items()}
        return parts | {"total": sum(weight * parts[part] for part, weight in self.target.weights.items())}

    def margin(self, gap: Array, monte_carlo: float = 0) -> float:
        """Half the interval for the difference in SSE of models whose weighted measures differ by `gap`."""
        weights = self.target.weights
        noise = np.hstack([np.sqrt(weight) * self.deviations[part] for part, weight in weights.items()])
        se = np.hypot(2 * np.einsum("sc,c->s", noise, gap).std(), monte_carlo)
        return float(stats.t.ppf(0.5 + LEVEL / 2, self.freedom) * se)

    def between(self, one: Fit, other: Fit, monte_carlo: float) -> float:
        first, second = (self.target.weighted(fit._both[1].parts) for fit in (one, other))
        return self.margin(first - second, monte_carlo)


def sampling_of(problem: Problem, best: Fit) -> Sampling | str:
    """Or the reason that it cannot be estimated."""
    target, rng = problem.target, np.random.default_rng([problem.options.seed, 2])
    people, data = target.people, target.experiment.dataset
    count = int(np.clip(MOST_CELLS // sum(known.size for known in target.known.values()), 100, SAMPLES))
    if people.individuals:
        sizes = np.array([len(group) for group in strata(data)])
        freedom = int((sizes - 1).sum())
        if freedom < max(FEWEST_FREE, sizes.sum() / 2):
            return "there are too few people who did the same conditions"
        parts = people.individuals.parts(resampled(data, count, rng))
        # A bootstrap within groups understates the variance by this factor.
        return Sampling("people", _deviations(target, parts, sizes.sum() / freedom), target, freedom)
    if people.roster is None:
        return "the curves do not say how many people they average; add a column n"
    learners = int(np.clip(10 * np.bincount(people.roster).max(), 1000, 5000))
    cohort = Cohort.of(target.experiment, learners, problem.options.seed, "score", 0)
    needs = problem.needs(people.parts)._replace(individuals=True)
    _, pool = measure_learners(cohort, cohort.batches(), problem.space.agent(best.params), needs)
    assert pool
    parts = pool.parts(pool.replaying(people.roster, count, rng))
    return Sampling("model", _deviations(target, parts, 1), target, np.inf)


def _deviations(target: Target, parts: Parts, inflation: float) -> Parts:
    """A cell that a sample lacks counts as not deviating."""
    deviations = {}
    for part, known in target.known.items():
        cells = np.ma.masked_invalid(parts[part][:, known])
        deviations[part] = np.sqrt(inflation) * (cells - cells.mean(axis=0)).filled(0)
    return deviations
