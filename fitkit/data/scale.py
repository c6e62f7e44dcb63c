"""Numeric dimensions on one scale, so that no result depends on their units.

Each is shifted and stretched to run from 0 to 1 over the training stimuli, which is how far apart two
values of a nominal dimension are. Test stimuli do not set the scale, so adding some changes no other result.

Many dimensions are the coordinates of one space, and stretching each alone would distort it. So they share
one factor, which gives them the mean variance of dimensions that run evenly from 0 to 1.
"""

from dataclasses import replace

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset, Dimension
from fitkit.data.failed_checks import FailedCheck, Notes
from fitkit.data.pictures import PICTURE, Pictures
from fitkit.embedding import MANY_DIMENSIONS

DECIMALS = 10  # rounding to these removes the last digits, in which the same stimuli in other units differ
FAR_OUT = 20  # a value this many times farther from the others than they span is probably no measurement


def on_one_scale(data: Dataset, notes: Notes) -> Dataset:
    """The data with their stimuli as models see them. The values as typed stay in `typed_stimuli`."""
    declared = data.study.stimuli
    if not declared.rescale:
        return data
    if pictures := data.pictures:  # all of them, so that the scale does not depend on which were taught
        embedding = replace(pictures.embedding, span=span_of(pictures.embedding.coordinates))
        return replace(
            data, dimensions=(Dimension(PICTURE, Pictures.of(pictures, embedding, pictures.table)),)
        )
    stimuli, scales = data.stimuli.copy(), {}
    numeric = [d for d, x in enumerate(data.dimensions) if not x.levels]
    taught = data.stimuli[np.unique(data.sequences.lessons["stimulus"])]
    span = span_of(taught[:, numeric]) if len(numeric) > MANY_DIMENSIONS else 0
    for d, (name, levels) in enumerate(data.dimensions):
        if levels:
            continue
        shared = (taught[:, d].mean() - span / 2, taught[:, d].mean() + span / 2) if span else None
        low, high = declared.range_of(name) or shared or _range_in_training(data, d, notes)
        if (low, high) != (0, 1):
            scales[name] = float(low), float(high)
            stimuli[:, d] = ((stimuli[:, d] - low) / (high - low)).round(DECIMALS)
    return replace(data, stimuli=stimuli, scales=scales, unscaled=data.stimuli) if scales else data


def span_of(coordinates: Array) -> float:
    """How far a dimension would run, if it had their mean variance and its values were spread evenly."""
    return float(np.sqrt(12 * coordinates.var(axis=0).mean())) or 1


def _range_in_training(data: Dataset, dimension: int, notes: Notes) -> tuple[float, float]:
    """A dimension that training holds constant goes by all its values, and one that never varies is 0."""
    lessons, column = data.sequences.lessons, data.stimuli[:, dimension]
    stimulus = lessons["stimulus"].to_numpy()
    if data.lacking is not None:
        stimulus = stimulus[~data.lacking[data.condition[lessons["learner"].to_numpy()], dimension]]
    values = np.unique(column[stimulus])
    if len(values) < 2:
        values = np.unique(column)
    if len(values) < 2:
        return float(values[0]), float(values[0] + max(1, abs(values[0])))
    _check_outlier(data.dimension_names[dimension], values, notes)
    return float(values[0]), float(values[-1])


def _check_outlier(name: str, values: Array, notes: Notes) -> None:
    """One value such as -999 would squeeze all the others together. `values` are distinct and sorted."""
    if len(values) < 4:
        return
    for extreme, others in ((values[0], values[1:]), (values[-1], values[:-1])):
        if np.abs(others - extreme).min() > FAR_OUT * np.ptp(others):
            message = (
                f"{name} is {extreme:g} for some stimulus, and otherwise runs from {others[0]:g} to "
                f"{others[-1]:g}, so its other values would hardly differ. If that is a slip or marks a "
                "missing value, correct it or leave those rows out with [data] drop. Otherwise give the "
                f'values that count as 0 and 1: [stimuli] ranges = {{ "{name}" = [{others[0]:g}, '
                f"{others[-1]:g}] }}."
            )
            notes.append(FailedCheck("outlying-value", message))
