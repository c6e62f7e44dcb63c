"""The result of comparing models on a group."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.group.fit_result import Fit
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.tables import comparison_tables, ranking_table
from fitkit.analyses.group.terminal import print_comparison
from fitkit.analyses.group.warning_kinds import gathered
from fitkit.analyses.group.words import opening
from fitkit.analyses.result import Result
from fitkit.errors import in_words, unknown
from fitkit.fitting.fitted import FittedModel
from fitkit.report.names import labels_of
from fitkit.report.opening import Opening
from fitkit.runs.cache import file_name
from fitkit.runs.record import Record
from fitkit.saving import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IN_JSON = (
    "weights",
    "causes",
    "coupling",
    "narrowing",
    "robustness",
    "misfit",
    "autocorrelation",
    "individuals",
    "patterns",
    "held_out",
    "parameter_intervals",
    "profiles",
)


class Comparison(Result[ComparisonRecord]):
    """Models' fits to the same data, and their ranking. Index it by a model's name to get that fit."""

    _kind, _record_type = "comparison", ComparisonRecord

    @cached_property
    def fits(self) -> tuple[Fit, ...]:
        """In rising order of SSE. `table` has the ranking, which allows for flexibility too."""
        return tuple(map(Fit, self._record.fits))

    @property
    def failed(self) -> dict[str, str]:
        """The models that could not be fitted, each with the reason."""
        return dict(self._record.failed)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, best first, as in `comparison.csv`."""
        return ranking_table(self._record)

    @property
    def noise_floor(self) -> dict[str, float] | None:
        """The SSE that the true model would be expected to leave: each part's, and their weighted `total`."""
        return self._record.floor

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that has rows, as in a run folder's `tables`."""
        return comparison_tables(self._record)

    def __getitem__(self, model: str) -> Fit:
        fits = {fit.model: fit for fit in self.fits}
        if model not in fits:
            raise KeyError(unknown("fit of", model, fits))
        return fits[model]

    def plot(self, figure: str = "learning") -> "Figure":
        """A figure of the report: ranking, misses, learning, viewing, looking, by_trial, transfer, patterns,
        measures, residuals, causes, coupling, individuals, pairs, spread, backward, shifts or profiles."""
        return self._plot(figure)

    def to_dict(self) -> dict[str, Any]:
        """What `fitkit compare --json` prints."""
        record = self._record
        facts = {
            "finding": self.finding,
            "fits": [fit.to_dict() for fit in self.fits],
            "ranking": [standing.model_dump() for standing in record.standings],
            "mechanism_needed": record.mechanism_needed,
            "failed": record.failed,
            "left_out": record.left_out,
            "intervals_from": None if isinstance(record.sampling, str) else record.sampling.source,
            "noise_floor": record.floor,
            "noise_floor_range": None if isinstance(record.sampling, str) else record.sampling.floor_range,
            "tables": {name: x.to_dict("records") for name, x in self.tables.items() if name in IN_JSON},
        }
        return dict(jsonable(facts))

    def _fitted(self) -> dict[str, FittedModel]:
        return {fit.model: Fit(fit)._fitted()[fit.model] for fit in self._record.best_first}

    def _brief(self) -> pd.DataFrame:
        return self.table[["model", "sse", "sse_se", "penalty", "expected_sse", "verdict", "adequate", "r2"]]

    def _opening(self) -> Opening:
        return opening(self._record, labels_of(fit.model for fit in self.fits))

    def _subject(self) -> str:
        best = self._record.fits[0]
        return f"{in_words(fit.model for fit in self.fits)} on {best.data.name}, with seed {best.seed}"

    def _warnings(self) -> list[str]:
        return [*(x.text for x in gathered(self._record.fits)), *self.failed.values()]

    def _stored(self) -> tuple[Record, dict[str, Record]]:
        fits: dict[str, Record] = {file_name(fit.model, fit.hash): fit for fit in self._record.fits}
        return self._record.model_copy(update={"fits": []}), fits

    def _print_tables(self, folder: Path) -> None:
        print_comparison(self._record)
