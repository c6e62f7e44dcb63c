"""Category utility of the places where an instance could go among J sibling concepts.

    gain_i = Σ_j P(C_j) Info(C_j, i) − Info(the siblings pooled, i)
    CU     = Σ_i w_i gain_i / (J Σ_i w_i)                              (1)

The sums cover the instance's known values, and it is counted as already in its place. P(C_j) is a concept's
share of the values seen of that attribute.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.concepts.hierarchy.concepts import HEAD, SERIAL, Attribute, mass, mass_with, pool, seen
from fitkit.concepts.hierarchy.tree import Tree, attribute
from fitkit.simd.compiling import helper
from fitkit.simd.streams import draw

TIED = 1e-10
NEW = 0  # as a place: a new class


class Level(NamedTuple):
    """Working space for one set of siblings."""

    siblings: Array
    pooled: Array  # a concept
    spare: Array  # another
    masses: Array  # for each attribute, summed over the siblings
    gains: Array  # for each place, by row number: Σ w gain over the known values

    @classmethod
    def like(cls, rows: Array, attributes: int) -> "Level":
        count, width = rows.shape[-2:]
        return cls(
            np.empty(count, np.int64), np.empty(width), np.empty(width), np.empty(attributes), np.empty(count)
        )


@helper
def _clear(concept: Array) -> None:
    for cell in range(HEAD, len(concept)):
        concept[cell] = 0


@helper
def survey(tree: Tree, level: Level, classes: int, known: Array) -> float:
    """Take stock of the first so many `level.siblings`. Return the known values' total weight."""
    _clear(level.pooled)
    level.gains[NEW], weight = 0, 0.0
    for j in range(classes):
        level.gains[level.siblings[j]] = 0
    for i in range(len(known)):
        a, total = attribute(tree, i), 0.0
        for j in range(classes):
            pool(level.pooled, a, tree.rows[level.siblings[j]])
            total += mass(tree.rows[level.siblings[j]], a)
        level.masses[i] = total
        weight += take_in(tree, level, classes, i, known[i])
    return weight


@helper
def shared(level: Level, i: int, a: Attribute, x: float) -> float:
    """The part of an attribute's gain that is the same wherever the value goes, before `scale`."""
    return level.masses[i] - mass_with(level.pooled, a, x)


@helper
def own(tree: Tree, place: int, a: Attribute, x: float) -> float:
    """The rest."""
    return 1.0 if place == NEW else mass_with(tree.rows[place], a, x) - mass(tree.rows[place], a)


@helper
def scale(level: Level, a: Attribute) -> float:
    return a.weight / (seen(level.pooled, a) + 1)


@helper
def take_in(tree: Tree, level: Level, classes: int, i: int, x: float) -> float:
    """Add one value's gain to every place. Return its weight, which is 0 if it is missing."""
    if np.isnan(x):
        return 0.0
    a = attribute(tree, i)
    factor, common = scale(level, a), shared(level, i, a, x)
    level.gains[NEW] += factor * (common + own(tree, NEW, a, x))
    for j in range(classes):
        level.gains[level.siblings[j]] += factor * (common + own(tree, level.siblings[j], a, x))
    return a.weight


@helper
def utility(gain: float, place: int, classes: int, weight: float) -> float:
    return gain / ((classes + (place == NEW)) * weight)


@helper
def best_child(tree: Tree, level: Level, classes: int, weight: float, key: float, but: int) -> int:
    """Ties are settled at random, the same way throughout one instance."""
    best, margin = 0, TIED * classes * weight
    for j in range(classes):
        child = level.siblings[j]
        if child == but:
            continue
        lead = level.gains[child] - level.gains[best] if best else np.inf
        if lead > margin or (lead >= -margin and _luck(tree, child, key) > _luck(tree, best, key)):
            best = child
    return best


@helper
def _luck(tree: Tree, node: int, key: float) -> float:
    return draw(key, len(tree.levels) + int(tree.rows[node, SERIAL]))


@helper
def leader(level: Level, classes: int, weight: float, best: int) -> int:
    """The best child, unless a new class beats it."""
    as_new, as_child = (
        utility(level.gains[NEW], NEW, classes, weight),
        utility(level.gains[best], best, classes, weight),
    )
    return NEW if as_new > as_child + TIED else best


@helper
def merged_gain(tree: Tree, level: Level, one: int, other: int, known: Array) -> float:
    _clear(level.spare)
    gain = 0.0
    for i in range(len(known)):
        if np.isnan(known[i]):
            continue
        a, apart = attribute(tree, i), 0.0
        for node in (one, other):
            pool(level.spare, a, tree.rows[node])
            apart += mass(tree.rows[node], a)
        gain += scale(level, a) * (
            shared(level, i, a, known[i]) + mass_with(level.spare, a, known[i]) - apart
        )
    return gain
