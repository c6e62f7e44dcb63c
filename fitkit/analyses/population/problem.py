"""One model set against a population. All that can be checked before fitting is checked here."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.analyses.population.distribution import Distribution
from fitkit.analyses.population.formulas import (
    ALL,
    Column,
    Formula,
    Regressors,
    copied_from,
    predictor_table,
    predictors_in,
    read_formulas,
    regressors,
)
from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
from fitkit.data.dataset import Dataset
from fitkit.errors import InputError, counted, listed
from fitkit.fitting.space import Space, check_names
from fitkit.likelihood.building import build_person_problems
from fitkit.likelihood.problem import PersonProblem
from fitkit.options import Options
from fitkit.runs.cache import digest

FEWEST_PEOPLE = 5


class Regression(NamedTuple):
    """What predicts one parameter."""

    parameter: int  # its place among the free ones
    regressors: Regressors
    new: list[Column]  # the columns that it adds to the population


@dataclass(frozen=True, eq=False)
class PopulationProblem:
    data: Dataset
    people: Sequence[PersonProblem]
    predictors: pd.DataFrame  # with a row for each of those people
    formulas: Sequence[Formula]

    @property
    def space(self) -> Space:
        """For what is the same for everyone, such as the model and its label."""
        return self.people[0].space

    @property
    def options(self) -> Options:
        return self.people[0].options

    @property
    def effort(self) -> float:
        """The factor on every number of particles."""
        return self.options.learners / Options().learners

    @property
    def viewing(self) -> bool:
        return any(x.viewing for x in self.people)

    @property
    def key(self) -> str:
        shown = self.data.digest, self.options.blocks  # which the curves depend on
        return digest([x.key for x in self.people], self.predictors.to_csv(), self.formulas, shown)

    @cached_property
    def free(self) -> list[Parameter]:
        """Every parameter that anyone has."""
        return list({p.name: p for x in self.people for p in x.space.free}.values())

    @cached_property
    def has(self) -> Array:
        own = [{p.name for p in x.space.free} for x in self.people]
        return np.array([[p.name in names for p in self.free] for names in own], bool)

    @cached_property
    def regressions(self) -> list[Regression]:
        """For the parameters that a formula names. These effects are fitted."""
        found = []
        for j, p in enumerate(self.free):
            if terms := self._terms(p.name):
                own = regressors(" + ".join(terms), self.predictors)
                if unseen := self._unseen(j, own.columns):
                    raise InputError(f"--effect: {unseen} does not vary among the people who have {p.name}.")
                found.append(Regression(j, own, own.columns))
        return found

    @cached_property
    def tried(self) -> list[Regression]:
        """For every parameter, if a formula says `all`. These effects are tested one parameter at a time."""
        found, fitted = [], {(j, *x[:2]) for j, x in self.effects}
        for j, p in enumerate(self.free if self._terms(ALL) else ()):
            own = regressors(" + ".join(self._terms(p.name) + self._terms(ALL)), self.predictors)
            new = [x for x in own.columns if (j, *x[:2]) not in fitted]
            if new and not self._unseen(j, own.columns):
                found.append(Regression(j, own, new))
        return found

    def _terms(self, parameter: str) -> list[str]:
        return [x.terms for x in self.formulas if parameter in x.parameters]

    def _unseen(self, parameter: int, columns: list[Column]) -> str | None:
        """A predictor that has no say of its own among the people who have this parameter."""
        who = self.has[:, parameter]
        return next(
            (x.predictor for i, x in enumerate(columns) if copied_from(x, columns[:i], who) is not None), None
        )

    @property
    def effects(self) -> list[tuple[int, Column]]:
        """Each fitted coefficient's parameter and column, in the order of the distribution's vector."""
        return [(x.parameter, column) for x in self.regressions for column in x.new]

    def widened(self, more: Sequence[tuple[int, Column]]) -> Distribution:
        return Distribution.of(self.has, [(j, column.values) for j, column in (*self.effects, *more)])

    @cached_property
    def distribution(self) -> Distribution:
        return self.widened([])


def build_population_problems(
    models: Sequence[str | Model], data: Dataset, options: Options
) -> tuple[list[PopulationProblem], list[str]]:
    """A problem for each model, and what to say of the people who are left out."""
    formulas = read_formulas(options.effect)
    each = build_person_problems(models, data, options)
    _check_parameters(formulas, [x.space for own in each.values() for x in own])
    everyone = [x.person for x in next(iter(each.values()))]
    names = predictors_in((x.terms for x in formulas), data.traits.headers.values() if data.traits else ())
    table = predictor_table(data, names).loc[[x.name for x in everyone]]
    lacking = {"gave no answers": np.array([not x.answers for x in everyone])}
    lacking |= {f"had no value of {name}": table[name].isna().to_numpy() for name in table}
    warnings = [
        f"{counted(who.sum(), 'person', 'people')} of {len(everyone):,} {why}, and "
        f"{'were' if who.sum() > 1 else 'was'} left out: {listed(table.index[who])}."
        for why, who in lacking.items()
        if who.any()
    ]
    kept = np.flatnonzero(~np.any(list(lacking.values()), axis=0))
    if len(kept) < FEWEST_PEOPLE:
        raise InputError(
            " ".join(
                [f"--population needs at least {FEWEST_PEOPLE} people, and there are {len(kept)}.", *warnings]
            )
        )
    problems = [
        PopulationProblem(data, [own[i] for i in kept], table.iloc[kept], formulas) for own in each.values()
    ]
    for problem in problems:
        problem.tried  # noqa: B018, since making them checks every formula
    for name in dict.fromkeys(x for formula in formulas for x in formula.parameters if x != ALL):
        if others := [x.space.label for x in problems if name not in (p.name for p in x.free)]:
            warnings.append(
                f"No effect on {name} is fitted in {listed(others)}, where it is not a free parameter."
            )
    for warning in warnings:
        logging.getLogger("fitkit").warning(warning)
    return problems, warnings


def _check_parameters(formulas: Sequence[Formula], spaces: Sequence[Space]) -> None:
    distinct = list({(x.label, *x.parameters): x for x in spaces}.values())
    for name in (x for formula in formulas for x in formula.parameters if x != ALL):
        check_names(distinct, (), [name])
        if not any(p.name == name for space in distinct for p in space.free):
            raise InputError(
                f"--effect: {name} is not free in this run, so nothing can act on it. It is set, or is part "
                "of the viewing link where no viewing is fitted."
            )
