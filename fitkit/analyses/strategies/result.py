"""The result of naming each person's strategy."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.result import Result
from fitkit.analyses.strategies import shown
from fitkit.analyses.strategies.record import StrategiesRecord
from fitkit.report.names import Names
from fitkit.report.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Strategies(Result[StrategiesRecord]):
    """What `strategies` returns: each person's strategy in each window of trials.

    Attributes
    ----------
    finding : str
        The result in plain words.
    table, counts : DataFrame
        A row for each person and window, and how many people used each strategy.
    tests, recognition : DataFrame
        Whether the conditions differ, and how often each strategy is recognised on these stimuli.

    Examples
    --------
    >>> x, y = np.random.default_rng(0).random((2, 100))
    >>> trials = pd.DataFrame(dict(subject=1, dim1=x, dim2=y, category=x + y > 1, response=x > 0.5))
    >>> fitkit.strategies(trials).counts.query("best > 0")["strategy"].item()
    'one-dimension'
    """

    _kind, _record_type = "strategies", StrategiesRecord

    @property
    def table(self) -> pd.DataFrame:
        """A row for each person and window: the best `strategy`, each one's weight, and the bound."""
        return self._record.table

    @property
    def counts(self) -> pd.DataFrame:
        """By condition, window and strategy: for how many it is `best` and `sure`, and its `weight`."""
        return self._record.counts

    @property
    def tests(self) -> pd.DataFrame:
        """For each window, whether the conditions differ."""
        return self._record.tests.copy()

    @property
    def recognition(self) -> pd.DataFrame:
        """By condition and `true` strategy: the share of simulated people who were called each."""
        return self._record.recognition.copy()

    @property
    def warnings(self) -> list[str]:
        return list(self._record.warnings)

    def plot(self, figure: str = "windows", *, subject: str | int | None = None) -> "Figure":
        """How strategies change across windows, or one `subject`'s answers with their bounds."""
        return self._plot(figure, subject)

    def _facts(self) -> dict[str, Any]:
        tables = {"counts": self.counts, "tests": self.tests, "recognition": self.recognition}
        return {"strategies": self._record.rows, **tables, "warnings": self.warnings}

    def _shown(self, names: Names) -> list[Table]:
        return [shown.counts(self.counts)]

    def _subject(self) -> str:
        return f"the strategies in {self._record.data.name}"

    def _warnings(self) -> list[str]:
        return self.warnings
