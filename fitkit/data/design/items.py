"""A design, and the course of trials that it gives each condition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import fold
from fitkit.data.dataset import Dataset, Draws, PhaseOutline, Sequences
from fitkit.data.design.course import Course, in_fixed_order, in_trial_order
from fitkit.data.design.phases import Phase, Phases
from fitkit.data.limits import check_limit
from fitkit.data.study import Plan, Study
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, counted, unknown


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
        for header in ("item", "stimulus"):
            if header in self.table:
                return self.table.labels(header).text()
        return np.array(self.listed.describe(self.listed.sequences.stimulus), object)

    @property
    def is_open(self) -> bool:
        """Whether the table leaves the length of training unsaid."""
        return any(x.taught and x.blocks is None for own in self.phases.of_condition for x in own)

    def course(self, condition: str, blocks: int = 0, trials: int = 0) -> Course:
        """A phase whose length is open goes on until there are so many blocks, or trials, with feedback."""
        phases = self.phases_of(condition)
        pieces, total, runs = [], 0, 0
        for number, (p, block, shuffles) in enumerate(self._blocks(condition, blocks, trials)):
            for passes in shuffles:
                total += passes * len(phases[p].row)
                check_limit("trials for one learner", total, "The design", "Use fewer blocks.")
                row = np.tile(phases[p].row, passes)
                run = runs + _runs_within(phases[p], passes)
                pieces.append(np.column_stack(np.broadcast_arrays(row, p, number, block, run)))
                runs = run[-1] + 1
        row, *rest = np.concatenate(pieces).T
        course = Course(row, self.phases.pool[row] >= 0, *rest)
        check_limit("blocks", course.block.max() + 1, "The design", "Use fewer.")
        return self._ordered(course, condition, self.order) if self.order else course

    def _blocks(self, condition: str, blocks: int, trials: int) -> Iterator[tuple[int, int, Sequence[int]]]:
        """For each block: its phase, its number or -1, and the passes in each of its shuffled runs."""
        phases = self.phases_of(condition)
        taught = [phase for phase in phases if phase.taught]
        if not taught:
            raise InputError(f"The design has no trial with feedback in the condition '{condition}'.")
        for phase in taught[:-1]:
            if phase.blocks is None:
                raise InputError(
                    f"{self.table.name}: say how long the phase '{phase.name}' is, in a column blocks."
                )
        block, done = 0, 0
        for p, phase in enumerate(phases):
            if not phase.taught:
                yield from [(p, -1, (1,))] * min(phase.blocks or 1, 10**6)
                continue
            size = int((self.listed.sequences.block[phase.row] >= 0).sum())
            shuffle = self._shuffle(size)
            if phase.blocks is None and 0 < blocks <= block:
                raise InputError(
                    f"The design's earlier phases take {counted(block, 'block')} of {blocks}, which leaves "
                    f"none for the phase '{phase.name}'. Give its length in the column blocks."
                )
            end = block + phase.blocks if phase.blocks else blocks
            while block < end or (not phase.blocks and done < trials):
                passes = shuffle[min(block, len(shuffle) - 1)]
                yield p, block, passes
                block += 1
                done += size * sum(passes)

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
                order.flag(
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
        course = Course._make(map(np.concatenate, zip(*courses, strict=True)))
        rows = self.listed.sequences
        learner = np.repeat(np.arange(len(courses)), [len(x.row) for x in courses])
        block = np.where(rows.block[course.row] < 0, -1, course.block)
        draws = self._draws(course) if course.drawn.any() else None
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

    def _draws(self, course: Course) -> Draws:
        rows, pool = self.listed.sequences, self.phases.pool
        by_pool = np.argsort(pool, kind="stable")
        outcomes = by_pool[pool[by_pool] >= 0]
        return Draws(
            of_row=np.where(course.drawn, pool[course.row], -1),
            pool=pool[outcomes],
            stimulus=rows.stimulus[outcomes],
            category=rows.category[outcomes],
            probability=self.phases.probability[outcomes],
        )

    def outline(self, condition: str, course: Course) -> list[PhaseOutline]:
        taught = self.listed.sequences.block[course.row] >= 0
        outlines = []
        for p, phase in enumerate(self.phases_of(condition)):
            own = course.phase == p
            if own.any():
                blocks = len(np.unique(course.round[own]))
                outlines.append(PhaseOutline(phase.name, blocks, int(own.sum()), int(taught[own].sum())))
        return outlines

    def whole(self, study: Study, conditions: Sequence[str], blocks: int = 0) -> list[Course]:
        """Each condition's course. Where its length is open, it has at least so many blocks."""
        criterion, notes = study.criterion, self.table.notes
        for condition in conditions:  # a misspelt one would otherwise show as a fault in another's order
            self.index(condition)
        if self.plan.blocks and not self.is_open:
            notes.append("The design's column blocks gives its length, so the other `blocks` has no effect.")
        max_blocks = criterion.max_blocks if criterion else None
        blocks = max(blocks, self.plan.blocks or 0, max_blocks or 0)
        if self.is_open and not blocks:
            raise InputError("The design needs its length: [design] blocks = 16, or a column blocks.")
        check_limit("blocks", blocks, "The design", "Use fewer.")
        courses = [self.course(condition, blocks) for condition in conditions]
        if criterion:
            _check_room_for_criterion(courses, max_blocks)
        return courses


def _runs_within(phase: Phase, passes: int) -> Array:
    """Each trial's run, from 0. Passes are shuffled together, unless the phase orders its rows."""
    steps = np.tile(phase.step, passes)
    if not steps.any():
        return steps
    of_pass = np.arange(passes).repeat(len(phase.row))
    return np.asarray(steps + of_pass * (steps.max() + 1))


def _check_room_for_criterion(courses: Sequence[Course], max_blocks: int | None) -> None:
    lengths = [course.block.max() + 1 for course in courses]
    allowed = max_blocks or max(lengths)
    for course, length in zip(courses, lengths, strict=True):
        if len(np.unique(course.phase[course.block >= 0])) > 1:
            raise InputError("[criterion] ends all training, so it cannot go with several taught phases.")
        if length != allowed:
            raise InputError(
                f"[criterion] allows {counted(allowed, 'block')}, but the design or its figures have "
                f"{length}. Make max_blocks and the blocks agree."
            )
