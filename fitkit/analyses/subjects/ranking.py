"""Which model suits people, from the table of their fits."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from scipy.special import bdtrc

from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.fitting.selection import Selection, select
from fitkit.likelihood.participant import FEW_TRIALS

BY_LUCK = 0.025  # the chance that a guesser passes either test of doing better than chance


@dataclass(frozen=True, eq=False)
class AcrossPeople:
    record: SubjectsRecord

    @cached_property
    def undecided(self) -> list[str]:
        """The people whose best model could be another, if its degenerate filter had more particles."""
        rows = self.record.table.dropna(subset="bic")
        behind = rows["bic"] - rows.groupby("subject")["bic"].transform("min")
        return list(rows["subject"][(behind > 0) & (behind < 2 * rows["loglik_doubt"])].unique())

    def wide(self, column: str) -> pd.DataFrame:
        """People by models, for those with enough trials whom every model could fit.

        A model that failed for most people is left out in place of them. The `undecided` are left out too.
        """
        rows = self.record.table[self.record.table["answers"] >= FEW_TRIALS]
        fitted = rows["loglik"].notna().groupby(rows["model"], sort=False).mean()
        wide = rows[~rows["subject"].isin(self.undecided)].pivot(
            index="subject", columns="model", values=column
        )
        return wide[fitted.index[fitted > 0.5]].dropna()

    @cached_property
    def selections(self) -> dict[str, Selection]:
        tables = {name: self.wide(name) for name in ("bic", "aic")}
        return {name: select(-table.to_numpy() / 2) for name, table in tables.items() if table.size}

    @property
    def selection(self) -> pd.DataFrame:
        def wins(scores: pd.DataFrame) -> "pd.Series[float]":
            first = scores.le(scores.min(axis=1) + 1e-9, axis=0)
            return first.div(first.sum(axis=1), axis=0).sum()

        table = pd.DataFrame({name: self.wide(name).sum() for name in ("loglik", "aic", "bic")})
        table = table.assign(**{f"best_by_{name}": wins(self.wide(name)) for name in ("aic", "bic")})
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


def in_order(fits: SubjectsRecord) -> pd.DataFrame:
    """The table of trials, in the order that each person met them."""
    return fits.trials.sort_values("trial_number", kind="stable")


def chance_of(fits: SubjectsRecord) -> float | None:
    """The accuracy of guessing."""
    return 1 / fits.categories if fits.categories else None


def standings(fits: SubjectsRecord) -> pd.DataFrame:
    """By participant: their best model by BIC, its lead, their accuracy, and whether that is only chance's.

    Someone is at chance if neither all their answers nor the last quarter beat it. A model can still fit
    them best, by their viewing or by luck.
    """
    ranked = fits.table.dropna(subset="bic").sort_values("bic", kind="stable")
    ranked = ranked[(ranked["answers"] >= FEW_TRIALS) & ~ranked["subject"].isin(AcrossPeople(fits).undecided)]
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
    return people.assign(
        best=first["model"],
        lead=second["bic"] - first["bic"],
        accuracy=trials.groupby("subject")["correct"].mean(),
        at_chance=people.index.isin(at_chance.index[at_chance]) & (people["answers"] >= FEW_TRIALS),
    )
