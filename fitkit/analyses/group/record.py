"""The record of a comparison. It holds all that its page shows."""

import pandas as pd
from pydantic import Field

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.fitting.verdict import Verdict
from fitkit.runs.record import Number, Record, RunRecord, Table

PEOPLE = "people"  # what cross-validation holds out, in the table `held_out`
# Of the differences between learners. Chance is the order of trials, the luck of answers, and noise in
# viewing.
CAUSES = "pace", "habit", "mechanism", "chance"
CAUSE_ENDS = [f"{cause}_{end}" for end in ("low", "high") for cause in CAUSES]
CAUSE_COLUMNS = ["measure", "sd", *CAUSES, *CAUSE_ENDS, "has_mechanism"]
SLIGHT = 0.005  # a share of the variance that is not worth a mention
CLOSE = 0.1  # of an interval's width
BORDERLINE = 0.15  # of the limit on a part's SSE, which is about what another seed can move it by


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
    missed: list[str] = Field(default=[])  # the parts in which it is beyond sampling error
    close: bool = False  # whether `low` is so near 0 that the verdict could as well have been the other
    borderline: bool = False  # whether the same is true of `adequate`

    @classmethod
    def of(
        cls,
        fit: FitRecord,
        low: float,
        high: float,
        verdict: Verdict,
        misfits: dict[str, float] | None = None,
    ) -> "Standing":
        """`misfits` has each part's SSE over its limit, or is None if adequacy cannot be judged."""
        missed = [part for part, ratio in (misfits or {}).items() if ratio > 1]
        expected = None if fit.penalty is None else fit.expected_sse
        return cls(
            model=fit.model, sse=fit.sse, penalty=fit.penalty, expected_sse=expected, low=low, high=high,
            verdict=verdict, adequate=None if misfits is None else not missed, missed=missed,
            close=bool(abs(low) < CLOSE * (high - low)),
            borderline=abs(max((misfits or {}).values(), default=0) - 1) < BORDERLINE,
        )  # fmt: skip

    @property
    def good_fit(self) -> str:
        """Adequacy as it is worded: yes, no, borderline, or nothing if it is unknown."""
        return "borderline" if self.borderline else {True: "yes", False: "no", None: ""}[self.adequate]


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
    def contenders(self) -> list[FitRecord]:
        """The fits that could be the best."""
        return [fit for fit, x in zip(self.best_first, self.standings, strict=True) if x.verdict != "worse"]

    @property
    def undecided(self) -> list[str]:
        """Their models, unless there is only one."""
        return [fit.model for fit in self.contenders] if self.contenders[1:] else []

    @property
    def hanging_on_search(self) -> list[FitRecord]:
        """The fits whose searches ended without agreement, where that could matter."""
        each = zip(self.best_first, self.standings, strict=True)
        return [fit for fit, x in each if fit.convergence_gap and x.verdict in ("best", "unresolved")]

    @property
    def no_intervals(self) -> str:
        """The reason, if there are none."""
        return self.sampling if isinstance(self.sampling, str) else self.sampling.too_few

    @property
    def floor(self) -> dict[str, float] | None:
        return None if isinstance(self.sampling, str) else dict(self.sampling.floor)

    @property
    def causes(self) -> pd.DataFrame:
        """By model and measure, the share of the variance between learners that each of `CAUSES` gives."""
        return self.refits.get("causes", pd.DataFrame(columns=["model", *CAUSE_COLUMNS]))

    @property
    def cause_ranges(self) -> pd.DataFrame:
        """The lowest and highest share of each cause, over the models and values that the data allow."""
        causes = self.causes.reindex(columns=["model", *CAUSE_COLUMNS]).dropna(subset=CAUSE_ENDS)
        allowed = causes[causes["model"].isin([fit.model for fit in self.contenders])]
        rows = [
            (measure, cause, own[f"{cause}_low"].min(), own[f"{cause}_high"].max())
            for measure, own in allowed.groupby("measure", sort=False)
            for cause in CAUSES
        ]
        return pd.DataFrame(rows, columns=["measure", "cause", "low", "high"])

    @property
    def without_mechanism(self) -> list[str]:
        """The models whose learners differ only in the ordinary ways, and by chance."""
        return list(self.causes["model"][~self.causes["has_mechanism"].astype(bool)].unique())

    @property
    def mechanism_needed(self) -> bool | None:
        """Whether every model without a mechanism is worse. None if this comparison is no test of that."""
        plain, best = self.without_mechanism, self.standings[0].model
        is_fair = any(fit.has_ordinary_differences for fit in self.fits if fit.model in plain)
        if not is_fair or len(plain) == len(self.fits) or self.no_intervals:
            return None
        if any(x.verdict != "worse" for x in self.standings if x.model in plain):
            return False
        # A winner that makes no use of its mechanism has won by something else.
        return True if self.causes["mechanism"][self.causes["model"] == best].max() >= SLIGHT else None
