"""The notation of an effect's claims, such as "rare > common" or "a − b > 0.5 > c". Nothing in one is run."""

import ast
from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np

from fitkit.errors import unknown

ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
}
FORM = (
    'must compare means or numbers with < or >, as in "rare > common". It may also use + - * / and brackets, '
    "and a mean's name is one word that starts with a letter"
)


def inequalities(claim: str) -> list[tuple[str, str]]:
    """The larger and the smaller side of each link in a claim."""
    try:
        chain = ast.parse(claim.strip().replace("−", "-"), mode="eval").body
    except (SyntaxError, ValueError):
        chain = None
    if not isinstance(chain, ast.Compare) or not all(isinstance(x, ast.Lt | ast.Gt) for x in chain.ops):
        raise ValueError(f"'{claim}' {FORM}")
    sides = pairwise(map(ast.unparse, [chain.left, *chain.comparators]))
    return [
        (a, b) if isinstance(sign, ast.Gt) else (b, a) for sign, (a, b) in zip(chain.ops, sides, strict=True)
    ]


def value_of(side: str, means: Mapping[str, float]) -> float:
    def value(node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int() | float() as number):
                return number
            case ast.Name(id=name):
                if name not in means:
                    raise ValueError(unknown("mean", name, means)[:-1])
                return means[name]
            case ast.UnaryOp(op=ast.USub()):
                return -value(node.operand)
            case ast.BinOp(op=sign) if type(sign) in ARITHMETIC:
                return ARITHMETIC[type(sign)](value(node.left), value(node.right))
        raise ValueError(f"'{side}' is not understood. A claim {FORM}")

    with np.errstate(all="ignore"):
        return float(value(ast.parse(side, mode="eval").body))
