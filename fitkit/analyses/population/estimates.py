"""A fitted population in the parameters' own units, with intervals, and the tests of its effects."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr, ndtri, stdtr, stdtrit

from fitkit.analyses.population.distribution import Derivatives
from fitkit.analyses.population.fit import PopulationFit
from fitkit.analyses.population.formulas import Column
from fitkit.analyses.population.problem import PopulationProblem, Regression
from fitkit.arrays import Array, holm

ALIKE = 0.7  # the correlation beyond which two effects cannot be told apart
Row = dict[str, Any]


class Solution(NamedTuple):
    """A population's vector, which ends with these effects, and its covariance."""

    effects: list[tuple[int, Column]]
    vector: Array
    covariance: Array

    def place(self, parameter: int, column: Column) -> int:
        """Counted from the end."""
        return [(j, *x[:2]) for j, x in self.effects].index((parameter, *column[:2])) - len(self.effects)


@dataclass(frozen=True, eq=False)
class Estimates:
    problem: PopulationProblem
    fit: PopulationFit

    @cached_property
    def _fitted(self) -> Solution:
        derivatives = self.problem.distribution.derivatives(self.fit.vector, self.fit.moments)
        return Solution(
            self.problem.effects, self.fit.vector, derivatives.covariance(self.fit.gradient_variance)
        )

    def _of_means(self, more: list[tuple[int, Column]]) -> tuple[Derivatives, Array]:
        """The derivatives in the intercepts and effects, with some more effects at 0; and their places."""
        vector, count = np.append(self.fit.vector, [0] * len(more)), len(self.problem.free)
        places = np.r_[:count, 2 * count : len(vector)]
        return self.problem.widened(more).derivatives(vector, self.fit.moments).of_only(places), places

    def _tried(self, regression: Regression) -> Solution:
        """One Newton step from no effect, which makes Rao's score test.

        Fitting every parameter's effect at once would let those that trade hide one another.
        """
        derivatives, places = self._of_means(more := [(regression.parameter, x) for x in regression.new])
        vector = np.append(self.fit.vector, [0] * len(more))
        vector[places] += (
            np.linalg.inv(derivatives.definite_information)[:, -len(more) :]
            @ derivatives.gradient[-len(more) :]
        )
        covariance = np.zeros((len(vector), len(vector)))
        covariance[np.ix_(places, places)] = derivatives.covariance(derivatives.gradient_variance)
        return Solution([*self.problem.effects, *more], vector, covariance)

    @cached_property
    def _tests(self) -> list[tuple[Regression, Solution]]:
        problem = self.problem
        return [(x, self._fitted) for x in problem.regressions] + [(x, self._tried(x)) for x in problem.tried]

    def _freedom(self, parameter: int, solution: Solution) -> int:
        return max(
            int(self.problem.has[:, parameter].sum()) - 1 - sum(j == parameter for j, _ in solution.effects),
            1,
        )

    def _interval(self, parameter: int, solution: Solution, weights: Array) -> Array:
        """A weighted sum of the vector, and the ends of its 95% interval."""
        margin = stdtrit(self._freedom(parameter, solution), 0.975) * np.sqrt(
            weights @ solution.covariance @ weights
        )
        return np.asarray(weights @ solution.vector + margin * np.array([0, -1, 1]))

    def _values(self, parameter: int, z: Array, *names: str) -> Row:
        return dict(zip(names, self.problem.free[parameter].at_each(ndtr(z)).tolist(), strict=True))

    def parameters(self) -> Iterator[Row]:
        """For a person whose predictors are average. `p10` and `p90` say how far such people differ."""
        vector = self.fit.vector
        for j, (p, sd) in enumerate(
            zip(self.problem.free, self.problem.distribution.sds(vector), strict=True)
        ):
            median = self._values(
                j, self._interval(j, self._fitted, np.eye(len(vector))[j]), "median", "low", "high"
            )
            spread = self._values(j, vector[j] + sd * ndtri([0.1, 0.9]), "p10", "p90")
            yield {"parameter": p.name, **median, **spread, "z_mean": vector[j], "z_sd": sd}

    def effects(self) -> list[Row]:
        """On the z scale, for one unit of the predictor. All together get Holm's correction."""
        rows = []
        for (j, _, columns), solution in self._tests:
            _, vector, covariance = solution
            for column in columns:
                place = solution.place(j, column)
                estimate, low, high = (
                    self._interval(j, solution, np.eye(len(vector))[place]) / column.values.std()
                )
                p = 2 * stdtr(
                    self._freedom(j, solution), -abs(vector[place]) / np.sqrt(covariance[place, place])
                )
                row: Row = {
                    "parameter": self.problem.free[j].name,
                    "predictor": column.predictor,
                    "level": column.level,
                }
                row |= {"estimate": estimate, "low": low, "high": high, "p": p, "p_uncorrected": p}
                rows.append(row | {"like": self._rivals(j, column), "fitted": solution is self._fitted})
        for row, p in zip(rows, holm(np.array([row["p"] for row in rows])), strict=True):
            row["p"] = p
        return rows

    def _rivals(self, parameter: int, column: Column) -> str:
        """The parameters that could carry an effect instead: given it too, their estimates would
        correlate."""
        problem, rivals = self.problem, []
        able = [k for k in range(len(problem.free)) if np.ptp(column.values[problem.has[:, k]])]
        more = [
            (k, column) for k in able if (k, *column[:2]) not in [(j, *x[:2]) for j, x in problem.effects]
        ]
        information = self._of_means(more)[0].definite_information
        every, base = (
            Solution([*problem.effects, *more], np.empty(0), information),
            len(information) - len(more),
        )
        for k in set(able) - {parameter}:
            pair = [every.place(j, column) % len(information) for j in (parameter, k)]
            kept = sorted({*range(base), *pair})
            own = [kept.index(i) for i in pair]
            (one, shared), (_, other) = np.linalg.inv(information[np.ix_(kept, kept)])[np.ix_(own, own)]
            rivals += [problem.free[k].name] * bool(shared**2 > ALIKE**2 * one * other)
        return ", ".join(rivals)

    def joint_tests(self) -> Iterator[Row]:
        """For each predictor with several fitted coefficients, Wald's test that all are 0."""
        effects, vector, covariance = self._fitted
        for predictor in dict.fromkeys(x.predictor for _, x in effects):
            own = [self._fitted.place(j, x) for j, x in effects if x.predictor == predictor]
            if len(own) > 1:
                f = vector[own] @ np.linalg.solve(covariance[np.ix_(own, own)], vector[own]) / len(own)
                p = fdtrc(len(own), self._freedom(effects[own[0]][0], self._fitted), f)
                yield {"predictor": predictor, "coefficients": len(own), "p": p}

    def medians(self) -> Iterator[Row]:
        """A parameter's median in each group, or at ±1 SD of a covariate, with all else at its average."""
        for (j, (columns, cases), new), solution in self._tests:
            values, places = np.array([x.values for x in columns]), [solution.place(j, x) for x in columns]
            for predictor in dict.fromkeys(x.predictor for x in new):
                for case, means in cases[predictor].items():
                    weights = np.eye(len(solution.vector))[j]
                    weights[places] = (means - values.mean(axis=1)) / values.std(axis=1)
                    names = {"parameter": self.problem.free[j].name, "predictor": predictor, "at": case}
                    yield names | self._values(
                        j, self._interval(j, solution, weights), "median", "low", "high"
                    )

    def posteriors(self) -> Iterator[Row]:
        """Each person's values: that at the posterior mean of its place in the range, and a 95% interval."""
        for person, places in zip(self.problem.people, self.fit.places, strict=True):
            who = {"subject": person.person.name, "condition": " + ".join(person.person.design.conditions)}
            for p, own in zip(person.space.free, places.T, strict=True):
                yield (
                    who
                    | {"parameter": p.name}
                    | dict(zip(("mean", "low", "high"), p.at_each(own), strict=True))
                )
