"""What a model is, and what it is given. Every array has the learner axis last.

Axes are named T for trials, D for dimensions, K for categories, J for exemplars and n for learners.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fitkit.arrays import Array
from fitkit.errors import InputError
from fitkit.models.parameter import Parameter
from fitkit.simd.compiling import aligned, blank
from fitkit.simd.streams import Purpose, uniform, uniforms

if TYPE_CHECKING:
    from fitkit.models.stepping import Step

State: TypeAlias = dict[str, Array]
Settings: TypeAlias = Mapping[str, str]


@dataclass(frozen=True)
class Design:
    """The shape of an experiment.

    A nominal dimension's values are coded 0, 1, 2, ..., and any two that differ are at distance 1. A
    dimension with two values is always nominal. `ranges` holds each dimension's lowest and highest value.
    """

    dimensions: tuple[str, ...]
    nominal: tuple[bool, ...]
    ranges: tuple[tuple[float, float], ...]
    categories: tuple[str, ...]
    conditions: tuple[str, ...]
    items: int  # the most distinct stimuli on which any learner gets feedback

    @property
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

    @property
    def n(self) -> int:
        return len(self.stream)

    def by_dimension(self, name: str) -> Array:
        """(D, n): the values of a parameter that has one for each dimension, such as `name.dim1`."""
        return aligned(np.array([self.params[f"{name}.{x}"] for x in self.design.dimensions]))

    def uniform(self, *shape: int) -> Array:
        """Random numbers in (0, 1) for `start`, of shape (*shape, n). Ask once for all that are needed."""
        return uniforms(uniform(self.stream, Purpose.MODEL_START), *shape)


@dataclass(frozen=True)
class Trials:
    """A slice of n learners' trials."""

    stimulus: Array  # (T, D, n)
    label: Array  # (T, n): the category given as feedback, or -1 where there is none
    first: int = 0  # the number of trials before this slice


@dataclass(frozen=True)
class Model:
    """A learning model.

    `parameters(design, settings)` lists its parameters, or raises InputError to refuse the design.
    `start(learners)` makes their state. `advance(learners, state, trials)` updates that state in place
    and returns choice probabilities (T, K, n) and attention shares (T, D, n), both from before each
    trial's feedback; NaN marks a learner that has diverged. `settings` lists each setting's choices,
    the default first. `lapse` names the parameter, if it has one, by which it sometimes answers at random;
    a likelihood then adds no lapse rate of its own.
    """

    name: str
    _: KW_ONLY
    parameters: Callable[[Design, Settings], Sequence[Parameter]]
    start: Callable[[Learners], State]
    advance: Callable[[Learners, State, Trials], tuple[Array, Array]]
    settings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    summary: str = ""
    citation: str = ""
    lapse: str = "lapse"

    @classmethod
    def from_step(
        cls,
        name: str,
        parameters: Sequence[Parameter] | Callable[[Design], Sequence[Parameter]],
        start: Callable[[Learners], State],
        step: "Step",
        *,
        summary: str = "",
        citation: str = "",
    ) -> "Model":
        """A model from a function that runs one trial for all learners at once.

        `start(learners)` returns the state, a dict of arrays. `step(learners, state, trial)` works out
        choice probabilities (K, n) and attention (D, n), then learns by changing the state, and returns
        the two. fitkit rescales attention to shares, and undoes learning on trials without feedback. In
        both functions, each call of `learners.uniform` gives new random numbers.
        """
        from fitkit.models.stepping import Stepper  # which builds on this file

        stepper = Stepper(name, start, step)
        return cls(
            name,
            parameters=lambda design, settings: parameters(design) if callable(parameters) else parameters,
            start=stepper.start,
            advance=stepper.advance,
            summary=summary,
            citation=citation,
        )

    def __repr__(self) -> str:
        return f"<Model {self.name}>"


def check_outputs(name: str, p: Array, attention: Array) -> None:
    """Both must be shares along their second axis. NaN passes, and fails the evaluation later."""
    for what, values in (("choice probabilities", p), ("attention shares", attention)):
        if (negative := values < -1e-9).any():
            raise InputError(f"{name}: {what} cannot be negative, but one is {values[negative][0]:.4g}.")
        if (wrong := np.abs((sums := values.sum(axis=1)) - 1) > 1e-5).any():
            raise InputError(f"{name}: each learner's {what} must sum to 1, not {sums[wrong][0]:.6g}.")


def blank_outputs(learners: Learners, trials: Trials) -> tuple[Array, Array]:
    """Room for the results of `advance`."""
    (t, d, n), k = trials.stimulus.shape, len(learners.design.categories)
    return blank(t, k, n), blank(t, d, n)
