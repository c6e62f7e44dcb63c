"""Numbers for trials, blocks and sessions, from whatever their columns hold."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import plain
from fitkit.data.study import Study
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table

DATE = r"(\d{4}-\d\d?-\d\d?|\d\d?-\d\d?-(\d\d){1,2})(?!\d)"  # with - for any separator


def numbers_in_labels(labels: Labels, usual: list[str]) -> Array | None:
    """Each row's number, if the usual labels differ in one number alone, as 'Trial: 1' and 'Trial: 2' do."""
    forms = {re.sub(r"\d+", "#", plain(name)) for name in usual}
    if len(forms) != 1:
        return None
    form = forms.pop()
    if form.count("#") != 1:
        return None
    values = [
        float(re.sub(r"\D", "", name)) if re.sub(r"\d+", "#", plain(name)) == form else np.nan
        for name in labels.names
    ]
    return np.array(values)[labels.codes]


def numbers_of(table: Table, header: str) -> Array:
    """A column's numbers, which may stand in labels. They are NaN where there is none."""
    numbers = table.try_numbers(header)
    if np.isnan(numbers).any():
        labels = table.labels(header)
        numbered = numbers_in_labels(labels, labels.names)
        return numbers if numbered is None else numbered
    return numbers


def by_date(labels: Labels, learner: Array) -> Array | None:
    """Each row's turn among its learner's dates, which may have a time after them.

    It is None unless every label has a date, and unless reading the day or the month first comes to the same.
    """
    texts = [re.sub(r"[/.]", "-", name) for name in labels.names]
    dates = [re.search(rf"(?<!\d){DATE}", text) for text in texts]
    if not all(dates):
        return None
    parts = [list(map(int, re.findall(r"\d+", x.string[x.start() :]))) for x in dates if x]
    turns = []
    for year, month, day in ((0, 1, 2), (2, 1, 0), (2, 0, 1)):
        if all((x[0] > 31) == (year == 0) and x[month] <= 12 and x[day] <= 31 for x in parts):
            moments = [(x[year], x[month], x[day], *x[3:]) for x in parts]
            place = {moment: i for i, moment in enumerate(sorted(set(moments)))}
            keys = pd.Series(np.array([place[x] for x in moments])[labels.codes])
            turns.append(keys.groupby(learner).rank(method="dense").to_numpy())
    return turns[0] if turns and all((x == turns[0]).all() for x in turns) else None


def stated_ordinals(table: Table, header: str, study: Study, learner: Array, training: Array) -> Array | None:
    """Numbers that put blocks or sessions in order. A test trial may have NaN.

    They come from `[data] order`, or from the column's numbers, labels such as Block2, or dates. They are
    None if it holds other names.
    """
    place = table.labels(header).index_in(study.data.order) if study.data.order else np.full(len(table), -1)
    numbers = table.try_numbers(header)
    if (place >= 0).any() and (np.isnan(numbers[place >= 0]).any() or (place[training] >= 0).all()):
        table.refuse(training & (place < 0), "which [data] order does not list. Add it in its place.", header)
        return np.where(place < 0, np.nan, place + 1)
    if np.isnan(numbers[training]).all():
        labels = table.labels(header)
        numbered = numbers_in_labels(labels, table.take(training).filled(header).names)
        return by_date(labels, learner) if numbered is None else numbered
    table.refuse(
        training & np.isnan(numbers), "where other rows have a number. Correct it, or drop such rows.", header
    )
    return numbers


def ordinals(table: Table, header: str, study: Study, learner: Array, training: Array) -> Array:
    """The same, where other names go by the order in which each learner's training meets them."""
    numbers = stated_ordinals(table, header, study, learner, training)
    if numbers is not None:
        return numbers
    labels = table.labels(header)
    if len(np.unique(labels.codes[training])) > 1:
        table.notes.append(
            f"{table.name}: {header} holds names, so it goes by the order in which each learner meets them."
        )
    return numbered_per_learner(learner, training, [labels.codes], sort=False)


def numbered_per_learner(learner: Array, training: Array, keys: Sequence[Array], sort: bool) -> Array:
    """Each learner's distinct keys in training as 1, 2, ... A test gets NaN unless training has its key."""
    rows = pd.MultiIndex.from_arrays([learner, *keys])
    distinct = rows[training].unique()
    if sort:
        distinct = distinct.sort_values()
    owner = pd.Series(distinct.get_level_values(0))
    turn = owner.groupby(owner).cumcount().to_numpy() + 1
    return np.asarray(np.append(turn, np.nan)[distinct.get_indexer(rows)])
