"""Sessions or rows that stand twice in the data, as when a file was downloaded again under another name."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import entr

from fitkit.arrays import Array
from fitkit.data.dataset import Behaviour, Dataset
from fitkit.data.tables.table import Table
from fitkit.errors import counted, listed

SHORTEST = 8  # trials; shorter sessions are alike by chance


def copies(data: Dataset, behaviour: Behaviour, table: Table) -> Iterator[str]:
    """A message, if any session repeats another's stimuli and answers from its start to its end."""
    shown, errors = data.sequences, behaviour.wrong == 1
    # One number for each trial's stimulus, response and accuracy.
    trial = (shown.stimulus * (len(data.categories) + 1) + behaviour.response + 1) * 2 + errors
    edges = np.flatnonzero((np.diff(shown.learner) != 0) | (np.diff(table.file) != 0)) + 1
    sessions = [slice(a, b) for a, b in pairwise([0, *edges.tolist(), len(trial)]) if b - a >= SHORTEST]
    # Sorting puts a session right before any that starts with it, so a copy that was cut short is found too.
    ordered = sorted(((trial[x].tobytes(), x) for x in sessions), key=lambda pair: pair[0])
    pairs = [(a, b) for (first, a), (second, b) in pairwise(ordered) if second.startswith(first)]
    for session in sessions:  # a copy that was pasted under its original
        middle = (session.start + session.stop) // 2
        first, second = slice(session.start, middle), slice(middle, session.stop)
        if middle - session.start >= SHORTEST and trial[first].tobytes() == trial[second].tobytes():
            pairs.append((first, second))
    if not pairs:
        return
    orders = Counter(shown.stimulus[x][:SHORTEST].tobytes() for x in sessions)

    def beyond_chance(a: slice, b: slice) -> bool:
        """Where people share a trial order, quick learners and those who press one key can agree by luck."""
        sharing = orders[shown.stimulus[a][:SHORTEST].tobytes()]
        if _same_measurements(table, a, b, shown.stimulus[a]):
            return True
        if data.study.simulated or len(set(behaviour.response[a].tolist())) == 1:
            return False
        if table.file[a.start] != table.file[b.start] and sharing == 2 < len(sessions):
            return True
        return _surprise(errors[a], shown.block[a]) > math.log(1000 * sharing**2)

    def name(session: slice) -> str:
        subject = data.subjects[shown.learner[session.start]]
        return f"'{subject}' ({table.files[table.file[session.start]]}, from row {table.row[session.start]})"

    found = [f"{name(a)} and {name(b)}" for a, b in pairs if beyond_chance(a, b)]
    if found:
        yield (
            f"identical trials and answers suggest a second copy of {counted(len(found), 'session')}: "
            f"{listed(found, 3)}. Remove the copy, or leave it out with [data] drop."
        )


def doubled_rows(data: Dataset, table: Table) -> Iterator[str]:
    """A message, if someone's rows repeat the one before in every column, and that cannot be luck."""
    shown = data.sequences
    again = np.flatnonzero((np.diff(shown.learner) == 0) & (np.diff(shown.stimulus) == 0)) + 1
    for cells in table.columns.values():
        again = again[(cells[again] == cells[again - 1]) | pd.isna(cells[again])]
    counts, found = np.bincount(shown.learner[again], minlength=len(data.subjects)), []
    for learner in np.flatnonzero(counts >= np.maximum(np.diff(shown.bounds) / 20, SHORTEST / 2)).tolist():
        rows = np.arange(*shown.bounds[learner : learner + 2])
        others = np.setdiff1d(rows, again)
        most = max(0.7 * len(others), len(set(shown.stimulus[rows].tolist())))
        is_measured = any(len(pd.unique(cells[others])) > most for cells in table.columns.values())
        if is_measured or (len(others) >= 2 * SHORTEST and np.isin(rows[1::2], again).all()):
            found.append(f"'{data.subjects[learner]}' (row {table.row[np.intersect1d(rows, again)[0]]})")
    if found:
        yield (
            f"rows repeat the one before in every column for {listed(found, 3)}. Remove the copies, or name "
            'the column that numbers the trials: [data] combine = "...".'
        )


def _surprise(errors: Array, block: Array) -> float:
    """The log of the number of ways in which so many errors could have fallen in their blocks."""
    trials = np.bincount(block + 1)
    rate = np.bincount(block + 1, weights=errors) / np.maximum(trials, 1)
    return float(trials @ (entr(rate) + entr(1 - rate)))


def _same_measurements(table: Table, a: slice, b: slice, stimulus: Array) -> bool:
    """Whether both have the same values in a column such as response times, which never agree by luck."""
    most = 0.7 * len(stimulus)
    if len(pd.unique(stimulus)) > most:  # the stimuli's own columns would pass for measurements
        return False
    for cells in table.columns.values():
        first, second = (pd.Series(cells[x][: len(stimulus)]) for x in (a, b))
        if first.nunique() > most and first.equals(second):
            steps = pd.to_numeric(first, errors="coerce").diff()
            if (steps < 0).mean() > 0.25:  # unlike a counter or a clock
                return True
    return False
