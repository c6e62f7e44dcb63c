"""The areas of the screen, and the time spent on each."""

from collections.abc import Sequence

from fitkit.arrays import Array
from fitkit.data.cells import match
from fitkit.data.study import Study
from fitkit.data.table import Table
from fitkit.errors import InputError, listed, unknown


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
