"""Write a model for one learner, and have it compiled to run on many at once, as the built-in models are.

`model` makes the model. Its functions can use arithmetic, comparisons, `abs`, loops, plain helper functions
and the other names here. A learner's value cannot decide an `if`, so use `where(condition, a, b)`.
"""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from fitkit.contract.kernel_loop import log, seen, uniform
from fitkit.contract.kernel_steps import KernelSteps
from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Model, Parameters, Traits, model_of
from fitkit.simd.elementary import exp, normalise
from fitkit.simd.lanes import any_of, cos, maximum, minimum, sin, sqrt, where, whole_product
from fitkit.simd.streams import draw

__all__ = [
    "any_of", "cos", "draw", "exp", "log", "maximum", "minimum", "model", "normalise", "seen", "sin", "sqrt",
    "uniform", "where", "whole_product",
]  # fmt: skip


def model(
    name: str,
    parameters: Parameters,
    start: Callable[[Learners], State],
    respond: Callable[..., None],
    learn: Callable[..., None],
    *,
    workspace: Callable[[Learners], dict[str, Any]] | None = None,
    single: bool = True,
    quantities: Mapping[str, Callable[..., Any]] | None = None,
    **traits: Unpack[Traits],
) -> Model:
    """A compiled model, from two functions of one learner on one trial."""
    chooses_looks = traits.get("chooses_looks", False)
    steps = KernelSteps(name, start, respond, learn, workspace, quantities or {}, chooses_looks)
    return model_of(name, parameters, steps.start, steps.advance, traits, single)
