"""A model at given parameters, run on the rows of a table."""

import numpy as np

from fitkit.arrays import Array
from fitkit.measures.experiment import Experiment
from fitkit.options import Options
from fitkit.simd.streams import random_key, uniform
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.running import finite

GROUP = 16  # copies of each learner that run at a time


def predictions(experiment: Experiment, agent: Agent, options: Options) -> dict[str, Array]:
    """`p_<category>`, `attention_<dimension>` and the model's own quantities, by row of the sequences."""
    with failures_named(agent):
        one = _summed(experiment, agent, options.seed, range(1))
        others = _summed(experiment, agent, options.seed, range(1, 1 + GROUP))
        if all(np.allclose(others[x] / GROUP, one[x], rtol=1e-13, atol=1e-14, equal_nan=True) for x in one):
            return one  # the model has no randomness
        for first in range(1, options.learners, 4 * GROUP):
            more = _summed(
                experiment, agent, options.seed, range(options.learners)[first : first + 4 * GROUP]
            )
            one = {name: total + more[name] for name, total in one.items()}
    return {name: total / options.learners for name, total in one.items()}


def _summed(experiment: Experiment, agent: Agent, seed: int, copies: range) -> dict[str, Array]:
    """The columns, summed over these copies of each person."""
    data, totals = experiment.dataset, dict[str, Array]()
    names = zip(data.condition, data.subjects, strict=True)
    keys = np.array([random_key(seed, "predict", data.conditions[c], subject) for c, subject in names])
    people, streams = np.arange(len(keys)).repeat(len(copies)), uniform(keys[:, None], np.array(copies))
    for batch in Cohort(experiment, people, streams.ravel()).batches():
        real = (batch.schedule.row >= 0) & (np.arange(batch.learners.n) < batch.real)
        quantities: dict[str, Array] = {}
        p, attention = batch.run(agent.model, batch.learners_as(agent), quantities=quantities)
        columns = {f"p_{x}": finite(p[:, data.categories.index(x)][real]) for x in sorted(data.categories)}
        columns |= {
            f"attention_{x}": finite(attention[:, i][real]) for i, x in enumerate(data.dimension_names)
        }
        for name, values in (columns | {name: x[real] for name, x in quantities.items()}).items():
            own = np.bincount(batch.schedule.row[real], values, len(experiment.given_row))
            totals[name] = totals.get(name, 0) + own
    return totals
