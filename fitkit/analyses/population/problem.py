"""One model set against a population. All that can be checked before fitting is checked here."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from fitkit.analyses.population.behaviour import Behaviour, behaviour_of
from fitkit.analyses.population.distribution import Distribution
from fitkit.analyses.population.formulas import (
    ALL,
    Formula,
    Predictor,
    Regressors,
    copied_from,
    read_formulas,
    regressors,
)
from fitkit.analyses.population.predictors import predictors_of
from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
from fitkit.data.dataset import Dataset
from fitkit.errors import FATAL, FitError, InputError, listed
from fitkit.fitting.shares import totals_of
from fitkit.fitting.space import Space, check_names
from fitkit.gaze.habits import units_among
from fitkit.likelihood.building import build_person_problems
from fitkit.likelihood.problem import PersonProblem
from fitkit.measures.experiment import Experiment
from fitkit.measures.individuals import Individuals
from fitkit.measures.people import measure_people
from fitkit.options import Options
from fitkit.runs.cache import digest
from fitkit.simulation.failures import describe

MOST_LUCK = 8  # more random numbers than this would swamp a proposal


@dataclass(frozen=True, eq=False)
class PopulationProblem:
    data: Dataset
    people: Sequence[PersonProblem]
    predictors: pd.DataFrame  # by subject: a row for each person, or for each task if they change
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

    @cached_property
    def stage_lengths(self) -> list[Array]:
        """Resampling helps only if the copies of a particle can part ways, within a task or in the next."""
        between_tasks = self.random and not self.luck
        return [
            x.stages(self._parts_ways or (between_tasks and len(x.person.tasks) > 1)) for x in self.people
        ]

    @property
    def _parts_ways(self) -> bool:
        return self.random and self.people[0].keeps_drawing

    @cached_property
    def luck(self) -> int:
        """How many random numbers of a learner's start are proposed as parameters are: all, or none."""
        count = self.people[0].starting_numbers if self.random and not self._parts_ways else 0
        return count if count <= MOST_LUCK else 0

    @cached_property
    def random(self) -> bool:
        """It is the model's property, so one person will show it. This is its first run, and may fail."""
        try:
            return self.people[0].random
        except FATAL:
            raise
        except Exception as error:
            raise FitError(describe(error)) from None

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
    def regressors(self) -> Regressors:
        """Those of all the formulas together."""
        return regressors([x.terms for x in self.formulas], self.predictors)

    @cached_property
    def distribution(self) -> Distribution:
        """Every predictor acts on every parameter, so that no difference is forced into the wrong one."""
        columns, person = self.regressors.columns, pd.factorize(self.predictors.index)[0]
        acts = np.zeros((len(self.free), len(columns)), bool)
        for j, k in np.ndindex(acts.shape):  # unless it has no say among the people who have that parameter
            acts[j, k] = copied_from(columns[k], columns[:k], self.has[person, j]) is None
        values = np.reshape([x.values for x in columns], (len(columns), len(person))).T
        names, varying = [p.name for p in self.free], self.space.asked_to_vary
        shared = np.array([bool(varying) and name not in varying for name in names], bool)
        is_unit = np.isin(names, units_among(names, self.space.fixed))
        totals = totals_of(self.free, (own for x in self.people for own in x.space.shares))
        return Distribution(self.has, values, person, acts & ~is_unit[:, None], shared, is_unit, totals)

    @cached_property
    def named(self) -> list[tuple[int, int]]:
        """The effects that the formulas ask about, as the places of a parameter and of a predictor."""
        found = []
        for formula in self.formulas:
            own = [x.variables for x in regressors([formula.terms], self.predictors).predictors]
            for (j, p), (i, x) in product(enumerate(self.free), enumerate(self.regressors.predictors)):
                if x.variables not in own or not {p.name, ALL} & {*formula.parameters}:
                    continue
                if self.distribution.acts[j, x.columns].all():
                    found.append((j, i))
                elif p.name in formula.parameters and self.distribution.is_unit[j]:
                    raise InputError(f"--effect: {p.name} is the unit of the others. Name one of those.")
                elif p.name in formula.parameters:
                    raise InputError(f"--effect: {x.name} does not vary among the people who have {p.name}.")
        return sorted(set(found))

    def effects_of(self, predictor: Predictor) -> dict[int, Array]:
        """For each parameter that it acts on, the places of its effects in the vector."""
        places, acts = (x[:, predictor.columns] for x in (self.distribution.effects, self.distribution.acts))
        return {j: places[j, own] for j, own in enumerate(acts) if own.any()}

    @property
    def freedom(self) -> int:
        """The degrees of freedom between people."""
        return max(len(self.people) - 1 - sum(x.is_between for x in self.regressors.columns), 1)

    @cached_property
    def behaviour(self) -> Behaviour:
        return behaviour_of(self.measured, self.predictors, self.regressors)

    @cached_property
    def measured(self) -> Individuals:
        """The real people."""
        individuals = measure_people(Experiment.of(self.data, self.options)).individuals
        assert individuals
        return individuals

    def values_at(self, z: Array) -> dict[str, Array]:
        """Every parameter's values, from z (learners, free parameters)."""
        # A condition may have parameters of its own, though all its people were left out.
        every = self.space.model.parameters(self.measured.experiment.design, self.space.settings)
        known = {p.name: p.default for p in every} | {
            k: v for x in self.people for k, v in x.space.fixed.items()
        }
        fixed = {name: np.full(len(z), value) for name, value in known.items()}
        return fixed | {
            p.name: p.at_each(x) for p, x in zip(self.free, self.distribution.places(z).T, strict=True)
        }


def build_population_problems(
    models: Sequence[str | Model], data: Dataset, options: Options
) -> tuple[list[PopulationProblem], list[str]]:
    """A problem for each model, and what to say of the people who are left out."""
    formulas = read_formulas(options.effect)
    each = build_person_problems(models, data, options)
    _check_parameters(formulas, [x.space for own in each.values() for x in own])
    table, warnings = predictors_of(data, formulas, "--population", options.tests_only)
    problems = [
        PopulationProblem(data, [x for x in own if x.person.name in table.index], table, formulas)
        for own in each.values()
    ]
    for problem in problems:
        problem.named  # noqa: B018, since listing them checks every formula
    for name in dict.fromkeys(x for formula in formulas for x in formula.parameters if x != ALL):
        if others := [x.space.label for x in problems if name not in (p.name for p in x.free)]:
            warnings.append(
                f"No effect on {name} is tested in {listed(others)}, where it is not a free parameter."
            )
            logging.getLogger("fitkit").warning(warnings[-1])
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
