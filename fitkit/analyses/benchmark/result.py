"""The result of testing models on several experiments."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.benchmark import ranking, shown
from fitkit.analyses.benchmark.record import BenchmarkRecord
from fitkit.analyses.result import Result
from fitkit.errors import some
from fitkit.report.names import Names
from fitkit.report.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Benchmark(Result[BenchmarkRecord]):
    """What `benchmark` returns: each model's misfit to each experiment, and whether it shows the effect.

    Attributes
    ----------
    finding : str
        The result in plain words.
    table, models : DataFrame
        A row for each model and experiment, and one for each model.
    effects, parameters, points : DataFrame
        The size of each effect, the fitted values, and the people's figures beside the models'.

    Examples
    --------
    >>> fitkit.benchmark(["alcove"], ["nosofsky1994"], budget=30, learners=10).models["tested"].item()
    1
    """

    _kind, _record_type = "benchmark", BenchmarkRecord

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model and experiment.

        `strength` is the model's size over the people's, for the weakest claim. `effect` says whether it is
        shown, at a strength of a quarter or more, and is missing where it was not tested. `skipped` says why
        there is no fit.
        """
        return ranking.cell_table(self._record)

    @property
    def models(self) -> pd.DataFrame:
        """A row for each model, with the most `effects` first, out of those `tested`.

        `excess` is the median of its RMSDs as multiples of each experiment's lowest. `rmsd` is the root of
        their mean square, so it compares only models that were fitted to the same experiments.
        """
        return ranking.standings(self._record)

    @property
    def effects(self) -> pd.DataFrame:
        """Each claim's `size` in the people, beside its size in each model and its Monte Carlo error."""
        return ranking.effect_table(self._record)

    @property
    def parameters(self) -> pd.DataFrame:
        """Each fit's values, free and fixed alike. One at a bound is `untrusted`."""
        return ranking.parameter_table(self._record)

    @property
    def points(self) -> pd.DataFrame:
        """The people's figures, `observed`, beside each model's, `predicted`."""
        return ranking.point_table(self._record)

    @property
    def failed(self) -> dict[tuple[str, str], str]:
        """Each model and experiment whose fit was tried and failed, with the reason."""
        return {(x.model, x.dataset): str(x.skipped) for x in self._record.cells if x.failed}

    def plot(self, figure: str = "grid") -> "Figure":
        """The grid, as a figure for a paper."""
        return self._plot(figure)

    def _facts(self) -> dict[str, Any]:
        record, about = self._record, {"effect", "note", "untested", "claims", "fitted"}
        return {
            "shared": record.shared,
            "results": [
                x.model_dump(exclude={"predicted"}) | {"verdict": x.verdict, "effect": x.shown}
                for x in record.cells
            ],
            "models": self.models,
            "datasets": [
                {"dataset": name, "warnings": x.data.warnings} | x.model_dump(include=about)
                for name, x in record.experiments.items()
            ],
        }

    def _shown(self, names: Names) -> list[Table]:
        return [shown.grid(self._record)]

    def _models(self) -> Iterable[str]:
        return self._record.models

    def _subject(self) -> str:
        return f"{some(list(self._record.models))} on {some(list(self._record.experiments))}"

    def _warnings(self) -> list[str]:
        return [f"{model} on {dataset}: {reason}" for (model, dataset), reason in self.failed.items()]
