"""The areas of the screen, and the time spent on each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import match
from fitkit.data.study import Study, Viewing
from fitkit.data.tables.table import Table
from fitkit.data.trials.responses import by_group
from fitkit.errors import InputError, listed, unknown


class Viewed(NamedTuple):
    """Each array is (rows, dimensions)."""

    times: Array
    area: Array | None  # where each dimension was shown, as a place in `area_names`, or -1 if unknown


def area_names(source: Viewing) -> tuple[str, ...]:
    """Areas are kept only where they are counterbalanced. Otherwise each is just its dimension."""
    mappings = [x for x in source.areas.values() if isinstance(x, dict)]
    return tuple(sorted({area for mapping in mappings for area in mapping}))


def areas_shown(table: Table, source: Viewing, dimensions: Sequence[str]) -> Array | None:
    """As `Viewed.area`. A dimension that spans several areas stands in none."""
    names = area_names(source)
    if not names:
        return None
    area = np.full((len(table), len(dimensions)), -1, np.int16)
    for rows, areas in by_group(table, source.areas, source.by, "[viewing] areas"):
        shown = dimensions_of_areas(areas, dimensions)
        for name, dimension in zip(areas, shown, strict=True):
            if (shown == dimension).sum() == 1:
                area[rows, dimension] = names.index(name)
    return area


def read_times(table: Table, header: str, study: Study) -> Array:
    times = table.numbers(header, study.data.missing)
    table.refuse(
        times < 0, "but a viewing time cannot be negative. Blank it, or list it under [data] missing.", header
    )
    return times


def dimensions_of_areas(areas: dict[str, str], dimensions: Sequence[str]) -> Array:
    """The dimension that each area shows. Every dimension needs an area."""
    targets = match(areas.values(), dimensions)
    for name, target in zip(areas.values(), targets, strict=True):
        if target < 0:
            raise InputError(f"[viewing] areas: {unknown('dimension', name, dimensions)}")
    unseen = [name for i, name in enumerate(dimensions) if i not in targets]
    if unseen:
        raise InputError(f"[viewing] areas gives no area for {listed(unseen)}. Every dimension needs one.")
    return targets
