"""Write a model for one learner, and have it compiled to run on many at once, as the built-in models are.

`model` makes the model. Its functions can use arithmetic, comparisons, `abs`, loops, plain helper functions
and the other names here. A learner's value cannot decide an `if`, so use `where(condition, a, b)`.
"""

from collections.abc import Callable, Sequence

from fitkit.contract.kernel_steps import KernelSteps, log, uniform
from fitkit.contract.learners import Design, Learners, State
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
from fitkit.simd.elementary import exp
from fitkit.simd.lanes import maximum, minimum, sqrt, where

__all__ = ["exp", "log", "maximum", "minimum", "model", "sqrt", "uniform", "where"]


def model(
    name: str,
    parameters: Sequence[Parameter] | Callable[[Design], Sequence[Parameter]],
    start: Callable[[Learners], State],
    respond: Callable[..., None],
    learn: Callable[..., None],
    *,
    single: bool = True,
    summary: str = "",
    citation: str = "",
    pace: str = "",
) -> Model:
    """A compiled model, from two functions of one learner on one trial.

    `parameters`, `start` and `pace` are as for `Model.from_step`. `respond(params, state, trial, p,
    attention)` fills in the choice probabilities and the attention, which start at 0. `learn(params, state,
    trial, label)` then changes the state. fitkit rescales attention to shares, and undoes learning on trials
    without feedback. `single=False` keeps the search in double precision.
    """
    steps = KernelSteps(name, start, respond, learn)
    return Model(
        name,
        parameters=lambda design, settings: parameters(design) if callable(parameters) else parameters,
        start=steps.start,
        advance=steps.advance,
        summary=summary,
        citation=citation,
        pace=pace,
        single=single,
    )
