"""The concept learner, with scikit-learn's habits."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.concepts import outline
from fitkit.concepts.attributes import MOST_ATTRIBUTES, Column, Declared, as_frame, position
from fitkit.concepts.hierarchy.growing import NO_TARGET, Hierarchy
from fitkit.concepts.hierarchy.sorting import ACUITY, LEARNING, TESTING, Mode
from fitkit.errors import InputError, unknown
from fitkit.simd.streams import random_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Ask = Callable[[Any], Any]


@dataclass(eq=False, kw_only=True)
class Classit:
    """CLASSIT with attention (Gennari, 1991): learns a hierarchy of concepts, and predicts any attribute.

    Rows can be a DataFrame, a file, an array or a list of dicts. One row can be a dict, or a function that
    takes an attribute's name and returns its value; it is asked only for those that are inspected. None and
    NaN are missing values. After learning, `inspected_` says which attributes of those rows were inspected.

    Parameters
    ----------
    attention : bool, default True
        Whether to inspect only as many attributes as each decision needs.
    attributes : dict, optional
        By name, the scale of a continuous attribute or the values of a symbolic one. Otherwise the first data
        decide: numbers with more than two values are continuous, with their SD as the scale.
    acuity : float
        The least SD that a concept can have, as a part of the scale.
    recognition, test_recognition : float
        The match, from 0 to 1, that ends sorting, in learning and in predicting.
    seed : int, default 0
        Fixes every random number.

    Examples
    --------
    >>> table = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9] * 5, "kind": list("aaabbb") * 5})
    >>> fitkit.Classit(attention=False).fit(table).predict({"size": 8.5}, "kind")
    'b'
    """

    attention: bool = True
    attributes: Declared | None = None
    acuity: float = ACUITY
    recognition: float = LEARNING
    test_recognition: float = TESTING
    seed: int = 0

    def __post_init__(self) -> None:
        self._forget()

    def fit(self, rows: Any, y: Any = None) -> Self:
        """Start afresh and learn the rows in order. `y` is one more attribute, and the default to predict."""
        fresh = type(self)(**self.get_params()).partial_fit(rows, y)  # so that bad rows lose nothing
        vars(self).update(vars(fresh))
        return self

    def partial_fit(self, rows: Any, y: Any = None) -> Self:
        """Learn more rows, without going over the earlier ones."""
        mode, asked = self._mode(learning=True), _functions(rows)
        if asked is None:
            frame = self._frame(rows)
            if y is not None:
                frame = self._with_target(frame, y)
            inspected = self._learn_table(frame, mode)
        elif y is not None or not (self._columns or self.attributes):
            raise InputError("To learn from a function, name every attribute in `attributes`, and give no y.")
        else:
            self._meet(pd.DataFrame())
            inspected = np.array([self._ask(ask, mode, NO_TARGET, 0)[1] for ask in asked])
        self.inspected_ = pd.DataFrame(inspected, None if asked else frame.index, self._names)
        return self

    def predict(self, rows: Any, target: Hashable = None, *, return_inspected: bool = False) -> Any:
        """The target's value for each row, or for the one row; None or NaN if it was never seen.

        The target is hidden, and nothing is learned. With `return_inspected`, this also gives a table of
        whether each attribute was inspected, or for one row a list of those that were.
        """
        hierarchy, mode, asked = self._learned(), self._mode(learning=False), _functions(rows)
        if target is None and self._target is None:
            raise InputError("Name the attribute to predict: predict(rows, target).")
        goal = position(self._target if target is None else target, self._names)
        if asked is None:
            frame = self._frame(rows)
            codes, inspected = hierarchy.sort_rows(self._encode(frame, hidden=goal), mode, goal)
        else:
            answers = [self._ask(ask, mode, goal, place) for place, ask in enumerate(asked)]
            codes, inspected = (np.array(part) for part in zip(*answers, strict=True))
        values = self._columns[goal].decode(codes, self._acuity)
        if callable(rows) or _is_one_row(rows):
            (value,), names = (
                values.tolist(),
                [x for x, seen in zip(self._names, inspected[0], strict=True) if seen],
            )
            return (value, names) if return_inspected else value
        return (
            (values, pd.DataFrame(inspected, None if asked else frame.index, self._names))
            if return_inspected
            else values
        )

    @property
    def concepts_(self) -> pd.DataFrame:
        """A row for each concept and attribute: its place in the hierarchy, and what it knows."""
        return outline.table(self._learned().tree, self._columns, self._acuity)

    def describe(self, depth: int = 2) -> str:
        """The top of the hierarchy as text. Each concept shows what sets it apart from its siblings."""
        return outline.text(outline.top(self._learned().tree, self._columns, self._acuity, depth))

    def plot(self, depth: int = 2) -> "Figure":
        """The same as a figure."""
        from fitkit.concepts.figures import hierarchy  # matplotlib is slow to import

        return hierarchy(outline.top(self._learned().tree, self._columns, self._acuity, depth))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - self.get_params().keys():
            raise InputError(unknown("parameter", name, self.get_params()))
        vars(self).update(params)
        return self

    def __str__(self) -> str:
        return self.describe() if self._hierarchy and self._hierarchy.learned else repr(self)

    def _forget(self) -> None:
        self._columns: list[Column] = []
        self._hierarchy: Hierarchy | None = None
        self._target: Hashable = None
        self._acuity = self.acuity  # the hierarchy's units, which only a fresh fit can change

    @property
    def _names(self) -> list[Hashable]:
        return [column.name for column in self._columns]

    def _learned(self) -> Hierarchy:
        if not self._hierarchy or not self._hierarchy.learned:
            raise InputError("This Classit has learned nothing yet. Call fit or partial_fit first.")
        return self._hierarchy

    def _mode(self, learning: bool) -> Mode:
        if not 0 < self.acuity < np.inf:
            raise InputError(f"acuity must be above 0, not {self.acuity}.")
        if not (0 <= self.recognition <= 1 and 0 <= self.test_recognition <= 1):
            raise InputError("recognition and test_recognition must lie from 0 to 1.")
        return Mode(
            learning, bool(self.attention), float(self.recognition if learning else self.test_recognition)
        )

    def _frame(self, rows: Any) -> pd.DataFrame:
        known = self._columns or [Column.declare(*item) for item in (self.attributes or {}).items()]
        return as_frame(
            [dict(rows)] if _is_one_row(rows) else rows, [x.name for x in known if x.declared and not x.scale]
        )

    def _with_target(self, frame: pd.DataFrame, y: Any) -> pd.DataFrame:
        name, cells = (
            self._target or getattr(y, "name", None) or "target",
            np.atleast_1d(np.asarray(y, object)),
        )
        if cells.shape != (len(frame),):
            raise InputError(f"y must hold one value for each of the {len(frame):,} rows.")
        self._target, frame = name, frame.copy()
        frame[name] = cells
        return frame

    def _meet(self, frame: pd.DataFrame) -> tuple[Hierarchy, Array]:
        """Take on the table's attributes and values, if all of it can be coded."""
        columns = self._columns
        if not columns:
            declared = {name: Column.declare(name, kind) for name, kind in (self.attributes or {}).items()}
            columns, self._acuity = (
                list(({x: Column(x) for x in frame.columns} | declared).values()),
                self.acuity,
            )
        if not 0 < len(columns) <= MOST_ATTRIBUTES:
            raise InputError(f"A table needs from 1 to {MOST_ATTRIBUTES:,} columns, not {len(columns):,}.")
        cells = _cells(frame, columns)
        columns = [column.meeting(own) for column, own in zip(columns, cells, strict=True)]
        coded = np.column_stack([x.encode(own, self._acuity) for x, own in zip(columns, cells, strict=True)])
        return self._adopt(columns), coded

    def _adopt(self, columns: list[Column]) -> Hierarchy:
        levels = np.array([column.levels for column in columns])
        hierarchy = self._hierarchy or Hierarchy(levels, random_key(self.seed, "concepts"))
        hierarchy.relevel(levels)
        self._columns, self._hierarchy = columns, hierarchy
        return hierarchy

    def _learn_table(self, frame: pd.DataFrame, mode: Mode) -> Array:
        hierarchy, coded = self._meet(frame)
        return hierarchy.sort_rows(coded, mode)[1]

    def _encode(self, frame: pd.DataFrame, hidden: int) -> Array:
        cells = _cells(frame, self._columns)
        cells[hidden] = np.full(len(frame), np.nan)
        return np.column_stack(
            [x.encode(own, self._acuity) for x, own in zip(self._columns, cells, strict=True)]
        )

    def _ask(self, ask: Ask, mode: Mode, target: int, place: int) -> tuple[float, Array]:
        hierarchy = self._adopt(self._columns)
        return hierarchy.sort_asking(partial(self._fetch, ask, mode.learning), mode, target, place)

    def _fetch(self, ask: Ask, learning: bool, i: int) -> float:
        cells = np.array([ask(self._columns[i].name)], object)
        if learning:
            self._adopt([*self._columns[:i], self._columns[i].meeting(cells), *self._columns[i + 1 :]])
        return float(self._columns[i].encode(cells, self._acuity)[0])


def _functions(rows: Any) -> list[Ask] | None:
    if callable(rows):
        return [rows]
    return list(rows) if isinstance(rows, list | tuple) and rows and all(map(callable, rows)) else None


def _is_one_row(rows: Any) -> bool:
    return isinstance(rows, Mapping | pd.Series) and not any(np.ndim(rows[key]) for key in rows.keys())  # noqa: SIM118


def _cells(frame: pd.DataFrame, columns: list[Column]) -> list[Array]:
    """For each attribute. One that the table lacks is missing throughout."""
    cells, names = [np.full(len(frame), np.nan)] * len(columns), [column.name for column in columns]
    for name, column in frame.items():
        cells[position(name, names)] = column.to_numpy()
    return cells
