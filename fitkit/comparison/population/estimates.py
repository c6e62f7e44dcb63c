"""A fitted population in the parameters' own units, with intervals, and the tests of its effects."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import fdtrc, ndtr, ndtri, stdtr, stdtrit

from fitkit.arrays import Array, holm
from fitkit.fitting.population.distribution import Distribution
from fitkit.fitting.population.fit import PopulationFit
from fitkit.fitting.population.problem import PopulationProblem, Regression

ALIKE = 0.7  # the correlation beyond which two effects cannot be told apart
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Estimates:
    problem: PopulationProblem
    fit: PopulationFit

    @cached_property
    def covariance(self) -> Array:
        """Of the vector: its sampling error, and the Monte Carlo error that the search left in it."""
        slopes = self.problem.distribution.slopes(self.fit.vector, self.fit.moments)
        sampling = np.linalg.inv(slopes.definite)
        return np.asarray(
            sampling + self.fit.scatter * sampling @ (slopes.complete - slopes.definite) @ sampling
        )

    def _freedom(self, parameter: int) -> int:
        distribution = self.problem.distribution
        return max(
            int(distribution.has[:, parameter].sum() - 1 - (distribution.affected == parameter).sum()), 1
        )

    def _interval(self, parameter: int, weights: Array) -> Array:
        """A weighted sum of the vector, and the ends of its 95% interval."""
        margin = stdtrit(self._freedom(parameter), 0.975) * np.sqrt(weights @ self.covariance @ weights)
        return np.asarray(weights @ self.fit.vector + margin * np.array([0, -1, 1]))

    def _values(self, parameter: int, z: Array, *names: str) -> Row:
        return dict(zip(names, self.problem.free[parameter].at_each(ndtr(z)).tolist(), strict=True))

    def parameters(self) -> Iterator[Row]:
        """For a person whose predictors are average. `p10` and `p90` say how far such people differ."""
        vector = self.fit.vector
        for j, (p, sd) in enumerate(
            zip(self.problem.free, self.problem.distribution.sds(vector), strict=True)
        ):
            median = self._values(j, self._interval(j, np.eye(len(vector))[j]), "median", "low", "high")
            spread = self._values(j, vector[j] + sd * ndtri([0.1, 0.9]), "p10", "p90")
            yield {"parameter": p.name, **median, **spread, "z_mean": vector[j], "z_sd": sd}

    def _places(self, regression: Regression) -> Array:
        """Where its coefficients stand in the vector."""
        distribution = self.problem.distribution
        return 2 * len(self.problem.free) + np.flatnonzero(distribution.affected == regression.parameter)

    def effects(self) -> list[Row]:
        """On the z scale, for one unit of the predictor. Those that only `all` named get Holm's
        correction."""
        rows, vector, tried = [], self.fit.vector, list[bool]()
        for regression in self.problem.regressions:
            j, tried = regression.parameter, tried + regression.tried
            for place, column in zip(self._places(regression), regression.regressors.columns, strict=True):
                estimate, low, high = self._interval(j, np.eye(len(vector))[place]) / column.values.std()
                p = 2 * stdtr(self._freedom(j), -abs(vector[place]) / np.sqrt(self.covariance[place, place]))
                names = {
                    "parameter": self.problem.free[j].name,
                    "predictor": column.predictor,
                    "level": column.level,
                }
                rows.append(
                    names | {"estimate": estimate, "low": low, "high": high, "p": p, "p_uncorrected": p}
                )
        family = [row for row, own in zip(rows, tried, strict=True) if own]
        for row, p in zip(family, holm(np.array([row["p"] for row in family])), strict=True):
            row["p"] = p
        return [row | more for row, more in zip(rows, self._rivals(), strict=True)]

    def _rivals(self) -> Iterator[Row]:
        """For each effect, the parameters that could carry it instead, and the p-value of all of them at
        once.

        Were a rival given the same predictor, the two estimates would be strongly correlated.
        """
        problem, vector, count = self.problem, self.fit.vector, len(self.problem.free)
        given, wider = (
            [(j, x.values) for j, x in problem.effects],
            dict[tuple[str, str], tuple[list[int], Array]](),
        )
        for place, (j, column) in enumerate(problem.effects, 2 * count):
            same = {k: i for i, (k, x) in enumerate(problem.effects, 2 * count) if x[:2] == column[:2]}
            if column[:2] not in wider:
                others = [
                    k for k in range(count) if k not in same and np.ptp(column.values[problem.has[:, k]])
                ]
                distribution = Distribution.of(problem.has, given + [(k, column.values) for k in others])
                wider[column[:2]] = (
                    others,
                    distribution.slopes(np.append(vector, [0] * len(others)), self.fit.moments).definite,
                )
            (others, information), rivals = wider[column[:2]], []
            for k, i in (same | {k: i for i, k in enumerate(others, len(vector))}).items():
                kept = sorted({*range(len(vector)), i})
                covariance, own = np.linalg.inv(information[np.ix_(kept, kept)]), kept.index(i)
                if (
                    k != j
                    and covariance[place, own] ** 2
                    > ALIKE**2 * covariance[place, place] * covariance[own, own]
                ):
                    rivals.append(k)
            yield {"like": ", ".join(problem.free[k].name for k in sorted(rivals))}

    def joint_tests(self) -> Iterator[Row]:
        """For each predictor with several coefficients, Wald's test that all are 0, even if they trade."""
        effects, first = self.problem.effects, 2 * len(self.problem.free)
        for predictor in dict.fromkeys(x.predictor for _, x in effects):
            own = [i for i, (_, x) in enumerate(effects, first) if x.predictor == predictor]
            if len(own) > 1:
                values, freedom = self.fit.vector[own], self._freedom(effects[own[0] - first][0])
                f = values @ np.linalg.solve(self.covariance[np.ix_(own, own)], values) / len(own)
                yield {"predictor": predictor, "coefficients": len(own), "p": fdtrc(len(own), freedom, f)}

    def medians(self) -> Iterator[Row]:
        """A parameter's median in each group, or at ±1 SD of a covariate, with all else at its average."""
        for regression in self.problem.regressions:
            j, values = regression.parameter, np.array([x.values for x in regression.regressors.columns])
            for predictor, cases in regression.regressors.cases.items():
                for case, means in cases.items():
                    weights = np.eye(len(self.fit.vector))[j]
                    weights[self._places(regression)] = (means - values.mean(axis=1)) / values.std(axis=1)
                    names = {"parameter": self.problem.free[j].name, "predictor": predictor, "at": case}
                    yield names | self._values(j, self._interval(j, weights), "median", "low", "high")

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
