"""The record of people's strategies. It holds all that its page shows."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr

from fitkit.analyses.strategies.bounds import STRATEGIES, Bound
from fitkit.arrays import Array
from fitkit.fitting.about import AboutData
from fitkit.fitting.verdict import SURE
from fitkit.report.wording import to_within
from fitkit.runs.record import Numbers, Packed, Record, RunRecord, Table

REPEATED = 0.9  # with a smaller share of distinct stimuli, marks for single answers would hide each other
BY_LUCK = 0.001  # how seldom a guesser may be said to be below chance
TABLES = "strategies", "strategies_counts", "strategies_tests", "strategies_recognition"


class Fitted(Record):
    """One person in one window."""

    subject: str
    condition: str
    window: int
    trials: tuple[int, int]  # the first and the last, from 1
    accuracy: float | None
    bound: Bound  # of the best strategy, on the scale that was fitted
    weights: Numbers  # these two are in the order of `STRATEGIES`
    loglik: Numbers
    stimuli: Packed
    answers: Packed

    @property
    def uncertain(self) -> bool:
        return bool(self.weights.max() < SURE)

    @cached_property
    def tallies(self) -> tuple[Array, Array, Array]:
        """The distinct stimuli, how often each was answered, and the second category's share of that."""
        distinct, which, counts = np.unique(self.stimuli, axis=0, return_inverse=True, return_counts=True)
        return distinct, counts, np.bincount(which.ravel(), self.answers) / counts


class StrategiesRecord(RunRecord):
    data: AboutData
    dimensions: list[str]
    categories: list[str]
    origin: Numbers  # in the user's units, a stimulus is origin + unit × its value as fitted
    unit: Numbers
    fits: list[Fitted]
    tests: Table
    recognition: Table
    corner: str | None  # the only category that a conjunction may define
    lapses: bool = False  # whether bounds had a rate of stray answers
    either_corner: bool = False  # whether conjunctions were charged for their eight forms
    tests_of_weights: bool = True  # false for tests of the counts of sure verdicts
    warnings: list[str]
    seed: int
    version: str

    def typed(self, points: Array) -> Array:
        return np.asarray(self.origin + self.unit * points)

    @cached_property
    def extent(self) -> Array:
        """(2, dimensions): the lowest and highest stimuli, as fitted."""
        stimuli = np.concatenate([x.stimuli for x in self.fits])
        return np.array([stimuli.min(axis=0), stimuli.max(axis=0)], float)

    @cached_property
    def stimuli_repeat(self) -> bool:
        return sum(len(x.tallies[0]) for x in self.fits) < REPEATED * sum(len(x.answers) for x in self.fits)

    @cached_property
    def steps(self) -> Array:
        """For each dimension, the smallest difference that is worth printing: a hundredth of its range."""
        return np.asarray(np.ptp(self.typed(self.extent), axis=0) / 100)

    @cached_property
    def scores(self) -> dict[tuple[str, str], tuple[int, int]]:
        """By subject and condition: their right answers, and all those in windows that have right answers."""
        scores: dict[tuple[str, str], tuple[int, int]] = {}
        for x in self.fits:
            if x.accuracy is not None:
                right, answers = scores.get((x.subject, x.condition), (0, 0))
                scores[x.subject, x.condition] = (
                    right + round(x.accuracy * len(x.answers)),
                    answers + len(x.answers),
                )
        return scores

    @cached_property
    def below_chance(self) -> set[tuple[str, str]]:
        """The subjects, each with their condition, who were wrong far too often to be guessing."""
        return {who for who, (right, answers) in self.scores.items() if bdtr(right, answers, 0.5) < BY_LUCK}

    def described(self, bound: Bound) -> dict[str, Any]:
        """In the user's units. A `rule` says it in words."""
        category = self.categories[bound.category]
        if bound.strategy == "guessing":
            return {"rule": "either category, at random"}
        if bound.strategy == "biased-guessing":
            return {
                "rule": f"{category} on {bound.probability:.0%} of trials",
                "category": category,
                "probability": bound.probability,
            }
        weights = np.array(bound.weights) / self.unit
        criteria = bound.criteria + weights @ self.origin
        facts = {"category": category, "noise": bound.noise, "lapse": bound.lapse}
        if bound.strategy == "linear" and weights.all():
            (across, up), (first, second) = weights[0], self.dimensions
            slope, intercept, side = -across / up, criteria[0] / up, "above" if up > 0 else "below"
            farthest = np.abs(self.typed(self.extent)[:, 0]).max()
            line = f"{to_within(slope, self.steps[1] / farthest)} × {first} {'−' if intercept < 0 else '+'} "
            line += to_within(abs(intercept), self.steps[1])
            return {
                "rule": f"{category} if {second} is {side} {line}",
                "slope": slope,
                "intercept": intercept,
                "side": side,
            } | facts
        used = [(self.dimensions[i], weights[plane, i], criteria[plane]) for plane, i in np.argwhere(weights)]
        limits, sides = {x: c / w for x, w, c in used}, {x: "above" if w > 0 else "below" for x, w, _ in used}
        steps = dict(zip(self.dimensions, self.steps, strict=True))
        words = " and ".join(f"{x} is {sides[x]} {to_within(limits[x], steps[x])}" for x in limits)
        return {"rule": f"{category} if {words}", "criteria": limits, "sides": sides} | facts

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                **x.model_dump(include={"subject", "condition", "window", "accuracy"}),
                "first_trial": x.trials[0],
                "last_trial": x.trials[1],
                "answers": len(x.answers),
                "strategy": x.bound.strategy,
                "uncertain": x.uncertain,
                "below_chance": (x.subject, x.condition) in self.below_chance,
                "weights": dict(zip(STRATEGIES, x.weights.tolist(), strict=True)),
                "log_likelihoods": dict(zip(STRATEGIES, x.loglik.tolist(), strict=True)),
                "bound": self.described(x.bound),
            }
            for x in self.fits
        ]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each person and window, with a column for each strategy's weight."""
        rows = []
        for row in self.rows:
            weights, bound, _ = (row.pop(x) for x in ("weights", "bound", "log_likelihoods"))
            limits = {
                f"criterion_{name}": bound.get("criteria", {}).get(name, np.nan) for name in self.dimensions
            }
            rows.append(
                row
                | weights
                | {"rule": bound["rule"]}
                | limits
                | {x: bound.get(x, np.nan) for x in ("slope", "intercept", "noise", "lapse")}
            )
        return pd.DataFrame(rows).astype({"accuracy": float})

    @property
    def counts(self) -> pd.DataFrame:
        """By condition, window and strategy: the people for whom it is `best`, those of them who are `sure`,
        and the sum of everyone's `weight`."""
        rows = [
            (
                *where,
                len(own),
                name,
                (best := own["strategy"] == name).sum(),
                (best & ~own["uncertain"]).sum(),
                own[name].sum(),
            )
            for where, own in self.table.groupby(["condition", "window"], sort=False)
            for name in STRATEGIES
        ]
        table = pd.DataFrame(
            rows, columns=["condition", "window", "people", "strategy", "best", "sure", "weight"]
        )
        return table.sort_values(["condition", "window"], kind="stable", ignore_index=True)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        every = self.table, self.counts, self.tests, self.recognition
        return {name: x.copy() for name, x in zip(TABLES, every, strict=True) if len(x)}
