"""What the data say of a fitted population, as tables in the parameters' own units."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.population.explanations import Hypothesis, joint_test
from fitkit.analyses.population.formulas import Contrast, Predictor
from fitkit.analyses.population.inference import Answers
from fitkit.analyses.population.posteriors import posteriors
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.profile import Interval
from fitkit.analyses.population.quantities import Combination
from fitkit.analyses.population.record import COLUMNS
from fitkit.analyses.population.store import Reweighted, Store
from fitkit.arrays import Array, holm
from fitkit.runs.record import Record, Table

Row = dict[str, Any]


class Estimates(Record):
    """`record.py` lists the columns."""

    parameters: Table
    combinations: Table
    joint_tests: Table
    explanations: Table
    effects: Table
    medians: Table
    posteriors: Table

    @classmethod
    def of(cls, **rows: Any) -> "Estimates":
        return cls(
            **{name: pd.DataFrame(rows.get(name, []), columns=x.split()) for name, x in COLUMNS.items()}
        )


def unprofiled(problem: PopulationProblem, vector: Array) -> Estimates:
    """Without a profile it is not known which values mean anything, so none is given."""
    return Estimates.of(parameters=_parameters(problem, vector, {}))


def estimates_from(problem: PopulationProblem, vector: Array, answers: Answers) -> Estimates:
    predictors = problem.regressors.predictors
    explanations = [row for x in predictors for row in _explanations(problem, x, answers)]

    def candidates(predictor: str, but: str = "") -> str:
        names = (x["parameter"] for x in explanations if x["predictor"] == predictor and not x["ruled_out"])
        return ", ".join(x for x in dict.fromkeys(names) if x != but)

    overall, effects, by_case = {}, [], []
    for (combination, i, case, words), interval in answers.intervals.items():
        if i is None:
            overall[combination] = interval
        elif case:
            by_case.append(
                _median(problem, combination, interval) | {"predictor": predictors[i].name, "at": case}
            )
        else:
            name, contrast = predictors[i].name, next(x for x in predictors[i].contrasts if x.words == words)
            row = _size(problem, combination, contrast, interval) | {
                "predictor": name,
                "p_uncorrected": interval.p,
            }
            effects.append(row | {"like": candidates(name, but=combination.name(problem.free))})
    top = Reweighted(Store(problem.distribution, [answers.large]), vector)
    return Estimates.of(
        parameters=_parameters(problem, vector, overall),
        combinations=[_median(problem, x, interval) for x, interval in overall.items() if x.parameters[1:]],
        joint_tests=[
            x | {"candidates": candidates(x["predictor"])} for x in joint_tests(problem, answers.nulls)
        ],
        explanations=explanations,
        effects=_corrected(effects),
        medians=by_case,
        posteriors=posteriors(problem, top, overall) if overall else [],
    )


def _corrected(rows: list[Row]) -> list[Row]:
    """With Holm's correction. A test that could not be made still counts, and has no p."""
    plain = np.array([x["p_uncorrected"] for x in rows], float)
    corrected = np.where(np.isnan(plain), np.nan, holm(np.nan_to_num(plain, nan=1)))
    return [row | {"p": p} for row, p in zip(rows, corrected, strict=True)]


def _ends(interval: Interval) -> Row:
    return {"low_end": interval.ends[0].kind, "high_end": interval.ends[1].kind}


def _median(problem: PopulationProblem, combination: Combination, interval: Interval) -> Row:
    median, low, high = combination.in_own_units(problem.free, interval.values)
    return {"parameter": combination.name(problem.free), "median": median, "low": low, "high": high} | _ends(
        interval
    )


def _size(
    problem: PopulationProblem, combination: Combination, contrast: Contrast, interval: Interval | None
) -> Row:
    is_log = problem.free[combination.parameters[0]].log
    row: Row = {"parameter": combination.name(problem.free), "scale": "log" if is_log else "linear"}
    row |= {"level": contrast.level, "contrast": contrast.words}
    if interval:
        row |= dict(zip(("estimate", "low", "high"), interval.values, strict=True)) | _ends(interval)
        row |= (
            zip(("ratio", "ratio_low", "ratio_high"), np.exp(interval.values), strict=True) if is_log else {}
        )
    return row


def _parameters(
    problem: PopulationProblem, vector: Array, medians: dict[Combination, Interval]
) -> Iterator[Row]:
    """`p10` and `p90` say how far people differ, with what the predictors add."""
    distribution = problem.distribution
    z = distribution.draw(vector, 50_000 // len(distribution.person), problem.people[0].rng("spread"))
    places = distribution.places(z)
    for j in np.flatnonzero(~distribution.is_unit).tolist():
        between, within = distribution.sds(vector)[:, j]
        row = {
            "parameter": problem.free[j].name,
            "z_mean": vector[j],
            "z_sd": between,
            "z_sd_within": within if distribution.within else np.nan,
        }
        if interval := medians.get(Combination((j,))):
            row |= _median(problem, Combination((j,)), interval)
            if not np.isnan(row["median"]):
                own = places[:, problem.has[distribution.person, j], j]
                row["p10"], row["p90"] = problem.free[j].at_each(np.quantile(own, [0.1, 0.9]))
        yield row


def joint_tests(problem: PopulationProblem, nulls: Mapping[str, Hypothesis]) -> list[Row]:
    rows = []
    for x in problem.regressors.predictors:
        p, p_errors, p_model = joint_test(problem, x, nulls.get(x.name))
        row = {"predictor": x.name, "coefficients": sum(map(len, problem.effects_of(x).values()))}
        rows.append(row | {"p_uncorrected": p, "p_errors": p_errors, "p_model": p_model})
    return _corrected(rows)


def _explanations(problem: PopulationProblem, predictor: Predictor, answers: Answers) -> Iterator[Row]:
    """The likeliest first."""
    found = answers.explanations.get(predictor.name, [])
    for carrier, point, is_ruled_out, sizes in sorted(
        found, key=lambda x: -x.point.height if x.point else np.inf
    ):
        row: Row = {"predictor": predictor.name, "ruled_out": is_ruled_out}
        if not point:
            row |= {"low_end": "failed", "high_end": "failed"}
        elif null := answers.nulls[predictor.name].point:
            row |= {"gain": point.height - null.height, "gain_se": np.linalg.norm(point.errors - null.errors)}
        for contrast, interval in zip_longest(predictor.contrasts, sizes):
            yield row | _size(problem, Combination((carrier,)), contrast, interval)
