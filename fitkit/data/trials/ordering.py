"""The order of each learner's trials. It comes from the data or the study, and never from how names sort."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.data.study import Study
from fitkit.data.tables.counters import numbers_of, ordinals, stated_ordinals
from fitkit.data.tables.labels import combinations, duplicated
from fitkit.data.tables.table import Table
from fitkit.data.trials.file_order import file_keys, telling_words
from fitkit.errors import counted, in_words


def trial_order(table: Table, study: Study, learner: Array, test: Array) -> Array:
    """The rows, learner after learner, in the order in which they were run."""
    session = table.role("session", study.columns)
    stated = stated_ordinals(table, session, study, learner, ~test) if session else None
    keys = [learner] if stated is None or np.isnan(stated).any() else [learner, stated]
    several_files = combinations(learner, table.file).max() > learner.max()
    if several_files:
        keys += [*file_keys(table, study, learner), _first_block(table, study, learner)]

    def order_from(rows: Table, last_key: Array) -> Array:
        first = np.lexsort([last_key, *reversed(keys)])
        return first[_by_counters(rows.take(first), study, learner[first], test[first])]

    # Whatever order the names of files or sessions gave, the opposite one must come to the same.
    order, scratch = order_from(table, table.file), replace(table, notes=[])
    if several_files:
        moved = order != order_from(scratch, -table.file)
        if moved.any():
            own = order[moved & (learner[order] == learner[order[moved][0]])]
            files = [table.files[i] for i in pd.unique(table.file[own])]
            _check_order(table, "the files of one person", telling_words(files), own, test, table.file)
    for header in _alphabetical_columns(scratch, study, learner, test):
        labels = table.labels(header).sorted()
        if (order != order_from(scratch, -labels.codes)).any():
            own = order[learner[order] == np.bincount(learner, labels.codes).argmax()]
            names = [labels.names[i] for i in pd.unique(labels.codes[own])]
            _check_order(table, f"the names in {header}", names, own, test, labels.codes)
    _check_tests_first(table, order, learner[order], test[order])
    return order


def _first_block(table: Table, study: Study, learner: Array) -> Array:
    """For each row, the lowest block number in its file. It is 0 unless all its learner's files have one."""
    header = table.role("block", study.columns)
    if not header:
        return np.zeros(len(table))
    lowest = pd.Series(numbers_of(table, header)).groupby([learner, table.file]).transform("min")
    return np.where(lowest.isna().groupby(learner).transform("any"), 0, lowest)


def _alphabetical_columns(table: Table, study: Study, learner: Array, test: Array) -> Iterator[str]:
    """The columns of named sessions or blocks whose rows may have been sorted, and so show no order."""
    trial = table.role("trial", study.columns)
    for header in filter(None, (table.role(role, study.columns) for role in ("session", "block"))):
        if stated_ordinals(table, header, study, learner, ~test) is not None:
            continue
        rows = np.flatnonzero(~test)[np.argsort(learner[~test], kind="stable")]
        labels = table.labels(header)
        place = labels.index_in(natsorted(labels.names, key=str.casefold))
        same_file = (np.diff(learner[rows]) == 0) & (np.diff(table.file[rows]) == 0)
        steps = np.diff(place[rows])[same_file]
        counts = np.diff(numbers_of(table, trial)[rows])[same_file][steps == 0] if trial else np.ones(1)
        if steps.any() and ((steps >= 0).all() or (counts < 0).sum() > len(counts) / 3):
            yield header


def _check_order(table: Table, what: str, names: list[str], rows: Array, test: Array, part: Array) -> None:
    """`rows` are one learner's, and `part` has a code for each of the names. The example puts tests last."""
    test, part = test[rows], part[rows]
    only_tests = {name: test[part == x].all() for name, x in zip(names, pd.unique(part), strict=True)}
    guess = sorted(names, key=lambda name: (not name.casefold().startswith("pre"), only_tests[name]))
    table.flag(
        "order-unknown",
        f"nothing shows in which order {what} were run: {in_words(map(repr, names))}. List them as they were "
        f"run, in the form [data] order = {guess}. If it differed between people, give the rows a column "
        "`session` with numbers or dates.",
        np.isin(np.arange(len(table)), rows),
        mend={"data.order": guess},
    )


def _check_tests_first(table: Table, order: Array, learner: Array, test: Array) -> None:
    """`learner` and `test` are in trial order, which `order` gives for the table's rows."""
    lessons_so_far = pd.Series(~test).groupby(learner).cumsum().to_numpy()
    early, late = (np.bincount(learner, test & x) for x in (lessons_so_far == 0, lessons_so_far > 0))
    suspect = (early > 0) & (late == 0) & (np.bincount(learner, weights=~test) > 0)
    if suspect.any():
        table.take(order).flag(
            "tests-first",
            f"for {counted(int(suspect.sum()), 'learner')}, every test comes before all training, so "
            "models would be tested before they learn. Give the order of files or sessions with [data] "
            "order, or number the tests on from training.",
            test & suspect[learner],
        )


def _sort_keys(table: Table, study: Study, learner: Array, training: Array) -> Iterator[list[Array]]:
    """The ways to sort trials, the simplest first, since their numbers may restart in a block or session."""
    header = table.required("trial", study.columns)
    trial = numbers_of(table, header)
    if np.isnan(trial).any():
        table.numbers(header)  # which names any cell that is not blank either
        table.refuse(np.isnan(trial), f"{header} is blank. Number the trial, or drop such rows.")
    yield [trial]
    counters: list[Array] = []
    for other in filter(None, (table.role(role, study.columns) for role in ("block", "session"))):
        counters.insert(0, ordinals(table, other, study, learner, training))
        yield [counters[0], trial]
    if len(counters) > 1:
        yield [*counters, trial]


def _by_counters(table: Table, study: Study, learner: Array, test: Array) -> Array:
    """The order of rows that stand learner after learner, by their trial numbers if they have any."""
    header = table.role("trial", study.columns)
    if not header:
        return np.arange(len(table))
    tried = []
    for keys in _sort_keys(table, study, learner, ~test):
        if not np.isnan(keys).any() and not duplicated(learner, *keys).any():
            return np.lexsort([*reversed(keys), learner])
        tried.append(keys)
    return _order_with_tests_apart(table, header, learner, test, tried)


def _order_with_tests_apart(
    table: Table, header: str, learner: Array, test: Array, tried: list[list[Array]]
) -> Array:
    """Test trials are numbered apart from training, so only the file's order can say when they came."""
    stretch = np.diff(test, prepend=False).cumsum()  # numbers each unbroken run of training, or of tests
    clashes = [duplicated(learner, np.where(test, stretch, -1), *keys) for keys in tried]
    keys, repeated = min(zip(tried, clashes, strict=True), key=lambda pair: pair[1].sum())
    table.refuse(
        repeated & (learner == learner[repeated.argmax()]),
        "which is a duplicate trial for one subject. Remove the copy, or if the numbers start again in each "
        "block or session, name that column under [columns]. If a trial has several rows, as for its "
        f'fixations or screens, join them: [data] combine = "{header}".',
        header,
    )
    order = np.lexsort([*reversed(keys), test, learner])
    training_is_in_order = (order[~test[order]] == np.flatnonzero(~test)).all()
    if training_is_in_order:
        order, where = np.arange(len(table)), "stay where they stand in the file"
    else:
        where = "are put last, since the rows are not in order"
    tests_moved = (test[order] != test).any()
    training_follows_test = test[order][:-1] & ~test[order][1:] & (np.diff(learner[order]) == 0)
    if tests_moved or training_follows_test.any():
        table.notes.append(f"{table.name}: test trials are numbered apart from training, and {where}.")
    return order
