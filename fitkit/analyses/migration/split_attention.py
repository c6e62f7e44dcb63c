"""Runs of 0.1.0 stored the GCM's attention as splits: each dimension's part of what earlier ones left."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import ATTENTION, Design, Learners, Settings, State, Trials
from fitkit.contract.parameter import Parameter
from fitkit.fitting.variants import Variant
from fitkit.models import context
from fitkit.models.in_embedding import GCM


def as_stored(variant: Variant, names: Iterable[str]) -> Variant:
    """The model that takes parameters of these names."""
    if variant.model.advance is not GCM.advance or not any(x.startswith("split.") for x in names):
        return variant
    settings = context.SETTINGS | {ATTENTION: ("by-condition", "shared")}
    return variant._replace(
        model=replace(variant.model, parameters=_parameters, advance=_advance, settings=settings)
    )


def _split(weight: str) -> str:
    return "split" + weight.removeprefix(ATTENTION)


def _parameters(design: Design, settings: Settings) -> list[Parameter]:
    every = context.context_parameters(design, settings)
    shares = [p for p in every if p.share_of and p.name != f"{p.share_of}.{design.dimensions[-1]}"]
    return [*(p for p in every if not p.share_of), *(Parameter(_split(p.name), 0, 1) for p in shares)]


def _advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    params = dict(learners.params)
    wholes = {p.share_of for p in context.context_parameters(learners.design, learners.settings)} - {""}
    for whole in wholes:
        left = np.ones(learners.n)
        for name in (f"{whole}.{x}" for x in learners.design.dimensions):
            params[name] = left * params.get(_split(name), 1)
            left = left - params[name]
    return GCM.advance(replace(learners, params=params), state, trials)
