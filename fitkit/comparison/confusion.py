"""How often a recovery study found the true model."""

from dataclasses import dataclass

import pandas as pd

from fitkit.comparison.sampling import LEVEL
from fitkit.errors import counted, in_words
from fitkit.records.results import RecoveryRecord


@dataclass(frozen=True, eq=False)
class Confusion:
    record: RecoveryRecord

    @property
    def shares(self) -> pd.DataFrame:
        """Models that fit exactly alike share a cohort."""
        fits, models = self.record.fits, self.record.models
        keys, score = ["n", "true_model", self.record.unit], fits.iloc[:, -2]
        first = score == score.groupby([fits[x] for x in keys]).transform("min")
        wins = fits.assign(win=first).pivot(index=keys, columns="model", values="win") == 1
        shares = wins.div(wins.sum(axis=1), axis=0).groupby(["n", "true_model"]).mean()
        return shares.reindex(models, level=1).reindex(columns=models, fill_value=0.0)

    @property
    def table(self) -> pd.DataFrame:
        from statsmodels.stats.proportion import proportion_confint  # which is slow to import

        rows, confusion, every, unit = [], self.shares, self.record.fits, self.record.unit
        for (n, model), shares in zip(confusion.index, confusion.to_dict("records"), strict=True):
            fits = every[(every["n"] == n) & (every["true_model"] == model)]
            count = fits[unit].nunique()
            decided = fits["verdict"].isin(["best", "worse"]).groupby(fits[unit]).transform("all")
            clear = fits["model"][decided & (fits["verdict"] == "best")] == model
            ends = proportion_confint(shares[model] * count, count, 1 - LEVEL, "wilson")
            rows.append((n, model, count, shares[model], *ends, clear.sum() / count, (~clear).sum() / count))
        columns = ["n", "true_model", "fitted", "first", "first_low", "first_high", "clear", "misled"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "recovery_models": self.table,
            "recovery_confusion": self.shares.reset_index(),
            "recovery_parameters": self.record.parameters.copy(),
            "recovery_fits": self.record.fits.copy(),
            "recovery_values": self.record.values.copy(),
        }
        return {name: table for name, table in tables.items() if len(table)}

    @property
    def finding(self) -> str:
        if len(self.record.models) == 1:
            model = self.record.models[0]
            return f"With only {model}, these simulations show how well its parameters are recovered."
        sentences, noun = [], "simulated cohort" if self.record.unit == "cohort" else "simulated learner"
        for n, rows in self.table.groupby("n"):
            rates = in_words(f"{x.first:.0%} for {x.true_model}" for x in rows.itertuples())
            sentences.append(
                f"With {n} a condition, the true model came first in {rows['first'].mean():.0%} of "
                f"{counted(rows['fitted'].sum(), noun)}: {rates}."
            )
        return " ".join(sentences)
