"""The result of fitting models to each person."""

import os
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fitkit.comparison.selection import Selection, select
from fitkit.errors import counted, joined
from fitkit.fitting.subjects.case import Case
from fitkit.fitting.subjects.driver import GUESSING
from fitkit.fitting.subjects.person import FEW_TRIALS
from fitkit.fitting.tables import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONVINCING = 0.95  # a protected exceedance probability


@dataclass(frozen=True, eq=False, repr=False)
class SubjectFits:
    """Each model's fit to each person. Every attribute gives a copy."""

    _table: pd.DataFrame
    _facts: dict[str, Any]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each person and model, as in `subjects.csv`."""
        return self._table.copy()

    @property
    def warnings(self) -> list[str]:
        return list(self._facts["warnings"])

    @property
    def population(self) -> pd.DataFrame:
        """Each parameter's fitted distribution over people. Empty unless the fit was hierarchical."""
        return pd.DataFrame(self._facts["population"]).copy()

    def _wide(self, column: str) -> pd.DataFrame:
        """People by models, for those with enough trials whom every model could fit.

        A model that failed for most people is left out in place of them.
        """
        rows = self._table[self._table["answers"] >= FEW_TRIALS]
        fitted = rows["loglik"].notna().groupby(rows["model"], sort=False).mean()
        return rows.pivot(index="subject", columns="model", values=column)[
            fitted.index[fitted > 0.5]
        ].dropna()

    @cached_property
    def _selections(self) -> dict[str, Selection]:
        tables = {name: self._wide(name) for name in ("bic", "aic")}
        return {name: select(-table.to_numpy() / 2) for name, table in tables.items() if table.size}

    @property
    def selection(self) -> pd.DataFrame:
        """A row for each model, most frequent first: sums over people, how many it fits best, and
        random-effects selection with −BIC/2 as the evidence. People who tie are shared."""

        def wins(scores: pd.DataFrame) -> "pd.Series[float]":
            first = scores.le(scores.min(axis=1) + 1e-9, axis=0)
            return first.div(first.sum(axis=1), axis=0).sum()

        table = pd.DataFrame({name: self._wide(name).sum() for name in ("loglik", "aic", "bic")})
        table = table.assign(**{f"best_by_{name}": wins(self._wide(name)) for name in ("aic", "bic")})
        if "held_out_loglik" in self._table:
            held = self._wide("held_out_loglik")
            table = table.assign(held_out_loglik=held.sum(), best_held_out=wins(-held))
        if chosen := self._selections.get("bic"):
            table = table.assign(
                frequency=chosen.frequency,
                exceedance=chosen.exceedance,
                protected_exceedance=chosen.protected,
                protected_exceedance_aic=self._selections["aic"].protected,
            ).sort_values("frequency", ascending=False, kind="stable")
        return table.reset_index()

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each person, model and trial, at the most likely parameters.

        `p_correct` is predicted from earlier trials. `attention_...` is inferred from the trials up to the
        end of the block, and `view_...` is the person's own share in that block.
        """
        cases = (x for x, result in self._facts["results"].items() if "p" in result)
        return pd.concat([self._trials(x) for x in cases if x.space.model is not GUESSING], ignore_index=True)

    def _trials(self, case: Case) -> pd.DataFrame:
        (name, design, tasks), result, tables = case.person, self._facts["results"][case], []
        for condition, task, p, attention in zip(
            design.conditions, tasks, result["p"], result["attention"], strict=True
        ):
            trial, tested = np.arange(len(task.block)), task.block < 0
            columns = {
                "subject": name,
                "condition": condition,
                "model": case.space.label,
                "trial": trial + 1,
                "block": pd.Series(task.block + 1, dtype="Int64").mask(tested),
                "correct": task.correct,
                "p_correct": np.where(task.category < 0, np.nan, np.array(p)[trial, task.category]),
            }
            shares = {"attention": np.array(attention)}
            if self._facts["data"].has_viewing:
                shares["view"] = np.where(tested[:, None], np.nan, task.shares[task.block])
            columns |= {
                f"{kind}_{x}": own[:, i]
                for kind, own in shares.items()
                for i, x in enumerate(design.dimensions)
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables)

    @property
    def finding(self) -> str:
        """The result in plain words."""
        table, count = self.selection, len(self._wide("bic"))
        kinds = ("simulated learner", "") if self._facts["data"].study.simulated else ("person", "people")
        people = counted(count, *kinds)
        if not self._selections:
            return "Nobody could be fitted by all of the models, so they are not compared."
        first, *rest = rows = table.to_dict("records")
        name, chance = first["model"], first["protected_exceedance"]
        if not rest:
            return (
                f"{name} was fitted to each of {people}; the log likelihoods sum to {first['loglik']:,.1f}."
            )
        winners = sorted((x for x in rows if x["best_by_bic"]), key=lambda x: -x["best_by_bic"])
        counts = joined(f"{x['model']} for {x['best_by_bic']:g}" for x in winners)
        verdict, who = (
            (f"{name} is probably", "it") if chance >= CONVINCING else ("No model is clearly", name)
        )
        odds = "above .99" if chance > 0.99 else f"of .{int(100 * chance):02}"
        by_aic = max(rows, key=lambda row: row["protected_exceedance_aic"])["model"]
        return (
            f"Of {people}, the best model by BIC is {counts}. {verdict} the most common of these in the "
            f"population: {who} has a protected exceedance probability {odds}."
            f"{f' By AIC, {by_aic} leads instead.' if by_aic != name else ''}"
        )

    def plot(self, figure: str = "people") -> "Figure":
        """people, parameters or selection."""
        from fitkit.report.output import draw
        from fitkit.report.subjects import FIGURES

        return draw(FIGURES, self, figure)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the table, the report and its figures. Return the report's path."""
        from fitkit.report.subjects import write_report

        return write_report(self, Path(folder))

    def to_dict(self) -> dict[str, Any]:
        """What `--per-subject --json` prints."""
        tables = {"subjects": self._table, "selection": self.selection, "population": self.population}
        facts = {name: table.to_dict("records") for name, table in tables.items()}
        risk = self._selections["bic"].risk if self._selections else None
        return dict(
            plain({"finding": self.finding, **facts, "omnibus_risk": risk, "warnings": self.warnings})
        )

    def __repr__(self) -> str:
        return f"{self.finding}\n{self.selection.to_string(index=False, float_format='{:.2f}'.format)}"

    def _repr_html_(self) -> str:
        table = self.selection.to_html(index=False, float_format="{:.2f}".format)
        return f"<p>{escape(self.finding)}</p>{table}"
