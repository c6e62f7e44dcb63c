"""When one model contains another, and where in the larger one the smaller one's fit lies."""

from collections.abc import Mapping

from fitkit.analyses.group.problem import Problem
from fitkit.contract.learners import ATTENTION, EQUAL


def contains(large: Problem, small: Problem) -> bool:
    """Whether the first has more free parameters, and can be made into the second."""
    fewer = len(small.space.free) < len(large.space.free)
    return (
        fewer
        and small.observed is large.observed
        and embedded(large, small, small.space.values({})) is not None
    )


def embedded(large: Problem, small: Problem, values: Mapping[str, float]) -> dict[str, float] | None:
    """The larger model's values that make it the smaller one at `values`, if its options allow them."""
    space, name = large.space, small.space.model.name
    limit = {} if name == space.model.name else space.model.contains.get(name)
    # A model that lacks a setting of the one that it contains is taken to have that setting's default.
    settings = {key: choices[0] for key, choices in small.space.model.settings.items()} | space.settings
    if space.shares and small.space.settings.get(ATTENTION) == EQUAL:  # which the weights' defaults give
        settings[ATTENTION] = EQUAL
    if limit is None or settings != small.space.settings or {*values} - space.parameters.keys():
        return None
    neutral = {f"{p.name}_spread": 0.0 for p in space.varied} | dict(limit)
    every = space.values(neutral | dict(values))
    for p in space.free:
        # A neutral value, or 0, may lie beyond the model's own range, but not beyond one that the user gave.
        unbounded = (p.name in neutral or every[p.name] == 0) and p.name not in large.options.bounds
        if not (unbounded or p.low <= every[p.name] <= p.high):
            return None
    still_free = {p.name for p in small.space.free}
    return None if any(every[x] != value or x in still_free for x, value in space.fixed.items()) else every
