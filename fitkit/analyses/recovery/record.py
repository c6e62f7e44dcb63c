"""The record of a recovery study. It holds all that its page shows."""

from pydantic import Field

from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.options import Route
from fitkit.runs.record import Record, Table


class RecoveryRecord(Record):
    source: str
    models: list[str]
    fits: Table  # n, true_model, cohort or person, model, scores of which the last decides, and verdict
    values: Table  # each true value beside the recovered one
    parameters: Table  # a summary of those
    at: str | None
    stated: dict[str, dict[str, float]]  # the true values that the user gave, by model
    parts: list[str]
    view_precision: float | None
    ranges: dict[str, dict[str, Range]] | None
    version: str
    command: str | None = None
    # Older runs lack the rest.
    about: dict[str, AboutModel] = Field(default={})
    data: AboutData | None = None
    cut_short: bool | None = None  # whether a budget stopped any search early
    route: Route | None = None
    effects: Table | None = None  # each population's tests of its effects, beside their true values
    effect_size: float | None = None

    @property
    def unit(self) -> str:
        """What was fitted."""
        return "cohort" if "cohort" in self.fits else "person"
