"""A model at given parameters, seen from the inside: no sampled responses, no viewing link and no noise."""

import numpy as np
import pandas as pd

from fitkit.arrays import ratio
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.running import finite, run_batch


def traced(cohort: Cohort, agent: Agent) -> pd.DataFrame:
    """A row for each learner and block."""
    experiment, dataset, means = cohort.experiment, cohort.experiment.dataset, []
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
