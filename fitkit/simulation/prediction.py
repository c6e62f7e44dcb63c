"""A model at given parameters, run on the rows of a table."""

import numpy as np

from fitkit.arrays import Array
from fitkit.measures.experiment import Experiment
from fitkit.options import Options
from fitkit.simd.streams import random_key, uniform
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.learners import finite

GROUP = 16  # copies of each learner that run at a time


def predictions(experiment: Experiment, agent: Agent, options: Options) -> dict[str, Array]:
    """The columns `p_<category>` and `attention_<dimension>`, with a value for each row of the sequences."""
    data, k = experiment.dataset, len(experiment.dataset.categories)
    with failures_named(agent):
        means = _mean_outputs(experiment, agent, options)
    names = [*(f"p_{x}" for x in data.categories), *(f"attention_{x}" for x in data.dimension_names)]
    return {name: means[names.index(name)] for name in [*sorted(names[:k]), *names[k:]]}


def _mean_outputs(experiment: Experiment, agent: Agent, options: Options) -> Array:
    """(categories + dimensions, rows of the sequences)."""
    data, rows = experiment.dataset, len(experiment.given_row)
    names = zip(data.condition, data.subjects, strict=True)
    keys = np.array(
        [random_key(options.seed, "predict", data.conditions[c], subject) for c, subject in names]
    )

    def summed(first: int, last: int) -> Array:
        people = np.arange(len(keys)).repeat(last - first)
        streams = uniform(keys[:, None], np.arange(first, last))
        total = np.zeros((len(data.categories) + len(data.dimensions), rows))
        for batch in Cohort(experiment, people, streams.ravel()).batches():
            real = (batch.schedule.row >= 0) & (np.arange(batch.learners.n) < batch.real)
            for into, values in zip(
                total,
                np.concatenate(batch.run(agent.model, batch.learners_as(agent)), axis=1).swapaxes(0, 1),
                strict=True,
            ):
                np.add.at(into, batch.schedule.row[real], finite(values[real]))
        return total

    one = summed(0, 1)
    if np.allclose(summed(1, 1 + GROUP) / GROUP, one, rtol=0, atol=1e-14):  # the model has no randomness
        return one
    return one / options.learners + sum(
        summed(first, min(first + 4 * GROUP, options.learners)) / options.learners
        for first in range(1, options.learners, 4 * GROUP)
    )
