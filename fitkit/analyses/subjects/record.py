"""The record of fits to single people. It holds all that its page shows."""

from pydantic import Field

from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.runs.record import RunRecord, Table

SIMULATED = 50  # people for each condition and model, in the check of recognition


class SubjectsRecord(RunRecord):
    data: AboutData
    table: Table  # a row for each person and model
    trials: Table  # and for each of their trials
    more_tables: dict[str, Table] = Field(default={})  # any that its notes speak of
    recognition: Table | None = None  # as `recognition.py` gives it
    tests_only: bool = False  # whether only the answers at test were scored
    fixed: dict[str, dict[str, float]] = Field(default={})  # by model
    warnings: list[str]
    about: dict[str, AboutModel]  # every model
    baseline: str | None  # the label of the one among them that only guesses
    ranges: dict[str, dict[str, Range]]  # of each model's free parameters
    categories: int | None  # how many there are to choose from, if that is known
    chosen: dict[str, float | str] | None = None  # as in `FittedModel`
    seed: int | None
    holdout_blocks: int | None
    version: str


def parameter_column(name: str) -> str:
    """A parameter that is named like another column must not take its place."""
    taken = ("subject", "condition", "model", "answers", "loglik", "ess", "aic", "bic", "flags")
    return f"{name}_parameter" if name in taken else name
