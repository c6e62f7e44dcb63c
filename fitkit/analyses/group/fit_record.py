"""All that is kept of a fit to a group. It is enough to draw a report without the data or the model."""

from typing import Annotated

from pydantic import Field, PlainSerializer

from fitkit.arrays import Array
from fitkit.contract.learners import STRAY
from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.fitting.shares import count_of
from fitkit.measures.groups import by_condition
from fitkit.measures.names import AxisNames
from fitkit.measures.people import People
from fitkit.measures.statistics import CONSISTENCY
from fitkit.options import Options
from fitkit.runs.record import Numbers, Record, Table

OF_ONE_FIT = {
    *("targets", "weights", "blocks", "pairs", "set", "bounds", "vary", "alike"),
    *("optimizer", "budget", "learners", "seed"),
}


class Measured(Record):
    """What is measured alike in people and in learners."""

    parts: dict[str, Numbers]
    moments: Numbers  # (conditions, statistics, 3): count, mean and SD
    sample: list[Numbers] | None  # for each condition, (statistics, individuals)
    backward: Numbers  # as in `Sudden`
    shift: Numbers
    by_trial: Table | None = None  # as in `Narrowing`
    narrowing: Table | None = None


class MeasuredPeople(Measured):
    n: Numbers  # (conditions, blocks)
    reliability: Numbers  # (conditions, statistics)
    se: dict[str, Numbers] = Field(default={})  # the standard error of each value in `parts`, if known

    @classmethod
    def of(cls, people: People, se: dict[str, Array] | None = None) -> "MeasuredPeople":
        sample = people.individuals and by_condition(
            people.individuals.statistics, people.individuals.condition
        )
        return cls.model_validate(
            vars(people)
            | people.sudden._asdict()
            | people.narrowing._asdict()
            | {"sample": sample, "se": se or {}}
        )


class MeasuredLearners(Measured):
    """The rest need the people's deciles, and all but the first need the number of people too."""

    wasserstein: Numbers | None = None  # (conditions, statistics)
    cohorts: int | None = None  # of the real size, that were simulated for the four below
    band: Numbers | None = None  # (conditions, statistics, 11, 2): 90% of their means, SDs and deciles
    expected: Numbers | None = None  # (conditions, statistics, 11): the means of those
    p: Numbers | None = None  # (conditions, statistics)
    sd_limits: Numbers | None = None  # (conditions, statistics, 2): beyond these, the people's SD is missed


class History(Record):
    """Every evaluation of the search."""

    sse: list[float]
    learners: list[int]
    params: dict[str, list[float]]


class End(Record):
    """Where one of the search's descents ended."""

    params: dict[str, float]
    excess: float  # the most by which its SSE may exceed the best one's; 0 if the two agree
    # Where they agree: how its SSE, and its weighted residuals, differ from the best one's.
    sse_shift: float = 0.0
    shift: Numbers | None = None


class FitRecord(Record):
    format: int = 1
    version: str
    hash: str
    seed: int
    model: str
    params: dict[str, float]
    settings: dict[str, str]
    free: list[str]
    sse: float
    sse_se: float
    parts: dict[str, float]  # each one's SSE, unweighted
    parts_se: dict[str, float]
    weights: dict[str, float]  # of the fitted parts
    points: dict[str, int]
    rmsd: dict[str, float | None]  # by part, and for `all` the fitted ones
    r2: dict[str, float | None]
    evaluations: int
    starts: list[float]  # the SSEs at which the final starts ended, lowest first
    starts_agreeing: int
    warnings: list[str]
    near_chance: bool
    cut_short: bool
    jackknife: Numbers  # the SSE with each scored cohort left out in turn
    scored_learners: int
    view_precision: float | None
    libraries: dict[str, str]
    learners: MeasuredLearners
    history: History
    about: AboutModel
    ranges: dict[str, Range]
    options: Annotated[Options, PlainSerializer(lambda options: options.model_dump(include=OF_ONE_FIT))]
    data: AboutData
    labels: AxisNames
    people: MeasuredPeople
    other_ends: list[End] = Field(default=[])
    # How much lower the SSE might be, if the search ended without agreement. Files have it under another key.
    convergence_gap: float = Field(
        default=0, validation_alias="search_doubt", serialization_alias="search_doubt"
    )
    # The rest need the people's sampling error.
    penalty: float | None = None  # the price of its flexibility
    intervals: dict[str, tuple[float, float] | None] = Field(default={})  # None where not determined
    trades: dict[str, list[str]] = Field(default={})  # the parameters whose estimates go with each one's
    moves: Numbers | None = None  # (samples, free): how other samples of people would shift the estimates

    def ends_within(self, excess: float) -> list[dict[str, float]]:
        return [x.params for x in self.other_ends if x.excess <= excess]

    @property
    def has_gaze(self) -> bool:
        return STRAY in self.params and "viewing" in self.parts  # every gaze has that parameter

    @property
    def expected_sse(self) -> float:
        return self.sse + (self.penalty or 0)

    @property
    def free_parameters(self) -> int:
        return count_of(self.ranges[name] for name in self.free)

    @property
    def has_ordinary_differences(self) -> bool:
        """Whether its learners could differ in pace, and in habits too if viewing or a test is fitted."""
        names = [f"{self.about.pace}_spread"]
        if self.weights.keys() & {"viewing", "coupling"}:
            names.append("view_habit")
        if CONSISTENCY in self.labels.statistics:
            names.append("key_habit")
        return all(name in self.free or self.params.get(name, 0) > 0 for name in names)
