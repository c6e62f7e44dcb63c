"""Text and tables for LaTeX. pandas can write them too, but takes many seconds for a large study."""

import pandas as pd

LONG, WIDE = 45, 8  # the most rows on a page, and columns across it
NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
NAMED |= {"{": "braceleft", "}": "braceright"}  # BibTeX would count even an escaped brace
ESCAPES = str.maketrans({x: f"\\{x}" for x in "&%$#_"} | {x: f"\\text{y}{{}}" for x, y in NAMED.items()})


def escaped(text: str) -> str:
    return text.translate(ESCAPES)


def latex(table: pd.DataFrame) -> str:
    """A table for the package booktabs, and for longtable if it is long. A wide one comes in pieces."""
    first_real = [*(x.kind == "f" for x in table.dtypes), True].index(True)
    keys, rest = list(table)[:first_real], list(table)[first_real:]
    room = max(WIDE - len(keys), 2)
    return "\n".join(_tabular(table[keys + rest[i : i + room]]) for i in range(0, len(rest) or 1, room))


def _tabular(table: pd.DataFrame) -> str:
    head, *rows = (
        " & ".join(map(_cell, row)) + r" \\" for row in [tuple(table.columns), *table.itertuples(index=False)]
    )
    align = "".join("r" if x.kind in "iuf" else "l" for x in table.dtypes)
    kind, repeated = ("longtable", [r"\endhead"]) if len(table) > LONG else ("tabular", [])
    lines = [rf"\begin{{{kind}}}{{{align}}}", r"\toprule", head, r"\midrule", *repeated, *rows]
    return "\n".join([*lines, r"\bottomrule", rf"\end{{{kind}}}", ""])


def _cell(value: object) -> str:
    if value is None or value is pd.NA or value != value:
        return "--"
    if isinstance(value, float):
        digits, _, power = f"{value:#.3g}".removesuffix(".").partition("e")
        return f"${digits} \\times 10^{{{int(power)}}}$" if power else f"${digits}$"
    # The braces keep a label that starts with [ or * from being read as part of the line break before it.
    return f"{{{text}}}" if (text := escaped(str(value))).startswith(("[", "*")) else text
