"""A race, as in successive halving (Jamieson & Talwalkar, 2016), which is how `auto` searches.

Many points are screened. Each stage then takes the best few of the stage before, and moves them on with more
effort. How they move is up to the caller: by `descent`, `evolution` or `scoring`.
"""

from collections.abc import Callable, Iterable
from typing import Protocol, Self, TypeVar

import numpy as np

from fitkit.arrays import Array


class Entrants(Protocol):
    """Some starts, of which the first few can be taken."""

    def __getitem__(self, first: slice, /) -> Self: ...


class Stage(Protocol):
    @property
    def starts(self) -> int: ...


E = TypeVar("E", bound=Entrants)
S = TypeVar("S", bound=Stage)


def race(entrants: E, stages: Iterable[S], advance: Callable[[E, S], E]) -> E:
    """Those that end the last stage. The entrants come best first, and `advance` must return them so."""
    for stage in stages:
        entrants = advance(entrants[: stage.starts], stage)
    return entrants


def latin_hypercube(dimensions: int, count: int, rng: np.random.Generator) -> Array:
    """Points that are spread evenly along every axis of the unit cube. scipy.stats is slow to import."""
    strata = rng.permuted(np.arange(count)[:, None].repeat(dimensions, axis=1), axis=0)
    return np.asarray((strata + rng.random((count, dimensions))) / count)
