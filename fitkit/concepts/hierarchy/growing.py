"""One hierarchy that grows as it is given coded rows."""

from collections.abc import Callable

import numpy as np

from fitkit.arrays import Array
from fitkit.concepts.hierarchy.attention import HIDDEN, INSPECTED, NOT_FETCHED, Instance
from fitkit.concepts.hierarchy.concepts import HEAD, seen, starts, typical
from fitkit.concepts.hierarchy.sorting import DONE, Mode, begin, predictor, sort
from fitkit.concepts.hierarchy.tree import LEAVES, Tree, attribute, rows_for, widened
from fitkit.concepts.hierarchy.utility import Level
from fitkit.errors import InputError
from fitkit.simd.compiling import compiled
from fitkit.simd.streams import uniform

CHUNK = 2048  # rows between checks that there is room
MOST_BYTES = 2 * 10**9
NO_TARGET = -1


class Hierarchy:
    def __init__(self, levels: Array, key: float) -> None:
        self.tree = Tree(
            np.zeros((rows_for(1), starts(levels)[-1])), starts(levels), levels, np.ones(len(levels))
        )
        self.key, self.learned = key, 0

    def relevel(self, levels: Array) -> None:
        """Make room for more values of symbolic attributes. One without data may also change its kind."""
        old, start = self.tree, starts(levels)
        if (levels == old.levels).all():
            return
        _check_size(len(old.rows), start[-1])
        rows = np.zeros((len(old.rows), start[-1]))
        rows[:, :HEAD] = old.rows[:, :HEAD]
        for here, there, width in zip(
            start, old.start, np.minimum(np.diff(start), np.diff(old.start)), strict=False
        ):
            rows[:, here : here + width] = old.rows[:, there : there + width]
        self.tree = Tree(rows, start, levels, old.weight)

    def sort_rows(self, values: Array, mode: Mode, target: int = NO_TARGET) -> tuple[Array, Array]:
        """For each row, the prediction of the target, and which attributes were inspected."""
        predicted, inspected = np.full(len(values), np.nan), np.zeros(values.shape, bool)
        x = Instance.blank(values.shape[1])
        for first in range(0, len(values), CHUNK):
            rows = slice(first, first + CHUNK)
            chunk = np.ascontiguousarray(values[rows], float)
            keys = self._prepare(mode, first, len(chunk))
            _sort_rows(
                self.tree, self._level(), x, mode, target, keys, chunk, predicted[rows], inspected[rows]
            )
            self.learned += mode.learning * len(chunk)
        return predicted, inspected

    def sort_asking(
        self, fetch: Callable[[int], float], mode: Mode, target: int, place: int
    ) -> tuple[float, Array]:
        """The same for the row at one place, whose values are fetched as they are wanted."""
        x, (key,) = Instance.blank(len(self.tree.levels)), self._prepare(mode, place, 1)
        x.values[:] = NOT_FETCHED
        _begin(x, target)
        while (wanted := _carry_on(self.tree, self._level(), x, mode, key)) != DONE:
            x.values[wanted] = fetch(wanted)
        self.learned += mode.learning
        return _prediction(self.tree, x, target), x.status == INSPECTED

    def _prepare(self, mode: Mode, first: int, count: int) -> Array:
        """Make room for so many instances, and give the keys of their random numbers."""
        if not mode.learning:
            return uniform(uniform(self.key, 0), first + np.arange(count))
        rows = self.tree.rows
        if (needed := rows_for(int(rows[0, LEAVES]) + count)) > len(rows):
            _check_size(needed, rows.shape[1])
            self.tree = self.tree._replace(rows=widened(rows, needed + len(rows) // 2))
        return uniform(uniform(self.key, 1), self.learned + np.arange(count))

    def _level(self) -> Level:
        return Level.like(self.tree.rows, len(self.tree.levels))


def _check_size(rows: int, width: int) -> None:
    if 8 * rows * width > MOST_BYTES:
        raise InputError(
            f"The hierarchy would need more than {MOST_BYTES // 10**9} GB. Leave out attributes that have "
            "many values, or lower `recognition` so that it keeps fewer concepts."
        )


@compiled
def _begin(x: Instance, target: int) -> None:
    begin(x)
    if target != NO_TARGET:
        x.status[target] = HIDDEN


@compiled
def _carry_on(tree: Tree, level: Level, x: Instance, mode: Mode, key: float) -> int:
    return sort(tree, level, x, mode, key)


@compiled
def _prediction(tree: Tree, x: Instance, target: int) -> float:
    if target == NO_TARGET:
        return np.nan
    concept, a = tree.rows[predictor(tree, x.node[0], target)], attribute(tree, target)
    return typical(concept, a) if seen(concept, a) else np.nan


@compiled
def _sort_rows(
    tree: Tree,
    level: Level,
    x: Instance,
    mode: Mode,
    target: int,
    keys: Array,
    values: Array,
    predicted: Array,
    inspected: Array,
) -> None:
    for row in range(len(values)):
        for i in range(len(x.values)):
            x.values[i] = values[row, i]
        _begin(x, target)
        _carry_on(tree, level, x, mode, keys[row])
        predicted[row] = _prediction(tree, x, target)
        for i in range(len(x.values)):
            inspected[row, i] = x.status[i] == INSPECTED
