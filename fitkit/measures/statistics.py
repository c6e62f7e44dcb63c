"""The statistics that describe one person, by name."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.embedding import MANY_DIMENSIONS

TRIALS_RUN, CONSISTENCY = "trials_run", "test_consistency"
Pairs = Mapping[
    tuple[int, int], Sequence[int]
]  # pairs of dimensions, each with the conditions that compare it


class Totals(NamedTuple):
    """What the statistics are made from, with a value for each individual."""

    wrong: Array
    answered: Array
    run: Array
    most: Array  # the trials that they could have run
    late: Array  # (dimensions, individuals): mean viewing shares in the second half of their own blocks
    consistency: Any  # these two are of the test, if there is one
    following: Any


class Statistic(NamedTuple):
    title: str
    value: Callable[[Totals], Array]
    of_viewing: bool = False
    conditions: Sequence[int] | None = None  # where it is measured, if not everywhere
    of_test: bool = False


def late_name(dimension: str) -> str:
    return f"late_{dimension}"


def ratio_name(one: str, other: str) -> str:
    return f"ratio_{one}_{other}"


def kind_of(statistic: str) -> str:
    """What it is a measure of: errors, looking or the test."""
    return {"late": "looking", "ratio": "looking", "test": "test"}.get(statistic.partition("_")[0], "errors")


def _focus(totals: Totals) -> Array:
    """By how much they follow one dimension more than the next, whichever those are."""
    return np.asarray(np.diff(np.sort(totals.following, axis=0)[-2:], axis=0)[0])


def statistics_for(
    dimensions: Sequence[str], pairs: Pairs, stopping: bool = True, tested: Sequence[int] = ()
) -> dict[str, Statistic]:
    """`tested` lists the conditions that have single people's answers at test."""

    def following(i: int) -> Statistic:
        return Statistic(f"Following {dimensions[i]} at test", lambda x: x.following[i], False, tested, True)

    def late(i: int) -> Statistic:
        return Statistic(f"Late share of {dimensions[i]}", lambda x: x.late[i], True)

    def balance(a: int, b: int) -> Statistic:
        def value(x: Totals) -> Array:
            both = x.late[a] + x.late[b]
            return np.where(both == 0, 0.5, ratio(x.late[a], both))

        return Statistic(
            f"{dimensions[a]} / ({dimensions[a]} + {dimensions[b]}), late", value, True, pairs[a, b]
        )

    of_test = {CONSISTENCY: Statistic("Consistency at test", lambda x: x.consistency, False, tested, True)}
    if 1 < len(dimensions) <= MANY_DIMENSIONS:
        of_test["test_focus"] = Statistic("Focus on one dimension at test", _focus, False, tested, True)
        of_test |= {f"test_follows_{name}": following(i) for i, name in enumerate(dimensions)}
    return {
        "mean_error": Statistic("Mean error", lambda x: ratio(x.wrong, x.answered)),
        TRIALS_RUN: Statistic(
            "Trials run / maximum", lambda x: x.run / x.most, False, None if stopping else ()
        ),
        **{late_name(name): late(i) for i, name in enumerate(dimensions)},
        **{ratio_name(dimensions[a], dimensions[b]): balance(a, b) for a, b in pairs},
        **(of_test if tested else {}),
    }
