"""The record of a comparison. It holds all that its page shows."""

from typing import Literal

from pydantic import Field

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.fitting.verdict import Verdict
from fitkit.runs.record import Number, Record, Table

PEOPLE = "people"  # what cross-validation holds out, in the table `held_out`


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
