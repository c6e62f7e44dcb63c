"""The record of fits to single people. It holds all that its page shows."""

from pydantic import Field

from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.runs.record import Record, Table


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


def parameter_column(name: str) -> str:
    """A parameter that is named like another column must not take its place."""
    taken = ("subject", "condition", "model", "answers", "loglik", "ess", "aic", "bic", "flags")
    return f"{name}_parameter" if name in taken else name
