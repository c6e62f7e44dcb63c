"""What a study file can say: how to read the data, what the experiment's rules were, and what to fit."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PositiveInt,
    model_validator,
)

from fitkit.data.cells import fold
from fitkit.data.claims import inequalities, value_of
from fitkit.data.failed_checks import known_checks
from fitkit.errors import InputError, unknown
from fitkit.options import Options
from fitkit.sections import Section, Text, Texts

FORMAT = 1
OF_STIMULI = "distance", "similarity"  # settings that a study may choose for whichever models have them
BY_ITEM = "phase", "item", "observed", "observations", "errors", "rating"  # roles that only figures have

Filter = dict[str, Texts]  # column: values
Passes = Annotated[tuple[Annotated[int, Field(ge=1, le=1000)], ...], Field(min_length=1)]


class Files(Section):
    """Where a table is, and which of its rows count."""

    files: Texts = ()
    sheet: Text | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    header: Texts = ()  # the names of the columns, for files that have no row of them
    keep: Filter = {}
    drop: Filter = {}


def _checks(names: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return known_checks(names)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None


class Data(Files):
    merge: dict[str, Annotated[Texts, Field(min_length=1)]] = {}  # a new column, from the first with a value
    test: Filter = {}
    unscored: Filter | Literal["training"] = {}  # models learn from these trials, but no answer there counts
    order: Texts = ()  # the names of sessions or blocks, or words in the files' names, as they were run
    missing: Texts = ()
    block_size: PositiveInt | None = None
    participant_table: str | None = None
    participant_id: Text | None = None  # the header of that table's ids
    fill: Texts = ()  # columns in which a blank means "as above"
    combine: Texts = ()  # rows that agree in these columns are one trial
    wide: dict[str, str] = {}  # a new column: the pattern of the headers that it is stacked from
    trial_table: str | None = None
    ids_restart: bool = False  # the same subject id means another person in each condition
    accept: Annotated[Texts, AfterValidator(_checks)] = ()  # checks that the user has overruled


class Columns(Section):
    """The header for each role, where it is not the role's own name. An empty one means 'not in the data'."""

    subject: Text | None = None
    condition: Text | tuple[Text, ...] | None = None  # several columns may make it up
    session: Text | None = None
    block: Text | None = None
    trial: Text | None = None
    stimulus: Text | None = None
    category: Text | None = None
    response: Text | None = None
    correct: Text | None = None
    feedback: Text | None = None
    n_trials: Text | None = None
    n_correct: Text | None = None
    error: Text | None = None
    accuracy: Text | None = None
    n: Text | None = None
    phase: Text | None = None
    item: Text | None = None
    observed: Text | None = None
    observations: Text | None = None
    errors: Text | None = None
    rating: Text | None = None

    # The keys dim1, dim2, ... and view_dim1, ... cannot be listed, so they come as pydantic's extras.
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Text] = Field(init=False)

    @model_validator(mode="after")
    def _known(self) -> Self:
        for key in self.numbered:
            if not re.fullmatch(r"(view_)?dim\d+", key):
                raise ValueError(unknown("key", key, [*type(self).model_fields, "dim1", "view_dim1"])[:-1])
        return self

    @property
    def numbered(self) -> dict[str, str]:
        """The headers given for dim1, dim2, ... and view_dim1, view_dim2, ..."""
        return self.model_extra or {}


class Stimuli(Section):
    dimensions: Texts = ()
    nominal: Texts = ()
    numeric: Texts = ()
    cues: Texts = ()  # present or absent, and not one feature or another
    slots: Texts = ()  # columns that name the cues which are present, in any order
    categories: Texts = ()  # their order, where it is not that of their first appearance
    table: str | None = None
    prototypes: str | None = None  # a table with a row for each category, for `mpm`
    roles: bool = True  # false keeps the physical dimensions, even where they were counterbalanced
    rescale: bool = True  # false keeps the coordinates of numeric dimensions as they are
    ranges: dict[str, tuple[FiniteFloat, FiniteFloat]] = {}  # a dimension's values that count as 0 and 1

    @model_validator(mode="after")
    def _usable_ranges(self) -> Self:
        if self.ranges and not self.rescale:
            raise ValueError("give either `ranges` or `rescale = false`")
        for name, (low, high) in self.ranges.items():
            if low >= high:
                raise ValueError(f"the range of {name} must be a lower value and then a higher one")
        return self

    def range_of(self, dimension: str) -> tuple[float, float] | None:
        return {fold(name): ends for name, ends in self.ranges.items()}.get(fold(dimension))

    def cues_among(self, dimensions: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in dimensions if fold(name) in map(fold, self.cues))


def _check_grouping(name: str, mapping: dict[str, Any], by: str | None) -> None:
    if any(isinstance(value, dict) != (by is not None) for value in mapping.values()):
        raise ValueError(
            f"with `by`, {name} holds one table for each value of that column; without, it holds none"
        )


class Responses(Section):
    keys: dict[str, Text | dict[str, Text]] = {}
    by: Text | None = None
    wrong: Texts = ()  # answers that people could give, but that were never right

    @model_validator(mode="after")
    def _grouped(self) -> Self:
        _check_grouping("keys", self.keys, self.by)
        return self


class Pooled(Section):
    """The response that each category counts as in figures by stimulus."""

    responses: dict[str, Text | dict[str, Text]] = {}
    by: Text | None = None  # a column of the design

    @model_validator(mode="after")
    def _grouped(self) -> Self:
        _check_grouping("responses", self.responses, self.by)
        return self


class FixationColumns(Section):
    subject: Text | None = None
    condition: Text | None = None
    session: Text | None = None
    block: Text | None = None
    trial: Text | None = None
    area: Text | None = None
    duration: Text | None = None


class Viewing(Files):
    columns: FixationColumns = FixationColumns()
    areas: dict[str, Text | dict[str, Text]] = {}
    by: Text | None = None
    ignore: Texts = ()
    blanks: Literal["zero", "missing"] | None = None  # what a blank time means, beside one that is given
    offsets: dict[Literal["trial", "block", "session"], int] = {}  # added to the fixations' numbers
    precision: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _grouped(self) -> Self:
        _check_grouping("areas", self.areas, self.by)
        return self


class Criterion(Section):
    window: PositiveInt
    accuracy: float = Field(default=1, gt=0, le=1)
    every: PositiveInt = 1
    max_blocks: PositiveInt | None = None
    stop_learners: bool = True

    @property
    def errors_allowed(self) -> int:
        """In one window."""
        return int((1 - self.accuracy) * self.window + 1e-9)


class Plan(Section):
    name: str | None = None
    file: str | None = None
    blocks: PositiveInt | None = None
    shuffle: tuple[Passes, ...] | None = Field(default=None, min_length=1)
    order: str | None = None  # a table of the items, in the order that everyone had
    stand_in: str | None = None  # why the schedule is not the one that people had
    viewing: bool = True  # whether a design without data is simulated with viewing times

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.name is None) == (self.file is None):
            raise ValueError("give either `name` or `file`")
        return self


class Sample(Section):
    """What group-level curves cannot say about the people behind them."""

    individuals: str | None = None
    backward: str | None = None
    coupling: str | None = None
    by_trial: str | None = None
    narrowing: str | None = None
    sampling: str | None = None
    participants: PositiveInt | None = None
    trials: PositiveInt | None = None


class Effect(Section):
    """What the experiment is known for, as inequalities between means of its figures."""

    name: str
    claims: Texts = Field(min_length=1)
    means: dict[str, Filter] = Field(min_length=1)  # each one's name, and the figures that it averages
    note: str = ""

    @model_validator(mode="after")
    def _readable(self) -> Self:
        for claim in self.claims:
            for larger, smaller in inequalities(claim):
                value_of(larger, dict.fromkeys(self.means, 1))
                value_of(smaller, dict.fromkeys(self.means, 1))
        return self


class Study(Section):
    format: Literal[1] = 1
    title: str = ""
    credit: str = ""
    simulated: bool = False
    data: Data = Data()
    columns: Columns = Columns()
    stimuli: Stimuli = Stimuli()
    responses: Responses = Responses()
    viewing: Viewing = Viewing()
    criterion: Criterion | None = None
    design: Plan | None = None
    pooled: Pooled = Pooled()
    sample: Sample = Sample()
    effect: Effect | None = None
    fit: Options = Options()
