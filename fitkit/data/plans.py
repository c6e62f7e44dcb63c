"""A design without trials: each condition's stimuli and categories, its phases, and its shuffling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.catalogue import DESIGNS
from fitkit.data.cells import fold
from fitkit.data.course import Course, in_fixed_order, in_trial_order
from fitkit.data.dataset import Dataset, Draws, PhaseOutline, Sequences
from fitkit.data.doubts import Doubt, Notes
from fitkit.data.limits import check_limit
from fitkit.data.ordering import read_conditions
from fitkit.data.phases import COLUMNS, Phase, Phases, ever_shown, read_phases
from fitkit.data.reshaping import filled_down
from fitkit.data.stimuli import (
    doubt_two_valued,
    own_dimensions,
    read_categories,
    read_stimuli,
    with_dimensions,
)
from fitkit.data.study import Plan, Study
from fitkit.data.study_file import read_study
from fitkit.data.table import Table, combinations, read_file
from fitkit.errors import InputError, counted, listed, unknown

KNOWN = "item", "stimulus", "category", "feedback", *COLUMNS


@dataclass(frozen=True, eq=False)
class Items:
    """A design's rows, as a Dataset with one sequence for each condition in which every row stands once."""

    listed: Dataset  # its "learners" are the conditions
    table: Table
    phases: Phases
    plan: Plan
    shared: bool  # the design has no conditions, so it serves for any
    block_size: int | None = None
    order: Table | None = None  # the trials in the order that everyone had

    def index(self, condition: str) -> int:
        """Which of the design's conditions serves for one of the data's."""
        names = [fold(name) for name in self.listed.conditions]
        if not self.shared and fold(condition) not in names:
            raise InputError(f"The design: {unknown('condition', condition, self.listed.conditions)}")
        return 0 if self.shared else names.index(fold(condition))

    def phases_of(self, condition: str) -> list[Phase]:
        return self.phases.of_condition[self.index(condition)]

    @property
    def names(self) -> Array:
        """What figures call each row: its item or stimulus, or else its values, such as 011."""
        if header := next((x for x in ("item", "stimulus") if x in self.table), None):
            return self.table.labels(header).text()
        return np.array(self.listed.describe(self.listed.sequences.stimulus), object)

    @property
    def is_open(self) -> bool:
        """Whether the table leaves the length of training unsaid."""
        return any(x.taught and x.blocks is None for own in self.phases.of_condition for x in own)

    def course(self, condition: str, blocks: int = 0, trials: int = 0) -> Course:
        """A phase whose length is open goes on until there are so many blocks, or trials, with feedback."""
        pieces, total, runs = [], 0, 0
        for number, (p, block, passes) in enumerate(self._blocks(condition, blocks, trials)):
            phase = self.phases_of(condition)[p]
            for times in passes:
                total += times * len(phase.row)
                check_limit("trials for one learner", total, "The design", "Use fewer blocks.")
                row = np.tile(phase.row, times)
                steps = np.tile(phase.step, times)
                steps += np.arange(times).repeat(len(phase.row)) * (steps.max() + 1) * steps.any()
                pieces.append(np.column_stack(np.broadcast_arrays(row, p, number, block, runs + steps)))
                runs += steps[-1] + 1
        row, *rest = np.concatenate(pieces).T
        course = Course(row, self.phases.pool[row] >= 0, *rest)
        check_limit("blocks", course.block.max() + 1, "The design", "Use fewer.")
        return self._ordered(course, condition, self.order) if self.order else course

    def _blocks(self, condition: str, blocks: int, trials: int) -> Iterator[tuple[int, int, Sequence[int]]]:
        """For each block: its phase, its number or -1, and the passes in each of its shuffled runs."""
        phases, block, done = self.phases_of(condition), 0, 0
        taught = [phase for phase in phases if phase.taught]
        if not taught:
            raise InputError(f"The design has no trial with feedback in the condition '{condition}'.")
        for phase in (x for x in taught[:-1] if x.blocks is None):
            raise InputError(
                f"{self.table.name}: say how long the phase '{phase.name}' is, in a column blocks."
            )
        for p, phase in enumerate(phases):
            if not phase.taught:
                yield from [(p, -1, (1,))] * min(phase.blocks or 1, 10**6)
                continue
            size, first = int((self.listed.sequences.block[phase.row] >= 0).sum()), block
            shuffle = self._shuffle(size)
            if phase.blocks is None and 0 < blocks <= block:
                raise InputError(
                    f"The design's earlier phases take {counted(block, 'block')} of {blocks}, which leaves "
                    f"none for the phase '{phase.name}'. Give its length in the column blocks."
                )
            while block < first + phase.blocks if phase.blocks else block < blocks or done < trials:
                yield p, block, (passes := shuffle[min(block, len(shuffle) - 1)])
                block, done = block + 1, done + size * sum(passes)

    def _shuffle(self, size: int) -> Sequence[Sequence[int]]:
        if not self.block_size:
            return self.plan.shuffle or ((1,),)
        if self.plan.shuffle or self.block_size % size:
            raise InputError(
                f"[data] block_size must be whole passes through the design's {size} stimuli, and "
                "cannot go with [design] shuffle. Use shuffle alone, or give the design a column repeats."
            )
        return ((self.block_size // size,),)

    def _ordered(self, course: Course, condition: str, order: Table) -> Course:
        if "condition" in order:
            own = order.filled("condition").among([condition])
            if not own.any():
                order.doubt(
                    "condition-without-order",
                    f"there is no order for '{condition}', which would be shuffled. Add one, or check how "
                    "the condition is spelt.",
                )
                return course
            order = order.take(own)
        rows = self.listed.sequences
        columns = {
            "item": self.names,
            "category": np.array([*self.listed.categories, ""])[rows.category],
            "kind": combinations(rows.stimulus, rows.category, rows.block),
            "pool": self.phases.pool,
        }
        of_phase = [phase.rows for phase in self.phases_of(condition)]
        return in_fixed_order(course, in_trial_order(order), pd.DataFrame(columns), of_phase)

    def training(self, condition: str, trials: int) -> Course:
        """The first so many trials with feedback."""
        course = self.course(condition, trials=trials)
        taught = np.flatnonzero(self.listed.sequences.block[course.row] >= 0)
        if len(taught) < trials:
            raise InputError(
                f"The design has {len(taught):,} trials with feedback in the condition '{condition}', but "
                f"someone has {trials:,}. Check its column blocks."
            )
        return course.take(taught[:trials])

    def dataset(
        self, name: str, study: Study, conditions: Sequence[str], courses: Sequence[Course]
    ) -> Dataset:
        """With one learner for each course."""
        course, rows = Course._make(map(np.concatenate, zip(*courses, strict=True))), self.listed.sequences
        learner = np.repeat(np.arange(len(courses)), [len(x.row) for x in courses])
        block, draws = np.where(rows.block[course.row] < 0, -1, course.block), None
        if course.drawn.any():
            pool = self.phases.pool
            pooled = np.argsort(pool, kind="stable")[(pool < 0).sum() :]
            outcomes = (x[pooled] for x in (pool, rows.stimulus, rows.category, self.phases.probability))
            draws = Draws(np.where(course.drawn, pool[course.row], -1), *outcomes)
        lacking = self.listed.lacking
        return replace(
            self.listed,
            name=name,
            study=study,
            conditions=tuple(conditions),
            sequences=Sequences(
                learner, block, course.run, rows.stimulus[course.row], rows.category[course.row], draws
            ),
            condition=np.arange(len(courses)),
            lacking=None if lacking is None else lacking[list(map(self.index, conditions))],
        )

    def outline(self, condition: str, course: Course) -> list[PhaseOutline]:
        taught = self.listed.sequences.block[course.row] >= 0
        return [
            PhaseOutline(
                phase.name, len(np.unique(course.round[own])), int(own.sum()), int(taught[own].sum())
            )
            for p, phase in enumerate(self.phases_of(condition))
            if (own := course.phase == p).any()
        ]

    def whole(self, study: Study, conditions: Sequence[str], blocks: int = 0) -> list[Course]:
        """Each condition's course. Where its length is open, it has at least so many blocks."""
        criterion, notes = study.criterion, self.table.notes
        for condition in conditions:  # a misspelt one would otherwise show as a fault in another's order
            self.index(condition)
        if self.plan.blocks and not self.is_open:
            notes.append("The design's column blocks gives its length, so the other `blocks` has no effect.")
        blocks = max(blocks, self.plan.blocks or 0, (criterion and criterion.max_blocks) or 0)
        if self.is_open and not blocks:
            raise InputError("The design needs its length: [design] blocks = 16, or a column blocks.")
        check_limit("blocks", blocks, "The design", "Use fewer.")
        courses = [self.course(condition, blocks) for condition in conditions]
        for course in courses if criterion else ():
            if len(np.unique(course.phase[course.block >= 0])) > 1:
                raise InputError("[criterion] ends all training, so it cannot go with several taught phases.")
            longest = (criterion and criterion.max_blocks) or max(x.block.max() + 1 for x in courses)
            if course.block.max() + 1 != longest:
                raise InputError(
                    f"[criterion] allows {counted(longest, 'block')}, but the design or its figures have "
                    f"{course.block.max() + 1}. Make max_blocks and the blocks agree."
                )
        return courses


def read_items(study: Study, folder: Path, notes: Notes) -> Items:
    plan = study.design
    if plan is None:
        raise InputError(
            "Without single trials, fitkit needs the design to know what people saw. Add one to a study "
            "file, which "
            '`fitkit init` will draft: [design] name = "shepard", or file = "design.csv".'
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
        table.doubt("misspelt-column", f"{message} Did you mean {listed(meant)}?")
    else:
        table.notes.append(f"{table.name}: {message} Beside the dimensions, it reads {listed(KNOWN, 20)}.")


def _says_test_trials(note: str | Doubt) -> bool:
    return isinstance(note, str) and "test trials" in note


def items_in(table: Table, plan: Plan, study: Study, folder: Path) -> Items:
    notes = table.notes
    # A design has the conventional columns, but may share the data's header for the condition.
    condition = (
        study.columns.condition if study.columns.condition and study.columns.condition in table else None
    )
    # A table of stimuli is joined on their names, which a design may call items.
    key = "item" if study.stimuli.table and "item" in table and "stimulus" not in table else None
    columns = Study().columns.model_copy(update={"condition": condition, "stimulus": key})
    own, given = Study(stimuli=study.stimuli, columns=columns), table
    # Papers print these only on the first of their rows.
    table = filled_down(table, [x for x in (condition or "condition", "phase") if x in table])
    table, names = with_dimensions(ever_shown(table), own, folder)
    _note_unused_columns(given, [*names, condition or "condition", study.pooled.by or ""])
    before = len(notes)
    conditions, (category, test) = read_conditions(table, own), read_categories(table, own)
    notes[before:] = [note for note in notes[before:] if not _says_test_trials(note)]  # ordinary in a design
    table, lacking = own_dimensions(table, names, study.stimuli, conditions.codes)
    dimensions, stimuli, stimulus = read_stimuli(table, names, study.stimuli)
    doubt_two_valued(table, dimensions, study.stimuli)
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
        cues=study.stimuli.cues_among(names),
    )
    phases = read_phases(table, conditions.codes, stimulus, test, study.data.block_size)
    shared = table.role("condition", own.columns) is None
    return Items(once_each, table, phases, plan, shared, study.data.block_size)
