"""The records of a benchmark: each fit as it is saved, and the grid, which holds all that its page shows."""

import numpy as np
from pydantic import Field

from fitkit.fitting.about import AboutData, AboutModel
from fitkit.measures.names import AxisNames
from fitkit.runs.record import Number, Numbers, Packed, Record, RunRecord, Table

SURE = 3  # Monte Carlo errors, which a size of 0 exceeds about once in 270 times with 20 cohorts
FAINT = 0.25  # of its size in the people, below which an effect is only faint, and does not count as shown


class Scored(Record):
    """A model on one experiment."""

    params: dict[str, float]
    sse: float
    sse_se: float
    rmsd: float
    cohorts: dict[str, Packed]  # each part in every scored cohort, so that a new effect needs no new fit
    warnings: list[str]


class SharedFit(Record):
    """One search, for one experiment or for several."""

    model: str
    scores: dict[str, Scored]
    evaluations: int
    warnings: list[str]


class Claim(Record):
    """One inequality of an effect, as it is in people or in learners."""

    claim: str
    larger: Number
    smaller: Number
    size: Number
    se: Number = np.nan  # the Monte Carlo error of the size, in learners
    holds: bool


class Column(Record):
    """An experiment."""

    data: AboutData
    effect: str | None  # its name
    note: str
    untested: str | None  # why the effect is not looked for in learners
    claims: list[Claim]  # in the people
    fitted: list[str]  # parts
    labels: AxisNames
    points: Table  # the people's values in the parts that are fitted or that the effect uses


class Cell(Record):
    """A model on an experiment. Without a fit, it has only the reason."""

    model: str
    dataset: str
    skipped: str | None = None
    failed: bool = False  # whether the fit was tried
    sse: float | None = None
    sse_se: float | None = None
    rmsd: float | None = None
    effect: bool | None = None  # whether every claim holds, at whatever size
    strength: float | None = None  # the least, over the claims, of the learners' size over the people's
    claims: list[Claim] = Field(default=[])
    params: dict[str, float] = Field(default={})
    free: list[str] = Field(default=[])
    at_bounds: list[str] = Field(default=[])
    sums: int = 0  # the sets of those that must sum to 1
    settings: dict[str, str] = Field(default={})
    evaluations: int = 0
    warnings: list[str] = Field(default=[])
    predicted: Numbers = np.empty(0)  # for each of the experiment's points

    @property
    def free_parameters(self) -> int:
        return len(self.free) - self.sums

    @property
    def verdict(self) -> str:
        """shown, faint, absent, untested, skipped or failed."""
        if self.skipped:
            return "failed" if self.failed else "skipped"
        if not self.effect:
            return "untested" if self.effect is None else "absent"
        return "faint" if self.strength is not None and self.strength < FAINT else "shown"

    @property
    def rmsd_text(self) -> str:
        return "fail" if self.failed else "–" if self.skipped else f"{self.rmsd:.3f}".removeprefix("0")

    @property
    def shown(self) -> bool | None:
        return None if self.effect is None else self.verdict == "shown"


class BenchmarkRecord(RunRecord):
    models: dict[str, AboutModel]
    experiments: dict[str, Column]
    cells: list[Cell]  # model by model, each with every experiment
    shared: bool
    seed: int
    version: str

    def row(self, model: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.model == model]

    def column(self, dataset: str) -> list[Cell]:
        """Those that have a fit, closest first."""
        return sorted(
            (x for x in self.cells if x.dataset == dataset and not x.skipped), key=lambda x: x.rmsd or 0
        )
