"""A model at given parameters, run on the rows of a table."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.load import Source, load_rows
from fitkit.fitting.problem import chosen_agent, failures_named
from fitkit.measures.cohort import Cohort
from fitkit.measures.experiment import Experiment
from fitkit.measures.learners import finite
from fitkit.models.agent import Agent
from fitkit.models.contract import Model
from fitkit.options import Options
from fitkit.saving import check_table_name, write_table
from fitkit.simd.streams import random_key, uniform

GROUP = 16  # copies of each learner that run at a time


def predict(
    model: str | Model,
    table: Source,
    *,
    set: Mapping[str, float | str] | None = None,
    vary: Sequence[str] | None = None,
    learners: int = 1000,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """The table with `p_<category>` and `attention_<dimension>` added, from before each row's feedback.

    A parameter that is not `set` takes its default. For a model with randomness, the result is the mean
    over so many simulated `learners` for each person. `out` names a CSV file to write it to.
    """
    dataset, rows, order = load_rows(table)
    options = dataset.study.fit.overridden(set=set, vary=vary, learners=learners, seed=seed)
    if out:
        check_table_name(Path(out), rows.files)
    experiment = Experiment.of(dataset, Options())
    agent, _ = chosen_agent(model, experiment, options, viewing=False)
    with failures_named(agent):
        means = _mean_outputs(experiment, agent, options)[:, np.argsort(order)]
    names = [*(f"p_{x}" for x in dataset.categories), *(f"attention_{x}" for x in dataset.dimension_names)]
    k = len(dataset.categories)
    added = {name: means[names.index(name)] for name in [*sorted(names[:k]), *names[k:]]}
    result = rows.to_frame().assign(**added)
    if isinstance(table, pd.DataFrame):
        result = table.iloc[rows.row - 1].assign(**added)
    if out:
        write_table(Path(out), result)
    return result


def _mean_outputs(experiment: Experiment, agent: Agent, options: Options) -> Array:
    """(categories + dimensions, rows of the sequences)."""
    data, rows = experiment.dataset, len(experiment.source)
    names = zip(data.condition, data.subjects, strict=True)
    keys = np.array(
        [random_key(options.seed, "predict", data.conditions[c], subject) for c, subject in names]
    )

    def summed(first: int, last: int) -> Array:
        people, streams = (
            np.arange(len(keys)).repeat(last - first),
            uniform(keys[:, None], np.arange(first, last)),
        )
        total = np.zeros((len(data.categories) + len(data.dimensions), rows))
        for batch in Cohort(experiment, people, streams.ravel()).batches():
            real = (batch.schedule.row >= 0) & (np.arange(batch.learners.n) < batch.real)
            for into, values in zip(
                total, np.concatenate(batch.run(agent), axis=1).swapaxes(0, 1), strict=True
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
