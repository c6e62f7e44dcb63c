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
from fitkit.public import public
from fitkit.simd.elementary import exp, normalise
from fitkit.simd.lanes import any_of, cos, maximum, minimum, sin, sqrt, where, whole_product
from fitkit.simd.streams import coarse_draw, draw

__all__ = [
    "any_of", "coarse_draw", "cos", "draw", "exp", "log", "maximum", "minimum", "model", "normalise", "seen",
    "sin", "sqrt", "uniform", "where", "whole_product",
]  # fmt: skip


@public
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
    """Make a compiled model, from two functions of one learner on one trial.

    fitkit rescales attention to shares, and undoes learning on trials without feedback.

    Parameters
    ----------
    name : str
        What results will call it.
    parameters : list of Parameter, or callable
        Or a function from the design to that list, which may raise InputError to refuse the design.
    start : callable
        From `learners` to their state: a dict of arrays, each with the learner axis last.
    respond : callable
        It takes (params, state, trial, p, attention), and fills in the last two, which start at 0.
    learn : callable
        It takes (params, state, trial, label), and changes the state.
    workspace : callable, optional
        From `learners` to a dict of what the two need but do not learn. Its entries join `state`.
    single : bool, default True
        False keeps the search in double precision.
    quantities : dict of callable, optional
        Columns for `predict`. Each takes (params, state, trial) after `respond`, and gives a number.
    {traits}

    Returns
    -------
    Model
        It serves wherever a built-in model's name does.

    Examples
    --------
    A learner that only tracks how often each category is right:

    >>> from fitkit.kernels import model, where
    >>> def respond(params, state, trial, p, attention):
    ...     p[0], p[1] = state.first[0], 1 - state.first[0]
    >>> def learn(params, state, trial, label):
    ...     state.first[0] += params.rate * (where(label == 0, 1.0, 0.0) - state.first[0])
    >>> start = lambda learners: {"first": learners.full((1,), 0.5)}
    >>> tracker = model("base-rate", [fitkit.Parameter("rate", 0, 1)], start, respond, learn)
    >>> trials = pd.DataFrame({"dim1": [0, 1, 0], "category": list("AAB")})
    >>> fitkit.predict(tracker, trials)["p_A"].tolist()
    [0.5, 0.75, 0.875]
    """
    chooses_looks = traits.get("chooses_looks", False)
    steps = KernelSteps(name, start, respond, learn, workspace, quantities or {}, chooses_looks)
    return model_of(name, parameters, steps.start, steps.advance, traits, single)
