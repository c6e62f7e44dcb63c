"""Reads a design: each condition's stimuli and categories, its phases, and its shuffling."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from fitkit.data.catalogue import DESIGNS
from fitkit.data.cells import fold, header_of
from fitkit.data.dataset import Dataset, Sequences
from fitkit.data.design.items import Items
from fitkit.data.design.phases import COLUMNS, ever_shown, read_phases
from fitkit.data.failed_checks import FailedCheck, Notes
from fitkit.data.study import Plan, Study
from fitkit.data.study_file import read_study
from fitkit.data.tables.reshaping import filled_down, with_one_condition
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_file
from fitkit.data.trials.categories import read_categories
from fitkit.data.trials.roster import read_conditions
from fitkit.data.trials.stimuli import check_two_valued, own_dimensions, read_stimuli, with_dimensions
from fitkit.errors import InputError, listed, unknown

KNOWN = "item", "stimulus", "category", "feedback", *COLUMNS


def read_design(name: str, study: Study, items: Items) -> Dataset:
    """A design alone, to simulate from."""
    conditions = items.listed.conditions
    return items.dataset(name, study, conditions, items.whole(study, conditions))


def read_items(study: Study, folder: Path, notes: Notes) -> Items:
    plan = study.design
    if plan is None:
        raise InputError(
            "Without single trials, fitkit needs the design to know what people saw. Add one to a study "
            'file, which `fitkit init` will draft: [design] name = "shepard", or file = "design.csv".'
        )
    order = read_file(plan.order, folder, study.data, notes) if plan.order else None
    if not plan.name:
        items = items_in(read_file(str(plan.file), folder, study.data, notes), plan, study, folder)
        return replace(items, order=order)
    if plan.name not in DESIGNS:
        raise InputError(f"[design] name: {unknown('design', plan.name, DESIGNS)}")
    named = read_items(read_study(DESIGNS[plan.name]), DESIGNS[plan.name].parent, notes)
    changed = named.plan.model_copy(update=plan.model_dump(exclude_none=True, exclude={"name"}))
    return replace(named, plan=changed, block_size=study.data.block_size, order=order)


def _note_unused_columns(table: Table, used: Sequence[str]) -> None:
    known = {fold(header) for header in (*used, *KNOWN)}
    unused = [header for header in table.headers.values() if fold(header) not in known]
    if not unused:
        return
    absent = [header for header in (*KNOWN, "condition") if header not in table]
    meant = [x for header in unused for x in get_close_matches(fold(header), absent, n=1, cutoff=0.75)]
    message = (
        f"a design has no use for the {'columns' if len(unused) > 1 else 'column'} {listed(unused, 20)}."
    )
    if meant:
        table.flag("misspelt-column", f"{message} Did you mean {listed(meant)}?")
    else:
        table.notes.append(f"{table.name}: {message} Beside the dimensions, it reads {listed(KNOWN, 20)}.")


def _says_test_trials(note: str | FailedCheck) -> bool:
    return isinstance(note, str) and "test trials" in note


def items_in(table: Table, plan: Plan, study: Study, folder: Path) -> Items:
    notes = table.notes
    # A design has the conventional columns, but may share the data's header for the condition.
    table, condition = with_one_condition(table, study.columns.condition), header_of(study.columns.condition)
    if not condition or condition not in table:
        condition = None
    # A table of stimuli is joined on their names, which a design may call items.
    key = "item" if study.stimuli.table and "item" in table and "stimulus" not in table else None
    columns = Study().columns.model_copy(update={"condition": condition, "stimulus": key})
    own = Study(stimuli=study.stimuli, columns=columns)
    given = table
    # Papers print these only on the first of their rows.
    table = filled_down(table, [x for x in (condition or "condition", "phase") if x in table])
    table, names, declared = with_dimensions(ever_shown(table), own, folder)
    _note_unused_columns(given, [*names, *declared.slots, condition or "condition", study.pooled.by or ""])
    before = len(notes)
    conditions = read_conditions(table, own)
    category, test = read_categories(table, own)
    notes[before:] = [note for note in notes[before:] if not _says_test_trials(note)]  # ordinary in a design
    table, lacking = own_dimensions(table, names, declared, conditions.codes)
    dimensions, stimuli, stimulus = read_stimuli(table, names, declared)
    check_two_valued(table, dimensions, study.stimuli)
    rows = Sequences(conditions.codes, -test.astype(int), np.arange(len(table)), stimulus, category.codes)
    once_each = Dataset(
        "",
        study,
        dimensions,
        stimuli,
        tuple(category.names),
        tuple(conditions.names),
        rows,
        np.arange(len(conditions.names)),
        lacking=lacking,
        cues=declared.cues_among(names),
    )
    phases = read_phases(table, conditions.codes, stimulus, test, study.data.block_size)
    shared = table.role("condition", own.columns) is None
    return Items(once_each, table, phases, plan, shared, study.data.block_size)
