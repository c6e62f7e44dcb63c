"""The records of whole runs. Each holds all that its report shows."""

from typing import Literal

from pydantic import Field

from fitkit.options import Route
from fitkit.records.fit import AboutData, AboutModel, FitRecord, Range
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


class Standing(Record):
    """A model's place in the ranking. `low` and `high` bound its difference from the best, or are NaN."""

    model: str
    sse: float
    penalty: float | None
    expected_sse: float | None
    low: Number
    high: Number
    verdict: Verdict
    adequate: bool | None

    @classmethod
    def of(
        cls, fit: FitRecord, low: float, high: float, verdict: Verdict, adequate: bool | None = None
    ) -> "Standing":
        expected = None if fit.penalty is None else fit.expected_sse
        return cls(
            model=fit.model, sse=fit.sse, penalty=fit.penalty, expected_sse=expected, low=low, high=high,
            verdict=verdict, adequate=adequate,
        )  # fmt: skip


class SamplingError(Record):
    source: Literal["people", "approximation", "model"]  # the last is found only in the first release's runs
    samples: int
    floor: dict[str, float]  # the SSE that the true model would leave, by part and as the weighted `total`
    floor_range: tuple[float, float] | None = None  # of the total, in nine samples out of ten
    too_few: str = ""  # why there are no intervals, if there are none


class ComparisonRecord(Record):
    fits: list[FitRecord]  # in rising order of SSE
    gaps: list[Gap]  # in the same order
    standings: list[Standing] = Field(default=[])  # by expected SSE, if the fits have a price
    sampling: SamplingError | str  # or the reason that it is unknown
    failed: dict[str, str] = Field(default={})  # each model with the reason
    left_out: dict[str, str] = Field(default={})
    refits: dict[str, Table] = Field(default={})  # the tables that the fits alone cannot give
    command: str | None = None  # None if the run needs something that exists only in Python

    @property
    def ranking(self) -> list[Standing]:
        """Best first: by expected SSE, or by SSE if there is no price."""
        each = zip(self.fits, self.gaps, strict=True)
        return self.standings or [
            Standing.of(fit, x.difference_low, x.difference_high, x.verdict) for fit, x in each
        ]

    @property
    def best_first(self) -> list[FitRecord]:
        return sorted(self.fits, key=lambda fit: fit.expected_sse)

    @property
    def no_intervals(self) -> str:
        """The reason, if there are none."""
        return self.sampling if isinstance(self.sampling, str) else self.sampling.too_few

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
    # Older runs lack the rest.
    about: dict[str, AboutModel] = Field(default={})
    categories: int | None = None  # how many there are to choose from


class RecoveryRecord(Record):
    source: str
    models: list[str]
    fits: Table  # n, true_model, cohort or person, model, scores of which the last decides, and verdict
    values: Table  # each true value beside the recovered one
    parameters: Table  # a summary of those
    at: str | None
    stated: dict[str, dict[str, float]]  # the true values that the user gave, by model
    parts: list[str]
    view_precision: float | None
    ranges: dict[str, dict[str, Range]] | None
    version: str
    command: str | None = None
    # Older runs lack the rest.
    about: dict[str, AboutModel] = Field(default={})
    data: AboutData | None = None
    cut_short: bool | None = None  # whether a budget stopped any search early
    route: Route | None = None
    effects: Table | None = None  # each population's tests of its effects, beside their true values
    effect_size: float | None = None

    @property
    def unit(self) -> str:
        """What was fitted."""
        return "cohort" if "cohort" in self.fits else "person"


def parameter_column(name: str) -> str:
    """A parameter that is named like another column must not take its place."""
    taken = ("subject", "condition", "model", "answers", "loglik", "ess", "aic", "bic", "flags")
    return f"{name}_parameter" if name in taken else name
