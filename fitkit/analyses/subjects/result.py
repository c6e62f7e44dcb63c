"""The result of fitting models to each person."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.result import Result
from fitkit.analyses.subjects.ranking import AcrossPeople
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.saving import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SubjectFits(Result[SubjectsRecord]):
    """Each model's fit to each person. Every attribute gives a copy."""

    _kind = "subjects"

    @cached_property
    def _across(self) -> AcrossPeople:
        return AcrossPeople(self._record)

    @property
    def finding(self) -> str:
        """The result in plain words."""
        return self._across.finding

    @property
    def table(self) -> pd.DataFrame:
        """A row for each person and model, as in `subjects.csv`."""
        return self._record.table.copy()

    @property
    def warnings(self) -> list[str]:
        return list(self._record.warnings)

    @property
    def population(self) -> pd.DataFrame:
        """Each parameter's fitted distribution over people. Empty unless the fit was hierarchical."""
        return self._record.population.copy()

    @property
    def selection(self) -> pd.DataFrame:
        """A row for each model, most frequent first: sums over people, how many it fits best, and
        random-effects selection with −BIC/2 as the evidence. People who tie are shared."""
        return self._across.selection

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each person, model and trial, at the most likely parameters.

        `p_correct` is predicted from earlier trials. `attention_...` is inferred from the trials up to the
        end of the block, and `block_share_...` is the person's own share of viewing in that block. The rows
        keep the table's order and its `trial` and `block`; `trial_number` and `block_number` count from 1.
        """
        return self._record.trials.copy()

    def plot(self, figure: str = "people") -> "Figure":
        """A figure of the report: people, parameters or selection."""
        return self._plot(figure)

    def to_dict(self) -> dict[str, Any]:
        """What `--per-subject --json` prints."""
        tables = {"subjects": self.table, "selection": self.selection, "population": self.population}
        facts = {"finding": self.finding} | {name: table.to_dict("records") for name, table in tables.items()}
        risk = by_bic.risk if (by_bic := self._across.selections.get("bic")) else None
        return dict(jsonable(facts | {"omnibus_risk": risk, "warnings": self.warnings}))

    def _brief(self) -> pd.DataFrame:
        return self.selection
