"""The record of a comparison. It holds all that its page shows."""

from pydantic import Field

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.fitting.verdict import Verdict
from fitkit.runs.record import Number, Record, RunRecord, Table

PEOPLE = "people"  # what cross-validation holds out, in the table `held_out`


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
    source: str  # "people" if it comes from their own data, or "approximation"
    samples: int
    floor: dict[str, float]  # the SSE that the true model would leave, by part and as the weighted `total`
    floor_range: tuple[float, float] | None = None  # of the total, in nine samples out of ten
    too_few: str = ""  # why there are no intervals, if there are none


class ComparisonRecord(RunRecord):
    fits: list[FitRecord]  # in rising order of SSE
    standings: list[Standing]  # best first: by expected SSE, or by SSE if the fits have no price
    sampling: SamplingError | str  # or the reason that it is unknown
    failed: dict[str, str] = Field(default={})  # each model with the reason
    left_out: dict[str, str] = Field(default={})
    refits: dict[str, Table] = Field(default={})  # the tables that the fits alone cannot give

    @property
    def priced(self) -> bool:
        """Whether the ranking allows for each model's flexibility, which needs the sampling error."""
        return self.standings[0].penalty is not None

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
