"""Which attribute to inspect next, and when to stop: the paper's Table 2.

    salience_i = w_i gain_i / J                       kept for each concept, and 1 in a new one
    P(inspect i) ∝ max(salience_i, 0) / s* + FLOOR    s* is the largest among those not yet inspected

Inspection goes on while a worst case for the other attributes could change the decision. A rival and the
leader are scored on the same imagined instance. Table 2, read literally, scores the leader on the known
values alone; that stops after two or three looks, and loses much accuracy.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.concepts.hierarchy.concepts import SALIENCE, mass, seen, surprising, typical
from fitkit.concepts.hierarchy.tree import Tree, attribute
from fitkit.concepts.hierarchy.utility import NEW, TIED, Level, own, scale, shared, utility
from fitkit.simd.compiling import helper
from fitkit.simd.streams import draw

FLOOR = 0.1
HIDDEN, UNSEEN, INSPECTED = range(3)
NOT_FETCHED = np.inf  # a value that the caller will supply if it is wanted


class Instance(NamedTuple):
    values: Array  # read only by `inspect`
    status: Array
    known: Array  # NaN until inspected
    node: Array  # in its one cell, how far down the instance has come

    @classmethod
    def blank(cls, attributes: int) -> "Instance":
        return cls(
            np.empty(attributes), np.empty(attributes, np.int64), np.empty(attributes), np.zeros(1, np.int64)
        )


@helper
def inspect(x: Instance, i: int) -> bool:
    """False if the value has to be fetched first."""
    if x.values[i] == NOT_FETCHED:
        return False
    x.status[i], x.known[i] = INSPECTED, x.values[i]
    return True


@helper
def left_to_see(x: Instance) -> int:
    count = 0
    for status in x.status:
        count += status == UNSEEN
    return count


@helper
def next_look(tree: Tree, node: int, x: Instance, key: float) -> int:
    top, total = 1e-12, 0.0  # below which a salience is rounding error
    for i in range(len(x.status)):
        if x.status[i] == UNSEEN:
            top = max(top, tree.rows[node, tree.start[i] + SALIENCE])
            total += _salience(tree, node, i)
    left, last = left_to_see(x), -1
    u = draw(key, left - 1) * (total / top + FLOOR * left)
    for i in range(len(x.status)):
        if x.status[i] == UNSEEN and u >= 0:
            u, last = u - (_salience(tree, node, i) / top + FLOOR), i
    return last


@helper
def _salience(tree: Tree, node: int, i: int) -> float:
    salience = tree.rows[node, tree.start[i] + SALIENCE]
    return salience if salience > 1e-12 else 0.0


@helper
def update_salience(tree: Tree, node: int, level: Level, classes: int, x: Instance) -> None:
    for i in range(len(x.status)):
        a = attribute(tree, i)
        if x.status[i] == INSPECTED and seen(level.pooled, a):
            gain = (level.masses[i] - mass(level.pooled, a)) / seen(level.pooled, a)
            tree.rows[node, a.start + SALIENCE] = a.weight * gain / classes


@helper
def could_change(
    tree: Tree, level: Level, classes: int, x: Instance, weight: float, best: int, lead: int
) -> bool:
    for j in range(classes + 1):
        rival = level.siblings[j] if j < classes else NEW
        if rival != lead and _overtakes(tree, level, classes, x, weight, best, lead, rival):
            return True
    return False


@helper
def _overtakes(
    tree: Tree, level: Level, classes: int, x: Instance, weight: float, best: int, lead: int, rival: int
) -> bool:
    """Whether it would, if the unseen values were typical of it, or else surprised the best child."""
    for_rival, for_leader = level.gains[rival], level.gains[lead]
    for i in range(len(x.status)):
        a = attribute(tree, i)
        if x.status[i] != UNSEEN or not seen(level.pooled, a):
            continue
        if rival != NEW and seen(tree.rows[rival], a):
            imagined = typical(tree.rows[rival], a)
        elif seen(tree.rows[best], a):
            imagined = surprising(tree.rows[best], a)
        else:
            imagined = surprising(level.pooled, a)
        factor, common = scale(level, a), shared(level, i, a, imagined)
        for_rival += factor * (common + own(tree, rival, a, imagined))
        for_leader += factor * (common + own(tree, lead, a, imagined))
        weight += a.weight
    return utility(for_rival, rival, classes, weight) > utility(for_leader, lead, classes, weight) + TIED
