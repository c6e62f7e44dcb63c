"""Which model suits people, from the table of their fits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc, softmax

from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.arrays import Array
from fitkit.fitting.selection import Selection, select
from fitkit.fitting.verdict import SURE
from fitkit.likelihood.participant import FEW_TRIALS

BY_LUCK = 0.025  # the chance that a guesser passes either test of doing better than chance


@dataclass(frozen=True, eq=False)
class AcrossPeople:
    record: SubjectsRecord

    @cached_property
    def unclear(self) -> list[str]:
        """The people whose best model could be another, if its degenerate filter had more particles."""
        rows = self.record.table.dropna(subset="bic")
        behind = rows["bic"] - rows.groupby("subject")["bic"].transform("min")
        return list(rows["subject"][(behind > 0) & (behind < 2 * rows["loglik_doubt"])].unique())

    def wide(self, column: str) -> pd.DataFrame:
        """People by models, for those with enough trials whom every model could fit.

        A model that failed for most people is left out in place of them. The `unclear` are left out too.
        """
        rows = self.record.table[self.record.table["answers"] >= FEW_TRIALS]
        fitted = rows["loglik"].notna().groupby(rows["model"], sort=False).mean()
        wide = rows[~rows["subject"].isin(self.unclear)].pivot(
            index="subject", columns="model", values=column
        )
        return wide[fitted.index[fitted > 0.5]].dropna()

    @cached_property
    def selections(self) -> dict[str, Selection]:
        tables = {name: self.wide(name) for name in ("bic", "aic")}
        return {name: select(-table.to_numpy() / 2) for name, table in tables.items() if table.size}

    @property
    def undecided(self) -> int:
        """How many of the people who are compared have no sure model."""
        return len(self.wide("bic")) - len(self._sure)

    @cached_property
    def _sure(self) -> "pd.Series[Any]":
        """The model of each of the others."""
        bic, rows = self.wide("bic"), self.record.table
        weights = _weights(rows[rows["subject"].isin(bic.index) & rows["model"].isin(bic.columns)])
        return (
            bic.loc[weights.index[weights >= SURE]].idxmin(axis=1)
            if len(weights)
            else pd.Series([], dtype=str)
        )

    @property
    def selection(self) -> pd.DataFrame:
        def wins(scores: pd.DataFrame) -> "pd.Series[float]":
            first = scores.le(scores.min(axis=1) + 1e-9, axis=0)
            return first.div(first.sum(axis=1), axis=0).sum()

        table = pd.DataFrame({name: self.wide(name).sum() for name in ("loglik", "aic", "bic")})
        table = table.assign(**{f"best_by_{name}": wins(self.wide(name)) for name in ("aic", "bic")})
        table["sure"] = self._sure.value_counts().reindex(table.index, fill_value=0)
        if "held_out_loglik" in self.record.table:
            held = self.wide("held_out_loglik")
            table = table.assign(held_out_loglik=held.sum(), best_held_out=wins(-held))
        if chosen := self.selections.get("bic"):
            table = table.assign(
                frequency=chosen.frequency,
                exceedance=chosen.exceedance,
                protected_exceedance=chosen.protected,
                protected_exceedance_aic=self.selections["aic"].protected,
            ).sort_values("frequency", ascending=False, kind="stable")
        return table.reset_index()


def sureness(bic: Array, aic: Array) -> Array:
    """From (people, models): the share of the evidence that each one's best model by BIC has.

    It is the lesser of that by BIC and by AIC. BIC's charge alone would be sure that many learners guess.
    """
    best = np.nanargmin(bic, axis=1)[:, None]
    weights = (softmax(-np.nan_to_num(x, nan=np.inf) / 2, axis=1) for x in (bic, aic))
    return np.asarray(np.minimum(*(np.take_along_axis(x, best, axis=1)[:, 0] for x in weights)))


def _weights(rows: pd.DataFrame) -> "pd.Series[float]":
    """By person. Here AIC does not charge for a parameter that is redundant."""
    rows = rows.assign(aic=rows["aic"] - 2 * rows.get("redundant_parameters", 0))
    bic, aic = (rows.pivot(index="subject", columns="model", values=x) for x in ("bic", "aic"))
    return pd.Series(sureness(bic.to_numpy(), aic.to_numpy()) if len(rows) else [], bic.index, float)


def in_order(fits: SubjectsRecord) -> pd.DataFrame:
    """The table of trials, in the order that each person met them."""
    return fits.trials.sort_values("trial_number", kind="stable")


def chance_of(fits: SubjectsRecord) -> float | None:
    """The accuracy of guessing."""
    return 1 / fits.categories if fits.categories else None


def standings(fits: SubjectsRecord) -> pd.DataFrame:
    """By participant: their best model by BIC, its lead and weight, their accuracy, and if that is chance's.

    They are `undecided` unless that weight is SURE.
    Someone is at chance if neither all their answers nor the last quarter beat it. A model can still fit
    them best, by their viewing or by luck.
    """
    ranked = fits.table.dropna(subset="bic").sort_values("bic", kind="stable")
    ranked = ranked[(ranked["answers"] >= FEW_TRIALS) & ~ranked["subject"].isin(AcrossPeople(fits).unclear)]
    place = ranked.groupby("subject").cumcount()
    first, second = (ranked[place == i].set_index("subject") for i in (0, 1))
    people = fits.table.drop_duplicates("subject").set_index("subject")[["condition", "answers"]]
    trials = in_order(fits).drop_duplicates(["subject", "condition", "trial_number"]).dropna(subset="correct")
    own = trials.groupby(["subject", "condition"])["correct"]
    late, chance = trials[own.cumcount() >= 0.75 * own.transform("size")], chance_of(fits)
    at_chance = pd.Series(chance is not None, trials["subject"].unique())
    for some in (trials, late) if chance else ():
        counts = some.groupby("subject")["correct"].agg(["sum", "size"]).astype(int)
        beats = counts.index[bdtrc(counts["sum"] - 1, counts["size"], chance or 0) < BY_LUCK]
        at_chance[beats] = False
    weight = _weights(ranked)
    return people.assign(
        best=first["model"],
        lead=second["bic"] - first["bic"],
        weight=weight,
        undecided=people.index.isin(weight.index[weight < SURE]),
        accuracy=trials.groupby("subject")["correct"].mean(),
        at_chance=people.index.isin(at_chance.index[at_chance]) & (people["answers"] >= FEW_TRIALS),
    )


def has_learned(people: pd.DataFrame) -> "pd.Series[bool]":
    """From `standings`. That is unknown of someone who gave no answers that were right or wrong."""
    return people["accuracy"].notna() & ~people["at_chance"]
