"""The result of naming each person's strategy."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.result import Result
from fitkit.analyses.strategies.bounds import STRATEGIES
from fitkit.analyses.strategies.record import StrategiesRecord
from fitkit.analyses.strategies.words import opening
from fitkit.report.opening import Opening
from fitkit.report.terminal import print_table
from fitkit.saving import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHORT = "guess", "biased", "one dim.", "conjunction", "linear"  # for the terminal


class Strategies(Result[StrategiesRecord]):
    """Each person's strategy in each window of trials. Every attribute gives a copy."""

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
        if subject is None:
            return self._plot(figure)
        from fitkit.analyses.strategies.figures import one_person  # matplotlib is slow to import
        from fitkit.style import draw

        return draw({"subject": partial(one_person, subject=str(subject))}, self._record, "subject")

    def to_dict(self) -> dict[str, Any]:
        """What `fitkit strategies --json` prints."""
        tables = {name: getattr(self, name).to_dict("records") for name in ("counts", "tests", "recognition")}
        facts = {"finding": self.finding, "strategies": self._record.rows}
        return dict(jsonable(facts | tables | {"warnings": self.warnings}))

    def _brief(self) -> pd.DataFrame:
        """Each count, with in brackets those of it who are sure."""
        counts = self.counts
        cells = [
            f"{best} ({sure})" if best else "0"
            for best, sure in zip(counts["best"], counts["sure"], strict=True)
        ]
        table = counts.assign(cell=cells).pivot(
            index=["condition", "window"], columns="strategy", values="cell"
        )
        return table[STRATEGIES].reset_index()

    def _opening(self) -> Opening:
        return opening(self._record)

    def _subject(self) -> str:
        return f"the strategies in {self._record.data.name}"

    def _warnings(self) -> list[str]:
        return self.warnings

    def _print_tables(self, folder: Path) -> None:
        print()
        print_table([["condition", "window", *SHORT], *self._brief().to_numpy()], "<>", keys=2)
        print("In brackets are those whose verdict is sure.")
        print(f"\nTable: {folder / 'strategies.csv'}")
