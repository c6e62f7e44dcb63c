"""A hierarchy in the table's own terms. Nothing here recurses, since a hierarchy can be very deep."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.concepts.attributes import Column
from fitkit.concepts.hierarchy.concepts import (
    CHILD,
    COUNTS,
    MEAN,
    PARENT,
    SALIENCE,
    SEEN,
    SERIAL,
    SIBLING,
    SIZE,
    SQUARES,
)
from fitkit.concepts.hierarchy.tree import ROOT, Tree
from fitkit.errors import InputError, counted

TRAITS = 3  # shown for each concept


class Entry(NamedTuple):
    depth: int
    size: int
    traits: list[str]
    below: int  # children that are not shown


def _children(tree: Tree, node: int) -> list[int]:
    children, child = [], int(tree.rows[node, CHILD])
    while child:
        children.append(child)
        child = int(tree.rows[child, SIBLING])
    return sorted(children, key=lambda child: (-tree.rows[child, SIZE], tree.rows[child, SERIAL]))


def _walk(tree: Tree, deepest: float) -> Iterator[tuple[int, int]]:
    """Each concept with its depth, before its children, and the larger first."""
    waiting = [(ROOT, 0)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        if depth < deepest:
            waiting += [(child, depth + 1) for child in reversed(_children(tree, node))]


def _facts(cells: Array, column: Column, acuity: float) -> dict[str, Array]:
    """Of one attribute, from some concepts' rows cut to start at its cells."""
    seen, none = np.where(cells[:, SEEN] > 0, cells[:, SEEN], np.nan), np.full(len(cells), np.nan)
    facts = {"seen": cells[:, SEEN].astype(int), "salience": cells[:, SALIENCE]}
    if column.scale:
        value, sd = cells[:, MEAN] + 0 * seen, np.sqrt(cells[:, SQUARES] / seen)
        return facts | {"value": column.decode(value, acuity), "sd": column.decode(sd, acuity), "share": none}
    counts = cells[:, COUNTS : COUNTS + column.levels]
    value = column.decode(counts.argmax(axis=1) + 0 * seen, acuity)
    return facts | {"value": value, "sd": none, "share": counts.max(axis=1) / seen}


def table(tree: Tree, columns: Sequence[Column], acuity: float) -> pd.DataFrame:
    nodes, depth = np.array(list(_walk(tree, np.inf))).T
    rows, number = tree.rows[nodes], np.zeros(len(tree.rows), int)
    number[nodes] = np.arange(1, len(nodes) + 1)
    place = {
        "concept": number[nodes],
        "parent": number[rows[:, PARENT].astype(int)],
        "depth": depth,
        "size": rows[:, SIZE].astype(int),
    }
    parts = [
        pd.DataFrame(
            place | {"attribute": [column.name] * len(rows)} | _facts(rows[:, start:], column, acuity)
        ).astype({"value": object})
        for column, start in zip(columns, tree.start, strict=False)
    ]
    return pd.concat(parts).sort_values("concept", kind="stable", ignore_index=True)


def top(tree: Tree, columns: Sequence[Column], acuity: float, depth: int) -> list[Entry]:
    if depth < 0:
        raise InputError(f"depth must be 0 or more, not {depth}.")
    return [
        Entry(
            level,
            int(tree.rows[node, SIZE]),
            _traits(tree, node, columns, acuity),
            len(_children(tree, node)) * (level == depth),
        )
        for node, level in _walk(tree, depth)
    ]


def _traits(tree: Tree, node: int, columns: Sequence[Column], acuity: float) -> list[str]:
    """Its values on the attributes that are most salient in choosing between it and its siblings."""
    if node == ROOT:
        return []
    parent, starts = int(tree.rows[node, PARENT]), tree.start[:-1]
    salience = tree.rows[parent, starts + SALIENCE]
    measured = np.where(salience < 1, salience, 0)  # 1 is only the initial value
    order = [i for i in np.argsort(-measured, kind="stable") if tree.rows[node, starts[i] + SEEN]]
    traits = []
    for i in order[:TRAITS]:
        facts = {key: x[0] for key, x in _facts(tree.rows[[node], starts[i] :], columns[i], acuity).items()}
        form = "{value:.3g} ± {sd:.2g}" if columns[i].scale else "{value} ({share:.0%})"
        traits.append(f"{columns[i].name} = {form.format(**facts)}")
    return traits


def text(entries: Sequence[Entry]) -> str:
    def line(entry: Entry) -> str:
        more = f" [{entry.below} more below]" if entry.below else ""
        size = "    " * entry.depth + counted(entry.size, "instance")
        return f"{size}{': ' * bool(entry.traits)}{', '.join(entry.traits)}{more}"

    return "\n".join(map(line, entries))
