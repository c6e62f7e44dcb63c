"""The hierarchy as one array with a row for each concept, and the changes to its shape."""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.concepts.hierarchy.concepts import CHILD, PARENT, SALIENCE, SERIAL, SIBLING, SIZE, Attribute, pool
from fitkit.simd.compiling import helper

ROOT = 1
# Row 0 is no concept. It keeps the last row used, a freed row, and the concepts and leaves made so far.
USED, FREED, MADE, LEAVES = range(4)


class Tree(NamedTuple):
    rows: Array
    start: Array  # these three describe the attributes
    levels: Array
    weight: Array


def rows_for(leaves: int) -> int:
    """Enough, since no concept has only one child."""
    return 2 * leaves + 1


def widened(rows: Array, count: int) -> Array:
    """With at least this many along the second last axis."""
    if count <= rows.shape[-2]:
        return rows
    larger = np.zeros((*rows.shape[:-2], count, rows.shape[-1]))
    larger[..., : rows.shape[-2], :] = rows
    return larger


@helper
def attribute(tree: Tree, i: int) -> Attribute:
    return Attribute(tree.start[i], tree.levels[i], tree.weight[i])


@helper
def link(tree: Tree, node: int, which: int) -> int:
    return int(tree.rows[node, which])


@helper
def list_children(tree: Tree, node: int, into: Array, first: int) -> int:
    """Write them from place `first` on, and return the next place."""
    child = link(tree, node, CHILD)
    while child:
        into[first], first, child = child, first + 1, link(tree, child, SIBLING)
    return first


@helper
def _attach(tree: Tree, node: int, parent: int) -> None:
    tree.rows[node, PARENT], tree.rows[node, SIBLING] = parent, tree.rows[parent, CHILD]
    tree.rows[parent, CHILD] = node


@helper
def _detach(tree: Tree, node: int) -> None:
    before, which = link(tree, node, PARENT), CHILD
    while link(tree, before, which) != node:
        before, which = link(tree, before, which), SIBLING
    tree.rows[before, which] = tree.rows[node, SIBLING]


@helper
def _new(tree: Tree, parent: int) -> int:
    books = tree.rows[0]
    node = int(books[FREED])
    if node:
        books[FREED] = tree.rows[node, SIBLING]
    else:
        books[USED] += 1
        node = int(books[USED])
    books[MADE] += 1
    for cell in range(tree.rows.shape[1]):
        tree.rows[node, cell] = 0
    tree.rows[node, SERIAL] = books[MADE]
    for i in range(len(tree.levels)):
        tree.rows[node, tree.start[i] + SALIENCE] = 1
    if parent:
        _attach(tree, node, parent)
    return node


@helper
def _absorb(tree: Tree, node: int, other: int) -> None:
    tree.rows[node, SIZE] += tree.rows[other, SIZE]
    for i in range(len(tree.levels)):
        pool(tree.rows[node], attribute(tree, i), tree.rows[other])


@helper
def new_leaf(tree: Tree, parent: int) -> int:
    tree.rows[0, LEAVES] += 1
    return _new(tree, parent)


@helper
def fork(tree: Tree, leaf: int) -> int:
    """Give a leaf a copy of itself and an empty concept as children, and return the second."""
    _absorb(tree, _new(tree, leaf), leaf)
    return new_leaf(tree, leaf)


@helper
def merge(tree: Tree, one: int, other: int) -> int:
    merged = _new(tree, link(tree, one, PARENT))
    for node in (one, other):
        _absorb(tree, merged, node)
        _detach(tree, node)
        _attach(tree, node, merged)
    return merged


@helper
def split(tree: Tree, node: int) -> None:
    """Replace a concept by its children. Instances that stopped at it stay counted only higher up."""
    _detach(tree, node)
    while link(tree, node, CHILD):
        child = link(tree, node, CHILD)
        _detach(tree, child)
        _attach(tree, child, link(tree, node, PARENT))
    tree.rows[node, SIBLING], tree.rows[0, FREED] = tree.rows[0, FREED], node
