"""The loop around a model that is written one trial at a time, in plain NumPy."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial
from itertools import chain, count
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials, blank_outputs, check_outputs
from fitkit.errors import InputError
from fitkit.simd.streams import Purpose, uniform, uniforms

AUDITED = (0, 3)  # the trials on which a step is run twice, to see that it does not answer from the feedback


class Trial(NamedTuple):
    """One trial, for all n learners at once."""

    stimulus: Array  # (D, n)
    label: Array  # (n,): the category given as feedback, or -1 where there is none
    target: Array  # (K, n): 1 for that category and 0 for the others
    number: int  # from 0
    thresholds: Array | None = None  # (D, n), as in `Learners.look_thresholds`

    def seen(self, probabilities: Array) -> Array:
        """(D, n): whether each learner looks at each dimension.

        In a likelihood, it is where the person did.
        """
        if self.thresholds is None:
            raise InputError("A step that calls trial.seen needs a model with chooses_looks=True.")
        return np.asarray(probabilities > self.thresholds)


Step: TypeAlias = Callable[[Learners, State, Trial], tuple[Array, Array]]
Quantity: TypeAlias = Callable[[Learners, State, Trial], Array]


@dataclass(frozen=True, kw_only=True)
class _Drawing(Learners):
    """Learners whose `uniform` gives new numbers on every call."""

    key: Array
    calls: Iterator[int]

    @classmethod
    def of(cls, learners: Learners, key: Array, calls: Iterator[int]) -> "_Drawing":
        return cls(**{x.name: getattr(learners, x.name) for x in fields(Learners)}, key=key, calls=calls)

    def uniform(self, *shape: int) -> Array:
        return super().uniform(*shape) if self.luck else uniforms(uniform(self.key, next(self.calls)), *shape)


def started(name: str, begin: Callable[[Learners], State], learners: Learners) -> State:
    """The state from a user's `start`, once it is checked."""
    calls = chain([Purpose.MODEL_START], count(len(Purpose)))  # the first gives a built-in model's numbers
    state = begin(_Drawing.of(learners, learners.stream, calls))
    if not isinstance(state, dict):
        raise InputError(f"{name}: start must return a dict of arrays, not a {type(state).__name__}.")
    for key, value in state.items():
        if np.shape(value)[-1:] != (learners.n,):
            raise InputError(
                f"{name}: state['{key}'] has shape {np.shape(value)}, but its last axis must hold "
                f"the learners.n = {learners.n} learners."
            )
    return state


@dataclass(frozen=True)
class Stepper:
    name: str
    begin: Callable[[Learners], State]
    step: Step
    quantities: Mapping[str, Quantity]
    chooses_looks: bool

    def start(self, learners: Learners) -> State:
        return _copy(started(self.name, self.begin, learners))

    def advance(self, learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
        p, attention = blank_outputs(learners, trials)
        key = uniform(learners.stream, Purpose.MODEL_TRIALS)
        thresholds: Any = trials.thresholds(learners) if self.chooses_looks else [None] * len(p)
        noted = {} if trials.quantities is None else {x: learners.blank(len(p)) for x in self.quantities}
        with np.errstate(all="ignore"):  # overflow shows as NaN, which fails the evaluation
            for t, (x, label) in enumerate(zip(trials.stimulus, trials.label, strict=True)):
                number, idle = trials.first + t, label < 0
                before = _copy(state) if idle.any() or number in AUDITED else {}
                call = partial(_call, learners, uniform(key, number), x, number, thresholds[t])
                for name, values in noted.items():
                    values[t] = self._quantity(name, call(self.quantities[name], _copy(state), label), x)
                p[t], attention[t] = self._outputs(call(self.step, state, label), p[t], x)
                if number in AUDITED:
                    self._audit((p[t], attention[t]), call(self.step, _copy(before), (label + 1) % len(p[t])))
                if idle.any():
                    state.update({name: np.where(idle, old, state[name]) for name, old in before.items()})
            p /= np.where(p.any(axis=1, keepdims=True), 1, np.nan)  # a sum that overflowed leaves only zeros
            if not self.chooses_looks:
                total = np.abs(attention).sum(axis=1, keepdims=True)
                attention = np.where(total == 0, 1 / attention.shape[1], attention / total)
        check_outputs(self.name, p, attention, self.chooses_looks)
        trials.note(noted)
        return p, attention

    def _outputs(self, result: Any, p: Array, x: Array) -> Any:
        shapes = [np.shape(part) for part in result] if isinstance(result, tuple | list) else np.shape(result)
        if shapes != [p.shape, x.shape]:
            raise InputError(
                f"{self.name}: step must return p and attention, with shapes (categories, learners) = "
                f"{p.shape} and (dimensions, learners) = {x.shape}. It returned {shapes or result}."
            )
        return result

    def _quantity(self, name: str, result: Any, x: Array) -> Any:
        if np.shape(result) != x.shape[1:]:
            raise InputError(f"{self.name}: {name} must return a number for each learner, as shape (n,).")
        return result

    def _audit(self, outputs: tuple[Array, Array], others: tuple[Array, Array]) -> None:
        for name, one, other in zip(("p", "attention"), outputs, others, strict=True):
            if (np.abs(one - other) > 1e-12).any():
                raise InputError(
                    f"{self.name}: {name} depends on the same trial's feedback, or on random numbers that "
                    "are not from learners.uniform. Work it out before learning, and copy any array that "
                    "learning then changes in place."
                )


def _call(
    learners: Learners,
    key: Array,
    x: Array,
    number: int,
    thresholds: Array | None,
    function: Step | Quantity,
    state: State,
    label: Array,
) -> Any:
    target = (label == np.arange(len(learners.design.categories))[:, None]).astype(float)
    trial = Trial(x.copy(), label.copy(), target, number, thresholds)
    return function(_Drawing.of(learners, key, count()), state, trial)


def _copy(state: State) -> State:
    return {name: np.array(value) for name, value in state.items()}
