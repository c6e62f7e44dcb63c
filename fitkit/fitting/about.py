"""What every record says of its data, its models and their parameters."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
from fitkit.data.anonymous import anonymous
from fitkit.data.dataset import Dataset
from fitkit.data.study import Criterion
from fitkit.models.registry import BUILT_IN, MODELS
from fitkit.runs.record import Record


class Range(Record):
    """Where a parameter was searched for."""

    low: float
    high: float
    log: bool = False
    integer: bool = False
    meaning: str = ""
    share_of: str = ""

    @classmethod
    def of(cls, parameter: Parameter) -> "Range":
        return cls.model_validate(parameter, from_attributes=True)

    def at_each(self, places: Array) -> Array:
        return Parameter("", self.low, self.high, log=self.log, integer=self.integer).at_each(places)


class AboutModel(Record):
    summary: str
    citation: str
    built_in: bool  # a user's model may have a built-in one's name
    pace: str = ""  # the parameter that sets its speed of learning

    @classmethod
    def of(cls, model: Model) -> "AboutModel":
        name = model.name.removeprefix(BUILT_IN)
        built_in = replace(model, name=name) == MODELS.get(name)
        return cls(summary=model.summary, citation=model.citation, built_in=built_in, pace=model.pace)


class AboutData(Record):
    name: str
    origin: str | None = None  # the name or path that it was loaded from
    title: str = ""
    credit: str = ""
    simulated: bool = False
    digest: str = ""
    participants: int | None = None
    trials: int | None = None
    criterion: Criterion | None = None
    scale: str = ""  # a sentence on how numeric dimensions were rescaled, if they were
    warnings: list[str]
    # By id, a digest of each one's trials, if they were fitted singly.
    people: dict[str, str] = Field(default={})

    @classmethod
    def of(cls, data: Dataset, warnings: Sequence[str] = ()) -> "AboutData":
        """For a record that must not tell who took part."""
        return cls(
            name=data.name, origin=data.origin, digest=data.digest, participants=data.participants,
            trials=data.trials, warnings=anonymous([*data.notes, *warnings], data),
            simulated=data.simulated, scale=data.scale_note,
            **data.study.model_dump(include={"title", "credit", "criterion"}),
        )  # fmt: skip

    @classmethod
    def with_people(cls, data: Dataset) -> "AboutData":
        """For a record of single people, which has their ids anyway."""
        return cls.of(data).model_copy(
            update={"warnings": list(data.notes), "people": data.digests_by_subject}
        )
