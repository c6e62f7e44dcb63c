"""What people did: how their errors go with the predictors, with no model of learning.

It is least squares on each person's share of errors in each condition, with the condition held equal.
Standard errors are clustered by person. Bell and McCaffrey's (2002) correction and degrees of freedom make
them hold for small groups and unequal spreads, as Welch's do for two groups. A covariate between people has
the ordinary standard error, as a correlation does, since the other would rest on its few most extreme people.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr, stdtrit

from fitkit.analyses.population.formula_language import label_of
from fitkit.analyses.population.formulas import (
    Column,
    Predictor,
    Regressors,
    copied_from,
    read_formulas,
    regressors,
)
from fitkit.analyses.population.predictors import conditions_of, predictors_of, rows_in
from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.errors import InputError
from fitkit.measures.individuals import Individuals
from fitkit.measures.parts.error import share_of_errors
from fitkit.measures.people import People

COLUMNS = "predictor level contrast estimate low high p case reference share reference_share as_observed"


class Behaviour(NamedTuple):
    contrasts: pd.DataFrame  # a `share` of errors is the regression's, which may be `as_observed` in its case
    p: dict[str, float]  # for each predictor, that of all its coefficients together
    of_tasks: list[str]  # the predictors that go with different tasks, so that errors may differ anyway


def errors_by(texts: Sequence[str], people: People) -> tuple[pd.DataFrame, list[str]]:
    """The contrasts of formulas such as `error ~ age`, and what to say of the people who are left out."""
    formulas, individuals = read_formulas(texts), people.individuals
    if any(x.parameters != ["error"] for x in formulas):
        raise InputError(
            "Here --effect is about errors, as in 'error ~ age'. For a parameter, use --population."
        )
    if not individuals:
        raise InputError("--effect needs each person's data, and this source has only the group's figures.")
    if np.isnan(share_of_errors(individuals)).all():
        raise InputError("--effect is about errors in training, and nobody gave any answers there.")
    predictors, warnings = predictors_of(individuals.experiment.dataset, formulas, "--effect")
    return behaviour_of(
        individuals, predictors, regressors([x.terms for x in formulas], predictors)
    ).contrasts, warnings


def behaviour_of(people: Individuals, predictors: pd.DataFrame, terms: Regressors) -> Behaviour:
    data, errors = people.experiment.dataset, share_of_errors(people)
    row = rows_in(predictors, data.subjects, conditions_of(data))
    counted = (row >= 0) & np.isfinite(errors)
    row, condition = row[counted], data.condition[counted]
    if not terms.columns or not counted.any():  # as where people only watched the training
        return Behaviour(
            pd.DataFrame(columns=COLUMNS.split()), {x.name: np.nan for x in terms.predictors}, []
        )

    columns, table = [x._replace(values=x.values[row]) for x in terms.columns], predictors.iloc[row]
    design = np.column_stack(
        [np.ones(len(row)), *(x.values for x in columns), _conditions(columns, condition)]
    )
    is_grouping = [
        len(set(x.values)) <= 4 for x in columns
    ]  # as a column of groups is, or of their interaction
    grouping = [x.values for x, groups in zip(columns, is_grouping, strict=True) if groups and x.is_between]
    clustered, ordinary = _least_squares(errors[counted], design, table.index, grouping)
    rows, tests = [], {}
    for predictor in terms.predictors:
        fit = (
            ordinary
            if all(columns[i].is_between and not is_grouping[i] for i in predictor.columns)
            else clustered
        )
        at = {
            label: np.r_[1, case[row].mean(axis=0), design[:, 1 + len(columns) :].mean(axis=0)]
            for label, case in predictor.cases.items()
        }
        for level, words, signs in predictor.contrasts:
            weights = np.sum([sign * at[label] for label, sign in signs.items()], axis=0)
            rows.append([predictor.name, level, words, *fit.t_test(weights)])
            if len(signs) == 2:
                shares = [at[label] @ fit.coefficients for label in signs]
                labels = table[sorted(predictor.variables)[0]].map(label_of).to_numpy()
                seen = [errors[counted][labels == x].mean() if x in labels else np.nan for x in signs]
                rows[-1] += [*signs, *shares, np.allclose(shares, seen, rtol=0, atol=5e-4)]
            else:
                rows[-1] += ["", "", np.nan, np.nan, False]
        tests[predictor.name] = fit.f_test(np.eye(design.shape[1])[1 + np.array(predictor.columns)])
    of_tasks = [x.name for x in terms.predictors if _goes_with_tasks(x, table, condition, data)]
    return Behaviour(pd.DataFrame(rows, columns=COLUMNS.split()), tests, of_tasks)


def _conditions(columns: list[Column], condition: Array) -> Array:
    """Columns that hold the condition equal, as far as that leaves whole the predictors that go with it."""
    dummies = (condition[:, None] == np.unique(condition)) * 1.0
    nested = [x.values for x in columns if pd.Series(x.values).groupby(condition).nunique().max() == 1]
    explained = np.column_stack([np.ones(len(condition)), *nested])
    kept = list[Column]()
    for values in (dummies - explained @ np.linalg.lstsq(explained, dummies)[0]).round(9).T:
        own = Column("condition", "", values, is_between=False)
        kept += [own] if copied_from(own, columns + kept) is None else []
    return np.reshape([x.values for x in kept], (len(kept), len(condition))).T


class _Tests(NamedTuple):
    coefficients: Array
    covariance: Array
    freedom: Callable[[Array], float]  # of the variance of a weighted sum of the coefficients

    def t_test(self, weights: Array) -> tuple[Any, ...]:
        """The estimate, the ends of its 95% interval, and p. Without any scatter there are none of those."""
        estimate, error = weights @ self.coefficients, np.sqrt(weights @ self.covariance @ weights)
        freedom, error = self.freedom(weights), error if error > 1e-9 else np.nan
        margin = stdtrit(freedom, 0.975) * error
        return estimate, estimate - margin, estimate + margin, 2 * stdtr(freedom, -abs(estimate) / error)

    def f_test(self, weights: Array) -> float:
        """Wald's, with the fewest degrees of freedom that any row has."""
        estimates, covariance = weights @ self.coefficients, weights @ self.covariance @ weights.T
        if np.linalg.eigvalsh(covariance)[0] < 1e-18:
            return np.nan
        statistic = estimates @ np.linalg.solve(covariance, estimates) / len(weights)
        return float(fdtrc(len(weights), min(map(self.freedom, weights)), statistic))


def _least_squares(
    errors: Array, design: Array, subjects: pd.Index, grouping: list[Array]
) -> tuple[_Tests, _Tests]:
    """With the clustered standard errors, and with the ordinary ones for a covariate between people."""
    from statsmodels.regression.linear_model import OLS  # which is slow to import

    fit, person = OLS(errors, design).fit(), pd.factorize(subjects)[0]

    def by_person(values: Array) -> Array:
        return pd.DataFrame(values).groupby(person).sum().to_numpy()

    influence = design @ fit.normalized_cov_params  # of each row on the coefficients
    residuals, each = by_person(fit.resid)[:, 0] / np.bincount(person), by_person(influence)
    between = len(residuals) - np.linalg.matrix_rank(by_person(design) / np.bincount(person)[:, None])
    ordinary = _Tests(fit.params, each.T @ each * (residuals @ residuals) / between, lambda _: between)

    for own in pd.Series(person).groupby(person).indices.values():  # undo how far the fit shrank residuals
        kept, axes = np.linalg.eigh(np.eye(len(own)) - influence[own] @ design[own].T)
        influence[own] = axes * np.where(kept > 1e-9, kept, np.inf) ** -0.5 @ axes.T @ influence[own]

    scores, firsts = by_person(influence * fit.resid[:, None]), ~subjects.duplicated()
    group = np.unique(np.c_[design[:, 0], *grouping][firsts], axis=0, return_inverse=True)[1].ravel()

    def satterthwaite(weights: Array) -> float:
        """Each group of people has a variance of its own."""
        own = (influence @ weights)[:, None]
        fitted = by_person(design * own)
        products = np.diag(by_person(own**2)[:, 0]) - fitted @ fit.normalized_cov_params @ fitted.T
        seen, expected = (
            np.bincount(group, x)[group] for x in ((scores @ weights) ** 2, products.diagonal())
        )
        sds = np.sqrt((seen + 1e-30) / expected.clip(1e-30)) * (expected > 1e-12)
        products *= np.outer(sds, sds)
        return float(np.trace(products) ** 2 / np.square(products).sum())

    return _Tests(fit.params, scores.T @ scores, satterthwaite), ordinary


def _goes_with_tasks(predictor: Predictor, table: pd.DataFrame, condition: Array, data: Dataset) -> bool:
    """Whether one of its variables follows the condition, and the conditions teach different things."""
    if all(table[name].groupby(condition).nunique().max() > 1 for name in predictor.variables):
        return False
    lessons = data.sequences.lessons
    by_condition = lessons[["stimulus", "category"]].groupby(data.condition[lessons["learner"]])
    return len({frozenset(map(tuple, x.drop_duplicates().to_numpy())) for _, x in by_condition}) > 1
