"""The order of one person's files, as far as the study or the numbers in their names give it."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import words
from fitkit.data.study import Study
from fitkit.data.tables.counters import DATE, by_date
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table


def file_keys(table: Table, study: Study, learner: Array) -> list[Array]:
    """Keys to sort rows by, the first one first. They are equal for files whose order is open."""
    stated = np.array([_stated_place(name, study.data.order) for name in table.files])
    pairs, pair = np.unique(learner * len(table.files) + table.file, return_inverse=True)
    owner, file = np.divmod(pairs, len(table.files))
    counted = np.zeros(len(pairs))
    for own in np.split(np.arange(len(pairs)), np.flatnonzero(np.diff(owner)) + 1):
        if (stated[file[own]] < 0).any() and (stated[file[own]] >= 0).any():
            unlisted = np.isin(pair, own[stated[file[own]] < 0])
            table.refuse(unlisted, "[data] order has no word of this file's name. Add one in its place.")
        counted[own] = _by_numbers([table.files[i] for i in file[own]])
    return [stated[table.file], np.array(table.pattern)[table.file], counted[pair]]


def _stated_place(file: str, order: Sequence[str]) -> int:
    """That of the entry which the path has nearest to its end, or -1. Only whole words count."""
    path = f" {' '.join(words(str(Path(file).with_suffix(''))))} "
    entries = [f" {' '.join(words(entry))} " for entry in order]
    found = [(path.rfind(x) + len(x), len(x), i) for i, x in enumerate(entries) if x in path]
    return max(found)[2] if found else -1


def _by_numbers(files: list[str]) -> Array:
    """The turn of each, if each name has a date, or if they differ only in numbers, as day1 and day2 do."""
    if len(files) == 1:
        return np.zeros(1)
    names = [Path(file).stem for file in files]
    dated = by_date(Labels(np.arange(len(files)), names), np.zeros(len(files), int))
    if dated is not None and len(set(dated)) == len(files):
        return dated
    dates = {x[0] for name in names for x in re.finditer(DATE, re.sub(r"[/.]", "-", name))}
    if len(dates) > 1 or len({re.sub(r"\d+", "#", file) for file in files}) > 1:
        return np.zeros(len(files))
    numbers = [list(map(int, re.findall(r"\d+", file))) for file in files]
    return np.array([sorted(numbers).index(x) for x in numbers])


def telling_words(files: Sequence[str]) -> list[str]:
    """For each of some files, the words of its path that the others do not all have."""
    each = [words(str(Path(file).with_suffix(""))) for file in files]
    shared = set.intersection(*map(set, each))
    own = [[word for word in x if word not in shared] for x in each]
    without_numbers = [" ".join(word for word in x if not word.isdigit()) for x in own]
    if all(without_numbers) and len(set(without_numbers)) == len(files):
        return without_numbers
    return [" ".join(x or whole[-1:]) for x, whole in zip(own, each, strict=True)]
