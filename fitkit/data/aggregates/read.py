"""A paper's group-level figures: curves, figures by stimulus, and what it says of individuals."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.aggregates.by_item import read_by_item
from fitkit.data.aggregates.figure_tables import refuse_percentages, rows_by_item, with_own_headers
from fitkit.data.aggregates.sampling import read_covariance, read_spreads
from fitkit.data.aggregates.stretches import stretches
from fitkit.data.dataset import (
    BY_TRIAL_COLUMNS,
    DECILE_COLUMNS,
    NARROWING_COLUMNS,
    OFFSETS,
    Aggregates,
    Dataset,
)
from fitkit.data.design.course import Course
from fitkit.data.design.items import Items
from fitkit.data.design.phases import COLUMNS
from fitkit.data.design.plans import read_items
from fitkit.data.failed_checks import Notes
from fitkit.data.study import Study
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import LACKED_COLUMN, read_file
from fitkit.data.trials.roster import read_conditions
from fitkit.data.trials.viewing import read_viewing
from fitkit.errors import listed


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
    block = _stated_blocks(curves, study, items)
    courses = items.whole(study, conditions.names, block.max(initial=-1) + 1)
    if "phase" in renamed and "phase" in items.table:
        points = renamed.take(~by_item).without(["trial"])
        block = _blocks_through_phases(points, Labels(condition, conditions.names), items, courses)
    curves.refuse_repeats("condition and block", condition, block)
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
        times, _ = read_viewing(curves, study, data.dimension_names, folder, of_groups=True) or (None, None)
    if study.sample.sampling:
        sampling = read_covariance(read_file(study.sample.sampling, folder, study.data, table.notes))
    elif len(curves):
        rows = [conditions.text()[~by_item], (block + 1).astype(str)]
        sampling = read_spreads(curves, rows, n, header, data.dimension_names, times)
    with np.errstate(invalid="ignore"):
        figures = Aggregates(
            n=curve(n),
            error=curve(error),
            viewing=None if times is None else curve(times / times.sum(axis=1, keepdims=True)),
            individuals=_read_individuals(study, folder, conditions.names, table.notes),
            backward=_read_backward(study, folder, conditions.names, items.listed, table.notes),
            coupling=_read_coupling(study, folder, conditions.names, table.notes),
            looked=curve(_read_looked(curves, study, len(data.dimensions)))
            if len(curves) and "looked" in curves
            else None,
            by_trial=_read_columns(study.sample.by_trial, BY_TRIAL_COLUMNS, study, folder, table.notes),
            narrowing=_read_columns(study.sample.narrowing, NARROWING_COLUMNS, study, folder, table.notes),
        )
    parts = {}
    if by_item.any():
        parts = read_by_item(renamed.take(by_item), study, items, data.conditions, courses)
    phases = {x: items.outline(x, course) for x, course in zip(data.conditions, courses, strict=True)}
    return replace(data, figures=figures, sampling=sampling, by_item=parts, phases=phases)


def _stated_blocks(curves: Table, study: Study, items: Items) -> Array:
    """The block of each point of the curves, from 0."""
    if not len(curves):
        return np.zeros(0, int)
    block = curves.counts(curves.required("block", study.columns), least=1) - 1
    size_stated = items.plan.shuffle or study.data.block_size or study.sample.trials
    if not size_stated and not any(header in items.table for header in COLUMNS):
        curves.notes.append(
            f"{curves.name}: a block is taken as one pass through the stimuli. See [data] block_size."
        )
    return block


def _blocks_through_phases(points: Table, condition: Labels, items: Items, courses: list[Course]) -> Array:
    """Each point's block from the start of the experiment. The table may count afresh in each phase."""
    block = np.zeros(len(points), int)
    for c, (name, course) in enumerate(zip(condition.names, courses, strict=True)):
        own = condition.codes == c
        of_choices = np.zeros(own.sum(), bool)
        first_trial = stretches(points.take(own), of_choices, course, items.phases_of(name))[:, 0]
        block[own] = course.block[first_trial]
    return block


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
    table.refuse_repeats("condition and statistic", condition, statistic.codes)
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


def _read_coupling(study: Study, folder: Path, conditions: list[str], notes: Notes) -> Array | None:
    if not study.sample.coupling:
        return None
    table = read_file(study.sample.coupling, folder, study.data, notes)
    condition, values = read_conditions(table, Study()).index_in(conditions), table.numbers("coupling")
    table.refuse(condition < 0, "the curves have no such condition.")
    table.refuse_repeats("condition", condition)
    table.refuse(np.abs(values) > 1, "but a correlation lies from -1 to 1.", "coupling")
    coupling = np.full(len(conditions), np.nan)
    coupling[condition] = values
    return coupling


def _read_looked(curves: Table, study: Study, dimensions: int) -> Array:
    looked = curves.numbers("looked", study.data.missing)
    curves.refuse(
        (looked < 0) | (looked > dimensions), f"but there are {dimensions} dimensions to look at.", "looked"
    )
    return looked


def _read_columns(
    file: str | None, columns: list[str], study: Study, folder: Path, notes: Notes
) -> pd.DataFrame | None:
    """A table by condition, as `Summary` gives it."""
    if not file:
        return None
    table = read_file(file, folder, study.data, notes)
    conditions = pd.Index(read_conditions(table, Study()).text(), name="condition")
    return pd.DataFrame({header: table.numbers(header) for header in columns}, conditions)
