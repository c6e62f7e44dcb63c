"""The result of fitting one model."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.fitting.tables import Labels
from fitkit.measures.records import Parts
from fitkit.models.contract import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BRIEF = (
    *("model", "params", "settings", "free", "sse", "sse_se", "parts", "parts_se", "weights", "rmsd", "r2"),
    *("evaluations", "starts", "starts_agreeing", "view_precision", "seed", "warnings"),
)


class Measures(NamedTuple):
    """People's measures, or a model's."""

    parts: Parts
    moments: Array | None  # (conditions, statistics, 3)
    sample: list[Array] | None  # for each condition, (statistics, individuals)

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "Measures":
        parts = {part: np.array(values, float) for part, values in saved["parts"].items()}
        moments = saved["moments"] and np.array(saved["moments"], float)
        return cls(parts, moments, saved["sample"] and [np.array(group, float) for group in saved["sample"]])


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
        """By condition and statistic: people's distribution, the model's, and the Wasserstein distance."""
        people, learners = (self._labels.individuals(x.parts, x.moments) for x in self._both)
        table = self._beside(people, learners.drop(columns="n"), ["condition", "statistic"])
        distances, labels = self._record["learners"]["wasserstein"], self._labels
        places = zip(
            map(labels.conditions.index, table["condition"]),
            map(labels.statistics.index, table["statistic"]),
            strict=True,
        )
        return table.assign(wasserstein=np.array([distances[c][s] for c, s in places], float))

    @property
    def transfer(self) -> pd.DataFrame:
        """By condition and test stimulus: people's choice proportions and the model's."""
        people, learners = (self._labels.transfer(x.parts) for x in self._both)
        return self._beside(people, learners, ["condition", "stimulus"])

    def plot(self, figure: str = "learning") -> "Figure":
        """People against the model: learning, viewing, individuals, pairs or transfer."""
        from fitkit.report.figures import draw  # only on request, so that fitting does not need the report

        return draw([self], figure)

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
