"""Sorting an instance down the hierarchy, to learn from it or to classify it: the paper's Table 1."""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.concepts.hierarchy.attention import (
    UNSEEN,
    Instance,
    could_change,
    inspect,
    left_to_see,
    next_look,
    update_salience,
)
from fitkit.concepts.hierarchy.concepts import CHILD, PARENT, SIZE, add, likeness, seen
from fitkit.concepts.hierarchy.tree import (
    ROOT,
    USED,
    Tree,
    attribute,
    fork,
    link,
    list_children,
    merge,
    new_leaf,
    split,
)
from fitkit.concepts.hierarchy.utility import (
    NEW,
    TIED,
    Level,
    best_child,
    leader,
    merged_gain,
    survey,
    take_in,
    utility,
)
from fitkit.simd.compiling import helper

DONE = -1
ACUITY = 1 / 3  # of an attribute's scale
LEARNING, TESTING = 0.9, 0.3  # the usual recognition criteria


class Mode(NamedTuple):
    learning: bool
    attention: bool
    recognition: float


@helper
def begin(x: Instance) -> None:
    """After its values are in place."""
    x.node[0] = ROOT
    for i in range(len(x.status)):
        x.status[i], x.known[i] = UNSEEN, np.nan


@helper
def sort(tree: Tree, level: Level, x: Instance, mode: Mode, key: float) -> int:
    """Leave the instance's last concept in `x.node`, and return DONE.

    Or return an attribute whose value is wanted and NOT_FETCHED. Called again with it, this carries on.
    """
    childless = not link(tree, ROOT, CHILD)
    if not mode.attention or (childless and mode.learning):
        for i in range(len(x.status)):
            if x.status[i] == UNSEEN and not inspect(x, i):
                return i
    if not tree.rows[0, USED] and mode.learning:
        new_leaf(tree, 0)
    elif childless:
        if mode.learning and not _recognised(tree, ROOT, x.known, mode):
            x.node[0] = fork(tree, ROOT)
    else:
        wanted = _descend(tree, level, x, mode, key)
        if wanted != DONE:
            return wanted
    if mode.learning:
        _store(tree, x.node[0], x.known)
    return DONE


@helper
def _descend(tree: Tree, level: Level, x: Instance, mode: Mode, key: float) -> int:
    while True:
        node = x.node[0]
        classes = list_children(tree, node, level.siblings, 0)
        weight, best, place = survey(tree, level, classes, x.known), NEW, NEW
        while True:
            if weight:
                best = best_child(tree, level, classes, weight, key, NEW)
                place = leader(level, classes, weight, best)
            if not left_to_see(x) or (
                weight and not could_change(tree, level, classes, x, weight, best, place)
            ):
                break
            i = next_look(tree, node, x, key)
            if not inspect(x, i):
                return i
            weight += take_in(tree, level, classes, i, x.known[i])
        if not weight:  # every value is missing
            return DONE

        if mode.learning:
            update_salience(tree, node, level, classes, x)
            place = _reorganised(tree, level, classes, x.known, weight, best, place, key)
            if place == node:
                continue
        if place == NEW:
            x.node[0] = new_leaf(tree, node) if mode.learning else node
            return DONE
        x.node[0] = place
        if _recognised(tree, place, x.known, mode):
            return DONE
        if not link(tree, place, CHILD):
            x.node[0] = fork(tree, place) if mode.learning else place
            return DONE


@helper
def _reorganised(
    tree: Tree, level: Level, classes: int, known: Array, weight: float, best: int, place: int, key: float
) -> int:
    """Merge or split, if that scores higher. Return the instance's place: after a split, the parent again."""
    score, second = utility(level.gains[place], place, classes, weight), NEW
    if classes >= 3:
        runner_up = best_child(tree, level, classes, weight, key, best)
        merged = utility(merged_gain(tree, level, best, runner_up, known), best, classes - 1, weight)
        if merged > score + TIED:
            score, second = merged, runner_up
    if link(tree, best, CHILD):
        for j in range(classes):
            if level.siblings[j] == best:
                level.siblings[j] = level.siblings[classes - 1]
        classes = list_children(tree, best, level.siblings, classes - 1)
        survey(tree, level, classes, known)
        host = best_child(tree, level, classes, weight, key, NEW)
        if utility(level.gains[host], host, classes, weight) > score + TIED:
            parent = link(tree, best, PARENT)
            split(tree, best)
            return parent
    return merge(tree, best, second) if second else place


@helper
def _recognised(tree: Tree, node: int, known: Array, mode: Mode) -> bool:
    match = weight = 0.0
    for i in range(len(known)):
        if not np.isnan(known[i]):
            a = attribute(tree, i)
            match, weight = match + a.weight * likeness(tree.rows[node], a, known[i]), weight + a.weight
    return match >= (mode.recognition - TIED) * weight


@helper
def _store(tree: Tree, node: int, known: Array) -> None:
    while node:
        tree.rows[node, SIZE] += 1
        for i in range(len(known)):
            if not np.isnan(known[i]):
                add(tree.rows[node], attribute(tree, i), known[i])
        node = link(tree, node, PARENT)


@helper
def predictor(tree: Tree, node: int, target: int) -> int:
    """The deepest concept on the way to this one that knows something of the target, or else the root."""
    while node != ROOT and not seen(tree.rows[node], attribute(tree, target)):
        node = link(tree, node, PARENT)
    return node
