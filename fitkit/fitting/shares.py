"""Free parameters that are shares of one whole, such as attention weights.

A search gives each a value from 0 to 1, and only their ratios count. So all are alike, and none comes first.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError, in_words


class Shares(NamedTuple):
    names: list[str]
    room: float  # what they sum to, which is what the fixed ones leave


def shares_among(
    parameters: Iterable[Parameter], fixed: Mapping[str, float]
) -> tuple[list[Shares], dict[str, float]]:
    """The sets that are left to fit, and the values of the shares that the `fixed` ones decide."""
    wholes: dict[str, list[str]] = {}
    for p in (p for p in parameters if p.share_of):
        wholes.setdefault(p.share_of, []).append(p.name)
    found, decided = [], dict[str, float]()
    for names in wholes.values():
        free, taken = [x for x in names if x not in fixed], sum(fixed.get(x, 0) for x in names)
        if taken > 1.02 or (not free and taken < 0.98):  # which allows for rounding
            raise InputError(f"{in_words(names)} must sum to 1, but those that are set sum to {taken:g}.")
        if len(free) > 1 and taken < 1:
            found.append(Shares(free, 1 - taken))
        else:
            decided |= {x: fixed.get(x, max(1 - taken, 0)) / max(taken, 1 if free else 0) for x in names}
    return found, decided


def shared_out(values: Mapping[str, Any], sets: Iterable[Shares]) -> dict[str, Any]:
    """The same values, each a number or an array, with every set summing to its room."""
    result = dict(values)
    for names, room in sets:
        total = sum(values[x] for x in names)
        empty = total == 0  # which gives equal shares
        result |= {x: (values[x] + empty) * room / (total + empty * len(names)) for x in names}
    return result


def totals_of(free: Sequence[Parameter], sets: Iterable[Shares]) -> Array:
    """(free, free): from values to what each share is divided by. Any other parameter has a row of 0."""
    matrix = np.zeros((len(free), len(free)))
    for names, room in sets:
        own = np.isin([p.name for p in free], names)
        matrix[np.ix_(own, own)] = 1 / room
    return matrix


def count_of(free: Iterable[Any]) -> int:
    """The degrees of freedom of some parameters, or of their ranges. Each set of shares costs one."""
    wholes = [p.share_of for p in free]
    return len(wholes) - len(set(filter(None, wholes)))
