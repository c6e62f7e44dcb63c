"""From formulas such as `lambda_w ~ age_group + memory` to columns of numbers, one value for each person."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy

from fitkit.analyses.population.formula_language import ENVIRONMENT, columns_in, parsed, title_of
from fitkit.analyses.population.record import DEGREE
from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.doubts import Doubt
from fitkit.data.trials.traits import trait
from fitkit.errors import InputError, in_words, unknown

ALL, CONDITION = "all", "condition"
FEWEST_EACH = 3  # people for each coefficient
FAR_OUT = 3  # times the range of all other values: a covariate beyond that would decide its effect alone


class Formula(NamedTuple):
    parameters: list[str]
    terms: str  # what follows the ~


class Column(NamedTuple):
    """What one coefficient multiplies."""

    predictor: str
    level: str  # the group that it sets against the first, or empty for a covariate
    values: Array


class Regressors(NamedTuple):
    columns: list[Column]
    # For each predictor, each case to report: the columns' means if everyone were in that group, say.
    cases: dict[str, dict[str, Array]]


def read_formulas(texts: Sequence[str]) -> list[Formula]:
    formulas = []
    for text in texts:
        left, _, terms = (part.strip() for part in text.partition("~"))
        if not (left and terms) or "~" in terms or "|" in terms:
            raise InputError(
                f"Cannot read --effect {text}. Write a parameter, then ~, then its predictors, all in "
                "quotes: 'lambda_w ~ age_group + memory'. Every person has their own parameters already, "
                "so there "
                "is no need for (1 | subject)."
            )
        formulas.append(Formula([name.strip() for name in re.split("[+,]", left)], terms))
    return formulas


def predictors_in(formulas: Iterable[str], headers: Iterable[str]) -> list[str]:
    """The columns that the right-hand sides of some formulas name."""
    headers = list(headers)
    factors = (x for terms in formulas for term in parsed(terms, headers).rhs_termlist for x in term.factors)
    return list(dict.fromkeys(name for factor in factors for name in columns_in(factor.code)))


def predictor_table(data: Dataset, names: Iterable[str]) -> pd.DataFrame:
    """A row for each subject, and a column for each predictor, with NaN for a missing value."""
    assert data.traits
    traits, subjects, table = data.traits, list(dict.fromkeys(data.subjects)), {}
    condition = data.study.columns.condition or CONDITION
    for name in names:
        header = condition if name.casefold() == CONDITION else name
        if header not in traits:
            constant = [traits.headers[key] for key in traits.columns]
            raise InputError(
                f"--effect: {unknown('column', name, constant)} A predictor must be a column of the trials, "
                "or of [data] participant_table, that is constant for a person."
            )
        groups = traits.key(header) == traits.key(condition)
        table[name] = trait(data, header, groups).set_axis(subjects)
        if table[name].isna().all():
            raise InputError(f"--effect: nobody has a value of {name}.")
        if "lone-predictor-value" not in data.study.data.accept:
            _doubt_lone_value(name, table[name].dropna())
    return pd.DataFrame(table, index=subjects)


def _doubt_lone_value(name: str, values: pd.Series) -> None:
    """A mistyped group, or a mark such as -999, would give one person an effect of their own."""
    counts = values.value_counts()
    if values.dtype.kind != "f":
        lone = list(counts.index[counts == 1]) if counts.max() >= FEWEST_EACH else []
        what = "and for nobody else. If that is a slip, correct it"
    else:
        extremes = (values.min(), values.max()) if len(counts) > FEWEST_EACH else ()
        others = {x: values[values != x] for x in extremes}
        lone = [x for x, rest in others.items() if (rest - x).abs().min() > FAR_OUT * np.ptp(rest)]
        what = "far from everyone else's. If that marks a missing value, list it under [data] missing"
    if lone:
        label = lone[0] if isinstance(lone[0], str) else f"{lone[0]:g}"
        raise Doubt(
            "lone-predictor-value",
            f"--effect: {name} is '{label}' for subject {values.index[values == lone[0]][0]}, {what}. "
            'To go on as it is, say so: [data] accept = ["lone-predictor-value"].',
        )


@np.errstate(all="ignore")
def regressors(terms: str, table: pd.DataFrame) -> Regressors:
    """`table` has no missing values."""
    names = predictors_in([terms], map(str, table))
    description = parsed(terms, list(map(str, table)))
    if not names or patsy.INTERCEPT not in description.rhs_termlist:
        raise InputError(f"--effect: '{terms}' must name a predictor, and must keep its intercept.")
    for name in names:
        if table[name].nunique() < 2:
            raise InputError(
                f"--effect: {name} is {table[name].iloc[0]} for everyone, so it can have no effect."
            )
    try:
        matrix = patsy.dmatrix(description, table, eval_env=ENVIRONMENT, NA_action="raise")
    except (patsy.PatsyError, ValueError, TypeError) as error:
        cause = str(error.__cause__ or getattr(error, "message", error))
        raise InputError(f"--effect: cannot work out '{terms}': {cause}.") from None
    design, columns, cases = matrix.design_info, [], dict[str, dict[str, Array]]()
    means = np.asarray(matrix).mean(axis=0)
    centred = _with_centred_interactions(matrix, means)
    for term, span in list(design.term_slices.items())[1:]:
        predictor = ":".join(title_of(factor.code) for factor in term.factors)
        for title, values in zip(design.column_names[span], centred.T[span], strict=True):
            columns.append(Column(predictor, _level_in(title, term, design), values))
        named = {level for column in columns for level in column.level.split(":")}
        grouped = {
            x
            for f in term.factors
            for x in columns_in(f.code)
            if design.factor_infos[f].type == "categorical"
        }
        own = list(dict.fromkeys(x for factor in term.factors for x in columns_in(factor.code)))
        cases[predictor] = {}
        for case in product(*(_values_to_show(table[x], x in grouped, named).items() for x in own)):
            everyone = table.assign(**dict(zip(own, (value for _, value in case), strict=True)))
            built = patsy.build_design_matrices([design], everyone, NA_action=patsy.NAAction(NA_types=[]))[0]
            cases[predictor][", ".join(label for label, _ in case)] = _with_centred_interactions(
                built, means
            ).mean(axis=0)[1:]
    _check(columns, len(table))
    return Regressors(columns, cases)


def _with_centred_interactions(matrix: Any, means: Array) -> Array:
    """Patsy's matrix, with each interaction as a product of columns less their `means`.

    The model is the same. But a main effect is then that at the average of the other predictors, where its
    medians are quoted, and not that at an age of 0, say. It takes every lower term to keep the model the
    same.
    """
    values, slices = np.array(matrix), matrix.design_info.term_slices
    by_factors = {frozenset(term.factors): span for term, span in slices.items()}
    deviations = values - means
    for term, span in slices.items():
        lower = (
            frozenset(x) for size in range(1, len(term.factors)) for x in combinations(term.factors, size)
        )
        if len(term.factors) > 1 and all(x in by_factors for x in lower):
            # Patsy lets the first factor's column change fastest.
            mains = [deviations[:, by_factors[frozenset([factor])]].T for factor in reversed(term.factors)]
            values[:, span] = np.transpose([np.prod(x, axis=0) for x in product(*mains)])
    return values


def _level_in(title: str, term: Any, design: Any) -> str:
    """From patsy's title for a column, such as `site[T.north]:poly(age, 2)[0]`."""
    levels = []
    for factor in term.factors:
        found = re.search(re.escape(factor.name()) + r"\[(?:T\.)?(.*?)\](?=:|$)", title)
        if found and design.factor_infos[factor].type == "categorical":
            levels.append(found[1].removesuffix(".0"))
        elif found:
            levels.append(f"{DEGREE} {int(found[1]) + 1}")
    return ":".join(levels)


def _values_to_show(values: pd.Series, grouped: bool, named: set[str]) -> dict[str, Any]:
    """By their labels. The group that the others are set against has no coefficient, and comes first."""
    if grouped or values.nunique() == 2:
        groups = {x if isinstance(x, str) else f"{x:g}": x for x in sorted(values.unique())}
        return {label: groups[label] for label in sorted(groups, key=lambda label: label in named)}
    low, high = values.mean() - values.std(), values.mean() + values.std()
    if low < values.min() or high > values.max():  # as for a skewed score, where nobody has such a value
        low, high = values.quantile([0.16, 0.84])
        return {f"the 16th percentile ({low:.4g})": low, f"the 84th percentile ({high:.4g})": high}
    return {f"−1 SD ({low:.4g})": low, f"+1 SD ({high:.4g})": high}


def _check(columns: list[Column], people: int) -> None:
    if FEWEST_EACH * (len(columns) + 1) > people:
        most = pd.Series([x.predictor for x in columns]).mode()[0]
        raise InputError(
            f"--effect: {people} people are too few for {len(columns) + 1} coefficients, which need "
            f"{FEWEST_EACH} people each. Drop a predictor such as {most}, or merge its groups."
        )
    for i, column in enumerate(columns):
        if not np.isfinite(column.values).all():
            raise InputError(f"--effect: {column.predictor} is not a finite number for everyone.")
        if (rivals := copied_from(column, columns[:i])) is not None:
            name = f"{column.predictor} ({column.level})" if column.level else column.predictor
            cause = (
                f"collinear with {in_words(rivals)}, so their effects cannot be separated"
                if rivals
                else "the same for everyone"
            )
            raise InputError(f"--effect: {name} is {cause}. Leave {'one' if rivals else 'it'} out.")


def copied_from(
    column: Column, others: Sequence[Column], people: Array | slice = slice(None)
) -> list[str] | None:
    """The predictors that between them determine a column, among these people; None if it has its own say."""
    values = np.column_stack([x.values[people] for x in (*others, column)])
    centred = values - values.mean(axis=0)
    centred = np.where(np.ptp(values, axis=0) > 0, centred / np.linalg.norm(centred, axis=0).clip(1e-300), 0)
    weights = np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0]
    if np.linalg.norm(centred[:, -1] - centred[:, :-1] @ weights) > 0.01:
        return None
    return list(
        dict.fromkeys(x.predictor for x, weight in zip(others, weights, strict=True) if abs(weight) > 0.01)
    )
