"""How often a recovery study found the true model."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.errors import counted, in_words
from fitkit.fitting.verdict import ALPHA, LEVEL

# These limits are fitkit's own.
ENOUGH = 0.8  # of each model's own data sets in which it must come first
WELL, POORLY = 0.1, 0.2  # a recovered parameter's error, as a share of its range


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

    @cached_property
    def table(self) -> pd.DataFrame:
        rows, confusion, every, unit = [], self.shares, self.record.fits, self.record.unit
        for (n, model), shares in zip(confusion.index, confusion.to_dict("records"), strict=True):
            fits = every[(every["n"] == n) & (every["true_model"] == model)]
            count = fits[unit].nunique()
            decided = fits["verdict"].isin(["best", "worse"]).groupby(fits[unit]).transform("all")
            clear = fits["model"][decided & (fits["verdict"] == "best")] == model
            ends = _interval(shares[model], count)
            rows.append((n, model, count, shares[model], *ends, clear.sum() / count, (~clear).sum() / count))
        columns = ["n", "true_model", "fitted", "first", "first_low", "first_high", "clear", "misled"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def power(self) -> pd.DataFrame:
        """How often each effect was found: with p < .05, and with the right sign unless it was really 0."""
        keys, rows, effects = ["n", "true_model", "parameter", "predictor", "level"], [], self.record.effects
        for where, x in () if effects is None else effects.groupby(keys, sort=False):
            found = ((x["p"] < ALPHA) & (x["estimate"] * x["true"] >= 0)).mean()
            covered = x["true"].between(x["low"], x["high"]).mean()
            rows.append((*where, x["true"].mean(), len(x), found, *_interval(found, len(x)), covered))
        return pd.DataFrame(
            rows, columns=[*keys, "true", "fitted", "found", "found_low", "found_high", "covered"]
        )

    @property
    def of_power(self) -> list[str]:
        """For the first effect that was simulated, or else the first that was tested."""
        if self.power.empty:
            return []
        first = self.power.sort_values("true", key=lambda x: x == 0, kind="stable").iloc[:1]
        rows, (x,) = self.power.merge(first.iloc[:, 1:5]).to_dict("records"), first.to_dict("records")
        rates = in_words(f"{y['found']:.0%} of cohorts with {y['n']} a condition" for y in rows)
        what = f"of {x['predictor']} on {x['parameter']}" + f" in {x['true_model']}" * (
            len(self.record.models) > 1
        )
        if not x["true"]:
            return [f"With no true effect {what}, one was found in {rates}."]
        enough = [y["n"] for y in rows if y["found"] >= ENOUGH - 1e-9]
        power = f"So {min(enough)} a condition are" if enough else "None of these sizes is"
        return [
            f"An effect of {self.record.effect_size:g} SD {what} was found in {rates}.",
            f"{power} enough for a power of {ENOUGH:.0%}.",
        ]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "recovery_models": self.table.copy(),
            "recovery_confusion": self.shares.reset_index(),
            "recovery_parameters": self.record.parameters.copy(),
            "recovery_fits": self.record.fits.copy(),
            "recovery_values": self.record.values.copy(),
            "recovery_power": self.power.copy(),
            "recovery_effects": pd.DataFrame(self.record.effects, copy=True),
        }
        return {name: table for name, table in tables.items() if len(table)}

    @property
    def cut_short(self) -> bool:
        """An older run did not record it, so any budget in its command counts."""
        known = self.record.cut_short
        return bool(re.search(r" --budget \d", self.record.command or "")) if known is None else known

    @cached_property
    def _weakest(self) -> pd.DataFrame:
        """At each size, the lowest rate of any model, and the lowest ends of any interval."""
        sizes = self.table.groupby("n")
        lowest = sizes[["first", "first_low", "first_high"]].min()
        return lowest.where(sizes.size() == len(self.record.models), axis=0)

    @property
    def deciding_size(self) -> int:
        """The smallest that is surely good enough, or else probably so, or else the largest."""
        for column in ("first_low", "first") if len(self.record.models) > 1 else ():
            if len(enough := self._weakest.index[self._weakest[column] >= ENOUGH - 1e-9]):
                return int(enough[0])
        return int(self._weakest.index[-1])

    @property
    def errors(self) -> list[float]:
        """Each parameter's, at the deciding size."""
        return [x["error"] for x in self.record.parameters.to_dict("records") if x["n"] == self.deciding_size]

    @property
    def verdict(self) -> str:
        """Whether the design is good enough."""
        rate, low, high = self._weakest.loc[self.deciding_size].to_numpy(float)
        design = f"with {counted(self.deciding_size, 'participant')} a condition, this design"
        if len(self.record.models) == 1:
            well, count = sum(error <= WELL for error in self.errors), len(self.errors)
            answer = "Yes" if well == count else "In part" if well else "No"
            if not count:
                return "The model has no free parameters, so there was nothing to recover."
            return f"{answer}: {design} recovers {well} of the model's {counted(count, 'parameter')} well."
        if pd.isna(rate):
            return "We cannot say whether this design is good enough, because some fits failed."
        if rate >= ENOUGH - 1e-9:
            sure = low >= ENOUGH and not self.cut_short
            return f"{'Yes' if sure else 'Probably'}: {design} is good enough to tell the models apart."
        sure = high < ENOUGH and not self.cut_short
        return f"{'No' if sure else 'Probably not'}: {design} is not good enough to tell the models apart."

    @property
    def finding(self) -> str:
        caution = ["The fits were cut short, so this may change."] * self.cut_short
        return " ".join([*self.of_power, *self._rates(), f"Is that good enough? {self.verdict}", *caution])

    def _rates(self) -> list[str]:
        if len(self.record.models) == 1:
            model = self.record.models[0]
            return [f"With only {model}, these simulations show how well its parameters are recovered."]
        sentences, noun = [], "simulated cohort" if self.record.unit == "cohort" else "simulated learner"
        for n, rows in self.table.groupby("n"):
            rates = in_words(f"{x.first:.0%} for {x.true_model}" for x in rows.itertuples())
            sentences.append(
                f"With {n} a condition, the true model came first in {rows['first'].mean():.0%} of "
                f"{counted(rows['fitted'].sum(), noun)}: {rates}."
            )
        return sentences


def _interval(share: float, count: int) -> tuple[float, float]:
    from statsmodels.stats.proportion import proportion_confint  # which is slow to import

    low, high = proportion_confint(share * count, count, 1 - LEVEL, "wilson")
    return low, high
