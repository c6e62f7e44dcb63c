"""The records of whole runs. Each holds all that its report shows."""

from typing import Literal

from pydantic import Field

from fitkit.records.fit import AboutData, FitRecord, Range
from fitkit.records.record import Number, Record, Table

PEOPLE = "people"  # what cross-validation holds out, in the table `held_out`
Verdict = Literal["best", "tie", "uncertain", "unresolved", "worse"]


class Gap(Record):
    """A fit's SSE less the best one's, with its Monte Carlo error and its interval over samples of people."""

    difference: float
    difference_se: float
    difference_low: Number
    difference_high: Number
    verdict: Verdict


class SamplingError(Record):
    source: Literal["people", "model"]
    samples: int
    floor: dict[str, float]  # the SSE that the true model would leave, by part and as the weighted `total`


class ComparisonRecord(Record):
    fits: list[FitRecord]  # in rising order of SSE
    gaps: list[Gap]
    sampling: SamplingError | str  # or the reason that it is unknown
    failed: dict[str, str] = Field(default={})  # each model with the reason
    left_out: dict[str, str] = Field(default={})
    refits: dict[str, Table] = Field(default={})  # the tables that took further fits
    command: str | None = None  # None if the run needs something that exists only in Python

    @property
    def floor(self) -> dict[str, float] | None:
        return None if isinstance(self.sampling, str) else dict(self.sampling.floor)


class SubjectsRecord(Record):
    data: AboutData
    table: Table
    trials: Table
    population: Table
    warnings: list[str]
    citations: dict[str, str]  # for every model
    ranges: dict[str, dict[str, Range]] | None  # of each model's free parameters, if they were recorded
    seed: int | None
    holdout_blocks: int | None
    version: str
    command: str | None = None


class RecoveryRecord(Record):
    source: str
    models: list[str]
    fits: Table  # n, true_model, cohort or person, model, sse or bic, and verdict
    values: Table  # each true value beside the recovered one
    parameters: Table  # a summary of those
    at: str | None
    stated: dict[str, dict[str, float]]  # the true values that the user gave, by model
    parts: list[str]
    view_precision: float | None
    ranges: dict[str, dict[str, Range]] | None
    version: str
    command: str | None = None

    @property
    def unit(self) -> str:
        """What was fitted."""
        return "cohort" if "cohort" in self.fits else "person"


def parameter_column(name: str) -> str:
    """A parameter that is named like another column must not take its place."""
    taken = ("subject", "condition", "model", "answers", "loglik", "ess", "aic", "bic", "flags")
    return f"{name}_parameter" if name in taken else name
