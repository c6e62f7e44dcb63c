"""Sets learners from the fitted population against the real people: their curves, and whether they fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.population.predictors import conditions_of, rows_in
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array, holm, ratio
from fitkit.likelihood.regressors import beside_the_person, expected_of
from fitkit.measures.individuals import Individuals
from fitkit.measures.parts import PARTS
from fitkit.measures.parts.error import ErrorCurves, share_of_errors
from fitkit.measures.parts.part import times_drawn
from fitkit.runs.record import PackedTable, Record, Table
from fitkit.simd.streams import random_key, uniform
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.learners import Needs, measure_learners

LEARNERS, FEWEST_EACH = 3000, 20  # in all, and for each real one
COHORTS = 999  # that are drawn from those learners, each like the real one
PARTICLES = 64  # that follow each person's trials, if the model has hidden randomness
KEYS = ["condition", "group", "measure", "block"]


class Comparison(Record):
    curves: Table  # a row for each condition, group, measure and block
    adequacy: Table  # a row for each measure
    trials: PackedTable  # each person's trials, beside the model at the middle of their posterior


def groups_of(problem: PopulationProblem) -> list[str]:
    """Each row's group by the first predictor that is not the condition.

    A covariate is split at its median.
    """
    conditions = [x.person.design.conditions for x in problem.people]
    tasks = [x for own in conditions for x in own] if problem.distribution.within else conditions
    for name, values in problem.predictors.reset_index(drop=True).items():
        if values.groupby(pd.Series(tasks)).nunique().max() == 1:
            continue
        if values.dtype.kind != "f":
            return list(values)
        if values.nunique() == 2:
            return [f"{name} {x:g}" for x in values]
        return [f"{name} {'above' if x > values.median() else 'up to'} {values.median():.4g}" for x in values]
    return [""] * len(tasks)


def compared_with_people(vector: Array, places: Sequence[Array], problem: PopulationProblem) -> Comparison:
    """Each learner replays one person's trials."""
    data, people, rng = problem.data, problem.measured, problem.people[0].rng("learners")
    row = rows_in(problem.predictors, data.subjects, conditions_of(data))
    kept, repeats = np.flatnonzero(row >= 0), max(LEARNERS // len(row), FEWEST_EACH)
    replayed = kept.repeat(repeats)
    stream = uniform(random_key(problem.options.seed, "learners"), np.arange(len(replayed)))
    cohort, z = Cohort(people.experiment, replayed, stream), problem.distribution.draw(vector, repeats, rng)
    agent = problem.space.agent_for_each(
        stream, problem.values_at(z[np.arange(len(replayed)) % repeats, row[replayed]])
    )
    with failures_named(agent):
        needs = Needs([], problem.viewing, problem.space.precision or np.inf, individuals=True)
        learners = _with_gaps_of(people, measure_learners(cohort, cohort.batches(), agent, needs)[1])

    # All of a person's tasks come from one simulated person.
    copy = rng.integers(repeats, size=(COHORTS, len(problem.people)))[
        :, problem.distribution.person[row[kept]]
    ]
    cohorts = np.arange(len(kept)) * repeats + copy
    adequacy = pd.DataFrame(_adequacy(problem, kept, learners, cohorts))
    return Comparison(
        curves=_curves(problem, learners, row),
        adequacy=adequacy.assign(p=holm(adequacy["p"].to_numpy())),
        trials=_trials(problem, places),
    )


def _with_gaps_of(people: Individuals, learners: Individuals) -> Individuals:
    """A learner has no viewing where the tracker lost the person whom it replays."""
    real, shares = people.tallies, learners.tallies.shares
    if shares is None or real.shares is None:
        return learners
    blank = np.isnan(real.shares[:, 0])
    lost = (blank & (real.run > 0) | blank.all(axis=0))[:, None, learners.person]
    return replace(learners, tallies=learners.tallies._replace(shares=np.where(lost, np.nan, shares)))


def _adequacy(
    problem: PopulationProblem, kept: Array, learners: Individuals, cohorts: Array
) -> Iterator[dict[str, Any]]:
    """A predictive check: are the people further from the mean simulated cohort than those cohorts are?"""
    people = problem.measured
    real, simulated = (_measures(x, own, problem) for x, own in ((people, kept[None]), (learners, cohorts)))
    for name, values in real.items():
        known = np.isfinite(values[0]) & np.isfinite(simulated[name]).all(axis=0)
        if known.any():
            own, theirs = values[0, known], simulated[name][:, known]
            gap, *gaps = np.sqrt(np.square(np.vstack([own, theirs]) - theirs.mean(axis=0)).mean(axis=1))
            row = {"measure": name, "people": own.mean(), "learners": theirs.mean(), "gap": gap}
            yield row | {
                "usual_gap": np.median(gaps),
                "p": (1 + np.sum(gaps >= gap - 1e-12)) / (1 + len(gaps)),
            }


def _measures(individuals: Individuals, samples: Array, problem: PopulationProblem) -> dict[str, Array]:
    """Each is (samples, cells): by condition, the mean in each block or the SD between people."""
    counts, condition = times_drawn(samples, len(individuals.person)), individuals.condition

    def means(values: Array) -> Array:
        cells = values.reshape(-1, len(condition)).T
        each = ((counts[:, condition == c], cells[condition == c]) for c in np.unique(condition[samples[0]]))
        return np.hstack([ratio(drawn @ np.nan_to_num(x), drawn @ np.isfinite(x)) for drawn, x in each])

    def sds(values: Array) -> Array:
        return np.asarray(np.sqrt((means(values**2) - means(values) ** 2).clip(0)))

    found = {}
    if not problem.options.tests_only:
        found["error curves"] = means(ErrorCurves().each(individuals))
        found["spread in errors"] = sds(share_of_errors(individuals))
    if any(of_test := [x.of_test for x in individuals.experiment.statistics.values()]):
        found["measures at test"] = means(individuals.statistics[of_test])
        found["spread at test"] = sds(individuals.statistics[of_test])
    if problem.viewing and (shares := PARTS["viewing"].each(individuals)) is not None:
        of_viewing = [x.of_viewing for x in individuals.experiment.statistics.values()]
        found |= {
            "viewing curves": means(shares),
            "spread in viewing": sds(individuals.statistics[of_viewing]),
        }
    return found


def _trials(problem: PopulationProblem, places: Sequence[Array]) -> pd.DataFrame:
    tasks, particles = [], PARTICLES if problem.random or problem.space.model.chooses_looks else 1
    for own, centre in zip(problem.people, places, strict=True):
        name, design = own.person.name, own.person.design
        for c, task in enumerate(own.person.tasks):
            learners = own.learners_at(own.space.at(centre[c % len(centre)]), c, particles)
            p, attention, gaze, *_ = expected_of(own.space, learners, task, own.viewing, weighed=True)
            who = {"subject": np.full(len(p), name), "condition": np.full(len(p), design.conditions[c])}
            tasks.append(who | beside_the_person(task, design, problem.data.has_viewing, p, attention, gaze))
    lacking = [np.full(len(x["subject"]), np.nan) for x in tasks]
    return pd.DataFrame({
        name: np.concatenate([x.get(name, blank) for x, blank in zip(tasks, lacking, strict=True)])
        for name in max(tasks, key=len)
    })  # fmt: skip


def _curves(problem: PopulationProblem, learners: Individuals, row: Array) -> pd.DataFrame:
    data, people, group = problem.data, problem.measured, np.array(groups_of(problem), object)[row]

    def gathered(individuals: Individuals) -> Any:
        values: dict[str, Any] = {"error": PARTS["error"].each(individuals)}
        if problem.viewing and (shares := PARTS["viewing"].each(individuals)) is not None:
            values |= {f"view_{name}": shares[:, i] for i, name in enumerate(data.dimension_names)}
        who = individuals.person
        index = pd.MultiIndex.from_arrays([conditions_of(data)[who], group[who]])
        wide = pd.concat({name: pd.DataFrame(x.T, index) for name, x in values.items()}, axis=1)[
            row[who] >= 0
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
