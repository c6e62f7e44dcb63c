"""What a formula may say. Patsy runs each term as Python, so anything that is not listed here is refused.

A term is made of columns, numbers, operators and the functions in `FUNCTIONS`. So a formula from someone
else's study file can do nothing but arithmetic on the predictors.
"""

import ast
import math
import re
from collections.abc import Callable, Sequence
from keyword import iskeyword
from typing import Any

import numpy as np
import pandas as pd
import patsy
from patsy.parse_formula import parse_formula

from fitkit.arrays import Array
from fitkit.errors import InputError, listed

MOST_DEGREE = 6  # of a polynomial
GROUPING = "C", "factor", "relevel"  # the functions that make groups of their first argument
OPERATORS = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.BitAnd),
    *(ast.UnaryOp, ast.UAdd, ast.USub),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)


class Relevel:
    """R's `relevel`: the same groups, each set against `ref`. Patsy calls these methods."""

    def memorize_chunk(self, groups: Any, ref: str | float) -> None:
        """As in R, text names a group, and a number counts them from 1."""
        values = pd.Series(groups if isinstance(groups, pd.Series | np.ndarray) else groups.data)
        levels = list(getattr(groups, "levels", None) or values.astype("category").cat.categories)
        named = [x for x in levels if label_of(x) == label_of(ref)]
        counted = [x for place, x in enumerate(levels, 1) if place == ref]
        if len(found := {*named, *counted}) != 1:
            raise ValueError(f"give ref in quotes, as one of {listed(map(label_of, levels))}")
        self.levels, self.ref = levels, levels.index(found.pop())

    def memorize_finish(self) -> None:
        pass

    def transform(self, groups: Any, ref: str | float) -> Any:
        return patsy.builtins.C(groups, levels=sorted(self.levels, key=lambda x: x != self.levels[self.ref]))


def label_of(group: object) -> str:
    return f"{group:g}" if isinstance(group, float) else str(group)


class Polynomial:
    """R's `poly`: powers of x, made orthonormal over the sample unless `raw`. Patsy calls these methods."""

    def memorize_chunk(self, x: Any, degree: float = 1, raw: bool = False) -> None:
        self.sample = np.asarray(x, float)
        most = min(len(np.unique(self.sample)) - 1, MOST_DEGREE)
        if degree not in range(1, most + 1):
            raise ValueError(f"the degree must be a whole number from 1 to {most}")

    def memorize_finish(self) -> None:
        pass

    def transform(self, x: Any, degree: float = 1, raw: bool = False) -> Array:
        powers = np.arange(int(degree) + 1)
        if raw:
            return np.asarray(np.asarray(x, float)[:, None] ** powers[1:])
        centre, scale = self.sample.mean(), self.sample.std()
        sample, values = (
            ((np.asarray(y, float) - centre) / scale)[:, None] ** powers for y in (self.sample, x)
        )
        triangle = np.linalg.qr(sample).R
        return np.asarray((values @ np.linalg.inv(triangle) * np.sign(np.diag(triangle)))[:, 1:])


def _of_one_argument(function: np.ufunc) -> Callable[[Any], Any]:
    """NumPy would write its result into a second one."""
    return lambda x: function(x)


def log(x: Any, base: float = math.e) -> Any:
    return np.log(x) / np.log(base)


ARITHMETIC: dict[str, Any] = {"log": log}
ARITHMETIC |= {x: _of_one_argument(getattr(np, x)) for x in ("abs", "exp", "log2", "log10", "log1p", "sqrt")}
FUNCTIONS = ARITHMETIC | {
    "I": patsy.builtins.I,
    "center": patsy.builtins.center,
    "scale": patsy.builtins.scale,
    "standardize": patsy.builtins.standardize,
    "poly": patsy.stateful_transform(Polynomial),
    "C": patsy.builtins.C,
    "factor": patsy.builtins.C,
    "relevel": patsy.stateful_transform(Relevel),
    "Treatment": patsy.Treatment,
    "Q": patsy.builtins.Q,
}
CONSTANTS = {"TRUE": True, "FALSE": False}
ENVIRONMENT = patsy.EvalEnvironment([FUNCTIONS | CONSTANTS | {"_real": lambda x: np.asarray(x, float)}])


def parsed(terms: str, headers: Sequence[str]) -> Any:
    """Patsy's description of the right-hand side of a formula, once it is known to be safe."""
    text = _in_patsys_spelling(terms, headers)
    try:
        _check_powers(parse_formula(text), terms)
        description = patsy.ModelDesc.from_formula(text)
        safe = [
            patsy.Term([patsy.EvalFactor(_checked(factor.code, terms)) for factor in term.factors])
            for term in description.rhs_termlist
        ]
    except (patsy.PatsyError, SyntaxError, RecursionError):
        known = f" The columns are: {listed(headers, 30)}." if headers else ""
        raise InputError(
            f"--effect: cannot read '{terms}'. Join predictors by +, or by * to let them interact.{known}"
        ) from None
    return patsy.ModelDesc([], safe)


def _in_patsys_spelling(terms: str, headers: Sequence[str]) -> str:
    """R's ^ becomes **. A header such as `age.group` or `class`, or one in backticks, goes in Q()."""
    odd = [x for x in headers if (iskeyword(x.lower()) or not x.isidentifier()) and re.search(r"[^\W\d]", x)]
    names = [rf"(?<![\w.]){re.escape(x)}(?![\w.])" for x in sorted(odd, key=len, reverse=True)]
    pattern = "|".join([r"""(?P<quoted>"[^"]*"|'[^']*')""", "`[^`]+`", *names, r"(?P<power>\^)"])

    def respelt(match: re.Match[str]) -> str:
        if match["power"]:
            return "**"
        return match["quoted"] or f"Q({match[0].strip('`')!r})"

    return re.sub(pattern, respelt, terms, flags=re.IGNORECASE)


def _check_powers(node: Any, terms: str) -> None:
    """Between terms, a power asks for interactions. So `age^2` would silently be plain `age`."""
    if node.type == "**" and node.args[0].type == "PYTHON_EXPR":
        name = node.args[0].token.extra
        raise InputError(
            f"--effect: in '{terms}', ^ would cross {name} with itself, which adds nothing. For a curve, "
            f"write I({name}^2) or poly({name}, 2)."
        )
    for child in node.args:
        _check_powers(child, terms)


def _checked(code: str, terms: str) -> str:
    """One factor's code, with `np.log` as `log`."""
    tree = ast.parse(code, mode="eval").body
    refused = _first_refused(tree)
    if refused:
        raise InputError(
            f"--effect: '{terms}' has {ast.unparse(refused)}, which a formula cannot use. It can have "
            f"columns, numbers, operators, and these functions: {listed(FUNCTIONS, 30)}. "
            "Work out anything else as a column of the data."
        )
    return ast.unparse(_InFloatingPoint().visit(tree))


class _InFloatingPoint(ast.NodeTransformer):
    """Python's whole numbers and texts have no limit of size, so 9^9^9^9 would never be worked out."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.BitAnd):
            return node
        left = ast.Call(ast.Name("_real"), [node.left], [])
        return ast.BinOp(left, node.op, node.right)


def _first_refused(node: ast.expr) -> ast.expr | None:
    """The first part of an expression that the language lacks, if there is one."""
    parts: list[ast.expr]
    if isinstance(node, ast.Name) or _is_number(node):
        return None
    if isinstance(node, ast.Call):
        function = ast.unparse(node.func)
        if function.removeprefix("np.") in ARITHMETIC:
            node.func = ast.Name(function.removeprefix("np."))
        elif function not in FUNCTIONS or any(x.arg is None for x in node.keywords):
            return node
        parts = [x for x in (*node.args, *(x.value for x in node.keywords)) if not _is_literal(x)]
    elif isinstance(node, ast.Compare) and all(isinstance(x, OPERATORS) for x in node.ops):
        parts = [x for x in (node.left, *node.comparators) if not _is_literal(x)]
    elif isinstance(node, ast.BinOp) and isinstance(node.op, OPERATORS):
        parts = [node.left, node.right]
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, OPERATORS):
        parts = [node.operand]
    else:
        return node
    return next(filter(None, map(_first_refused, parts)), None)


def _is_number(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node = node.operand
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float)


def _is_literal(node: ast.expr) -> bool:
    """Text, a number, or a list of those, as in `levels=['young', 'old']`."""
    if isinstance(node, ast.List):
        return all(map(_is_literal, node.elts))
    return isinstance(node, ast.Constant) or _is_number(node)


def columns_in(code: str) -> list[str]:
    """The names in a factor's code that stand for data, as against functions."""

    def within(node: ast.AST) -> list[str]:
        if isinstance(node, ast.Name):
            return [] if node.id in CONSTANTS else [node.id]
        if not isinstance(node, ast.Call):
            return [name for child in ast.iter_child_nodes(node) for name in within(child)]
        function = ast.unparse(node.func)
        if function == "Q" and node.args and isinstance(node.args[0], ast.Constant):
            return [str(node.args[0].value)]
        arguments = node.args[:1] if function in GROUPING else node.args
        return [name for argument in arguments for name in within(argument)]

    return within(ast.parse(code))


def title_of(code: str) -> str:
    """A factor as it is shown: `C(age, Treatment('young'))` is just `age`."""
    return ast.unparse(_AsTyped().visit(ast.parse(code))).replace(" ** ", "^")


class _AsTyped(ast.NodeTransformer):
    """Takes away the calls that were added to what the user typed, and those that only make groups."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        function = ast.unparse(node.func)
        if function == "Q" and columns_in(ast.unparse(node)):
            return ast.Name(columns_in(ast.unparse(node))[0])
        return node.args[0] if function in ("_real", *GROUPING) and node.args else node
