"""The two kinds of recovery: of fits to whole cohorts, and of fits to single people."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fitkit.comparison.ranking import ranked
from fitkit.comparison.recovery import USUAL_N, Contender
from fitkit.comparison.subjects import compare_subjects
from fitkit.comparison.true_values import sampled
from fitkit.data.dataset import Dataset
from fitkit.data.load import load
from fitkit.errors import FitError, quietly, successes
from fitkit.fitting.group.cost import time_for_groups
from fitkit.fitting.group.fit import fit_each, refit
from fitkit.fitting.group.problem import pose, posed_on
from fitkit.fitting.model_list import spaces_of
from fitkit.fitting.space import PRECISION, Space
from fitkit.fitting.subjects.fit import pose_for_each, uses_viewing
from fitkit.fitting.subjects.search import time_for_people
from fitkit.fitting.subjects.simulated import Crowd
from fitkit.measures.experiment import Experiment
from fitkit.models.model import Model
from fitkit.options import Options
from fitkit.records.fit import FitRecord
from fitkit.records.results import ComparisonRecord, Verdict, parameter_column
from fitkit.runs.workers import Workers
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.trials import Lab, trials_of, usual_precision

CLEAR = 6  # a lead in BIC
Contests = Iterator[tuple[dict[str, float], list[Contender]]]


def lab_for(
    models: Sequence[str | Model], data: Dataset, options: Options, viewing: bool
) -> tuple[Lab, list[Space]]:
    experiment = Experiment.of(data, options)
    spaces = spaces_of(models, data, experiment.design, options, viewing)
    precision = (spaces[0].precision or usual_precision(experiment)) if viewing else None
    return Lab(experiment, options, precision), spaces


class Groups:
    unit = "cohort"

    def __init__(
        self, models: Sequence[str | Model], data: Dataset, options: Options, workers: Workers,
        sizes: list[int], fitted: bool, cohorts: int,
    ) -> None:  # fmt: skip
        if data.has_people:
            self.problems = pose(models, data, options)
            self.lab = self.problems[0].lab
        else:  # a pilot shows what every cohort's problems will be like
            self.lab, (space, *_) = lab_for(models, data, options, viewing=True)
            with quietly():
                pilot = self.lab.run(space.agent(space.values({})), USUAL_N, "pilot")
                self.problems = pose(models, pilot, options)
        self.counts = None if sizes or not data.has_people else self.problems[0].observed.sizes
        self.sizes = sizes or [USUAL_N if self.counts is None else round(self.counts.mean())]
        self.spaces, self.parts = [x.space for x in self.problems], list(self.problems[0].observed.weights)
        self.workers, self.fitted, self.cohorts, self.precision = workers, fitted, cohorts, self.lab.precision

    def cost(self) -> tuple[int, str]:
        work = self.problems * (len(self.sizes) * len(self.problems) * self.cohorts + self.fitted)
        return len(work), time_for_groups(work)

    @cached_property
    def _real(self) -> dict[str, dict[str, float]]:
        return {fit.model: fit.params for fit in successes(fit_each(self.problems, self.workers))}

    def contests(self, space: Space, size: int, stated: dict[str, float]) -> Contests:
        if self.fitted:
            true_values = [space.values(self._real[space.label] | stated)] * self.cohorts
        else:
            true_values = [sampled(self.lab, space, stated, i) for i in range(self.cohorts)]
        counts, posed = size if self.counts is None else self.counts, []
        with quietly():
            for i, true in enumerate(true_values):
                cohort = self.lab.run(space.agent(true), counts, "recover", space.label, i)
                options = self.lab.options.blind(space.label, i)
                posed.append(posed_on([replace(x, options=options) for x in self.problems], cohort))
        results = iter(refit([x for own in posed for x in own], self.workers, f"{space.label}, n = {size}"))
        for true, own in zip(true_values, posed, strict=True):
            fits = {x: fit for x in own if isinstance(fit := next(results), FitRecord)}
            yield true, list(_contenders(ranked(fits, self.workers)[0])) if fits else []


def _contenders(comparison: ComparisonRecord) -> Iterator[Contender]:
    for fit, standing in zip(comparison.best_first, comparison.ranking, strict=True):
        scores = {"sse": fit.sse, "expected_sse": fit.expected_sse}
        yield Contender(fit.model, scores, standing.verdict, fit.params)


class SinglePeople:
    unit = "person"

    def __init__(
        self, models: Sequence[str | Model], data: Dataset, options: Options, workers: Workers,
        sizes: list[int], fitted: bool,
    ) -> None:  # fmt: skip
        self.lab, self.spaces = lab_for(models, data, options, viewing := uses_viewing(data, options))
        self.sizes = sizes or [len(data.subjects) // len(data.conditions) or USUAL_N]
        self.parts = ["error", "viewing"][: 1 + viewing]
        self.precision = None if fitted else self.lab.precision
        self.models, self.data, self.workers, self.fitted = models, data, workers, fitted

    def cost(self) -> tuple[int, str]:
        space, conditions = self.spaces[0], len(self.data.conditions)
        pilot = pose_for_each(
            self.models, _simulated(self.lab, space, 1, [space.values({})] * conditions), self.lab.options
        )
        people = sum(self.sizes) * len(self.spaces) * conditions + len(set(self.data.subjects)) * self.fitted
        return people * len(self.spaces), time_for_people([own[0] for own in pilot.values()], people)

    def _table(self, data: Dataset, options: Options) -> pd.DataFrame:
        return compare_subjects(self.models, data, options, self.workers, guessing=False).table

    @cached_property
    def _real(self) -> pd.DataFrame | None:
        return self._table(self.data, self.lab.options) if self.fitted else None

    def contests(self, space: Space, size: int, stated: dict[str, float]) -> Contests:
        true_values = _true_values(self.lab, space, size, stated, self._real)
        data = _simulated(self.lab, space, size, true_values)
        table = self._table(data, self.lab.options.blind(space.label)).dropna(subset="bic")
        for i, true in enumerate(true_values):
            fits = table[table["subject"] == f"sim{i + 1}"].sort_values("bic").to_dict("records")
            contenders = []
            for fit in fits:
                near: Verdict = "best" if fit is fits[0] else "uncertain"
                verdict: Verdict = "worse" if fit["bic"] > fits[0]["bic"] + CLEAR else near
                contenders.append(
                    Contender(fit["model"], {"bic": fit["bic"]}, verdict, _estimates(space, fit))
                )
            yield true, contenders


def _estimates(space: Space, row: Any) -> dict[str, float]:
    return {p.name: float(x) for p in space.free if pd.notna(x := row.get(parameter_column(p.name)))}


def _true_values(
    lab: Lab, space: Space, size: int, stated: dict[str, float], real: pd.DataFrame | None
) -> list[dict[str, float]]:
    """Each simulated person's values: sampled, or else those of the real people in the same condition."""
    data = lab.experiment.dataset
    if real is None:
        noise = {PRECISION: lab.precision} if lab.precision and PRECISION in space.parameters else {}
        return [sampled(lab, space, noise | stated, i) for i in range(size * len(data.conditions))]
    fitted = real[real["model"] == space.label].dropna(subset="bic").set_index("subject")
    if fitted.empty:
        raise FitError(f"{space.label} could not be fitted to anyone. Use --at sampled.")
    true_values = []
    for i in Cohort.of(lab.experiment, size, exactly=True).people:
        row = (
            fitted.loc[data.subjects[i]] if data.subjects[i] in fitted.index else fitted.iloc[i % len(fitted)]
        )
        true_values.append(space.values(_estimates(space, row) | stated))
    return true_values


def _simulated(lab: Lab, space: Space, size: int, true_values: list[dict[str, float]]) -> Dataset:
    cohort = Cohort.of(lab.experiment, size, lab.options.seed, "recover", space.label, exactly=True)
    each = {name: np.array([true[name] for true in true_values]) for name in true_values[0]}
    with quietly():
        return load(trials_of(cohort, Crowd.of(space, cohort, each), lab.options, lab.precision))
