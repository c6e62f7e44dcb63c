"""The result of fitting one model."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.fitting.tables import Labels
from fitkit.measures.records import Parts

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from optuna import Study

BRIEF = (
    *("model", "params", "settings", "free", "sse", "sse_se", "parts", "parts_se", "weights", "rmsd", "r2"),
    *("evaluations", "starts", "starts_agreeing", "view_precision", "seed", "warnings"),
)


class Measures(NamedTuple):
    """People's measures, or a model's."""

    parts: Parts
    sample: list[Array] | None  # for each condition, (statistics, individuals)
    more: dict[str, Array]  # moments, the measures of sudden learning, and whichever checks were possible

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "Measures":
        parts = {part: np.array(values, float) for part, values in saved["parts"].items()}
        more = {
            key: np.array(values, float) for key, values in saved.items() if key not in ("parts", "sample")
        }
        return cls(parts, saved["sample"] and [np.array(group, float) for group in saved["sample"]], more)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model's best parameters, and how well they fit. Every attribute gives a copy."""

    _record: dict[str, Any]

    @property
    def model(self) -> str:
        return str(self._record["model"])

    @property
    def params(self) -> dict[str, float]:
        """Free and fixed alike. Pass them as `set` to score, simulate or predict."""
        return dict(self._record["params"])

    @property
    def sse(self) -> float:
        """The weighted sum of the fitted parts, on random numbers that the search never saw."""
        return float(self._record["sse"])

    @property
    def sse_se(self) -> float:
        """The Monte Carlo standard error of `sse`."""
        return float(self._record["sse_se"])

    @property
    def parts(self) -> dict[str, float]:
        """The unweighted SSE of each part that the data allow, fitted or not."""
        return dict(self._record["parts"])

    @property
    def evaluations(self) -> int:
        return int(self._record["evaluations"])

    @property
    def warnings(self) -> list[str]:
        return list(self._record["warnings"])

    @property
    def parameters(self) -> pd.DataFrame:
        """A row for each parameter: its value, whether it was free, its bounds and its meaning."""
        free, ranges = self._record["free"], self._record["ranges"]
        rows = [
            {"parameter": x, "value": value, "free": x in free, **ranges[x]}
            for x, value in self.params.items()
        ]
        return pd.DataFrame(rows, columns=["parameter", "value", "free", "low", "high", "meaning"])

    @property
    def curves(self) -> pd.DataFrame:
        """By condition and block: people's error and viewing shares, and the model's (`..._model`)."""
        people, learners = (self._labels.curves(x.parts) for x in self._both)
        return self._beside(people, learners, ["condition", "block"])

    @property
    def individuals(self) -> pd.DataFrame:
        """By condition and statistic: people's distribution, the model's, and how far apart they are.

        `sd_low` to `sd_high`, and the same for the mean, hold 90% of the model's cohorts of the real size.
        `p` is the share of those whose deciles lie as far from the model's as people's do, and `p_holm`
        corrects it for the number of rows.
        """
        labels, (people, learners) = self._labels, self._both
        real, simulated = (labels.individuals(x.parts, x.more["moments"]) for x in self._both)
        table = self._beside(real, simulated.drop(columns="n"), ["condition", "statistic"])
        table["reliability"] = labels.picked(people.more["reliability"], table)
        table["sd_ratio"] = table["sd_model"] / table["sd"].where(table["sd"] > 1e-12)
        if len(table):
            table["wasserstein"] = labels.picked(learners.more["wasserstein"], table)
        if len(table) and "p" in learners.more:
            band = labels.picked(learners.more["band"], table)[:, :2].reshape(-1, 4)
            table[["mean_low", "mean_high", "sd_low", "sd_high"]] = band
            table["p"] = labels.picked(learners.more["p"], table)
            table["p_holm"] = _holm(table["p"])
        return table

    @property
    def backward(self) -> pd.DataFrame:
        """Errors and viewing shares by blocks since each individual's last error: people and the model."""
        people, learners = (self._labels.backward(x.more["backward"]) for x in self._both)
        return self._beside(people, learners.drop(columns="n"), ["condition", "offset"])

    @property
    def shifts(self) -> pd.DataFrame:
        """The distribution of each individual's largest one-block shift of viewing."""
        people, learners = (self._labels.shifts(x.more["shift"]) for x in self._both)
        return self._beside(people, learners.drop(columns="n"), ["condition", "statistic"])

    @property
    def transfer(self) -> pd.DataFrame:
        """By condition and test stimulus: people's choice proportions and the model's."""
        people, learners = (self._labels.transfer(x.parts) for x in self._both)
        return self._beside(people, learners, ["condition", "stimulus"])

    def plot(self, figure: str = "learning") -> "Figure":
        """People against the model, in any figure of `Comparison.plot` but the ranking and the profiles."""
        from fitkit.report import figures, output  # only on request: fitting does not need the report

        return output.draw(figures.OF_FITS, [self], figure)

    def to_optuna(self, storage: str | None = None) -> "Study":
        """The search's evaluations as an Optuna study: in memory, or in a storage such as sqlite:///fits.db.

        Early evaluations are noisier, as their attribute `learners` shows. So the study's best trial is
        partly luck, and the estimate to report is `params`.
        """
        from fitkit.fitting.search.export import study_of  # Optuna is slow to import

        return study_of(self._record, storage)

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        """What `fitkit fit --json` prints, or with `full` all that a run folder keeps."""
        return deepcopy(self._record if full else {key: self._record[key] for key in BRIEF})

    @cached_property
    def _labels(self) -> Labels:
        return Labels._make(self._record["labels"][name] for name in Labels._fields)

    @cached_property
    def _both(self) -> tuple[Measures, Measures]:
        return Measures.of(self._record["people"]), Measures.of(self._record["learners"])

    @staticmethod
    def _beside(people: pd.DataFrame, learners: pd.DataFrame, on: list[str]) -> pd.DataFrame:
        return people.merge(learners, "left", on, suffixes=("", "_model"))

    def _headline(self) -> str:
        return f"{self.model} on {self._record['data']['name']}: SSE {self.sse:.4g} ± {self.sse_se:.2g}"

    def __repr__(self) -> str:
        return f"<Fit of {self._headline()} at {', '.join(f'{k}={v:.3g}' for k, v in self.params.items())}>"

    def _repr_html_(self) -> str:
        table = self.parameters.to_html(index=False, float_format="{:.4g}".format)
        warnings = "".join(f"<li>{escape(warning)}</li>" for warning in self.warnings)
        return f"<p><b>{escape(self._headline())}</b></p>{table}<ul>{warnings}</ul>"


def _holm(p: "pd.Series[float]") -> "pd.Series[float]":
    """statsmodels' version collects garbage on every call, which takes a tenth of a second."""
    return (p.sort_values() * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
