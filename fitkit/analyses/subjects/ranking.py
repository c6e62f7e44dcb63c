"""Which model suits people, from the table of their fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.fitting.selection import Selection, select
from fitkit.fitting.verdict import SURE
from fitkit.likelihood.participant import FEW_TRIALS

BY_LUCK = 0.025  # the chance that a guesser passes either test of doing better than chance


@dataclass(frozen=True, eq=False)
class AcrossPeople:
    record: SubjectsRecord

    @cached_property
    def in_doubt(self) -> list[str]:
        """The people whose best model could be another, if its degenerate filter had more particles."""
        rows = self.record.table.dropna(subset="bic")
        behind = rows["bic"] - rows.groupby("subject")["bic"].transform("min")
        return list(rows["subject"][(behind > 0) & (behind < 2 * rows["loglik_doubt"])].unique())

    def wide(self, column: str) -> pd.DataFrame:
        """People by models, for those with enough trials whom every model could fit.

        A model that failed for most people is left out in place of them. The `in_doubt` are left out too.
        """
        rows = self.record.table[self.record.table["answers"] >= FEW_TRIALS]
        fitted = rows["loglik"].notna().groupby(rows["model"], sort=False).mean()
        wide = rows[~rows["subject"].isin(self.in_doubt)].pivot(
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
        return int((weights_of(self.wide("bic")).max(axis=1) < SURE).sum())

    @property
    def selection(self) -> pd.DataFrame:
        def wins(scores: pd.DataFrame) -> "pd.Series[float]":
            first = scores.le(scores.min(axis=1) + 1e-9, axis=0)
            return first.div(first.sum(axis=1), axis=0).sum()

        table = pd.DataFrame({name: self.wide(name).sum() for name in ("loglik", "aic", "bic")})
        table = table.assign(**{f"best_by_{name}": wins(self.wide(name)) for name in ("aic", "bic")})
        table["sure"] = (weights_of(self.wide("bic")) >= SURE).sum()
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


def weights_of(bics: pd.DataFrame) -> pd.DataFrame:
    """Each model's share of the evidence, for each person (Schwarz weights)."""
    likelihoods = bics.sub(bics.min(axis=1), axis=0).div(-2).apply(np.exp)
    return likelihoods.div(likelihoods.sum(axis=1), axis=0)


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
    ranked = ranked[(ranked["answers"] >= FEW_TRIALS) & ~ranked["subject"].isin(AcrossPeople(fits).in_doubt)]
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
    weight = weights_of(ranked.pivot(index="subject", columns="model", values="bic")).max(axis=1)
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
