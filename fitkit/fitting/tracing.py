"""A model at given parameters, seen from the inside: no sampled responses, no viewing link and no noise."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fitkit.data.load import Source, load
from fitkit.fitting.problem import chosen_agent, failures_named
from fitkit.fitting.simulation import check_count
from fitkit.measures.cohort import Cohort
from fitkit.measures.experiment import Experiment
from fitkit.measures.learners import finite, run_batch
from fitkit.measures.records import ratio
from fitkit.models.contract import Model


def trace(
    model: str | Model,
    source: Source,
    n: int = 20,
    *,
    set: Mapping[str, float | str] | None = None,
    vary: Sequence[str] | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """A row for each simulated learner and block: its probability of an `error`, and its attention shares.

    They are the learners that `simulate` gives for the same arguments, but no criterion stops them.
    """
    dataset = load(source)
    options = dataset.study.fit.overridden(set=set, vary=vary, seed=seed)
    experiment = Experiment.of(dataset, options)
    check_count(experiment, n, by_block=True)
    agent, _ = chosen_agent(model, experiment, options, viewing=False)
    cohort, means = Cohort.of(experiment, n, options.seed, "simulate", exactly=True), []
    with failures_named(agent):
        for batch in cohort.batches():
            run = run_batch(batch, agent, stopping=False)
            values = np.concatenate([run.error[:, None], run.attention], axis=1)
            sums = finite(batch.schedule.sums(values, run.stop.end, experiment.blocks))
            means.append(ratio(sums, batch.planned[:, None]).transpose(2, 0, 1)[: batch.real])
    each = np.concatenate(means)
    learner, block = np.nonzero(np.isfinite(each[..., 0]))
    keys = {
        "subject": np.strings.add("sim", (learner + 1).astype(str)),
        "condition": np.array(dataset.conditions)[cohort.condition[learner]],
        "block": block + 1,
    }
    names = ["error", *(f"attention_{x}" for x in dataset.dimension_names)]
    return pd.DataFrame(keys | dict(zip(names, each[learner, block].T, strict=True)))
