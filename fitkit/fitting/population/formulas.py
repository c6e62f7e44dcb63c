"""From formulas such as `lambda_w ~ age_group + memory` to columns of numbers, one value for each person."""

import ast
import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.traits import trait
from fitkit.errors import InputError, in_words, listed, unknown

ALL, CONDITION = "all", "condition"
FEWEST_EACH = 3  # people for each coefficient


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
    factors = (x for terms in formulas for term in _parsed(terms, headers).rhs_termlist for x in term.factors)
    return list(dict.fromkeys(name for factor in factors for name in _names_in(factor.code)))


def predictor_table(data: Dataset, names: Iterable[str]) -> pd.DataFrame:
    """A row for each subject, and a column for each predictor, with NaN for a missing value."""
    assert data.traits
    traits, subjects, table = data.traits, list(dict.fromkeys(data.subjects)), {}
    condition = traits.role(CONDITION, data.study.columns)
    for name in names:
        header = condition if name.casefold() == CONDITION and condition else name
        if header not in traits:
            constant = [traits.headers[key] for key in traits.columns]
            raise InputError(
                f"--effect: {unknown('column', name, constant)} A predictor must be a column of the trials, "
                "or of [data] participant_table, that is constant for a person."
            )
        groups = condition is not None and traits.key(header) == traits.key(condition)
        table[name] = trait(data, header, groups).set_axis(subjects)
        if table[name].isna().all():
            raise InputError(f"--effect: nobody has a value of {name}.")
    return pd.DataFrame(table, index=subjects)


@np.errstate(all="ignore")
def regressors(terms: str, table: pd.DataFrame) -> Regressors:
    """`table` has no missing values."""
    import patsy  # which reads formulas for statsmodels

    names = predictors_in([terms], map(str, table))
    if not names or patsy.INTERCEPT not in (parsed := _parsed(terms, list(map(str, table)))).rhs_termlist:
        raise InputError(f"--effect: '{terms}' must name a predictor, and must keep its intercept.")
    for name in names:
        if table[name].nunique() < 2:
            raise InputError(
                f"--effect: {name} is {table[name].iloc[0]} for everyone, so it can have no effect."
            )
    functions = {"np": np, "log": np.log, "sqrt": np.sqrt, "factor": patsy.builtins.C}
    try:
        matrix = patsy.dmatrix(parsed, table, eval_env=patsy.EvalEnvironment([functions]), NA_action="raise")
    except patsy.PatsyError as error:
        raise InputError(f"--effect: cannot work out '{terms}': {error.message}.") from None
    design, columns, cases = matrix.design_info, [], dict[str, dict[str, Array]]()
    for term, span in list(design.term_slices.items())[1:]:
        predictor = ":".join(_unquoted(factor.code) for factor in term.factors)
        for title, values in zip(design.column_names[span], np.asarray(matrix).T[span], strict=True):
            columns.append(
                Column(predictor, ":".join(re.findall(r"\[(?:T\.)?(.*?)\](?=:|$)", title)), values)
            )
        grouped = {
            x for f in term.factors for x in _names_in(f.code) if design.factor_infos[f].type == "categorical"
        }
        own = list(dict.fromkeys(x for factor in term.factors for x in _names_in(factor.code)))
        cases[predictor] = {}
        for case in product(*(_values_to_show(table[x], x in grouped).items() for x in own)):
            everyone = table.assign(**dict(zip(own, (value for _, value in case), strict=True)))
            built = patsy.build_design_matrices([design], everyone, NA_action=patsy.NAAction(NA_types=[]))[0]
            cases[predictor][", ".join(label for label, _ in case)] = np.asarray(built).mean(axis=0)[1:]
    _check(columns, len(table))
    return Regressors(columns, cases)


def _values_to_show(values: pd.Series, grouped: bool) -> dict[str, Any]:
    if grouped or values.nunique() == 2:
        return {x if isinstance(x, str) else f"{x:g}": x for x in sorted(values.unique())}
    low, high = values.mean() - values.std(), values.mean() + values.std()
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


def _parsed(terms: str, headers: Sequence[str]) -> Any:
    """A header such as `age.group`, or one in R's backticks, is put in the quotes that patsy needs."""
    import patsy

    odd = sorted(
        (x for x in headers if not x.isidentifier() and re.search(r"[^\W\d]", x)), key=len, reverse=True
    )
    pattern = "|".join(
        [r"""(?P<quoted>"[^"]*"|'[^']*')""", "`[^`]+`", *(rf"(?<![\w.]){re.escape(x)}(?![\w.])" for x in odd)]
    )
    text = re.sub(pattern, lambda x: x["quoted"] or f"Q({x[0].strip('`')!r})", terms, flags=re.IGNORECASE)
    try:
        parsed = patsy.ModelDesc.from_formula(text)
        for factor in (x for term in parsed.rhs_termlist for x in term.factors):
            ast.parse(factor.code)
    except (patsy.PatsyError, SyntaxError):
        known = f" The columns are: {listed(headers, 30)}." if headers else ""
        raise InputError(
            f"--effect: cannot read '{terms}'. Join predictors by +, or by * to let them interact.{known}"
        ) from None
    return parsed


def _names_in(code: str) -> list[str]:
    """The names that stand for data, as against functions such as C and np.log."""

    def within(node: ast.AST) -> list[str]:
        if isinstance(node, ast.Name):
            return [node.id]
        if isinstance(node, ast.Attribute):  # a name with a full stop, which is no header
            return [ast.unparse(node)]
        if not isinstance(node, ast.Call):
            return [name for child in ast.iter_child_nodes(node) for name in within(child)]
        function = ast.unparse(node.func)
        if function == "Q" and node.args and isinstance(node.args[0], ast.Constant):
            return [str(node.args[0].value)]
        return [name for x in node.args[: 1 if function in ("C", "factor") else None] for name in within(x)]

    return within(ast.parse(code))


def _unquoted(code: str) -> str:
    """A predictor as it is shown: `C(age, Treatment('young'))` is just `age`."""
    return (
        _names_in(code)[0]
        if re.match(r"(C|factor)\(", code)
        else re.sub(r"""Q\((['"])(.*?)\1\)""", r"\2", code)
    )
