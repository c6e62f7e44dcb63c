"""Recovery for fits to single people: each simulated person has parameters of their own."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fitkit.arrays import Array
from fitkit.comparison.subjects import fit_subjects, parameter_column
from fitkit.comparison.truths import Truth, sampled, stated_values
from fitkit.data.dataset import Dataset
from fitkit.data.load import load
from fitkit.errors import FitError, counted, quietly
from fitkit.fitting.cost import estimate_cases
from fitkit.fitting.problem import spaces_of
from fitkit.fitting.simulation import Lab, check_count, trials_of, usual_precision
from fitkit.fitting.space import PRECISION, Space
from fitkit.fitting.subjects.driver import cases_of, uses_viewing
from fitkit.measures.cohort import Cohort
from fitkit.measures.experiment import Experiment
from fitkit.models.contract import Learners, Model, State, Trials
from fitkit.options import Options

CLEAR = 6  # a lead in BIC
Rows = list[dict[str, Any]]


def recover_subjects(
    models: Sequence[str | Model],
    data: Dataset,
    options: Options,
    sizes: Sequence[int],
    at: str,
    truth: Truth,
) -> tuple[Rows, Rows, dict[str, Any]]:
    """A row for each fit, one for each recovered value, and the facts for the report."""
    experiment, viewing = Experiment.of(data, options), uses_viewing(data, options)
    for size in sizes:
        check_count(experiment, size)
    spaces = spaces_of(models, data, experiment.design, options, viewing)
    lab = Lab(experiment, options, (spaces[0].precision or usual_precision(experiment)) if viewing else None)
    stated, rows, values = stated_values(spaces, truth), [], []

    pilot = cases_of(
        models, _simulated(lab, spaces[0], 1, [spaces[0].values({})] * len(data.conditions)), options
    )
    count = sum(sizes) * len(spaces) * len(data.conditions) + len(set(data.subjects)) * (at == "fitted")
    cost = estimate_cases([own[0] for own in pilot.values()], count)
    print(f"Recovery takes up to {counted(count * len(spaces), 'fit')}, in roughly {cost}", file=sys.stderr)
    real = fit_subjects(models, data, options, guessing=False).table if at == "fitted" else None
    for space in spaces:
        for size in sizes:
            truths = _truths(lab, space, size, stated[space.label], real)
            fits = fit_subjects(models, _simulated(lab, space, size, truths), options, guessing=False).table
            for i, true in enumerate(truths):
                own = fits[fits["subject"] == f"sim{i + 1}"].dropna(subset="bic").sort_values("bic")
                where = {"n": size, "true_model": space.label, "person": i + 1}
                for rank, fit in enumerate(own.to_dict("records")):
                    verdict = (
                        "worse" if fit["bic"] > own["bic"].min() + CLEAR else "uncertain" if rank else "best"
                    )
                    rows.append(where | {"model": fit["model"], "bic": fit["bic"], "verdict": verdict})
                    found = {p.name: fit.get(parameter_column(p.name)) for p in space.free}
                    values += [
                        where | {"parameter": name, "true": true[name], "recovered": x}
                        for name, x in found.items()
                        if fit["model"] == space.label and pd.notna(x)
                    ]
    facts = {"stated": stated, "parts": ["error", "viewing"][: 1 + viewing], "spaces": spaces}
    return rows, values, facts | {"view_precision": lab.precision if at == "sampled" else None}


def _truths(
    lab: Lab, space: Space, size: int, stated: dict[str, float], real: pd.DataFrame | None
) -> list[dict[str, float]]:
    """Condition by condition: sampled, or those of the real people in that condition, in turn."""
    data = lab.experiment.dataset
    if real is None:
        noise = {PRECISION: lab.precision} if lab.precision and PRECISION in space.parameters else {}
        return [sampled(lab, space, noise | stated, i) for i in range(size * len(data.conditions))]
    fitted = real[real["model"] == space.label].dropna(subset="bic").set_index("subject")
    if fitted.empty:
        raise FitError(f"{space.label} could not be fitted to anyone. Use --at sampled.")
    truths = []
    for i in Cohort.of(lab.experiment, size, exactly=True).people:
        row = (
            fitted.loc[data.subjects[i]] if data.subjects[i] in fitted.index else fitted.iloc[i % len(fitted)]
        )
        own = {p.name: row.get(parameter_column(p.name)) for p in space.free}
        truths.append(space.values({name: float(x) for name, x in own.items() if pd.notna(x)} | stated))
    return truths


def _simulated(lab: Lab, space: Space, size: int, truths: list[dict[str, float]]) -> Dataset:
    def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
        p, attention = space.model.advance(learners, state, trials)
        return space.with_lapses(p, 1 / p.shape[1], learners.params), attention

    cohort = Cohort.of(lab.experiment, size, lab.options.seed, "recover", space.label, exactly=True)
    lapsing, tables = replace(space, model=replace(space.model, advance=advance)), []
    for i, true in enumerate(truths):
        one = replace(cohort, people=cohort.people[i : i + 1], stream=cohort.stream[i : i + 1])
        table = trials_of(one, lapsing.agent(true), lab.options, true.get(PRECISION, lab.precision))
        tables.append(table.assign(subject=f"sim{i + 1}"))
    everyone = pd.concat(tables, ignore_index=True)
    everyone.attrs = tables[0].attrs
    with quietly():
        return load(everyone)
