"""The phases of a design table, and the trials that make one pass through each."""

from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import words
from fitkit.data.limits import check_limit
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table

COLUMNS = "phase", "blocks", "repeats", "probability", "trials", "order"
ROUNDING = 0.021  # by which printed probabilities may miss a sum of 1


class Phase(NamedTuple):
    name: str
    blocks: int | None  # where the table states it
    rows: Array  # of the design
    taught: bool  # whether any of them has feedback
    # The rest have a value for each trial of a pass.
    row: Array  # for a trial that is drawn, any of the rows that it may turn out to be
    step: Array  # rising from 0; trials that share a step are shuffled


class Phases(NamedTuple):
    of_condition: list[list[Phase]]
    pool: Array  # for each row of the design: the set of rows that it is drawn from, or -1
    probability: Array  # within its pool


def optional_numbers(table: Table, header: str) -> Array:
    return table.numbers(header) if header in table else np.full(len(table), np.nan)


def optional_counts(table: Table, header: str, least: int = 1) -> Array:
    """NaN where a cell is blank, or there is no such column."""
    values = optional_numbers(table, header)
    given = ~np.isnan(values)
    if given.any():
        values[given] = table.take(given).counts(header, least)
    return values


def ever_shown(table: Table) -> Table:
    """Without the rows whose frequency is 0, which a paper's table may list."""
    probability = optional_numbers(table, "probability")
    table.refuse(
        (probability < 0) | (probability > 1),
        "but must be from 0 to 1. Divide percentages by 100.",
        "probability",
    )
    never = (optional_counts(table, "repeats", 0) == 0) | (probability == 0)
    table.refuse(never & never.all(), "every row has a frequency of 0.")
    return table.take(~never)


def read_phases(
    table: Table, condition: Array, stimulus: Array, test: Array, block_size: int | None
) -> Phases:
    rows = pd.DataFrame(
        {header: optional_counts(table, header) for header in ("blocks", "trials", "repeats")}
        | {header: optional_numbers(table, header) for header in ("probability", "order")}
        | {"condition": condition, "stimulus": stimulus, "test": test, "pool": -1}
    )
    rows["phase"], rows["place"] = _phase_order(table, condition, test)
    phases = Phases([[] for _ in range(condition.max() + 1)], np.full(len(table), -1), np.ones(len(table)))
    for _, own in rows.groupby(["condition", "place"]):
        phase = _phase(table.take(own.index.to_numpy()), own, phases, block_size)
        phases.of_condition[own["condition"].iloc[0]].append(phase)
    return phases


def _phase_order(table: Table, condition: Array, test: Array) -> tuple[Array, Array]:
    """Each row's phase, and a number that puts the phases of its condition in order."""
    if "phase" not in table:
        return np.where(test, "test", "training"), test
    labels = table.labels("phase")
    table.refuse(labels.among([""]), "phase is blank. Name the phase.")
    _note_lone_phases(table, labels)
    if "feedback" not in table:
        called_tests = labels.among(x for x in labels.names if {"test", "transfer"} & set(words(x)))
        if (called_tests & ~test).any():
            table.flag(
                "taught-test-items",
                "these test items have a category, so they are taught. Add a column feedback, with 0 on the "
                "rows that had none and 1 on the others.",
                called_tests & ~test,
            )
    numbers = table.try_numbers("phase")
    if not np.isnan(numbers).any():
        return labels.text(), numbers
    place = pd.factorize(condition * len(labels.names) + labels.codes)[0]
    table.refuse(
        place < pd.Series(place).groupby(condition).cummax().to_numpy(),
        "which comes again after another phase, so their order is unclear. Keep each phase's rows together "
        "and give a phase that returns a new name, or number the phases.",
        "phase",
    )
    return labels.text(), place


def _note_lone_phases(table: Table, phases: Labels) -> None:
    """A phase of one row beside longer ones may be a slip, and probably is if another has nearly its name."""
    sizes = np.bincount(phases.codes)
    if sizes.max() <= 3 or sizes.min() > 1:
        return
    alone = sizes[phases.codes] == 1
    others = [name for name, size in zip(phases.names, sizes, strict=True) if size > 1]
    message = "no other row has this phase. If that is a slip, retype it"
    if any(get_close_matches(name, others, cutoff=0.75) for name in phases.text()[alone]):
        table.flag("lookalike-labels", f"{message}.", alone)
    else:
        table.note(alone, message)


def _stated(table: Table, rows: pd.DataFrame, header: str) -> int | None:
    """A count that belongs to a whole phase, and so need stand on only one of its rows."""
    values = rows[header].dropna().unique()
    table.refuse(
        rows[header].notna().to_numpy() & ~rows[header].duplicated().to_numpy() & (len(values) > 1),
        f"but the phase '{rows['phase'].iloc[0]}' can have only one number of {header}. Correct it, or tell "
        "the phases apart in a column phase.",
        header,
    )
    return int(values[0]) if len(values) else None


def _phase(table: Table, rows: pd.DataFrame, phases: Phases, block_size: int | None) -> Phase:
    """This also enters the phase's pools in `phases`."""
    unordered = rows["order"].isna().to_numpy()
    table.refuse(unordered & ~unordered.all(), "order is blank, though other rows of its phase have one.")
    rows = rows.assign(repeats=rows["repeats"].fillna(1), order=rows["order"].fillna(0))
    drawn, times = rows["probability"].notna().to_numpy(), rows["repeats"].copy()
    trials = _stated(table, rows, "trials")
    if trials and not drawn.any():
        table.refuse(
            rows["trials"].notna().to_numpy() & (trials != times.sum()),
            f"but the phase's rows and their repeats make {times.sum():g} trials a block.",
            "trials",
        )
    for pool, count in _pools(table.take(drawn), rows[drawn], trials, block_size):
        phases.pool[pool.index] = pool.index[0]
        phases.probability[pool.index] = pool["probability"] / pool["probability"].sum()
        times[pool.index] = [count] + [0] * (len(pool) - 1)
    check_limit("trials for one learner", int(times.sum()), table.name, "Check the repeats.")
    one_pass = rows.loc[rows.index.repeat(times.to_numpy(int))].sort_values("order", kind="stable")
    return Phase(
        rows["phase"].iloc[0],
        _stated(table, rows, "blocks"),
        rows.index.to_numpy(),
        not rows["test"].all(),
        one_pass.index.to_numpy(),
        pd.factorize(one_pass["order"])[0],
    )


def _pools(
    table: Table, rows: pd.DataFrame, trials: int | None, block_size: int | None
) -> list[tuple[pd.DataFrame, int]]:
    """The sets of rows whose probabilities sum to 1, each with the number of draws from it in a pass."""
    if rows.empty:
        return []
    table.refuse(
        rows["test"].to_numpy(), "a row without feedback cannot have a probability. Give it repeats."
    )
    total, by_stimulus = rows["probability"].sum(), rows.groupby("stimulus", sort=False)
    off = (by_stimulus["probability"].transform("sum") - 1).abs().to_numpy() > ROUNDING
    everywhere = np.ones(len(rows), bool)
    if not off.any():
        uneven = by_stimulus[["repeats", "order"]].transform("nunique").max(axis=1).to_numpy() > 1
        table.refuse(uneven, "these rows are one stimulus's outcomes, so their repeats and order must agree.")
        pools = [(own, int(own["repeats"].iloc[0])) for _, own in by_stimulus]
        made = sum(count for _, count in pools)
        table.refuse(
            everywhere & (trials not in (None, made)),
            f"trials is {trials}, but the stimuli and their repeats make {made} trials a block.",
        )
        return pools
    table.refuse(
        off & (abs(total - 1) > ROUNDING),
        "the probabilities must sum to 1, either for each stimulus or over the whole phase. Over the phase "
        f"they sum to {total:.3g}.",
    )
    table.refuse(
        (rows["repeats"] != 1).to_numpy() | (rows["order"].nunique() > 1),
        "these rows are drawn by their probability, so they can have no repeats or order of their own.",
    )
    table.refuse(
        everywhere & (not (trials or block_size)),
        "trials are drawn from these rows, so say how many a block has, in a column trials.",
    )
    return [(rows, trials or block_size or 0)]
