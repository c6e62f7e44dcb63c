"""Learning curves with and without attention, over many orders of a table's rows."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from inspect import Signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fitkit.analyses.migration.ownership import in_earlier_concepts
from fitkit.arrays import Array
from fitkit.concepts.attributes import FEW_ROWS, MOST_ATTRIBUTES, Column, as_frame, position
from fitkit.concepts.hierarchy.growing import Hierarchy
from fitkit.concepts.hierarchy.sorting import ACUITY, LEARNING, TESTING, Mode
from fitkit.errors import InputError, counted
from fitkit.public import public
from fitkit.runs.folder import Folder
from fitkit.saving import csv_bytes, jsonable
from fitkit.simd.streams import random_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STOPS = np.outer(10 ** np.arange(8), [1, 2, 3, 5, 7]).ravel()[1:]  # instances after which to test
MOST_TRAINED, MOST_TESTED = 1000, 100  # by default


@dataclass(frozen=True, eq=False, repr=False)
class ConceptCurves:
    """What `concept_curves` returns.

    Attributes
    ----------
    curves, inspections : DataFrame
        The errors, and how often each attribute was inspected, by the number of instances learned.
    target, measure : str
        What was predicted, and "error rate" or, for a continuous target, "mean absolute error".

    Examples
    --------
    >>> table = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9] * 5, "kind": list("aaabbb") * 5})
    >>> fitkit.concept_curves(table, "kind", orders=3).measure
    'error rate'
    """

    __signature__ = Signature()  # fitkit makes these, so `help` need not list the fields

    target: Hashable
    measure: str  # "error rate", or for a continuous target "mean absolute error"
    _kinds: dict[Hashable, str]
    _instances: Array
    _errors: Array  # (orders, with attention and without, stops)
    _inspected: Array  # (orders, stops, the other attributes)
    _inputs: Sequence[str]  # the table's file, if it has one

    @property
    def curves(self) -> pd.DataFrame:
        """By instances learned: errors, and attributes inspected at test. Each `_se` is over the orders."""
        on, off = self._errors.swapaxes(0, 1)
        series = {
            "error_attention": on,
            "error_no_attention": off,
            "difference": on - off,
            "inspected": self._inspected.sum(axis=2),
        }
        table = pd.DataFrame({"instances": self._instances})
        for name, values in series.items():
            table[name], table[f"{name}_se"] = values.mean(axis=0), pd.DataFrame(values).sem()
        return table

    @property
    def inspections(self) -> pd.DataFrame:
        """How often each attribute (a column) is inspected at test, by instances learned."""
        names = [name for name in self._kinds if name != self.target]
        return pd.DataFrame(self._inspected.mean(axis=0), pd.Index(self._instances, name="instances"), names)

    def plot(self, figure: str = "learning") -> "Figure":
        """Either learning or inspections."""
        from fitkit.concepts.figures import FIGURES, Curves  # matplotlib is slow to import
        from fitkit.style import draw

        return draw(FIGURES, Curves(self.target, self.measure, self.curves, self.inspections), figure)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write both tables and both figures."""
        from fitkit.style import FILE_KINDS, rendered

        tables = {"learning": self.curves, "inspections": self.inspections.reset_index(allow_duplicates=True)}
        files = {f"{name}.csv": csv_bytes(table) for name, table in tables.items()}
        files |= {f"{name}.{kind}": rendered(self.plot(name), kind) for name in tables for kind in FILE_KINDS}
        Folder(Path(folder), self._inputs, in_earlier_concepts).write(files)

    def to_dict(self) -> dict[str, Any]:
        """What `fitkit concepts --json` prints."""
        facts = {
            "target": self.target,
            "measure": self.measure,
            "orders": len(self._errors),
            "attributes": self._kinds,
        }
        result: dict[str, Any] = jsonable(
            facts | {"curves": self.curves.to_dict("list"), "inspections": self.inspections.to_dict("list")}
        )
        return result

    def __repr__(self) -> str:
        return self.curves.filter(regex="(?<!_se)$").to_string(index=False, float_format="{:.3f}".format)

    def _repr_html_(self) -> str:
        return self.curves.to_html(index=False, float_format="{:.3f}".format)


def check_folder_for_curves(folder: Path, table: Path) -> None:
    """Find out before the work that saving it will lose nothing."""
    names = [f"{name}.{kind}" for name in ("learning", "inspections") for kind in ("csv", "pdf", "png")]
    Folder(folder, [str(table)], in_earlier_concepts).check(names)


@public
def concept_curves(
    table: Any,
    target: Hashable,
    *,
    symbolic: Sequence[Hashable] = (),
    ignore: Sequence[str] = (),
    train: int | None = None,
    test: int | None = None,
    orders: int = 100,
    seed: int = 0,
) -> ConceptCurves:
    """Test `Classit` as it learns a table, with attention and without, on the same shuffles of the rows.

    Parameters
    ----------
    table : path or DataFrame
        A row for each instance.
    target : str
        The attribute to hide and predict at test.
    symbolic : list of str, optional
        Columns whose numbers are only labels.
    ignore : list of str, optional
        Columns to leave out, such as ids.
    train : int, optional
        The rows to learn in each order. The default is all that are not tested, up to 1,000.
    test : int, optional
        The rows to hold out in each order. The default is a third, up to 100.
    orders : int, default 100
        The shuffles to average over.
    seed : int, default 0
        Fixes every random number.

    Returns
    -------
    ConceptCurves
        Errors and inspections, by the number of instances learned.

    Examples
    --------
    >>> table = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9] * 5, "kind": list("aaabbb") * 5})
    >>> fitkit.concept_curves(table, "kind", orders=3).curves["error_no_attention"].tolist()[-1]
    0.0
    """
    frame = as_frame(table, symbolic, ignore)
    goal, forced = position(target, frame.columns), {position(name, frame.columns) for name in symbolic}
    if not 2 <= frame.shape[1] <= MOST_ATTRIBUTES:
        raise InputError(f"The table needs from 2 to {MOST_ATTRIBUTES:,} columns, not {frame.shape[1]:,}.")
    columns = [
        Column(name, declared=i in forced).meeting(cells.to_numpy())
        for i, (name, cells) in enumerate(frame.items())
    ]
    for column in columns:
        if len(column.values) == len(frame) >= FEW_ROWS and not column.declared:
            raise InputError(
                f"{column.name} differs on every row, like an id. Leave it out with --ignore, or name it "
                "under --symbolic to keep it."
            )
    # Until they are divided by their acuity, continuous values stay in their own units.
    values = np.column_stack([x.encode(frame[x.name].to_numpy(), 1 / (x.scale or 1)) for x in columns])
    train, test = _sizes(values[:, goal], columns[goal], train, test)
    if orders < 1 or seed < 0:
        raise InputError("orders must be at least 1, and seed at least 0.")

    stops, levels = (
        np.append(STOPS[0.9 * train > STOPS], train),
        np.array([column.levels for column in columns]),
    )
    runs = []
    for order in range(orders):
        shuffled = np.random.default_rng([seed, order]).permutation(len(values))
        held = np.flatnonzero(~np.isnan(values[shuffled, goal]))[:test]
        rows = values[np.delete(shuffled, held)[:train]], values[shuffled[held]]
        runs.append(
            [_run(*rows, levels, goal, stops, on, random_key(seed, "order", order)) for on in (True, False)]
        )
    return ConceptCurves(
        columns[goal].name,
        "error rate" if levels[goal] else "mean absolute error",
        {column.name: "continuous" if column.scale else "symbolic" for column in columns},
        stops,
        np.array([[errors for errors, _ in pair] for pair in runs]),
        np.delete([pair[0][1] for pair in runs], goal, axis=2),
        [os.fspath(table)] if isinstance(table, str | os.PathLike) else [],
    )


def _sizes(answers: Array, target: Column, train: int | None, test: int | None) -> tuple[int, int]:
    known = int(np.isfinite(answers).sum())
    if known < 2:
        raise InputError(f"{target.name} has {counted(known, 'value')}, which is too few to learn and test.")
    test = min(max(known // 3, 1), MOST_TESTED) if test is None else test
    train = min(len(answers) - test, MOST_TRAINED) if train is None else train
    if not (1 <= test < known and 1 <= train <= len(answers) - test):
        raise InputError(
            f"Cannot train on {train:,} rows and test on {test:,}: the table has {len(answers):,}, of which "
            f"{known:,} have {target.name}. Change --train or --test."
        )
    return train, test


def _run(
    training: Array, tests: Array, levels: Array, goal: int, stops: Array, attention: bool, key: float
) -> tuple[Array, Array]:
    """At each stop, the error and the rates of inspection. Scales come from the training rows."""
    sd = np.nan_to_num(pd.DataFrame(training).std(ddof=0).to_numpy())
    varies = pd.DataFrame(training).nunique().to_numpy() > 1
    unit = np.where(levels > 0, 1, ACUITY * np.where(varies, sd, 1))
    hierarchy, errors, inspected = Hierarchy(levels, key), [], []
    for part in np.split(training / unit, stops[:-1]):
        hierarchy.sort_rows(part, Mode(True, attention, LEARNING))
        predicted, looks = hierarchy.sort_rows(tests / unit, Mode(False, attention, TESTING), goal)
        # Until the target has been seen there is no prediction: a wrong label, or an unknown distance.
        wrong = (
            predicted != tests[:, goal] if levels[goal] else np.abs(predicted * unit[goal] - tests[:, goal])
        )
        errors.append(wrong.mean())
        inspected.append(looks.mean(axis=0))
    return np.array(errors), np.array(inspected)
