"""The record of models fitted to a population. It holds all that its page shows."""

import pandas as pd
from pydantic import Field

from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.runs.record import PackedTable, RunRecord, Table

# The tables of estimates, each with its columns after `model`. An end is NaN unless it is closed.
SIZE = "level contrast scale estimate low high ratio ratio_low ratio_high low_end high_end"
COLUMNS = {
    "parameters": "parameter median low high low_end high_end p10 p90 z_mean z_sd z_sd_within",
    "combinations": "parameter median low high low_end high_end",
    "joint_tests": "predictor coefficients p p_uncorrected p_errors p_model candidates",
    "explanations": f"predictor parameter gain gain_se ruled_out {SIZE}",
    "effects": f"parameter predictor {SIZE} p p_uncorrected like",
    "medians": "parameter predictor at median low high low_end high_end",
    "posteriors": "subject condition parameter mean low high",
}
TABLES = "ranking", "behaviour", *COLUMNS, "adequacy", "likelihoods", "predictors", "curves"


class PopulationRecord(RunRecord):
    """In every table and mapping, the models stand best first."""

    data: AboutData
    ranking: Table
    behaviour: Table  # how errors go with the predictors, which needs no model
    parameters: Table
    combinations: Table
    joint_tests: Table
    explanations: Table
    effects: Table
    medians: Table
    posteriors: Table
    likelihoods: Table  # each one's log marginal likelihood under each model
    predictors: Table  # a row for each person, or for each of their tasks
    curves: Table
    adequacy: Table
    trials: dict[str, PackedTable]  # by model
    formulas: list[str]
    # Each person's parameters at the middle of their posterior. They give the person's predictions, but
    # are not shown, since on a ridge quite other values would do as well.
    # Beside them are the mean z of people who have their predictors, from which to draw new people.
    centres: Table | None = None
    chosen: dict[str, float | str] | None = None  # as in `FittedModel`
    tests_only: bool = False  # whether only the answers at test were scored
    profiled: list[str]  # the models whose estimates come from the profile likelihood
    about: dict[str, AboutModel]
    ranges: dict[str, dict[str, Range]]
    fixed: dict[str, dict[str, float]]
    shared: dict[str, list[str]]  # the parameters in which people were not allowed to differ
    failed: dict[str, str]  # each model with the reason
    left_out: dict[str, str] = Field(default={})
    warnings: list[str]
    # What the migration has to say of a run that an earlier release made by other methods.
    earlier_findings: list[str] = Field(default=[])
    earlier_cautions: list[tuple[str, str]] = Field(default=[])  # each with its remedy
    seed: int
    version: str

    @property
    def people(self) -> int:
        return int(self.predictors.iloc[:, 0].nunique())

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {f"population_{name}": table for name in TABLES if len(table := getattr(self, name))}
