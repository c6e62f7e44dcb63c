"""The fitted models, carried over to other experiments."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.analyses.designs.candidates import Lab
from fitkit.analyses.group.fit import fit_each
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.problem import Problem, build_problems
from fitkit.analyses.group.uncertainty.sampling import Sampling, sampling_of
from fitkit.analyses.migration.split_attention import as_stored
from fitkit.contract.learners import Design
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import load
from fitkit.errors import InputError, listed, quietly, successes
from fitkit.fitting.model_list import with_one_gaze
from fitkit.fitting.space import Space
from fitkit.fitting.variants import Variant, find_variant
from fitkit.gaze.protocol import PRECISION
from fitkit.gaze.registry import SETTING
from fitkit.measures.experiment import Experiment
from fitkit.options import Options
from fitkit.runs.model_code import packed
from fitkit.runs.workers import Workers
from fitkit.saving import jsonable
from fitkit.simulation.trials import Simulator, usual_precision


class Fitted(NamedTuple):
    variant: Variant
    params: dict[str, float]
    conditions: Sequence[str]  # to which it was fitted

    def __reduce__(self) -> tuple[Any, ...]:
        """Each model travels with its own modules."""
        return _unpacked, (packed(tuple(self), self.variant.model),)

    def carried(self, space: Space, design: Design) -> dict[str, float]:
        """Its values for another design. A parameter that had one in each condition has their mean."""
        values, new = {}, f".{design.conditions[0]}"
        for name in (p.name for p in space.free):
            by_condition = [name.replace(new, f".{x}", 1) for x in self.conditions]
            names = [name] if name in self.params else by_condition
            if self.params.keys() >= {*names}:
                values[name] = float(np.mean([self.params[x] for x in names]))
        own = {p.name for p in space.model.parameters(design, space.settings)} - space.fixed.keys()
        if missing := own - values.keys():
            raise InputError(f"The fit of {space.label} has no value of {listed(sorted(missing))}.")
        return values


def _unpacked(payload: bytes) -> Fitted:
    return Fitted(*pickle.loads(payload))


@dataclass(frozen=True, eq=False)
class Contest:
    models: Sequence[Fitted]
    lab: Lab
    present: Dataset
    options: Options
    precision: float | None  # of viewing; None without an eye tracker

    @property
    def study(self) -> dict[str, Any]:
        """The sections that every design's study file has."""
        chosen = self.options.model_dump(include={"set", "bounds", "vary", "alike"}, exclude_defaults=True)
        sections = {"stimuli": self.lab.stimuli, "design": {} if self.precision else {"viewing": False}}
        viewing = {"viewing": {"precision": self.precision}} if self.precision else {}
        return sections | viewing | ({"fit": jsonable(chosen)} if chosen else {})

    def experiment(self, table: pd.DataFrame | None) -> Experiment:
        """A design, or without one the user's own. Its people are measured on single trials."""
        sections: dict[str, Any] = self.study | {"design": {"file": table}}
        with quietly():
            data = self.present if table is None else load(**sections)
        return Experiment.of(replace(data, by_item={}), self.options_for(table))

    def options_for(self, table: pd.DataFrame | None) -> Options:
        return self.options if table is None else self.options.replace(pairs={}, blocks=None)

    @staticmethod
    def design_of(experiment: Experiment) -> Design:
        """As it will be once people have answered its test."""
        return replace(experiment.design, tested=bool(len(experiment.test_items)))

    def at(self, model: Fitted, design: Design) -> tuple[Space, dict[str, float]]:
        """Whatever was not fitted, such as a liking for one key if there was no test, is at its default."""
        space = Space.of(model.variant, design, self.options, self.precision is not None, strict=False)
        return space, space.values(model.carried(space, design))

    def pilot(self, table: pd.DataFrame | None, true: int, people: int) -> Dataset:
        """About so many people in all, simulated from one of the models."""
        design = self.design_of(experiment := self.experiment(table))
        space, values = self.at(self.models[true], design)
        simulator = Simulator(experiment, self.options_for(table), self.precision)
        return simulator.run(space.agent(values), max(people // len(design.conditions), 12), "pilot", true)

    def problems(
        self, table: pd.DataFrame | None, true: int, people: int
    ) -> tuple[list[tuple[Problem, dict[str, float]]], Sampling]:
        """Each model as `compare` would fit it to a pilot, with its own values; and the sampling error."""
        observed = Observations.of(self.pilot(table, true, people), options := self.options_for(table))
        each, sampling = (self.at(x, observed.experiment.design) for x in self.models), sampling_of(observed)
        assert isinstance(sampling, Sampling), "Single people's trials always show it."
        return [(Problem(observed, space, options), values) for space, values in each], sampling


def contest_of(
    fits: Sequence[FitRecord],
    models: Sequence[str | Model],
    experiment: Experiment,
    lab: Lab,
    options: Options,
    workers: Workers,
) -> Contest:
    """A model that the comparison lacks is fitted now. So is a user's, whose code may have changed since."""
    variants, first, data = list(map(find_variant, models)), fits[0], experiment.dataset
    known = {x.model: x.params for x in fits if x.about.built_in}
    is_due = [
        not x.model.title or x.label not in known or as_stored(x, known[x.label]) is not x for x in variants
    ]
    if any(is_due):
        problems = list(compress(build_problems(models, data, options.replace(seed=first.seed)), is_due))
        known |= {x.model: x.params for x in successes(fit_each(problems, workers))}

    # What was chosen for single conditions, or for other models, has no place in a new experiment.
    options = with_one_gaze((), options)
    design = replace(experiment.design, conditions=("all",))
    spaces = [Space.of(x, design, options, first.has_gaze, strict=False) for x in variants]
    names = {PRECISION, SETTING, *(name for x in spaces for name in (*x.parameters, *x.settings))}
    options = options.replace(
        set={name: x for name, x in options.set.items() if name in names},
        bounds={name: x for name, x in options.bounds.items() if name in names},
        vary=tuple(name for name in options.vary if name in names),
        alike=options.alike and "individuals" in first.weights,  # and otherwise it was not the user's choice
        targets=(), weights={}, budget=None, optimizer="auto",
    )  # fmt: skip
    precision = (first.view_precision or usual_precision(experiment)) if first.has_gaze else None
    return Contest(
        [Fitted(x, known[x.label], data.conditions) for x in variants], lab, data, options, precision
    )
