"""Reads the data. All that can be checked before fitting is checked here."""

import numpy as np

from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, loaded
from fitkit.data.request import Request
from fitkit.errors import InputError, counted, listed

FEWEST_VALUES = 4  # on a dimension
COLLINEAR = 0.99  # a correlation of the dimensions beyond which they are one


def read(source: Source) -> Dataset:
    """Answers far below chance only warn here, since reversed keys leave a person's bound as it is."""
    return source if isinstance(source, Dataset) else loaded(Request(source), harmless=["below-chance"])


def check_suits(data: Dataset) -> None:
    if not data.behaviour or not data.sequences.in_order:
        raise InputError(f"Strategies need each person's trials in order, which {data.name} lacks.")
    if len(data.categories) != 2:
        raise InputError(
            f"A decision bound parts two categories, and {data.name} has {len(data.categories)}: "
            f"{listed(data.categories)}."
        )
    if len(data.dimensions) != 2 or data.lacking is not None:
        raise InputError(
            f"Strategies need the same two dimensions on every trial, and {data.name} has "
            f"{listed(data.dimension_names)}. If two of them matter, name those under [stimuli] dimensions."
        )
    for (name, levels), values in zip(data.dimensions, data.stimuli.T, strict=True):
        count = len(np.unique(values))
        if levels or count < FEWEST_VALUES:
            raise InputError(
                f"A decision bound needs continuous dimensions, with at least {FEWEST_VALUES} values each, "
                f"but {name} has {counted(count, 'label' if levels else 'value')}. Use `fitkit compare` for "
                "such stimuli."
            )
    if abs(np.corrcoef(data.stimuli.T)[0, 1]) > COLLINEAR:
        raise InputError(
            f"The stimuli lie along one line, so no answers could tell {listed(data.dimension_names)} apart."
        )
