"""Each person's trials in windows, cut on the schedule that everyone had. Lost rows move none."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset, Sequences
from fitkit.errors import InputError

ENOUGH = 80  # trials, up to which blocks are joined
FEWEST = 20  # answers in a window that is fitted
LONGEST_GAP = 10  # a larger jump in the trial numbers starts a new count
ALIKE = 0.8  # conditions whose blocks are this close in length had the same ones, but for lost rows


class Window(NamedTuple):
    subject: str
    condition: str
    number: int  # from 1
    trials: range  # the person's, from 0
    stimuli: Array  # of those trials that were answered
    answers: Array  # whether each was the second category
    correct: Array  # for all of its trials: 1, 0, or NaN without an answer or without a right one


def windows_of(data: Dataset, size: int | None) -> Iterator[Window]:
    """Test trials count like any others. A key that stands for neither category is no answer to a bound."""
    assert data.behaviour
    if size is not None and (not isinstance(size, int | np.integer) or size < FEWEST):
        raise InputError(f"--window must be a whole number of at least {FEWEST} trials, not {size}.")
    rows, (wrong, response, *_) = data.sequences, data.behaviour
    if (response < 0).all():  # only the accuracy was read, which with two categories gives the answer
        response = np.where(np.isnan(wrong), -1, rows.category ^ (wrong == 1))
    window = _window_of_each_trial(data, size)
    for learner, (first, end) in enumerate(pairwise(rows.bounds)):
        who = data.subjects[learner], data.conditions[data.condition[learner]]
        for number in np.unique(window[first:end]).tolist():
            own = first + np.flatnonzero(window[first:end] == number)
            answered = own[response[own] >= 0]
            trials = range(own[0] - first, own[-1] + 1 - first)
            stimuli = data.stimuli[rows.stimulus[answered]]
            yield Window(*who, number, trials, stimuli, response[answered] == 1, 1 - wrong[own])


def _window_of_each_trial(data: Dataset, size: int | None) -> Array:
    """From 1. A stage is as long as anyone's was."""
    stage, condition = _stages(data.sequences), data.condition[data.sequences.learner]
    place = _places(data, stage)
    lengths = pd.Series(place + 1).groupby([condition, stage]).max().unstack(fill_value=0)
    lengths = lengths.mask(lengths >= ALIKE * lengths.max(), lengths.max(), axis=1)
    window = np.zeros(len(stage), int)
    for c, own in enumerate(lengths.to_numpy()):
        rows, ends = condition == c, own.cumsum()
        position = (ends - own)[np.searchsorted(lengths.columns, stage[rows])] + place[rows]
        window[rows] = np.searchsorted(_starts(ends, size), position, "right")
    return window


def _stages(rows: Sequences) -> Array:
    """A rising number for each block, and for each stretch of tests between blocks or after them."""
    block = pd.Series(np.where(rows.block < 0, np.nan, rows.block)).groupby(rows.learner)
    before, after = block.ffill().fillna(-1), block.bfill().fillna(rows.block.max() + 1)
    return np.where(before == after, 2 * after, 2 * after - 1).astype(int)


def _places(data: Dataset, stage: Array) -> Array:
    """Each trial's place in its stage, from 0. It allows for any trials that the numbers show to be lost."""
    groups, step = [data.sequences.learner, stage], pd.Series(np.ones(len(stage)))
    if data.labels is not None and "trial" in data.labels:
        number = pd.to_numeric(data.labels["trial"], errors="coerce").reset_index(drop=True)
        rise = number.groupby(groups).diff()
        if rise.median() == 1:
            step = rise.where(rise.between(1, LONGEST_GAP), 1)
    return np.asarray(step.groupby(groups).cumsum() - 1, int)


def _starts(ends: Array, size: int | None) -> list[int]:
    """Where windows start, given where stages end. Too short a remainder joins the last window."""
    if size:
        return [*range(0, max(ends[-1] - (size - 1) // 2, 1), size)]
    starts = [0]
    for end in ends:
        if min(end - starts[-1], ends[-1] - end) >= ENOUGH:
            starts.append(int(end))
    return starts
