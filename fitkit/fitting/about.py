"""What every record says of its data, its models and their parameters."""

from collections.abc import Sequence
from dataclasses import replace

from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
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

    @classmethod
    def of(cls, parameter: Parameter) -> "Range":
        return cls.model_validate(parameter, from_attributes=True)

    @classmethod
    def spanning(cls, values: Array) -> "Range":
        """What to draw where the range was not recorded: all the values, with a margin if they are equal."""
        low, high = float(values.min()), float(values.max())
        margin = (low == high) * (abs(low) / 10 or 0.1)
        return cls(low=low - margin, high=high + margin, log=0 < 30 * low < high)


class AboutModel(Record):
    summary: str
    citation: str
    built_in: bool | None = None  # a user's model may have a built-in one's name; older runs do not say

    @classmethod
    def of(cls, model: Model) -> "AboutModel":
        name = model.name.removeprefix(BUILT_IN)
        built_in = replace(model, name=name) == MODELS.get(name)
        return cls(summary=model.summary, citation=model.citation, built_in=built_in)


class AboutData(Record):
    name: str
    title: str = ""
    credit: str = ""
    simulated: bool = False
    digest: str = ""
    participants: int | None = None
    trials: int | None = None
    criterion: Criterion | None = None
    warnings: list[str]

    @classmethod
    def of(cls, data: Dataset, warnings: Sequence[str] = ()) -> "AboutData":
        return cls(
            name=data.name, digest=data.digest, participants=data.participants, trials=data.trials,
            warnings=[*data.notes, *warnings], simulated=data.simulated,
            **data.study.model_dump(include={"title", "credit", "criterion"}),
        )  # fmt: skip
