"""Simulated participants, reported as a paper reported its own: in the same group figures, and no others."""

from dataclasses import replace

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.data.dataset import Aggregates, Dataset
from fitkit.measures.individuals import Individuals
from fitkit.measures.parts import PARTS
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.learners import Needs, measure_learners, sums_by_item
from fitkit.simulation.running import run_batch


def figures_of(cohort: Cohort, agent: Agent, precision: float | None) -> Dataset:
    data, sizes = cohort.experiment.dataset, np.bincount(cohort.condition)
    parts, sums = [part for part in data.by_item if part in PARTS], []
    stopping = not data.study.criterion or data.study.criterion.stop_learners
    with failures_named(agent):
        needs = Needs([], bool(precision), precision or np.inf, individuals=True)
        _, noisy = measure_learners(cohort, cohort.batches(), agent, needs)
        for batch in cohort.batches():
            run = run_batch(batch, agent, stopping)
            chosen = run.responses(batch)[:, None] == np.arange(len(data.categories))[:, None]
            sums.append(sums_by_item(batch, run, chosen * 1.0, parts))
    by_item = {}
    for part in parts:
        (counted, answers), figures = np.sum([x[part] for x in sums], axis=0), data.by_item[part]
        n = sizes[list(map(data.conditions.index, figures.labels["condition"]))]
        numbers = figures.numbers.assign(value=ratio(counted, answers), n=n, answers=answers, se=np.nan)
        by_item[part] = figures._replace(numbers=numbers)
    study = data.study.model_copy(update={"simulated": True, "effect": None})
    return replace(
        data, study=study, figures=_curves(noisy, sizes), by_item=by_item, sampling=None, origin=None
    )


def _curves(individuals: Individuals, sizes: Array) -> Aggregates:
    """Wherever the paper has a point."""
    real = individuals.experiment.dataset.figures
    assert real

    def like(part: str, curves: Array) -> Array:
        values, simulated = PARTS[part].measure(individuals), np.full(curves.shape, np.nan)
        assert values is not None
        simulated[:, : values.shape[1]] = values
        return np.where(np.isnan(curves), np.nan, simulated)

    error = like("error", real.error)
    viewing = None if real.viewing is None else like("viewing", real.viewing)
    return Aggregates(np.where(np.isnan(error), np.nan, sizes[:, None]), error, viewing, None)
