"""The record of a recovery study. It holds all that its page shows."""

from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.options import Route
from fitkit.runs.record import RunRecord, Table


class RecoveryRecord(RunRecord):
    source: str
    models: list[str]
    fits: Table  # n, true_model, cohort or person, model, scores of which the last decides, and verdict
    values: Table  # each true value beside the recovered one
    parameters: Table  # a summary of those
    at: str | None
    stated: dict[str, dict[str, float]]  # the true values that the user gave, by model
    parts: list[str]
    view_precision: float | None
    ranges: dict[str, dict[str, Range]]
    version: str
    about: dict[str, AboutModel]
    data: AboutData
    cut_short: bool  # whether a budget stopped any search early
    route: Route
    effects: Table | None = None  # each population's tests of its effects, beside their true values
    effect_size: float | None = None

    @property
    def unit(self) -> str:
        """What was fitted."""
        return "cohort" if "cohort" in self.fits else "person"
