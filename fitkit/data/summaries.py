"""Data that come summed up: counts for each person and block, or a paper's group figures."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.blocks import block_numbers, read_blocks, skipped
from fitkit.data.by_item import read_by_item
from fitkit.data.criterion import check_criterion
from fitkit.data.dataset import DECILE_COLUMNS, OFFSETS, Behaviour, Dataset, Figures
from fitkit.data.doubts import Notes
from fitkit.data.expectations import check_counts
from fitkit.data.figure_tables import refuse_percentages, rows_by_item, with_own_headers
from fitkit.data.limits import check_limit
from fitkit.data.ordering import read_conditions, read_roster
from fitkit.data.phases import COLUMNS
from fitkit.data.plans import Items, read_items
from fitkit.data.sampling import read_covariance, read_spreads
from fitkit.data.stretches import stretches
from fitkit.data.study import Study
from fitkit.data.table import LACKED_COLUMN, Table, read_file
from fitkit.data.viewing import read_viewing
from fitkit.errors import InputError, listed


def read_design(name: str, study: Study, items: Items) -> Dataset:
    """A design alone, to simulate from."""
    conditions = items.listed.conditions
    return items.dataset(name, study, conditions, items.whole(study, conditions))


def _refuse_repeats(table: Table, what: str, *keys: Array) -> None:
    table.refuse(
        pd.MultiIndex.from_arrays(keys).duplicated(keep=False), f"the same {what} twice. Remove the copy."
    )


def read_counts(name: str, table: Table, study: Study, folder: Path) -> Dataset:
    """Each count becomes trials of the design with that many errors, which are measured as any others."""
    if study.data.block_size:
        raise InputError(
            f"{table.name} holds counts for whole blocks, so [data] block_size cannot apply. Remove it."
        )
    items, roster = read_items(study, folder, table.notes), read_roster(table, study)
    everything = np.ones(len(table), bool)
    rank = block_numbers(table, study, roster.learner, everything)
    _refuse_repeats(table, "subject and block", roster.learner, rank)
    order = np.lexsort([rank, roster.learner])
    table, learner = table.take(order), roster.learner[order]
    trials = table.counts(table.required("n_trials", study.columns), least=1)
    header = table.required("n_correct", study.columns)
    unrecorded = np.isnan(table.numbers(header, study.data.missing))
    correct = np.zeros(len(table), int)
    correct[~unrecorded] = table.take(~unrecorded).counts(header)
    block = read_blocks(table, study, learner, roster.person[learner], ~everything, rank)
    jumps = np.append(False, (np.diff(learner) == 0) & (np.diff(block) > 1))
    table.refuse(
        jumps | (rank[order] == rank[rank > min(skipped(rank), default=np.inf)].min(initial=np.inf)),
        f"the block before this is missing, but a model must learn from it. Add it with a blank {header}.",
    )
    table.refuse(correct > trials, "which is more than the block's trials.", header)
    check_limit("rows", trials.sum(), table.name, "Check the column of trial counts.")
    if rule := study.criterion:
        inside = (rule.window % trials > 0) | (rule.every % trials > 0)
        table.refuse(
            inside, "counts cannot show a criterion unless its `window` and `every` are whole blocks."
        )

    lengths = np.bincount(learner, weights=trials).astype(int)
    training = cache(items.training)
    courses = [training(roster.conditions[c], n) for c, n in zip(roster.condition, lengths, strict=True)]
    shown = items.dataset(name, study, roster.conditions, courses)
    position = np.arange(trials.sum()) - (trials.cumsum() - trials).repeat(trials)
    wrong = np.where(unrecorded.repeat(trials), np.nan, position >= correct.repeat(trials))
    viewing = read_viewing(table, study, items.listed.dimension_names, folder)
    spread = None if viewing is None else (viewing / trials[:, None]).repeat(trials, axis=0)
    data = replace(
        shown,
        sequences=replace(shown.sequences, block=block.repeat(trials)),
        condition=roster.condition,
        subjects=roster.subjects,
        behaviour=Behaviour(wrong, np.full(len(wrong), -1), spread),
    )
    check_counts(data, table)
    check_criterion(data, table)
    return data


def read_figures(name: str, table: Table, study: Study, folder: Path) -> Dataset:
    """Each row is a point of a curve, or a figure by stimulus."""
    items, conditions = read_items(study, folder, table.notes), read_conditions(table, study)
    if not (items.shared or table.role("condition", study.columns)):
        advice = f"The design has {listed(items.listed.conditions)}, so add one, or name it in a study file"
        raise table.lacking("column 'condition'", advice)
    renamed = with_own_headers(table, study)
    by_item = rows_by_item(renamed)
    if by_item.any():  # each kind of figure may have a file of its own
        table.notes[:] = [note for note in table.notes if LACKED_COLUMN not in str(note)]
    curves, condition = table.take(~by_item), conditions.codes[~by_item]
    block = curves.counts(table.required("block", study.columns), least=1) - 1 if len(curves) else condition
    stated = items.plan.shuffle or study.data.block_size or study.sample.trials
    if len(curves) and not (stated or any(header in items.table for header in COLUMNS)):
        table.notes.append(
            f"{table.name}: a block is taken as one pass through the stimuli. See [data] block_size."
        )
    courses = items.whole(study, conditions.names, block.max(initial=-1) + 1)
    if "phase" in renamed and "phase" in items.table:  # then blocks may be counted afresh in each
        points = renamed.take(~by_item).without(["trial"])
        for c, course in enumerate(courses):
            own = condition == c
            ends = stretches(
                points.take(own), np.zeros(own.sum(), bool), course, items.phases_of(conditions.names[c])
            )
            block[own] = course.block[ends[:, 0]]
    _refuse_repeats(curves, "condition and block", condition, block)
    lengths = np.array([course.block.max() + 1 for course in courses])
    curves.refuse(block >= lengths[condition], "the design has fewer blocks with feedback than this.")
    data = items.dataset(name, study, conditions.names, courses)

    def curve(values: Array) -> Array:
        grid = np.full((len(courses), lengths.max(), *values.shape[1:]), np.nan)
        grid[condition, block] = values
        return grid

    n, error, times, sampling = np.empty(0), np.empty(0), None, None
    if len(curves):
        people = table.role("n", study.columns)
        n = curves.numbers(people) if people else np.full(len(curves), np.nan)
        header, error = _read_errors(curves, study)
        times = read_viewing(curves, study, data.dimension_names, folder, of_groups=True)
    if study.sample.sampling:
        sampling = read_covariance(read_file(study.sample.sampling, folder, study.data, table.notes))
    elif len(curves):
        rows = [conditions.text()[~by_item], (block + 1).astype(str)]
        sampling = read_spreads(curves, rows, n, header, data.dimension_names, times)
    with np.errstate(invalid="ignore"):
        figures = Figures(
            n=curve(n),
            error=curve(error),
            viewing=None if times is None else curve(times / times.sum(axis=1, keepdims=True)),
            individuals=_read_individuals(study, folder, conditions.names, table.notes),
            backward=_read_backward(study, folder, conditions.names, items.listed, table.notes),
        )
    parts = (
        read_by_item(renamed.take(by_item), study, items, data.conditions, courses) if by_item.any() else {}
    )
    phases = {x: items.outline(x, course) for x, course in zip(data.conditions, courses, strict=True)}
    return replace(data, figures=figures, sampling=sampling, by_item=parts, phases=phases)


def _read_errors(table: Table, study: Study) -> tuple[str, Array]:
    """The column that gives the curves, and the proportions of errors."""
    accuracy = None if table.role("error", study.columns) else table.role("accuracy", study.columns)
    header = accuracy or table.required("error", study.columns)
    values = table.numbers(header, study.data.missing)
    refuse_percentages(table, values, header)
    table.refuse(np.full(len(table), np.isnan(values).all()), f"{header} is blank throughout.")
    return header, 1 - values if accuracy else values


def _read_individuals(study: Study, folder: Path, conditions: list[str], notes: Notes) -> pd.DataFrame | None:
    if not study.sample.individuals:
        return None
    table = read_file(study.sample.individuals, folder, study.data, notes)
    condition, statistic = read_conditions(table, Study()).index_in(conditions), table.filled("statistic")
    table.refuse(condition < 0, "the curves have no such condition.")
    _refuse_repeats(table, "condition and statistic", condition, statistic.codes)
    deciles = np.column_stack([table.numbers(header) for header in DECILE_COLUMNS])
    sound = np.diff(deciles, prepend=0, append=1).min(axis=1) >= 0
    table.refuse(~sound, "the nine deciles must all be given, in rising order, from 0 to 1.")
    optional = "n", "mean", "sd", "reliability"
    moments = {header: table.numbers(header) if header in table else np.nan for header in optional}
    index = pd.MultiIndex.from_arrays([np.array(conditions, dtype=object)[condition], statistic.text()])
    return pd.DataFrame(moments | dict(zip(DECILE_COLUMNS, deciles.T, strict=True)), index=index)


def _read_backward(
    study: Study, folder: Path, conditions: list[str], design: Dataset, notes: Notes
) -> Array | None:
    if not study.sample.backward:
        return None
    table = read_file(study.sample.backward, folder, study.data, notes)
    condition, offset = read_conditions(table, Study()).index_in(conditions), table.numbers("offset")
    table.refuse(condition < 0, "the curves have no such condition.")
    table.refuse(
        ~np.isin(offset, OFFSETS), f"but must be a whole number from {OFFSETS[0]} to {OFFSETS[-1]}.", "offset"
    )
    headers = ["n", "error", *(f"view_{name}" for name in design.dimension_names)]
    grid = np.full((len(conditions), len(OFFSETS), len(headers)), np.nan)
    for i, header in enumerate(headers):
        grid[condition, np.searchsorted(OFFSETS, offset), i] = (
            table.numbers(header) if header in table else np.nan
        )
    return grid
