"""An experiment's data, validated and coded."""

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.study import Study
from fitkit.data.table import Table
from fitkit.errors import listed

DECILES = np.arange(1, 10) / 10
OFFSETS = np.arange(-8, 5)  # a backward curve counts blocks from the one with a person's last error
SHIFT = "largest_shift"  # this per-person statistic is shown in reports, but is not fitted
DECILE_COLUMNS = [f"p{tenth}0" for tenth in range(1, 10)]


class Dimension(NamedTuple):
    """A nominal dimension has levels, and its values are their positions. A numeric one has none."""

    name: str
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Sequences:
    """What each learner was shown: one row a trial, learner after learner, in trial order.

    Rows that share a `run` came in an unknown order, which simulation draws afresh. Group-level data
    have one such sequence for each condition.
    """

    learner: Array
    block: Array  # from 0; -1 on a test trial, which has no feedback
    run: Array
    stimulus: Array
    category: Array  # -1 where a test trial has none

    def columns(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]

    @cached_property
    def bounds(self) -> Array:
        """Learner i has rows bounds[i] to bounds[i + 1]."""
        return np.append(0, np.cumsum(np.bincount(self.learner)))


class Behaviour(NamedTuple):
    """What people did on each row of the sequences."""

    wrong: Array  # 1, 0, or NaN without an answer
    response: Array  # -1 where unknown
    viewing: Array | None  # (rows, dimensions), NaN where missing


class Figures(NamedTuple):
    """Group-level results. Curves are indexed by condition and block, with NaN for gaps."""

    n: Array
    error: Array
    viewing: Array | None
    individuals: pd.DataFrame | None  # by condition and statistic: n, mean, sd, the deciles, reliability
    backward: Array | None = None  # (conditions, offsets, 2 + dimensions): n, error and viewing shares


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `fitkit.load` returns. Pass it wherever a source is wanted, to read the files only once."""

    name: str
    study: Study
    dimensions: tuple[Dimension, ...]
    stimuli: Array  # (stimuli, dimensions)
    categories: tuple[str, ...]  # in order of first appearance, so that renaming them changes nothing
    conditions: tuple[str, ...]
    sequences: Sequences
    condition: Array  # each learner's condition; the learners of one condition stand together
    subjects: tuple[str, ...] = ()  # each learner's subject id
    behaviour: Behaviour | None = None
    figures: Figures | None = None
    origin: str | None = None  # the name or path that `load` was given
    files: tuple[str, ...] = ()  # the files that the rows were read from
    notes: tuple[str, ...] = ()  # whatever the reader skipped, assumed or doubted
    sampling: pd.DataFrame | None = None  # what the figures say of their own sampling error
    traits: Table | None = None  # the columns that are constant for a person, with a row for each subject

    @property
    def dimension_names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    @property
    def has_people(self) -> bool:
        return (self.behaviour or self.figures) is not None

    @property
    def has_viewing(self) -> bool:
        observed = self.behaviour or self.figures
        return observed is not None and observed.viewing is not None

    @property
    def participants(self) -> int | None:
        return len(set(self.subjects)) or self.study.sample.participants

    @property
    def trials(self) -> int | None:
        return len(self.behaviour.wrong) if self.behaviour else self.study.sample.trials

    def values(self, dimension: int, stimuli: Array) -> Array:
        """Some stimuli's values on a dimension, as text."""
        levels, column = self.dimensions[dimension].levels, self.stimuli[stimuli, dimension]
        if levels:
            return np.asarray(np.array(levels, dtype=object)[column.astype(int)])
        return np.array([repr(x).removesuffix(".0") for x in column.tolist()], dtype=object)

    def describe(self, stimuli: Array) -> list[str]:
        """Stimuli as '011', or as 'red/large' where a value is longer than one character."""
        short = all(levels and max(map(len, levels)) == 1 for _, levels in self.dimensions)
        columns = (self.values(i, stimuli) for i in range(len(self.dimensions)))
        return [("" if short else "/").join(values) for values in zip(*columns, strict=True)]

    @cached_property
    def digest(self) -> str:
        """A hash of everything here that can change a fit, and of nothing else, such as the file's name."""
        study = self.study
        facts = self.dimensions, self.categories, self.conditions, study.criterion, study.viewing.precision
        digest = hashlib.sha256(repr(facts).encode())
        for part in (
            self.stimuli,
            self.condition,
            *self.sequences.columns(),
            *(self.behaviour or self.figures or ()),
        ):
            if isinstance(part, pd.DataFrame):
                digest.update(part.to_csv().encode())
            elif part is not None:
                digest.update(repr(part.shape).encode() + np.nan_to_num(part.astype(float), nan=-1).tobytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: conditions {listed(self.conditions)}; {listed(self.dimension_names)}>"
