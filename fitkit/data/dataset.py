"""An experiment's data, validated and coded."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from inspect import Signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.pictures import Pictures
from fitkit.data.study import Study
from fitkit.data.tables.table import Table
from fitkit.embedding import MANY_DIMENSIONS
from fitkit.errors import in_words, listed

DECILES = np.arange(1, 10) / 10
OFFSETS = np.arange(-8, 5)  # a backward curve counts blocks from the one with a person's last error
TRIAL_OFFSETS = np.arange(-32, 32)  # the same in trials
BY_TRIAL_COLUMNS = ["offset", "n", "error", "error_se", "looked", "looked_se"]
NARROWING_COLUMNS = ["n", "first", "first_se", "last", "last_se", "narrowed", "lag", "lag_low", "lag_high"]
SHIFT = "largest_shift"  # this per-person statistic is shown in reports, but is not fitted
DECILE_COLUMNS = [f"p{tenth}0" for tenth in range(1, 10)]


class Dimension(NamedTuple):
    """A nominal dimension has levels, and its values are their positions. A numeric one has none."""

    name: str
    levels: tuple[str, ...] = ()


class Draws(NamedTuple):
    """Trials that simulation draws afresh for each learner, from a pool of outcomes."""

    of_row: Array  # the pool for each row of the sequences; -1 where the row stands as it is
    # The rest have a value for each outcome, in order of pool.
    pool: Array
    stimulus: Array
    category: Array
    probability: Array

    def outcomes(self, pool: Array, luck: Array) -> Array:
        """One from each of these pools, for as many numbers between 0 and 1."""
        first, end = np.searchsorted(self.pool, [pool, pool + 1])
        below = np.append(0, self.probability.cumsum())
        return np.asarray((np.searchsorted(below, below[first] + luck) - 1).clip(first, end - 1))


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
    draws: Draws | None = None

    def columns(self) -> list[Array]:
        return [self.learner, self.block, self.run, self.stimulus, self.category]

    def take(self, rows: Array) -> "Sequences":
        learner, block, run, stimulus, category = (column[rows] for column in self.columns())
        draws = self.draws and self.draws._replace(of_row=self.draws.of_row[rows])
        return Sequences(learner, block, run, stimulus, category, draws)

    @cached_property
    def lessons(self) -> pd.DataFrame:
        """The learner, stimulus and category of the trials with feedback, with the `times` to expect each."""
        columns = {"learner": self.learner, "stimulus": self.stimulus, "category": self.category}
        rows = pd.DataFrame(columns).assign(times=1.0)
        if not self.draws:
            return rows[self.block >= 0]
        of_row, *outcomes = self.draws
        pools = pd.DataFrame(dict(zip(Draws._fields[1:], outcomes, strict=True)))
        drawn = (
            rows.assign(pool=of_row)
            .groupby(["learner", "pool"], as_index=False)[["times"]]
            .sum()
            .merge(pools)
        )
        drawn["times"] *= drawn["probability"]
        return pd.concat([rows[(self.block >= 0) & (of_row < 0)], drawn[rows.columns]], ignore_index=True)

    def taught(self, stimuli: int, categories: int) -> tuple[Array, Array, Array]:
        """Each distinct learner and stimulus with feedback, and how often it is taught as each category."""
        learner, stimulus, category, times = (x.to_numpy() for _, x in self.lessons.items())
        pairs, pair = np.unique(learner.astype(np.int64) * stimuli + stimulus, return_inverse=True)
        counts = np.zeros((len(pairs), categories))
        np.add.at(counts, (pair, category), times)
        return *np.divmod(pairs, stimuli), counts

    @cached_property
    def in_order(self) -> bool:
        """Whether the order of every trial is known, as it is not for counts by block."""
        return len(np.unique(self.run)) == len(self.run)

    @cached_property
    def bounds(self) -> Array:
        """Learner i has rows bounds[i] to bounds[i + 1]."""
        return np.append(0, np.cumsum(np.bincount(self.learner)))


class Behaviour(NamedTuple):
    """What people did on each row of the sequences."""

    wrong: Array  # 1, 0, or NaN without an answer
    response: Array  # -1 where unknown
    viewing: Array | None  # (rows, dimensions), NaN where missing
    area: Array | None = None  # (rows, dimensions): where each was on the screen, as in `Viewed`

    @property
    def answered(self) -> Array:
        return np.asarray(~np.isnan(self.wrong) | (self.response >= 0))


class Aggregates(NamedTuple):
    """Group-level results. Curves are indexed by condition and block, with NaN for gaps."""

    n: Array
    error: Array
    viewing: Array | None
    individuals: pd.DataFrame | None  # by condition and statistic: n, mean, sd, the deciles, reliability
    backward: Array | None = None  # (conditions, offsets, 2 + dimensions): n, error and viewing shares
    coupling: Array | None = None  # (conditions,)
    looked: Array | None = None  # the mean number of dimensions that were looked at on a trial
    by_trial: pd.DataFrame | None = None  # these two are as in `measures/narrowing.py`
    narrowing: pd.DataFrame | None = None


class Roles(NamedTuple):
    """How the data's dimensions, which are then roles, stand to the physical ones."""

    physical: tuple[Dimension, ...]
    order: Array  # (learners, roles): the physical dimension that has each role


class PhaseOutline(NamedTuple):
    name: str
    blocks: int
    trials: int
    taught: int  # those of the trials that have feedback


class Prototypes(NamedTuple):
    """Those that the study gives."""

    file: str
    each: dict[str, Array]  # by condition: (categories, dimensions), as models see them


class Terms(NamedTuple):
    """The kinds of trial that figures by stimulus average over. A figure has one for each thing it pools."""

    figure: Array
    condition: Array
    first: Array  # trial, from 0
    end: Array
    stimulus: Array
    category: Array
    counted: Array  # (terms, categories): the answers whose proportion the figure is


class ItemFigures(NamedTuple):
    """Figures by stimulus, all of one kind. Both tables have a row for each.

    `numbers` has the `value` and any `se`; the `n` people and their `answers`; how often the item is `shown`
    to one of them; and a `set`, which the proportions of the same answers share.
    """

    labels: pd.DataFrame  # the condition, and those of phase, block, trial, item and response that are given
    numbers: pd.DataFrame
    terms: Terms


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `load` and `design` return. Pass it wherever a source is wanted, to read the files only once.

    Attributes
    ----------
    conditions, categories, dimension_names : tuple of str
        As they were read.
    participants, trials : int or None
        How many there are, if that is known.
    notes : tuple of str
        Whatever was skipped or assumed in reading.

    Examples
    --------
    >>> fitkit.load("nosofsky1994").dimension_names
    ('dim1', 'dim2', 'dim3')
    """

    __signature__ = Signature()  # fitkit makes these, so `help` need not list the fields

    name: str
    study: Study
    dimensions: tuple[Dimension, ...]
    stimuli: Array  # (stimuli, dimensions), as models see them
    categories: tuple[str, ...]  # in order of first appearance, unless the study orders them
    conditions: tuple[str, ...]
    sequences: Sequences
    condition: Array  # each learner's condition; the learners of one condition stand together
    subjects: tuple[str, ...] = ()  # each learner's subject id
    behaviour: Behaviour | None = None
    figures: Aggregates | None = None
    origin: str | None = None  # the name or path that `load` was given
    request: Any = (
        None  # the `Request` that it was loaded by, with which `predict` finds the user's rows again
    )
    files: tuple[str, ...] = ()  # the files that the rows were read from
    notes: tuple[str, ...] = ()  # whatever the reader skipped, assumed or flagged
    account: pd.DataFrame | None = None  # what became of each file's rows
    sampling: pd.DataFrame | None = None  # what the figures say of their own sampling error
    traits: Table | None = None  # the columns that are constant within a task, with a row for each learner
    labels: pd.DataFrame | None = None  # what the table of trials calls each row of the sequences
    by_item: dict[str, ItemFigures] = field(default_factory=dict)  # by part
    phases: dict[str, list[PhaseOutline]] = field(default_factory=dict)  # by condition, for group figures
    cues: tuple[str, ...] = ()  # the dimensions that are present (1) or absent (0)
    lacking: Array | None = None  # (conditions, dimensions): marks any that a condition's stimuli do not have
    # For each dimension that was rescaled, the values in its own units that became 0 and 1.
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)
    unscaled: Array | None = None  # the stimuli before that, if any was
    roles: Roles | None = None  # if people had the same structure on different dimensions
    failed_checks: tuple[FailedCheck, ...] = ()  # those that stop only some analyses
    prototypes: Prototypes | None = None

    def check_for_learning(self) -> None:
        """Refuse data from which a model would not learn what people did. They can still be summarized."""
        for failed_check in self.failed_checks:
            if failed_check.stops == "learning":
                raise failed_check

    def check_for_group_fit(self) -> None:
        """Refuse, besides, data whose group curves would mislead."""
        if self.failed_checks:
            raise self.failed_checks[0]

    @property
    def pictures(self) -> Pictures | None:
        levels = self.dimensions[0].levels
        return levels if isinstance(levels, Pictures) else None

    @property
    def typed_stimuli(self) -> Array:
        """The stimuli in the user's own units, for tables and figures."""
        return self.stimuli if self.unscaled is None else self.unscaled

    @property
    def typed_ranges(self) -> list[tuple[float, float]]:
        """Each dimension's lowest and highest value, in the user's own units."""
        return [(float(values.min()), float(values.max())) for values in self.typed_stimuli.T]

    @property
    def scale_note(self) -> str:
        """A sentence that says how dimensions were rescaled or put in order of role, or "" if neither was."""
        if self.roles:
            physical = in_words(x.name for x in self.roles.physical)
            return (
                f"People had the same structure on different dimensions, so {physical} are measured by their "
                f"roles: {in_words(self.dimension_names)}."
            )
        spans = [f"{high - low:.4g}" for low, high in self.scales.values()]
        if self.pictures:
            spans = [f"{self.pictures.embedding.span:.4g}"] * len(self.pictures.embedding.names)
        if len(spans) > MANY_DIMENSIONS and len(set(spans)) == 1:
            return f"The {len(spans):,} coordinates share one scale, on which {spans[0]} counts as 1."
        if not self.scales:
            return ""
        ranges = in_words(f"{low:g} to {high:g} on {name}" for name, (low, high) in self.scales.items())
        return f"Numeric dimensions were rescaled, so that {ranges} became 0 to 1; parameters use that scale."

    @property
    def scale_settings(self) -> dict[str, Any]:
        """The keys of `[stimuli]` that give another table, such as a simulated one, this same scale."""
        numeric = [name for name, levels in self.dimensions if not levels]
        if (numeric or self.pictures) and not self.study.stimuli.rescale:
            return {"rescale": False}
        if not numeric:
            return {}
        return {"ranges": {name: list(self.scales.get(name, (0.0, 1.0))) for name in numeric}}

    @property
    def dimension_names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    @property
    def simulated(self) -> bool:
        """A simulated table that is read without its study file is known by the ids that `simulate` gave."""
        by_ids = bool(self.subjects) and all(re.fullmatch(r"sim\d+", x) for x in self.subjects)
        return self.study.simulated or by_ids

    @property
    def has_people(self) -> bool:
        return (self.behaviour or self.figures) is not None

    @property
    def has_viewing(self) -> bool:
        observed = self.behaviour or self.figures
        return observed is not None and observed.viewing is not None

    @property
    def is_viewed(self) -> bool:
        """Whether its people have viewing times, or simulated ones should if it has no people."""
        return self.has_viewing if self.has_people else not self.study.design or self.study.design.viewing

    @property
    def participants(self) -> int | None:
        return len(set(self.subjects)) or self.study.sample.participants

    @property
    def trials(self) -> int | None:
        return len(self.behaviour.wrong) if self.behaviour else self.study.sample.trials

    def values(self, dimension: int, stimuli: Array) -> Array:
        """Some stimuli's values on a dimension, as text and in the user's own units."""
        levels, column = self.dimensions[dimension].levels, self.typed_stimuli[stimuli, dimension]
        if levels:
            return np.asarray(np.array(levels, dtype=object)[column.astype(int)])
        return np.array([repr(x).removesuffix(".0") for x in column.tolist()], dtype=object)

    def dimensions_of(self, condition: int) -> Array:
        every = np.arange(len(self.dimensions))
        return every if self.lacking is None else every[~self.lacking[condition]]

    def describe(self, stimuli: Array, condition: int | None = None) -> list[str]:
        """Stimuli as '011', or as 'red/large' where a value is longer than one character."""
        own = range(len(self.dimensions)) if condition is None else self.dimensions_of(condition)
        short = all(levels and max(map(len, levels)) == 1 for _, levels in self.dimensions)
        columns = (self.values(i, stimuli) for i in own)
        return [("" if short else "/").join(values) for values in zip(*columns, strict=True)]

    @cached_property
    def digest(self) -> str:
        """A hash of everything here that can change a fit, and of nothing else, such as the file's name."""
        study = self.study
        facts = self.dimensions, self.categories, self.conditions, study.criterion, study.viewing.precision
        digest = hashlib.sha256(repr(facts + self.cues).encode())
        for part in (
            self.stimuli,
            self.condition,
            *self.sequences.columns(),
            *(self.behaviour or self.figures or ()),
            *(self.sequences.draws or ()),
            *(x for figures in self.by_item.values() for x in (figures.numbers, *figures.terms)),
            self.lacking,
            self.unscaled,
            self.roles and self.roles.order,
            *(self.prototypes.each.values() if self.prototypes else ()),
        ):
            if isinstance(part, pd.DataFrame):
                digest.update(part.to_csv().encode())
            elif part is not None:
                digest.update(repr(part.shape).encode() + np.nan_to_num(part.astype(float), nan=-1).tobytes())
        return digest.hexdigest()

    @cached_property
    def digests_by_subject(self) -> dict[str, str]:
        """A hash of what each person met and answered, which does not depend on who else is in the data."""
        assert self.behaviour
        shown, digests = self.sequences, {x: hashlib.sha256() for x in self.subjects}
        rank = np.append(np.argsort(np.argsort(self.categories)), -1)  # by name, and -1 stays
        answers = rank[shown.category], rank[self.behaviour.response], self.behaviour.wrong == 1
        rows = np.column_stack([self.typed_stimuli[shown.stimulus], *answers]).astype(float)
        for subject, own in zip(self.subjects, np.split(rows, shown.bounds[1:-1]), strict=True):
            digests[subject].update(own.tobytes())
        return {subject: digest.hexdigest()[:16] for subject, digest in digests.items()}

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: conditions {listed(self.conditions)}; {listed(self.dimension_names)}>"
