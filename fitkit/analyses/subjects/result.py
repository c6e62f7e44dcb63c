"""The result of fitting models to each person."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.result import Result
from fitkit.analyses.subjects import shown
from fitkit.analyses.subjects.ranking import AcrossPeople, standings
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.errors import in_words
from fitkit.fitting.fitted import FittedModel
from fitkit.report.names import Names
from fitkit.report.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SubjectFits(Result[SubjectsRecord]):
    """What `per_subject` returns: each model's fit to each person.

    Attributes
    ----------
    finding : str
        The result in plain words.
    table, trials : DataFrame
        A row for each person and model, and one for each of their trials.
    selection, people : DataFrame
        How common each model is, and each person's best.

    Examples
    --------
    >>> trials = fitkit.simulate("alcove", fitkit.design("redundant", blocks=4), n=8)
    >>> sorted(fitkit.per_subject(trials, ["alcove"], targets="error").selection["model"])
    ['alcove', 'guessing']
    """

    _kind, _record_type = "subjects", SubjectsRecord

    @cached_property
    def _across(self) -> AcrossPeople:
        return AcrossPeople(self._record)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each person and model, as in `subjects.csv`."""
        return self._record.table.copy()

    @property
    def warnings(self) -> list[str]:
        return list(self._record.warnings)

    @property
    def selection(self) -> pd.DataFrame:
        """A row for each model, most frequent first: sums over people, how many it fits best, of how many
        that is `sure`, and random-effects selection with −BIC/2 as the evidence. Ties are shared."""
        return self._across.selection

    @property
    def people(self) -> pd.DataFrame:
        """A row for each person: their `best` model, its `weight`, and whether they are `undecided`."""
        return standings(self._record).reset_index()

    @property
    def recognition(self) -> pd.DataFrame | None:
        """For each condition and `true` model: the share of simulated people who are called each model.

        It is there for `gcm` and `mpm` on choices. For other models, use `fitkit.recover`.
        """
        return None if self._record.recognition is None else self._record.recognition.copy()

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each person, model and trial, at the most likely parameters.

        `p_correct` is predicted from earlier trials. `attention_...` is inferred from the trials up to the
        end of the block, and `block_share_...` is the person's own share of viewing in that block.
        `share_...` is that on the trial, and `gaze_...` is what the model expects of it. The rows
        keep the table's order and its `trial` and `block`; `trial_number` and `block_number` count from 1.
        """
        return self._record.trials.copy()

    def plot(
        self, figure: str = "people", *, subject: str | int | None = None, model: str | None = None
    ) -> "Figure":
        """A figure of the report: people, parameters or selection.

        With `subject`, that person's choices and looks on every trial, against their best `model` or another.
        """
        return self._plot(figure, subject, model=model)

    def _fitted(self) -> dict[str, FittedModel]:
        record, rows = (
            self._record,
            self._record.table.dropna(subset="loglik").set_index(["model", "subject"]),
        )
        first = {name: i for i, name in enumerate(record.table) if name in ("bic", "held_out_viewing")}
        columns = record.table.columns[max(first.values()) + 1 : -2]  # the parameters stand between the rest

        viewing = bool(record.table["viewed_blocks"].any())

        def values(model: str, subject: str, condition: str) -> dict[str, float] | None:
            if (model, subject) not in rows.index:
                return None
            own: Any = rows.loc[(model, subject), columns]
            return {name.removesuffix("_parameter"): x for name, x in own.astype(float).dropna().items()}

        return {
            x: FittedModel(
                record.about[x], record.data, "per_subject", viewing, record.chosen, partial(values, x)
            )
            for x in dict.fromkeys([*self.selection["model"], *record.about])
            if x != record.baseline
        }

    def _facts(self) -> dict[str, Any]:
        by_bic = self._across.selections.get("bic")
        return {
            "subjects": self.table,
            "selection": self.selection,
            "people": self.people,
            "recognition": pd.DataFrame(self.recognition),
            **self._record.more_tables,
            "undecided": self._across.undecided,
            "omnibus_risk": by_bic.risk if by_bic else None,
            "warnings": self.warnings,
        }

    def _shown(self, names: Names) -> list[Table]:
        return [shown.selection(self.selection, names)] if len(self.selection) > 1 else []

    def _models(self) -> Iterable[str]:
        return self._record.about

    def _subject(self) -> str:
        return f"{in_words(self._record.about)} on each person of {self._record.data.name}"

    def _warnings(self) -> list[str]:
        return self.warnings
