"""What group-level figures say of their own sampling error: SDs, standard errors, or a whole covariance.

Either way the result has a row for each condition, block or statistic, and measure. Its first column is `se`.
"""

from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.tables.table import Table

SPREADS = {"sd": True, "std": True, "se": False, "sem": False}  # whether each is between people
MOST = 0.71  # the SD of two proportions that lie at 0 and 1


def read_covariance(table: Table) -> pd.DataFrame:
    """The table that `Summary.sampling` gives."""
    index = pd.MultiIndex.from_arrays([table.filled(x).text() for x in ("condition", "at", "measure")])
    table.refuse(index.duplicated(keep=False), "the same value twice. Remove the copy.")
    factors = takewhile(lambda header: header in table, (f"factor{i}" for i in count(1)))
    return pd.DataFrame({header: table.numbers(header) for header in ("se", *factors)}, index)


def read_spreads(
    table: Table, rows: list[Array], n: Array, errors: str, dimensions: Sequence[str], times: Array | None
) -> pd.DataFrame | None:
    """From columns such as `sd`, `error_se` or `view_dim1_sd`. `rows` are the conditions and blocks."""
    columns = {"error": standard_errors(table, [errors, "error", "accuracy", ""], n, 1)}
    if times is not None:
        columns |= {
            f"view_{x}": standard_errors(table, [f"view_{x}"], n, times.sum(axis=1)) for x in dimensions
        }
    long = pd.DataFrame(columns, rows).melt(value_name="se", ignore_index=False).dropna()
    return long.set_index("variable", append=True) if len(long) else None


def standard_errors(table: Table, names: list[str], n: Array, total: Array | float) -> Array:
    for name in names:
        for word, between_people in SPREADS.items():
            for header in (x for x in (f"{name}_{word}", f"{word}_{name}") if x in table):
                values = table.numbers(header) / np.where(np.greater(total, 0), total, np.nan)
                advice = (
                    "but must be in the same unit as the means, and not negative. Divide percentages by 100."
                )
                table.refuse((values < 0) | (values > MOST), advice, header)
                return np.asarray(values / np.sqrt(n) if between_people else values)
    return np.full(len(table), np.nan)
