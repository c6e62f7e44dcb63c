"""What a model is given, and what it must give back. Every array has the learner axis last.

Axes are named T for trials, D for dimensions, K for categories, J for exemplars and n for learners.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fitkit.arrays import Array
from fitkit.embedding import Embedding
from fitkit.errors import InputError
from fitkit.simd.compiling import blank, compiled, real_type, shared
from fitkit.simd.lanes import WIDTH
from fitkit.simd.layouts import LONGEST_FIXED
from fitkit.simd.streams import Purpose, uniform, uniforms

State: TypeAlias = dict[str, Array]
Settings: TypeAlias = Mapping[str, str]
Stimuli: TypeAlias = tuple[tuple[float, ...], ...]
ATTENTION, EQUAL = "attention", "equal"  # the setting and choice of a model that has no weights to fit
STRAY = "view_floor"  # the parameter for how often a look that a model would choose is left to chance


@dataclass(frozen=True)
class Design:
    """The shape of an experiment.

    A nominal dimension's values are coded 0, 1, 2, ..., and any two that differ are at distance 1. A
    dimension with two values is always nominal. `ranges` holds each dimension's lowest and highest value.
    `cues` names the nominal dimensions that are a cue, present (1) or absent (0), and not two features.
    """

    dimensions: tuple[str, ...]
    nominal: tuple[bool, ...]
    ranges: tuple[tuple[float, float], ...]
    categories: tuple[str, ...]
    conditions: tuple[str, ...]
    items: int  # the most distinct stimuli on which any learner gets feedback
    cues: tuple[str, ...] = ()
    areas: tuple[str, ...] = ()  # of the screen, if they were counterbalanced
    physical: tuple[str, ...] = ()  # the real dimensions, where `dimensions` are roles that people had on any
    relabelled: bool = False  # whether categories change in the course of training, as in a reversal
    tested: bool = False  # whether the data have single people's answers on test trials
    embedding: Embedding | None = None
    span: float = 1  # where there are many numeric dimensions: how far a typical one runs, as models see it
    prototypes: tuple[tuple[str, Stimuli], ...] = ()  # by condition: each category's, if the study gives them

    @property
    def size(self) -> int:
        """The number of dimensions, or of an embedding's coordinates."""
        return len(self.embedding.names if self.embedding else self.dimensions)

    @cached_property
    def levels(self) -> tuple[int, ...]:
        """The number of values on each dimension, or 0 for a numeric one."""
        return tuple(
            nominal * (int(high) + 1) for nominal, (_, high) in zip(self.nominal, self.ranges, strict=True)
        )


@dataclass(frozen=True)
class Learners:
    """What stays the same about n learners from trial to trial."""

    design: Design
    settings: Settings
    params: Mapping[str, Array]  # each (n,)
    exemplars: Array  # (J, D, n): the distinct stimuli on which each will get feedback
    present: Array  # (J, n): 1 for an exemplar; 0 for padding, where a learner has fewer than J
    condition: Array  # (n,): an index into design.conditions
    stream: Array  # (n,): the keys of their random numbers
    lessons: Array | None = None  # (J, K, n): how often each exemplar will be taught as each category
    exposure: Array | None = None  # (D, areas, n): the share of trials on which a dimension is in each area
    physical: Array | None = None  # (D, n): the place in `design.physical` of the dimension in each role
    look_stream: Array | None = None  # (n,): the keys for choosing looks, if they are not `stream`
    luck: Iterator[Array] | None = None  # each (n,): what `uniform` is to give, where a filter proposes it

    @property
    def n(self) -> int:
        return len(self.stream)

    def blank(self, *shape: int) -> Array:
        """An empty array (*shape, n), in the precision that these learners run in."""
        return blank(*shape, len(self.stream), dtype=real_type(self.exemplars))

    def scratch(self, *shape: int) -> Array:
        """Working space for a kernel, which keeps nothing. If it is large, all learners take turns in one."""
        if max(shape) <= LONGEST_FIXED:  # a kernel then works on its own copy, so alignment does not matter
            return np.empty((*shape, self.n), real_type(self.exemplars))
        if self.n <= WIDTH:
            return self.blank(*shape)
        return shared(np.zeros(shape), self.n, real_type(self.exemplars))

    def constant(self, values: ArrayLike) -> Array:
        """The same values for every learner, as an array (*shape, n)."""
        each = np.asarray(values)
        return self.full(each.shape, each[..., None])

    def full(self, shape: tuple[int, ...], value: Array | float) -> Array:
        """The same, filled with a value or with an array that broadcasts to it."""
        array = self.blank(*shape)
        array[...] = value
        return array

    def only(self, which: Array) -> "Learners":
        """The learners at these places."""
        values = {x.name: getattr(self, x.name) for x in fields(self)}
        arrays: dict[str, Any] = {
            name: taken(x, which) for name, x in values.items() if isinstance(x, np.ndarray)
        }
        return replace(self, params={name: x[which] for name, x in self.params.items()}, **arrays)

    def by_dimension(self, name: str) -> Array:
        """(D, n): the values of a parameter that has one for each dimension, such as `name.dim1`."""
        return np.array([self.params[f"{name}.{x}"] for x in self.design.dimensions])

    def uniform(self, *shape: int) -> Array:
        """Random numbers in (0, 1) for `start`, of shape (*shape, n). Ask once for all that are needed."""
        if self.luck:
            return np.reshape([next(self.luck) for _ in range(math.prod(shape))], (*shape, self.n))
        return uniforms(uniform(self.stream, Purpose.MODEL_START), *shape)

    def look_thresholds(self, trials: int, first: int = 0, known: Array | None = None) -> Array:
        """(T, D, n). A model that chooses its looks sees a dimension if it gives it a higher probability.

        They are random numbers, stretched so that stray looks happen whatever the model says. Where the looks
        are `known`, as a person's are, they make the model look just there.
        """
        if known is not None and not np.isnan(known).any():
            return np.where(known, -1.0, 2.0)
        dimensions, stray = len(self.design.dimensions), self.params.get(STRAY, 0)
        key = uniform(self.stream if self.look_stream is None else self.look_stream, Purpose.LOOKS)
        counters = np.arange(first * dimensions, (first + trials) * dimensions).reshape(trials, dimensions, 1)
        drawn: Array = (uniform(key, counters) - stray / 2) / (1 - stray)
        return drawn if known is None else np.where(np.isnan(known), drawn, np.where(known, -1.0, 2.0))


@dataclass(frozen=True)
class Trials:
    """A slice of n learners' trials."""

    stimulus: Array  # (T, D, n)
    label: Array  # (T, n): the category given as feedback, or -1 where there is none
    first: int = 0  # the number of trials before this slice
    looks: Array | None = None  # (T, D, n): 1 where the person looked, 0 where not, NaN to leave it open
    quantities: dict[str, Array] | None = None  # if they are wanted: a model's own, each (T, n), go here

    def note(self, quantities: Mapping[str, Array]) -> None:
        if self.quantities is not None:
            self.quantities.update(quantities)

    def thresholds(self, learners: Learners) -> Array:
        return learners.look_thresholds(len(self.label), self.first, self.looks)


def taken(array: Array, which: Array, into: Array | None = None) -> Array:
    """A copy with only the learners at these places."""
    if into is None and not array.flags.c_contiguous:
        return np.asarray(array[..., which])  # which keeps each learner's numbers in one piece
    if array.dtype.char not in "fdi" or not array.flags.c_contiguous:
        return np.take(array, which, axis=-1, out=into)
    into = blank(*array.shape[:-1], len(which), dtype=array.dtype) if into is None else into
    _gather(array.reshape(-1, array.shape[-1]), which.astype(np.uint32), into.reshape(-1, len(which)))
    return into


@compiled
def _gather(rows: Array, which: Array, into: Array) -> None:
    for row in range(len(rows)):
        for i in range(len(which)):
            into[row, i] = rows[row, which[i]]


def check_outputs(name: str, p: Array, attention: Array, chooses_looks: bool = False) -> None:
    """Both must be shares along their second axis. NaN passes, and fails the evaluation later."""
    if chooses_looks and (wrong := (attention < -1e-9) | (attention > 1 + 1e-9)).any():
        raise InputError(
            f"{name}: a probability of looking must be from 0 to 1, not {attention[wrong][0]:.4g}."
        )
    for what, values in (("choice probabilities", p), ("attention shares", attention))[: 2 - chooses_looks]:
        if (negative := values < -1e-9).any():
            raise InputError(f"{name}: {what} cannot be negative, but one is {values[negative][0]:.4g}.")
        if (wrong := np.abs((sums := values.sum(axis=1)) - 1) > 1e-5).any():
            raise InputError(f"{name}: each learner's {what} must sum to 1, not {sums[wrong][0]:.6g}.")


def blank_outputs(learners: Learners, trials: Trials) -> tuple[Array, Array]:
    """Room for the results of `advance`."""
    t, d, _ = trials.stimulus.shape
    return learners.blank(t, len(learners.design.categories)), learners.blank(t, d)
