"""The result of comparing models on a group."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.group import shown
from fitkit.analyses.group.fit_result import Fit
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.tables import comparison_tables, ranking_table
from fitkit.analyses.group.warning_kinds import worth_printing
from fitkit.analyses.group.words import command_to_decide
from fitkit.analyses.result import Result
from fitkit.errors import in_words, unknown
from fitkit.fitting.fitted import FittedModel
from fitkit.report.names import Names
from fitkit.report.tables import Table
from fitkit.runs.cache import file_name
from fitkit.runs.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IN_JSON = (
    "weights",
    "spread",
    "causes",
    "cause_ranges",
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
    """What `compare` returns. Index it by a model's name to get that `Fit`.

    Attributes
    ----------
    finding : str
        The result in plain words.
    table : DataFrame
        The ranking, with each model's `verdict`.
    tables : dict of DataFrame
        Every table of the report.

    Examples
    --------
    >>> result = fitkit.compare("nosofsky1994", ["alcove"], budget=30, learners=10)
    >>> result["alcove"].sse == result.table["sse"].item()
    True
    >>> result.save("runs/mine").name
    'report.html'
    """

    _kind, _record_type = "comparison", ComparisonRecord

    @cached_property
    def fits(self) -> tuple[Fit, ...]:
        """In rising order of SSE. `table` has the ranking, which allows for flexibility too."""
        return tuple(Fit(fit, self._at_hand) for fit in self._record.fits)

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

    def _facts(self) -> dict[str, Any]:
        record, sampling = self._record, self._record.sampling
        return {
            "fits": [fit.to_dict() for fit in self.fits],
            "ranking": [standing.model_dump() for standing in record.standings],
            "mechanism_needed": record.mechanism_needed,
            "failed": record.failed,
            "left_out": record.left_out,
            "intervals_from": None if isinstance(sampling, str) else sampling.source,
            "noise_floor": record.floor,
            "noise_floor_range": None if isinstance(sampling, str) else sampling.floor_range,
            "tables": {name: x for name, x in self.tables.items() if name in IN_JSON},
        }

    def _fitted(self) -> dict[str, FittedModel]:
        return {fit.model: Fit(fit)._fitted()[fit.model] for fit in self._record.best_first}

    def _shown(self, names: Names) -> list[Table]:
        """The ranking, with each model's spread. Only the checks that were asked for add tables."""
        record, refits = self._record, self._record.refits.get("parameter_intervals")
        estimates = [] if refits is None else [shown.parameters(x, names, refits) for x in record.best_first]
        return [shown.ranking(record, names, brief=True), shown.held_out(record, names), *estimates]

    def _models(self) -> Iterable[str]:
        return [fit.model for fit in self._record.best_first]

    def _subject(self) -> str:
        best = self._record.fits[0]
        return f"{in_words(fit.model for fit in self.fits)} on {best.data.name}, with seed {best.seed}"

    def _next_step(self, folder: Path) -> str:
        command = command_to_decide(self._record, str(folder))
        return command and f"To find an experiment that would decide it: {command}"

    def _warnings(self) -> list[str]:
        return [*worth_printing(self._record), *self.failed.values()]

    def _stored(self) -> tuple[Record, dict[str, Record]]:
        fits: dict[str, Record] = {file_name(fit.model, fit.hash): fit for fit in self._record.fits}
        return self._record.model_copy(update={"fits": []}), fits
