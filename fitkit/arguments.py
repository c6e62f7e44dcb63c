"""Each verb's options, for editors and type checkers. `tests/write_arguments.py` writes it."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict


class ForSimulating(TypedDict, total=False):
    set: Mapping[str, float | str] | None
    vary: str | Sequence[str] | None
    seed: int | None


class ForObjective(ForSimulating, total=False):
    targets: str | Sequence[str] | None
    bounds: Mapping[str, tuple[float, float]] | None
    alike: bool | None
    learners: int | None


class ForFit(ForObjective, total=False):
    optimizer: Literal["auto", "vfsa", "cmaes", "tpe"] | None
    budget: int | None
    jobs: int | None
    scheduler: str | None
    out: str | PathLike[str] | None


class ForCompare(ForFit, total=False):
    holdout: str | Sequence[str] | None
    cv: int | None
    bootstrap: int | None
    profile: bool | None


class ForRecover(ForFit, total=False):
    per_subject: bool | None
    population: bool | None
    effect: str | Sequence[str] | None


class ForPopulation(ForObjective, total=False):
    budget: int | None
    profile: bool | None
    effect: str | Sequence[str] | None
    jobs: int | None
    scheduler: str | None
    out: str | PathLike[str] | None


class ForSuggest(TypedDict, total=False):
    seed: int | None
    jobs: int | None
    scheduler: str | None
    out: str | PathLike[str] | None


class ForPerSubject(TypedDict, total=False):
    targets: str | Sequence[str] | None
    set: Mapping[str, float | str] | None
    bounds: Mapping[str, tuple[float, float]] | None
    alike: bool | None
    optimizer: Literal["auto", "vfsa", "cmaes", "tpe"] | None
    budget: int | None
    learners: int | None
    holdout_blocks: int | None
    seed: int | None
    jobs: int | None
    scheduler: str | None
    out: str | PathLike[str] | None
