"""The record of a search for designs. It holds all that its page shows."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from fitkit.fitting.about import AboutData, AboutModel
from fitkit.runs.record import Record, RunRecord, Table

POWER, SUGGESTED = 0.8, 3
FEWEST, MOST = 16, 500  # people. Fewer show their own sampling error too roughly for the forecast to hold
SIZES = *range(3, 20), *range(20, 50, 2), *range(50, 100, 5), *range(100, 200, 10), *range(200, 1001, 50)


class Gap(Record):
    """The measure on which a rival's best imitation falls furthest short."""

    part: str
    series: str
    at: str
    value: float
    imitated: float


class Direction(Record):
    """One model as the truth, against one rival."""

    true_model: str
    rival: str
    powers: list[float] = Field(default=[])  # for each of SIZES; none if the rival contains the true model
    gap: Gap | None = None
    worse: list[bool] = Field(default=[])  # for each cohort that was refitted, whether the rival was

    @property
    def needed(self) -> float:
        """The fewest people from whom on the power is enough."""
        short = np.flatnonzero(np.array(self.powers) < POWER)
        return (*SIZES, math.inf)[short[-1] + 1 if len(short) else 0]

    @property
    def people(self) -> int | None:
        return max(int(self.needed), FEWEST) if self.powers and self.needed <= MOST else None


class Forecast(Record):
    """What one design would show. It has no directions if a model could not learn it, or it lost early."""

    directions: list[Direction] = Field(default=[])
    predictions: Table | None = None  # by model, part, series and place in it
    design: Table | None = None  # as in its file; None for the user's present one
    people: int | None = None

    @property
    def contested(self) -> list[Direction]:
        """Those whose rival does not contain the true model, the easiest first."""
        return sorted((x for x in self.directions if x.powers), key=lambda x: x.needed)

    @property
    def won(self) -> list[Direction]:
        """By its people."""
        return [x for x in self.contested if x.people and self.people and x.people <= self.people]

    @property
    def promise(self) -> float:
        """The mean log of the people needed."""
        logs = [math.log(min(x.needed, SIZES[-1])) for x in self.contested]
        return sum(logs) / len(logs) if logs else math.inf

    @property
    def rank(self) -> tuple[float, float]:
        """The best design needs the fewest people for each direction that it wins."""
        return self.people / len(self.won) if self.people else math.inf, self.promise


class Found(Record):
    designs: list[Forecast]  # the best first
    present: Forecast
    tried: int
    whole: bool  # whether they were all that there are


class SuggestionRecord(RunRecord, Found):
    version: str
    data: AboutData
    about: dict[str, AboutModel]
    values: dict[str, dict[str, float]]  # by model, as they were simulated
    assumed: list[str]  # the parameters among those that had not been fitted
    study: dict[str, Any]  # what the designs' study files share
    trials: int
