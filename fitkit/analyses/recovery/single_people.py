"""The recovery of fits to single people."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.recovery.problem import USUAL_N, Contender, Contests, simulator_for
from fitkit.analyses.recovery.true_values import sampled
from fitkit.analyses.subjects.record import parameter_column
from fitkit.analyses.subjects.run import compare_subjects
from fitkit.analyses.subjects.search import work_for
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import load
from fitkit.errors import FitError, quietly
from fitkit.fitting.space import Space
from fitkit.fitting.verdict import verdict_on
from fitkit.gaze.protocol import PRECISION
from fitkit.likelihood.building import build_person_problems, uses_viewing
from fitkit.options import Options
from fitkit.runs.timing import Work
from fitkit.runs.workers import Workers
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.trials import Simulator, trials_of

CLEAR = 6  # a lead in BIC


class SinglePeople:
    unit = "person"

    def __init__(
        self, models: Sequence[str | Model], data: Dataset, options: Options, workers: Workers,
        sizes: list[int], fitted: bool,
    ) -> None:  # fmt: skip
        self.simulator, self.spaces = simulator_for(
            models, data, options, viewing := uses_viewing(data, options)
        )
        self.sizes = sizes or [len(data.subjects) // len(data.conditions) or USUAL_N]
        self.parts = ["error", "viewing"][: 1 + viewing]
        self.precision = None if fitted else self.simulator.precision
        self.models, self.data, self.workers, self.fitted = models, data, workers, fitted

    def cost(self) -> tuple[int, list[Work]]:
        space, conditions = self.spaces[0], len(self.data.conditions)
        pilot = build_person_problems(
            self.models,
            _simulated(self.simulator, space, 1, [space.values({})] * conditions),
            self.simulator.options,
        )
        people = sum(self.sizes) * len(self.spaces) * conditions + len(set(self.data.subjects)) * self.fitted
        return people * len(self.spaces), [work_for(own[0], people) for own in pilot.values()]

    def _table(self, data: Dataset, options: Options) -> pd.DataFrame:
        return compare_subjects(self.models, data, options, self.workers, guessing=False).table

    @cached_property
    def _real(self) -> pd.DataFrame | None:
        return self._table(self.data, self.simulator.options) if self.fitted else None

    def contests(self, space: Space, size: int, stated: dict[str, float]) -> Contests:
        true_values = _true_values(self.simulator, space, size, stated, self._real)
        data = _simulated(self.simulator, space, size, true_values)
        table = self._table(data, self.simulator.options.blinded(space.label)).dropna(subset="bic")
        for i, true in enumerate(true_values):
            fits = table[table["subject"] == f"sim{i + 1}"].sort_values("bic").to_dict("records")
            contenders = []
            for fit in fits:
                verdict = "best" if fit is fits[0] else verdict_on(fit["bic"] - fits[0]["bic"], CLEAR)
                contenders.append(
                    Contender(fit["model"], {"bic": fit["bic"]}, verdict, _estimates(space, fit))
                )
            yield true, contenders


def _estimates(space: Space, row: Any) -> dict[str, float]:
    return {p.name: float(x) for p in space.free if pd.notna(x := row.get(parameter_column(p.name)))}


def _true_values(
    simulator: Simulator, space: Space, size: int, stated: dict[str, float], real: pd.DataFrame | None
) -> list[dict[str, float]]:
    """Each simulated person's values: sampled, or else those of the real people in the same condition."""
    data = simulator.experiment.dataset
    if real is None:
        noise = (
            {PRECISION: simulator.precision} if simulator.precision and PRECISION in space.parameters else {}
        )
        return [sampled(simulator, space, noise | stated, i) for i in range(size * len(data.conditions))]
    fitted = real[real["model"] == space.label].dropna(subset="bic").set_index("subject")
    if fitted.empty:
        raise FitError(f"{space.label} could not be fitted to anyone. Use --at sampled.")
    true_values = []
    for i in Cohort.of(simulator.experiment, size, exactly=True).people:
        row = (
            fitted.loc[data.subjects[i]] if data.subjects[i] in fitted.index else fitted.iloc[i % len(fitted)]
        )
        true_values.append(space.values(_estimates(space, row) | stated))
    return true_values


def _simulated(simulator: Simulator, space: Space, size: int, true_values: list[dict[str, float]]) -> Dataset:
    cohort = Cohort.of(
        simulator.experiment, size, simulator.options.seed, "recover", space.label, exactly=True
    )
    each = {name: np.array([true[name] for true in true_values]) for name in true_values[0]}
    with quietly():
        return load(
            trials_of(
                cohort, space.agent_for_each(cohort.stream, each), simulator.options, simulator.precision
            )
        )
