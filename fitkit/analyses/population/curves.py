"""The people's curves beside those of learners drawn from the fitted population, by condition and group."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array
from fitkit.measures.experiment import Experiment
from fitkit.measures.individuals import Individuals
from fitkit.measures.parts import PARTS
from fitkit.measures.people import measure_people
from fitkit.simd.streams import random_key, uniform
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.learners import Needs, measure_learners

LEARNERS = 3000  # in all
KEYS = ["condition", "group", "measure", "block"]


def drawn_from(
    problem: PopulationProblem, vector: Array, people: Array, rng: np.random.Generator
) -> dict[str, Array]:
    """Parameters for new people, who have the predictors of these ones."""
    means, sds = problem.distribution.means(vector)[people], problem.distribution.sds(vector)
    places = ndtr(means + sds * rng.standard_normal(means.shape))
    fixed = {name: value for x in problem.people for name, value in x.space.fixed.items()}
    values = {name: np.full(len(people), value) for name, value in fixed.items()}
    return values | {p.name: p.at_each(x) for p, x in zip(problem.free, places.T, strict=True)}


def groups_of(problem: PopulationProblem) -> list[str]:
    """Each person's group by the first predictor that is not the condition. A covariate is split at its
    median."""
    conditions = [x.person.design.conditions for x in problem.people]
    for name, values in problem.predictors.items():
        if values.groupby(pd.Series(conditions, values.index)).nunique().max() == 1:
            continue
        if values.dtype.kind != "f":
            return list(values)
        if values.nunique() == 2:
            return [f"{name} {x:g}" for x in values]
        return [f"{name} {'above' if x > values.median() else 'up to'} {values.median():.4g}" for x in values]
    return [""] * len(conditions)


def curves(vector: Array, problem: PopulationProblem) -> pd.DataFrame:
    """A row for each condition, group, measure and block. Each learner replays one person's trials."""
    data, experiment = problem.data, Experiment.of(problem.data, problem.options)
    person = pd.Index([x.person.name for x in problem.people]).get_indexer(pd.Index(data.subjects))
    replayed = np.flatnonzero(person >= 0).repeat(-(-LEARNERS // len(person)))
    cohort = Cohort(
        experiment, replayed, uniform(random_key(problem.options.seed, "curves"), np.arange(len(replayed)))
    )
    agent = problem.space.agent_for_each(
        cohort.stream, drawn_from(problem, vector, person[replayed], problem.people[0].rng("curves"))
    )
    with failures_named(agent):
        learners = measure_learners(cohort, cohort.batches(), agent, Needs([], problem.viewing, np.inf))[1]
    people, group = measure_people(experiment).individuals, np.array(groups_of(problem), object)[person]
    assert people

    def gathered(individuals: Individuals) -> Any:
        values: dict[str, Any] = {"error": PARTS["error"].each(individuals)}
        if problem.viewing and (shares := PARTS["viewing"].each(individuals)) is not None:
            values |= {f"view_{name}": shares[:, i] for i, name in enumerate(data.dimension_names)}
        who = individuals.person
        index = pd.MultiIndex.from_arrays(
            [np.array(data.conditions, object)[data.condition[who]], group[who]]
        )
        wide = pd.concat({name: pd.DataFrame(x.T, index) for name, x in values.items()}, axis=1)[
            person[who] >= 0
        ]
        return wide.groupby(level=[0, 1])

    real = gathered(people)
    columns = {
        "people": real.mean(),
        "people_se": real.sem(),
        "n": real.count(),
        "learners": gathered(learners).mean(),
    }
    table = pd.DataFrame({name: x.stack([0, 1], future_stack=True) for name, x in columns.items()})
    table = table.rename_axis(KEYS).reset_index().dropna(subset="people")
    return table.assign(block=table["block"] + 1).reset_index(drop=True)
