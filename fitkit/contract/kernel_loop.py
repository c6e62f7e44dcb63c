"""The compiled loop over trials, around functions that are written for one learner and one trial."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from fitkit.simd import elementary
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import normalise
from fitkit.simd.lanes import Lanes, any_of, minimum, where
from fitkit.simd.layouts import look_ahead
from fitkit.simd.streams import Purpose, draw
from fitkit.simd.user_code import UserCode

MODEL_TRIALS = int(Purpose.MODEL_TRIALS)


class Trial(NamedTuple):
    """One trial of one learner, without its feedback."""

    stimulus: Lanes  # (D,)
    number: int  # from 0
    key: Lanes  # of its random numbers
    thresholds: Lanes  # (D,), as in `Learners.look_thresholds`; None unless the model chooses its looks


class Guard(NamedTuple):
    """What it takes to hold a user's model to the rules. Tests hold the built-in ones to them instead."""

    stimulus: Lanes  # (D,): a copy, so that a model cannot spoil the trials
    p: Lanes  # (K,)
    attention: Lanes  # (D,)
    unsound: Lanes  # (1,): 1 once the outputs have not been shares
    arrays: tuple[Lanes, ...]  # the state; empty if every trial has feedback, which makes the loop faster
    saved: tuple[Lanes, ...]  # the state before a trial without feedback


def log(x: Lanes) -> Lanes:
    """The natural logarithm: −inf at 0, and NaN below it."""
    return where((x > 0) & (x < np.inf), elementary.log(x), where(x == 0, -np.inf, where(x > 0, x, np.nan)))


def uniform(trial: Trial, number: int) -> Lanes:
    """One of the trial's random numbers in (0, 1). They are numbered from 0, and independent."""
    return draw(trial.key, number)


def seen(trial: Trial, dimension: int, probability: Lanes) -> Lanes:
    """Whether the learner looks at a dimension. In a likelihood, it is whether the person did."""
    return probability > trial.thresholds[dimension]


def _copy_where(mask: Lanes, source: Any, target: Any) -> None:
    """Copy some learners' values between arrays of any shape, or tuples of those, in compiled code."""


def _compile_copy_where(mask: Lanes, source: Any, target: Any) -> Callable[..., None]:
    def nothing(mask: Lanes, source: Any, target: Any) -> None:
        pass

    def members(mask: Lanes, source: Any, target: Any) -> None:
        _copy_where(mask, source[0], target[0])
        _copy_where(mask, source[1:], target[1:])

    def rows(mask: Lanes, source: Any, target: Any) -> None:
        for i in range(len(source)):
            _copy_where(mask, source[i], target[i])

    def cells(mask: Lanes, source: Any, target: Any) -> None:
        for i in range(len(source)):
            target[i] = where(mask, source[i], target[i])

    if isinstance(source, types.Array):
        return rows if source.ndim > 1 else cells
    return members if len(source) else nothing


overload(_copy_where, jit_options={"forceinline": True})(_compile_copy_where)


@inline
def _prepare(guard: Guard, x: Lanes) -> None:
    for k in range(len(guard.p)):
        guard.p[k] = 0.0
    for i in range(len(guard.attention)):
        guard.stimulus[i], guard.attention[i] = x[i], 0.0


@inline
def _hand_over(guard: Guard, p: Lanes, attention: Lanes) -> None:
    total, least = 0.0, 0.0
    for k in range(len(guard.p)):
        p[k], total, least = guard.p[k], total + guard.p[k], minimum(least, guard.p[k])
    for i in range(len(guard.attention)):
        attention[i], least = guard.attention[i], minimum(least, guard.attention[i])
    guard.unsound[0] = where((least < -1e-9) | (abs(total - 1.0) > 1e-5), 1.0, guard.unsound[0])


def _noting(quantities: list[Any]) -> Any:
    """One function that calls each of these, and puts their values in a row."""
    last, place = quantities[-1], len(quantities) - 1
    earlier = _noting(quantities[:-1]) if place else None

    def note(params: Any, state: Any, trial: Trial, row: Lanes) -> None:
        if place:
            earlier(params, state, trial, row)  # type: ignore[misc]
        row[place] = last(params, state, trial)

    return inline(note)


@lru_cache(maxsize=64)
def loop_of(code: UserCode, guarded: bool, chooses_looks: bool) -> Callable[..., None]:
    """The code is `respond`, `learn` and any quantities. Branches on the flags are cut before compiling."""
    respond, learn, *quantities = code.inlined() if guarded else map(inline, code.functions)
    asked, note = bool(quantities), _noting(quantities) if quantities else None

    def loop(
        params: Any,
        state: Any,
        guard: Guard,
        stream: Lanes,
        first: int,
        x: Lanes,
        label: Lanes,
        thresholds: Lanes,
        p: Lanes,
        attention: Lanes,
        noted: Lanes,
    ) -> None:
        key = draw(stream, MODEL_TRIALS)
        for t in range(len(label)):
            look_ahead(t, (x, label, p, attention))
            idle, stimulus = label[t] < 0, guard.stimulus if guarded else x[t]
            trial = Trial(stimulus, first + t, draw(key, first + t), thresholds[t] if chooses_looks else None)
            if guarded:
                if any_of(idle):
                    _copy_where(idle, guard.arrays, guard.saved)
                _prepare(guard, x[t])
                respond(params, state, trial, guard.p, guard.attention)
                _hand_over(guard, p[t], attention[t])
            else:
                respond(params, state, trial, p[t], attention[t])
            if not chooses_looks:
                normalise(attention[t], attention[t])
            if asked:
                note(params, state, trial, noted[t])  # type: ignore[misc]

            if any_of(~idle):
                learn(params, state, trial, label[t])
            if guarded and any_of(idle):
                _copy_where(idle, guard.saved, guard.arrays)

    digest = code.digest
    return kernel(loop, digest and f"{digest} {guarded} {chooses_looks}")
