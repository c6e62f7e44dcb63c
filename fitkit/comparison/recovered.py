"""The result of a recovery study."""

import os
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from statsmodels.stats.proportion import proportion_confint

from fitkit.comparison.sampling import LEVEL
from fitkit.errors import counted, joined
from fitkit.fitting.tables import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST = 4  # pairs for a correlation


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """What fits made of simulated cohorts. `n` is the number of people in each condition."""

    _fits: pd.DataFrame
    _values: pd.DataFrame
    _facts: dict[str, Any]

    @property
    def _models(self) -> list[str]:
        return [space.label for space in self._facts["spaces"]]

    @property
    def _unit(self) -> str:
        """What was fitted: a cohort, or a person."""
        return str(self._fits.columns[2])

    @property
    def confusion(self) -> pd.DataFrame:
        """For each size and true model, the share of cohorts (or people) in which each model came first.

        Models that fit exactly alike share a cohort.
        """
        keys, score = ["n", "true_model", self._unit], self._fits["sse" if self._unit == "cohort" else "bic"]
        first = score == score.groupby([self._fits[x] for x in keys]).transform("min")
        wins = self._fits.assign(win=first).pivot(index=keys, columns="model", values="win") == 1
        shares = wins.div(wins.sum(axis=1), axis=0).groupby(["n", "true_model"]).mean()
        return shares.reindex(self._models, level=1).reindex(columns=self._models, fill_value=0.0)

    @property
    def table(self) -> pd.DataFrame:
        """How often the true model came first, with a 90% Wilson interval, and how often clearly so.

        `misled` is how often another model was the clear winner.
        """
        rows, confusion = [], self.confusion
        for (n, model), shares in zip(confusion.index, confusion.to_dict("records"), strict=True):
            fits = self._fits[(self._fits["n"] == n) & (self._fits["true_model"] == model)]
            count = fits[self._unit].nunique()
            decided = fits["verdict"].isin(["best", "worse"]).groupby(fits[self._unit]).transform("all")
            clear = fits["model"][decided & (fits["verdict"] == "best")] == model
            ends = proportion_confint(shares[model] * count, count, 1 - LEVEL, "wilson")
            rows.append((n, model, count, shares[model], *ends, clear.sum() / count, (~clear).sum() / count))
        columns = ["n", "true_model", "fitted", "first", "first_low", "first_high", "clear", "misled"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def parameters(self) -> pd.DataFrame:
        """How well each model's free parameters came back from its own cohorts.

        `bias` and `error` are the mean and the root mean square of recovered less true, as parts of the range
        on the search's own scale. The rank correlation is missing where either value does not vary.
        """
        rows, spaces = [], {space.label: space for space in self._facts["spaces"]}
        groups = (
            self._values.groupby(["n", "true_model", "parameter"], sort=False) if len(self._values) else ()
        )
        for (n, model, name), group in groups:
            true, recovered = group["true"], group["recovered"]
            position = spaces[model].parameters[name].position
            miss, varied = (
                recovered.map(position) - true.map(position),
                min(true.nunique(), recovered.nunique()),
            )
            r = spearmanr(true, recovered).statistic if varied > 1 and len(group) >= FEWEST else np.nan
            medians = true.median(), recovered.median()
            rows.append((n, model, name, *medians, r, miss.mean(), np.sqrt(np.square(miss).mean())))
        columns = ["n", "true_model", "parameter", "true", "recovered", "correlation", "bias", "error"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Those above, and a row for every fit and every recovered value."""
        tables = {
            "recovery_models": self.table,
            "recovery_confusion": self.confusion.reset_index(),
            "recovery_parameters": self.parameters,
            "recovery_fits": self._fits.copy(),
            "recovery_values": self._values.copy(),
        }
        return {name: table for name, table in tables.items() if len(table)}

    @property
    def finding(self) -> str:
        """The result in plain words."""
        if len(self._models) == 1:
            return (
                f"With only {self._models[0]}, these simulations show how well its parameters are recovered."
            )
        sentences, noun = [], "simulated cohort" if self._unit == "cohort" else "simulated learner"
        for n, rows in self.table.groupby("n"):
            rates = joined(f"{x.first:.0%} for {x.true_model}" for x in rows.itertuples())
            sentences.append(
                f"With {n} a condition, the true model came first in {rows['first'].mean():.0%} of "
                f"{counted(rows['fitted'].sum(), noun)}: {rates}."
            )
        return " ".join(sentences)

    def plot(self, figure: str = "confusion") -> "Figure":
        """confusion, or parameters."""
        from fitkit.report.output import draw
        from fitkit.report.recovery import FIGURES

        return draw(FIGURES, self, figure)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, its tables and its figures. Return the report's path."""
        from fitkit.report.recovery import write_report

        return write_report(self, Path(folder))

    def to_dict(self) -> dict[str, Any]:
        """What `fitkit recover --json` prints."""
        tables = {name.removeprefix("recovery_"): x.to_dict("records") for name, x in self.tables.items()}
        facts: dict[str, Any] = plain({"finding": self.finding, "at": self._facts["at"], **tables})
        return facts

    def __repr__(self) -> str:
        return f"{self.finding}\n{self.confusion.to_string(float_format='{:.2f}'.format)}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.finding)}</p>{self.confusion.to_html(float_format='{:.2f}'.format)}"
