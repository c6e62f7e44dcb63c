"""The prototypes that a study gives, in a table with a row for each category."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset, Dimension, Prototypes
from fitkit.data.failed_checks import Notes
from fitkit.data.pictures import PICTURE, Pictures
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_file
from fitkit.errors import InputError, listed


def with_prototypes(data: Dataset, folder: Path, notes: Notes) -> Dataset:
    """With a column `condition`, each has its own."""
    file = data.study.stimuli.prototypes
    if not file:
        return data
    if data.roles:
        raise InputError(
            "[stimuli] prototypes are on the physical dimensions, but these data are measured by role. Set "
            "[stimuli] roles = false, or leave the prototypes out."
        )
    table = read_file(file, folder, data.study.data, notes)
    if pictures := data.pictures:  # to which they are added
        added = np.column_stack([_numbers(table, x) for x in pictures.embedding.names])
        embedding = replace(
            pictures.embedding, coordinates=np.vstack([pictures.embedding.coordinates, added])
        )
        data = replace(
            data, dimensions=(Dimension(PICTURE, Pictures.of(pictures, embedding, pictures.table)),)
        )
        values = len(pictures) + np.arange(len(table), dtype=float)[:, None]
    else:
        values = np.column_stack([_coded(table, x, data) for x in data.dimensions])
    category, each = table.filled(table.required("category", data.study.columns)), {}
    table.refuse(~category.among(data.categories), "this category is not in the trials.")
    header = table.role("condition", data.study.columns)
    for condition in data.conditions:
        own = table.labels(header).among([condition]) if header else np.ones(len(table), bool)
        rows = [np.flatnonzero(own & category.among([x])) for x in data.categories]
        if wrong := [x for x, found in zip(data.categories, rows, strict=True) if len(found) != 1]:
            where = f" in {condition}" if header else ""
            raise InputError(
                f"{table.name} must have just one row for {listed(wrong)}{where}. Prototypes may differ by "
                "condition, but not by person."
            )
        each[condition] = values[np.concatenate(rows)]
    return replace(data, prototypes=Prototypes(str((folder / file).resolve()), each))


def _numbers(table: Table, name: str) -> Array:
    numbers = table.try_numbers(name)
    table.refuse(np.isnan(numbers), "but it must be a number.", name)
    return numbers


def _coded(table: Table, dimension: Dimension, data: Dataset) -> Array:
    name, levels = dimension
    if not levels:
        low, high = data.scales.get(name, (0, 1))
        return (_numbers(table, name) - low) / (high - low)
    codes = table.labels(name).index_in(list(levels))
    advice = f'If it is a measurement, say so: [stimuli] numeric = "{name}".'
    table.refuse(codes < 0, f"which no stimulus has. {advice}", name)
    return codes.astype(float)
