"""A design without trials: each condition's stimuli and categories, and how a block is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from fitkit.arrays import Array
from fitkit.data.catalogue import DESIGNS
from fitkit.data.cells import fold
from fitkit.data.dataset import Dataset, Sequences
from fitkit.data.limits import check_limit
from fitkit.data.ordering import read_conditions
from fitkit.data.stimuli import note_two_valued, read_categories, read_stimuli, with_dimensions
from fitkit.data.study import Plan, Study, read_study
from fitkit.data.table import Table, read_file
from fitkit.errors import InputError, listed, unknown


@dataclass(frozen=True)
class Items:
    """A design's rows, as a Dataset with one sequence for each condition in which every row stands once."""

    listed: Dataset  # its "learners" are the conditions
    plan: Plan
    shared: bool  # the design has no conditions, so it serves for any
    block_size: int | None = None

    def of(self, condition: str) -> Array:
        """The rows that belong to a condition."""
        names = [fold(name) for name in self.listed.conditions]
        if not self.shared and fold(condition) not in names:
            raise InputError(f"The design: {unknown('condition', condition, self.listed.conditions)}")
        return np.flatnonzero(
            self.listed.sequences.learner == (0 if self.shared else names.index(fold(condition)))
        )

    def training(self, condition: str, blocks: int = 0, trials: int = 0) -> Array:
        """Rows of (item, block, run) for so many blocks, or else so many trials."""
        items = self.of(condition)
        items = items[self.listed.sequences.block[items] >= 0]
        if not len(items):
            raise InputError(f"The design has no trial with feedback in the condition '{condition}'.")
        shuffle, runs, total = self.plan.shuffle or ((1,),), list[Array](), 0
        if self.block_size:
            if self.plan.shuffle or self.block_size % len(items):
                raise InputError(
                    f"[data] block_size must be whole passes through the design's {len(items)} stimuli, and "
                    "cannot go with [design] shuffle. Use shuffle alone, or repeat rows in the design."
                )
            shuffle = ((self.block_size // len(items),),)
        for block in count():
            if block >= blocks and total >= trials:
                break
            for passes in shuffle[min(block, len(shuffle) - 1)]:
                total += passes * len(items)
                check_limit("trials for one learner", total, "The design", "Use fewer blocks.")
                runs.append(np.column_stack(np.broadcast_arrays(np.tile(items, passes), block, len(runs))))
        return np.concatenate(runs)[: trials or None]

    def sequences(self, parts: Sequence[Array]) -> Sequences:
        """One learner for each array of (item, block, run)."""
        item, block, run = np.concatenate(parts).T
        learner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        return Sequences(
            learner, block, run, self.listed.sequences.stimulus[item], self.listed.sequences.category[item]
        )

    def whole(self, conditions: Sequence[str], blocks: int) -> Sequences:
        """For each condition: so many blocks of training, then its test items once each."""
        check_limit("blocks", blocks, "The design", "Use fewer.")
        parts = []
        for condition in conditions:
            training, items = self.training(condition, blocks), self.of(condition)
            tests = items[self.listed.sequences.block[items] < 0]
            parts.append(
                np.vstack([training, np.column_stack(np.broadcast_arrays(tests, -1, training[-1, 2] + 1))])
            )
        return self.sequences(parts)


def read_items(study: Study, folder: Path, notes: list[str]) -> Items:
    plan = study.design
    if plan is None:
        raise InputError(
            "Without single trials, fitkit needs the design to know what people saw. Add one to a study "
            "file, which "
            '`fitkit init` will draft: [design] name = "shepard", or file = "design.csv".'
        )
    if plan.name:
        if plan.name not in DESIGNS:
            raise InputError(f"[design] name: {unknown('design', plan.name, DESIGNS)}")
        named = read_items(read_study(DESIGNS[plan.name]), DESIGNS[plan.name].parent, notes)
        changes = plan.model_dump(exclude_none=True, exclude={"name"})
        return Items(named.listed, named.plan.model_copy(update=changes), named.shared, study.data.block_size)
    return items_in(read_file(str(plan.file), folder, study.data, notes), plan, study, folder)


def _note_unused_columns(table: Table, used: Sequence[str]) -> None:
    known = {fold(header) for header in (*used, "stimulus", "category", "feedback")}
    if unused := [header for header in table.headers.values() if fold(header) not in known]:
        table.notes.append(
            f"{table.name}: a design has no use for the {'columns' if unused[1:] else 'column'} "
            f"{listed(unused, 20)}. Every block holds each row with feedback once, shuffled, and the other "
            "rows come last. For repeats or probabilities, repeat rows. For phases, such as a reversal, give "
            "a table of trials in place of a design."
        )


def items_in(table: Table, plan: Plan, study: Study, folder: Path) -> Items:
    notes = table.notes
    # A design has the conventional columns, but may share the data's header for the condition.
    condition = (
        study.columns.condition if study.columns.condition and study.columns.condition in table else None
    )
    own = Study(stimuli=study.stimuli, columns=Study().columns.model_copy(update={"condition": condition}))
    given = table
    table, names = with_dimensions(table, own, folder)
    _note_unused_columns(given, [*names, condition or "condition"])
    before = len(notes)
    conditions, (category, test) = read_conditions(table, own), read_categories(table, own)
    notes[before:] = [note for note in notes[before:] if "test trials" not in note]  # ordinary in a design
    dimensions, stimuli, stimulus = read_stimuli(table, names, study.stimuli)
    note_two_valued(table, dimensions, study.stimuli)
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
    )
    return Items(once_each, plan, table.role("condition", own.columns) is None, study.data.block_size)
