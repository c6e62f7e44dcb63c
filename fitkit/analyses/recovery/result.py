"""The result of a recovery study."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.recovery import shown
from fitkit.analyses.recovery.ranking import Confusion
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.analyses.result import Result
from fitkit.errors import in_words
from fitkit.report.names import Names
from fitkit.report.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Recovery(Result[RecoveryRecord]):
    """What `recover` returns. In its tables, `n` is the number of people in each condition.

    Attributes
    ----------
    finding : str
        The result in plain words.
    table, confusion : DataFrame
        How often the true model came first, and how often each other one did.
    parameters, power : DataFrame
        How well the parameters came back, and how often each effect was found.

    Examples
    --------
    >>> fitkit.recover("shepard", ["alcove"], n=[4, 8], cohorts=1, budget=30, learners=10).table["n"].tolist()
    [4, 8]
    """

    _kind, _record_type = "recovery", RecoveryRecord

    @property
    def confusion(self) -> pd.DataFrame:
        """For each size and true model, the share of cohorts (or people) in which each model came first."""
        return Confusion(self._record).shares

    @property
    def table(self) -> pd.DataFrame:
        """How often the true model came first, with a 90% Wilson interval, and how often clearly so.

        `misled` is how often another model was the clear winner.
        """
        return Confusion(self._record).table

    @property
    def parameters(self) -> pd.DataFrame:
        """How well each model's free parameters came back from its own cohorts.

        `bias` and `error` are the mean and the root mean square of recovered less true, as parts of the range
        on the search's own scale. The rank correlation is missing where either value does not vary.
        """
        return self._record.parameters.copy()

    @property
    def power(self) -> pd.DataFrame:
        """For a population's effects: how often each was `found`, and `covered` by its 95% interval.

        `differ` is how often people were found to differ at all.
        """
        return Confusion(self._record).power

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Those above, and a row for every fit and every recovered value."""
        return Confusion(self._record).tables

    def plot(self, figure: str = "confusion") -> "Figure":
        """A figure of the report: rates, power, confusion or parameters."""
        return self._plot(figure)

    def _facts(self) -> dict[str, Any]:
        return {"at": self._record.at} | {
            name.removeprefix("recovery_"): x for name, x in self.tables.items()
        }

    def _shown(self, names: Names) -> list[Table]:
        return [x for x in shown.tables_of(self._record, names) if x.rows][:1]

    def _models(self) -> Iterable[str]:
        return self._record.models

    def _subject(self) -> str:
        return f"{in_words(self._record.models)} on the design of {self._record.source}"
