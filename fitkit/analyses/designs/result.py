"""The result of a search for designs."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.designs import shown
from fitkit.analyses.designs.record import Forecast, SuggestionRecord
from fitkit.analyses.result import Result
from fitkit.errors import in_words
from fitkit.report.names import Names
from fitkit.report.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Suggestion(Result[SuggestionRecord]):
    """What `suggest` returns.

    Attributes
    ----------
    finding : str
        The result in plain words.
    designs : list of DataFrame
        The best few, the best first, each as its design file has it.
    table : DataFrame
        For each of those and the present design, and each true model and rival: the people needed.

    Examples
    --------
    >>> design = fitkit.design(pd.DataFrame({"dim1": [0, 1], "category": ["A", "B"]}), blocks=32)
    >>> result = fitkit.compare(fitkit.simulate("gcm", design, n=8), "gcm,mpm", budget=100)
    >>> list(fitkit.suggest(result, "gcm,mpm", cohorts=0).table)[:3]
    ['design', 'true_model', 'rival']
    """

    _kind, _record_type = "suggestion", SuggestionRecord

    @property
    def designs(self) -> list[pd.DataFrame]:
        return [pd.DataFrame(x.design, copy=True) for x in self._record.designs]

    @property
    def table(self) -> pd.DataFrame:
        """`predicted` is the power forecast for the design's people, and `power` what its refits found."""
        return shown.directions(self._record)

    def plot(self, figure: str = "predictions") -> "Figure":
        """The report's figure, of what each model predicts."""
        return self._plot(figure)

    def _facts(self) -> dict[str, Any]:
        def described(design: Forecast) -> dict[str, Any]:
            rows = shown.rows_of(design)
            return {"people": design.people, "directions": rows, "checked": [x for x in rows if x["cohorts"]]}

        record, folder = self._record, self._folder
        designs = [
            {"study": folder and str(folder / shown.study_file(i)), **described(x), "design": x.design}
            for i, x in enumerate(record.designs, 1)
        ]
        facts = {"designs": designs, "present": described(record.present)}
        return facts | record.model_dump(include={"tried", "values", "assumed"})

    def _shown(self, names: Names) -> list[Table]:
        return [shown.people(self._record, names)]

    def _next_step(self, folder: Path) -> str:
        return f"Design 1: {folder / shown.study_file(1)}"

    def _models(self) -> Iterable[str]:
        return self._record.about

    def _subject(self) -> str:
        return f"designs for {in_words(self._record.about)}"
