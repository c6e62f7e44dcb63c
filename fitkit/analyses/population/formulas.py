"""From formulas such as `lambda_w ~ age + memory` to columns of numbers, and to the contrasts to test."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy

from fitkit.analyses.population.formula_language import ENVIRONMENT, columns_in, label_of, parsed, title_of
from fitkit.arrays import Array
from fitkit.data.cells import header_of
from fitkit.data.dataset import Dataset
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.trials.traits import trait
from fitkit.errors import InputError, in_words, unknown

ALL, CONDITION = "all", "condition"
FEWEST_EACH = 3  # people for each coefficient
FAR_OUT = 3  # times the range of all other values: a covariate beyond that would decide its effect alone
COVARIATE = re.compile(r"([−+]1 SD|the mean|the \d+th percentile) \(")  # begins the label of such a case


class Formula(NamedTuple):
    parameters: list[str]
    terms: str  # what follows the ~


class Column(NamedTuple):
    """What one coefficient multiplies."""

    predictor: str
    level: str  # the group that it sets against the first, or empty for a covariate
    values: Array
    is_between: bool  # whether it is the same in all of each person's tasks


class Contrast(NamedTuple):
    level: str  # the group that it sets against the first; empty between two values of a covariate
    words: str  # such as "young against old"
    weights: dict[str, int]  # by case


class Predictor(NamedTuple):
    """All the terms that are made of the same variables, such as `age` and `I(age^2)`."""

    name: str
    variables: frozenset[str]
    columns: list[int]
    # By its label, each case to report: all the columns (rows, columns) if everyone were in that group, say.
    cases: dict[str, Array]
    contrasts: list[Contrast]

    def terms_of(self, contrast: Contrast) -> tuple[list[Array], list[int]]:
        return [self.cases[label] for label in contrast.weights], list(contrast.weights.values())


class Regressors(NamedTuple):
    columns: list[Column]
    predictors: list[Predictor]


def read_formulas(texts: Sequence[str]) -> list[Formula]:
    formulas = []
    for text in texts:
        left, _, terms = (part.strip() for part in text.partition("~"))
        if not (left and terms) or "~" in terms or "|" in terms:
            raise InputError(
                f"Cannot read --effect {text}. Write a parameter, then ~, then its predictors, all in "
                "quotes: 'lambda_w ~ age_group + memory'. Every person has their own parameters already, "
                "so there is no need for (1 | subject)."
            )
        formulas.append(Formula([name.strip() for name in re.split("[+,]", left)], terms))
    return formulas


def predictors_in(formulas: Iterable[str], headers: Iterable[str]) -> list[str]:
    """The columns that the right-hand sides of some formulas name."""
    headers = list(headers)
    factors = (x for terms in formulas for term in parsed(terms, headers).rhs_termlist for x in term.factors)
    return list(dict.fromkeys(name for factor in factors for name in columns_in(factor.code)))


def predictor_table(data: Dataset, names: Iterable[str]) -> pd.DataFrame:
    """A row for each learner, by subject, and a column for each predictor, with NaN for a missing value."""
    assert data.traits
    traits, subjects, table = data.traits, list(data.subjects), {}
    named = data.study.columns.condition
    condition = header_of(named) or CONDITION
    # Where the condition has several columns, one of them may itself be called so.
    is_own_column = isinstance(named, tuple) and CONDITION in map(str.casefold, named)
    for name in names:
        header = condition if name.casefold() == CONDITION and not is_own_column else name
        if header not in traits:
            constant = [traits.headers[key] for key in traits.columns]
            raise InputError(
                f"--effect: {unknown('column', name, constant)} A predictor must be a column of the trials, "
                "or of [data] participant_table, that is constant within a person's task."
            )
        groups = name.casefold() == CONDITION or traits.key(header) == traits.key(condition)
        table[name] = trait(data, header, groups).set_axis(subjects)
        if table[name].isna().all():
            raise InputError(f"--effect: nobody has a value of {name}.")
        if "lone-predictor-value" not in data.study.data.accept:
            _check_lone_value(name, table[name].dropna())
    return pd.DataFrame(table, index=subjects)


def _check_lone_value(name: str, values: pd.Series) -> None:
    """A mistyped group, or a mark such as -999, would give one person an effect of their own."""
    counts = values.groupby(values, observed=True).apply(lambda own: own.index.nunique())  # of people
    if values.dtype.kind != "f":
        lone = list(counts.index[counts == 1]) if counts.max() >= FEWEST_EACH else []
        what = "and for nobody else. If that is a slip, correct it"
    else:
        extremes = (values.min(), values.max()) if len(counts) > FEWEST_EACH else ()
        others = {x: values[values != x] for x in extremes}
        lone = [x for x, rest in others.items() if (rest - x).abs().min() > FAR_OUT * np.ptp(rest)]
        what = "far from everyone else's. If that marks a missing value, list it under [data] missing"
    if lone:
        label = label_of(lone[0])
        raise FailedCheck(
            "lone-predictor-value",
            f"--effect: {name} is '{label}' for subject {values.index[values == lone[0]][0]}, {what}. "
            'To go on as it is, say so: [data] accept = ["lone-predictor-value"].',
        )


@np.errstate(all="ignore")
def regressors(formulas: Sequence[str], table: pd.DataFrame) -> Regressors:
    """From the right-hand sides of some formulas together.

    `table` is by subject, and has no missing values.
    """
    if not formulas:
        return Regressors([], [])
    table = table.apply(lambda x: x.cat.remove_unused_categories() if x.dtype == "category" else x)
    terms, table, sources = _with_own_columns(_terms(formulas, table), table)
    matrix = _matrix(terms, table)
    design, columns, by_variables = matrix.design_info, list[Column](), dict[frozenset[str], list[Any]]()
    means = np.asarray(matrix).mean(axis=0)
    centred = pd.DataFrame(_with_centred_interactions(matrix, means), table.index)
    is_between = (centred.groupby(level=0).nunique() == 1).all()
    for term, span in list(design.term_slices.items())[1:]:
        variables = frozenset(x for name in _variables(term) for x in sources.get(name, [name]))
        by_variables.setdefault(variables, []).append(term)
        for i in range(span.start, span.stop):
            level = _level_in(design.column_names[i], term, design)
            columns.append(Column(_title(term), level, centred[i].to_numpy(), is_between[i]))
    _check(columns, table.index)

    def columns_at(case: dict[str, Any]) -> Array:
        built = patsy.build_design_matrices(
            [design], table.assign(**case), NA_action=patsy.NAAction(NA_types=[])
        )
        return np.asarray(_with_centred_interactions(built[0], means)[:, 1:])

    predictors = []
    for variables, terms in by_variables.items():
        shown = {name: _values_to_show(table[name], design, columns) for name in _variables(terms[0])}
        cases = {
            ", ".join(labels): columns_at(
                {name: shown[name][x] for name, x in zip(shown, labels, strict=True)}
            )
            for labels in product(*shown.values())
        }
        own = [i - 1 for term in terms for i in range(len(means))[design.term_slices[term]]]
        name = " + ".join(map(_title, terms))
        predictors.append(
            Predictor(name, variables, own, cases, _contrasts([list(x) for x in shown.values()]))
        )
        for contrast in predictors[-1].contrasts:
            if np.allclose(sum(sign * cases[x].mean(axis=0) for x, sign in contrast.weights.items()), 0):
                raise InputError(f"--effect: {name} is the same for {contrast.words}. Make it a column.")
    return Regressors(columns, predictors)


def _with_own_columns(
    terms: list[Any], table: pd.DataFrame
) -> tuple[list[Any], pd.DataFrame, dict[str, list[str]]]:
    """A factor such as `I(dose > 0)` becomes a column, so that its contrast is on its own values.

    That is unless it is part of a curve, as in `age + I(age^2)`. Each new column comes with its sources.
    """
    factors = {x: columns_in(x.code) for term in terms for x in term.factors}
    replaced, sources = {}, {}
    for factor, names in factors.items():
        title = title_of(factor.code)
        if title in table or sum({*x} == {*names} for x in factors.values()) > 1:
            continue
        matrix = _matrix([patsy.INTERCEPT, term := patsy.Term([factor])], table)
        values, groups = np.asarray(matrix)[:, 1:], matrix.design_info.factor_infos[factor].categories
        if groups:
            coding = matrix.design_info.term_codings[term][0].contrast_matrices[factor].matrix
            labels = np.array([label_of(x) for x in groups])
            own = labels[(values[:, None] == coding).all(axis=2).argmax(axis=1)]
            table = table.assign(
                **{title: pd.Categorical(own, labels[coding.sum(axis=1).argsort(stable=True)])}
            )
        elif values.shape[1] == 1:
            table = table.assign(**{title: values[:, 0]})
        else:
            continue
        replaced[factor], sources[title] = patsy.EvalFactor(f"Q({title!r})"), names
    return [patsy.Term([replaced.get(x, x) for x in term.factors]) for term in terms], table, sources


def _terms(formulas: Sequence[str], table: pd.DataFrame) -> list[Any]:
    every = []
    for terms in formulas:
        names, own = (
            predictors_in([terms], map(str, table)),
            parsed(terms, list(map(str, table))).rhs_termlist,
        )
        if not names or patsy.INTERCEPT not in own:
            raise InputError(f"--effect: '{terms}' must name a predictor, and must keep its intercept.")
        for name in names:
            if table[name].nunique() < 2:
                raise InputError(
                    f"--effect: {name} is {table[name].iloc[0]} for everyone, so it can have no effect."
                )
        every += own
    return list(dict.fromkeys(every))


def _matrix(terms: list[Any], table: pd.DataFrame) -> Any:
    try:
        return patsy.dmatrix(patsy.ModelDesc([], terms), table, eval_env=ENVIRONMENT, NA_action="raise")
    except (patsy.PatsyError, ValueError, TypeError) as error:
        cause = str(error.__cause__ or getattr(error, "message", error))
        raise InputError(
            f"--effect: cannot work out '{' + '.join(filter(None, map(_title, terms)))}': {cause}."
        ) from None


def _title(term: Any) -> str:
    return ":".join(title_of(factor.code) for factor in term.factors)


def _variables(term: Any) -> list[str]:
    return list(dict.fromkeys(x for factor in term.factors for x in columns_in(factor.code)))


def _contrasts(labels: list[list[str]]) -> list[Contrast]:
    """Each variable's later cases against its first. An interaction is a difference of such differences."""
    contrasts = []
    for later in product(*(own[1:] for own in labels)):
        pairs = [(x, own[0]) for x, own in zip(later, labels, strict=True)]
        weights = {
            ", ".join(pair[i] for pair, i in zip(pairs, which, strict=True)): (-1) ** sum(which)
            for which in product((0, 1), repeat=len(pairs))
        }
        levels = [x for x, own in zip(later, labels, strict=True) if len(own) > 2 or not COVARIATE.match(x)]
        words = ", as it differs for ".join(f"{x} against {first}" for x, first in pairs)
        contrasts.append(Contrast(":".join(levels), words, weights))
    return contrasts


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
            levels.append(f"degree {int(found[1]) + 1}")
    return ":".join(levels)


def _values_to_show(values: pd.Series, design: Any, columns: list[Column]) -> dict[str, Any]:
    """By their labels. The group that the others are set against has no coefficient, and comes first."""
    factors = [info for factor, info in design.factor_infos.items() if values.name in columns_in(factor.code)]
    plainly_grouped = any(x.type == "categorical" and title_of(x.factor.code) == values.name for x in factors)
    if plainly_grouped or values.dtype.kind not in "fi" or values.nunique() == 2:
        named = {x.level for x in columns if x.predictor == values.name}
        groups = {label_of(x): x for x in sorted(values.unique())}
        return {label: groups[label] for label in sorted(groups, key=lambda label: label in named)}
    shown = {
        "−1 SD": values.mean() - values.std(),
        "the mean": values.mean(),
        "+1 SD": values.mean() + values.std(),
    }
    if not all(values.min() <= x <= values.max() for x in shown.values()):  # as for a skewed score
        shown = {f"the {x}th percentile": values.quantile(x / 100) for x in (16, 50, 84)}
    digits = 2 - int(np.floor(np.log10(values.std() * 1.5)))  # so that a standardised score reads as ±1
    low, middle, high = (
        (f"{label} ({round(x, digits) + 0.0:.10g})".replace("(-", "(−"), x) for label, x in shown.items()
    )
    is_curve = sum(x.num_columns or 1 for x in factors) > 1
    return dict([low, middle, high] if is_curve else [low, high])


def _check(columns: list[Column], subjects: pd.Index) -> None:
    between = [x for x in columns if x.is_between]
    for own, count, what in ((between, subjects.nunique(), "people"), (columns, len(subjects), "tasks")):
        if FEWEST_EACH * (len(own) + 1) > count:
            most = pd.Series([x.predictor for x in own]).mode()[0]
            raise InputError(
                f"--effect: {count} {what} are too few for {len(own) + 1} coefficients, which need "
                f"{FEWEST_EACH} {what} each. Drop a predictor such as {most}, or merge its groups."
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
