"""The result of fitting one model."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from inspect import Signature
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.analyses.at_hand import AtHand
from fitkit.analyses.group import shown
from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import fit_table, parameter_table
from fitkit.analyses.group.measure_tables import MeasureTables
from fitkit.analyses.migration.upgrade import upgraded_fit
from fitkit.errors import counted, listed
from fitkit.fitting.fitted import FittedModel
from fitkit.fitting.model_list import with_one_gaze
from fitkit.report.names import labels_of
from fitkit.report.terminal import as_text
from fitkit.saving import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from optuna import Study

BRIEF = (
    *("model", "params", "settings", "free", "sse", "sse_se", "parts", "parts_se", "weights", "rmsd", "r2"),
    *("evaluations", "starts", "starts_agreeing", "view_precision", "seed", "warnings", "trades"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(MeasureTables):
    """What `fit` returns: a model's best parameters, and how well they fit. Every attribute gives a copy.

    Attributes
    ----------
    params, intervals : dict
        Each parameter's value, and each free one's 90% interval.
    sse, sse_se : float
        The misfit, and its Monte Carlo error. `parts` has it for each kind of measure.
    curves, individuals, transfer : DataFrame
        The people's measures beside the model's. The other tables of a `Summary` are here too.

    Examples
    --------
    >>> fit = fitkit.fit("alcove", "nosofsky1994", budget=30, learners=10)
    >>> list(fit.curves)
    ['condition', 'block', 'error', 'error_model']
    >>> fit.plot("learning").savefig("learning.pdf")
    """

    __signature__ = Signature()  # fitkit makes these, so `help` need not list the fields

    _record: FitRecord
    _at_hand: AtHand | None = None

    def __post_init__(self) -> None:
        """It can also be made from what `to_dict(full=True)` gave."""
        given: Any = self._record
        if isinstance(given, dict):
            object.__setattr__(self, "_record", FitRecord.model_validate(upgraded_fit(given)))

    def _table(self, name: str) -> pd.DataFrame:
        return fit_table(name, self._record)

    @property
    def model(self) -> str:
        return self._record.model

    @property
    def params(self) -> dict[str, float]:
        """Free and fixed alike. Pass them as `set` to score, simulate or predict."""
        return dict(self._record.params)

    @property
    def sse(self) -> float:
        """The weighted sum of the fitted parts, on random numbers that the search never saw."""
        return self._record.sse

    @property
    def sse_se(self) -> float:
        """The Monte Carlo standard error of `sse`."""
        return self._record.sse_se

    @property
    def parts(self) -> dict[str, float]:
        """The unweighted SSE of each part that the data allow, fitted or not."""
        return dict(self._record.parts)

    @property
    def intervals(self) -> dict[str, tuple[float, float] | None]:
        """Each free parameter's 90% interval, or None if the data do not determine it."""
        return {name: self._record.intervals.get(name) for name in self._record.free}

    @property
    def evaluations(self) -> int:
        return self._record.evaluations

    @property
    def warnings(self) -> list[str]:
        return list(self._record.warnings)

    @property
    def parameters(self) -> pd.DataFrame:
        """A row for each parameter: its value, whether it was free, its bounds, meaning and interval.

        It is `untrusted` if it lies at a bound, or if the data do not determine its interval.
        """
        return parameter_table(self._record)

    @property
    def curves(self) -> pd.DataFrame:
        """By condition and block: people's error and viewing shares, and the model's (`..._model`)."""
        return self._table("curves")

    @property
    def individuals(self) -> pd.DataFrame:
        """By condition and statistic: people's distribution, the model's, and how far apart they are.

        `sd_low` to `sd_high`, and the same for the mean, hold 90% of the model's cohorts of the real size.
        `p` is the share of those whose deciles lie as far from the model's as people's do, and `p_holm`
        corrects it for the number of rows. The model's `spread` matches people's if their `sd` lies between
        `sd_least` and `sd_most`.
        """
        return self._table("individuals")

    @property
    def shifts(self) -> pd.DataFrame:
        """The distribution of each individual's largest one-block shift of viewing."""
        return self._table("shifts")

    @property
    def by_item(self) -> dict[str, pd.DataFrame]:
        """A paper's figures by stimulus beside the model's, for each such part."""
        return {part: self._table(part) for part in self.parts if part in self._record.labels.by_item}

    def plot(self, figure: str = "learning") -> "Figure":
        """People against the model, as in `Comparison.plot`.

        It has no ranking, misses, causes or profiles.
        """
        from fitkit.analyses.group.figures import OF_FITS  # matplotlib is slow to import
        from fitkit.style import draw

        return draw(OF_FITS, [self._record], figure)

    def to_optuna(self, storage: str | None = None) -> "Study":
        """The search's evaluations as an Optuna study: in memory, or in a storage such as sqlite:///fits.db.

        Early evaluations are noisier, as their attribute `learners` shows. So the study's best trial is
        partly luck, and the estimate to report is `params`.
        """
        from fitkit.analyses.group.optuna_study import study_of  # Optuna is slow to import

        return study_of(self._record, storage)

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        """What `fitkit fit --json` prints, or with `full` all that a run folder keeps."""
        brief = {key: getattr(self._record, key) for key in BRIEF} | {"intervals": self.intervals}
        brief["untrusted"] = [x.name for x in estimates_of(self._record, None) if x.untrusted]
        return self._record.as_json() if full else dict(jsonable(brief))

    def _fitted(self) -> dict[str, FittedModel]:
        record = self._record
        chosen = with_one_gaze((), record.options).set
        return {
            record.model: FittedModel(
                record.about, record.data, "group", record.has_gaze, chosen, lambda *_: record.params
            )
        }

    def _headline(self) -> str:
        fit = self._record
        measured = [
            part for part in fit.parts if fit.rmsd.get(part, 0) is not None
        ]  # of which people have any
        parts = (f"{x} {fit.parts[x]:.4g}{'' if x in fit.weights else ' (not fitted)'}" for x in measured)
        return f"{fit.model}: SSE {fit.sse:.4g} +/- {fit.sse_se:.2g}; {', '.join(parts)}"

    def _remarks(self) -> Iterator[str]:
        fit = self._record
        for name, others in fit.trades.items():
            if others and not fit.intervals.get(name):
                yield f"{name} trades with {listed(others)}."
        if len(fit.starts) > 1:
            agreement = f"{fit.starts_agreeing} of {len(fit.starts)} final starts within noise of the best"
            yield f"{counted(fit.evaluations, 'evaluation')}; {agreement}."

    def __repr__(self) -> str:
        table = shown.parameters(self._record, labels_of([self.model]))
        paragraphs = (
            self._headline(),
            as_text(table, meanings=True) if table.rows else "",
            "\n".join(self._remarks()),
        )
        return "\n\n".join(filter(None, paragraphs))

    def _repr_html_(self) -> str:
        table = shown.parameters(self._record, labels_of([self.model]))
        warnings = "".join(f"<li>{escape(warning)}</li>" for warning in self.warnings)
        return f"<p><b>{escape(self._headline())}</b></p>{table._repr_html_()}<ul>{warnings}</ul>"
