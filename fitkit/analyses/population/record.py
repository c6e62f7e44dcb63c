"""The record of models fitted to a population. It holds all that its page shows."""

import pandas as pd
from pydantic import Field

from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.runs.record import RunRecord, Table

DEGREE = "degree"  # begins the level of a polynomial's coefficient
# The tables of estimates, each with its columns after `model`.
COLUMNS = {
    "parameters": "parameter median low high p10 p90 z_mean z_sd",
    "effects": "parameter predictor level estimate low high p p_uncorrected like fitted",
    "joint_tests": "predictor coefficients p",
    "medians": "parameter predictor at median low high",
    "posteriors": "subject condition parameter mean low high",
}
TABLES = "ranking", *COLUMNS, "likelihoods", "predictors", "curves"


class PopulationRecord(RunRecord):
    """In every table and mapping, the models stand best first."""

    data: AboutData
    ranking: Table
    parameters: Table
    effects: Table
    joint_tests: Table
    medians: Table
    posteriors: Table
    likelihoods: Table  # each one's log marginal likelihood under each model
    predictors: Table  # by subject
    curves: Table
    formulas: list[str]
    about: dict[str, AboutModel]
    ranges: dict[str, dict[str, Range]]
    fixed: dict[str, dict[str, float]]
    failed: dict[str, str]  # each model with the reason
    left_out: dict[str, str] = Field(default={})
    warnings: list[str]
    seed: int
    version: str

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {f"population_{name}": table for name in TABLES if len(table := getattr(self, name))}
