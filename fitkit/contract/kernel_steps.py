"""The loop around a user's model that is written for one learner and one trial, and compiled onto lanes."""

import keyword
import traceback
from collections import namedtuple
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials, blank_outputs, check_outputs
from fitkit.contract.stepping import started
from fitkit.errors import InputError
from fitkit.simd import elementary, streams
from fitkit.simd.compiling import kernel
from fitkit.simd.elementary import normalise
from fitkit.simd.lanes import Lanes, any_of, minimum, where
from fitkit.simd.layouts import look_ahead
from fitkit.simd.streams import Purpose
from fitkit.simd.user_code import UserCode

ARGUMENTS = {
    "respond": ("params", "state", "trial", "p", "attention"),
    "learn": ("params", "state", "trial", "label"),
}


class Trial(NamedTuple):
    """One trial of one learner, without its feedback."""

    stimulus: Lanes  # (D,)
    number: int  # from 0
    key: Lanes  # of its random numbers


class Room(NamedTuple):
    """The loop's working space."""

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
    return streams.draw(trial.key, number)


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


@lru_cache(maxsize=32)
def _loop(code: UserCode) -> Callable[..., None]:
    """The machine code is kept only in memory, under all that went into it, so that it is never stale."""
    respond, learn = code.inlined()

    def loop(
        params: Any,
        state: Any,
        room: Room,
        key: Lanes,
        first: int,
        x: Lanes,
        label: Lanes,
        p: Lanes,
        share: Lanes,
    ) -> None:
        for t in range(len(label)):
            look_ahead(t, (x, label, p, share))
            trial, idle = Trial(room.stimulus, first + t, streams.draw(key, first + t)), label[t] < 0
            if any_of(idle):
                _copy_where(idle, room.arrays, room.saved)
            for k in range(len(room.p)):
                room.p[k] = 0.0
            for i in range(len(room.attention)):
                room.stimulus[i], room.attention[i] = x[t, i], 0.0

            respond(params, state, trial, room.p, room.attention)
            total, least = 0.0, 0.0
            for k in range(len(room.p)):
                p[t, k], total, least = room.p[k], total + room.p[k], minimum(least, room.p[k])
            for i in range(len(room.attention)):
                least = minimum(least, room.attention[i])
            normalise(room.attention, share[t])
            room.unsound[0] = where((least < -1e-9) | (abs(total - 1.0) > 1e-5), 1.0, room.unsound[0])

            learn(params, state, trial, label[t])
            if any_of(idle):
                _copy_where(idle, room.saved, room.arrays)

    return kernel(loop, on_disk=False)


def _is_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")


@cache
def _record_type(*names: str) -> Any:
    return namedtuple("Record", names)


def _record(arrays: State, names: Iterable[str]) -> Any:
    record_type = _record_type(*names)
    return record_type._make([arrays[name] for name in record_type._fields])


@dataclass(frozen=True)
class KernelSteps:
    name: str
    begin: Callable[[Learners], State]
    respond: Callable[..., None]
    learn: Callable[..., None]

    def __post_init__(self) -> None:
        for role, arguments in ARGUMENTS.items():
            if (code := getattr(getattr(self, role), "__code__", None)) is None:
                raise InputError(f"{self.name}: {role} must be a plain function.")
            if code.co_argcount != len(arguments):
                place = f"{Path(code.co_filename).name}, line {code.co_firstlineno}"
                raise InputError(f"{self.name}: {place}: {role} must take ({', '.join(arguments)}).")

    def start(self, learners: Learners) -> State:
        state = started(self.name, self.begin, learners)
        for key, array in state.items():
            if not _is_name(str(key)):
                raise InputError(f"{self.name}: state['{key}'] needs a name that can follow `state.`.")
            if np.ndim(array) < 2:
                raise InputError(
                    f"{self.name}: state['{key}'] needs an axis before the learners'. For one number each, "
                    f"give it the shape (1, n), and write state.{key}[0]."
                )
        return {key: learners.full(np.shape(array)[:-1], array) for key, array in state.items()}

    def advance(self, learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
        code, (p, share) = UserCode.of(self.respond, self.learn), blank_outputs(learners, trials)
        params = _record(dict(learners.params), filter(_is_name, sorted(code.names & learners.params.keys())))
        arrays = tuple(state.values()) if trials.label.min(initial=0) < 0 else ()
        saved = tuple(learners.blank(*array.shape[:-1]) for array in arrays)
        space = (learners.blank(x.shape[1]) for x in (trials.stimulus, p, share))
        room = Room._make((*space, learners.full((1,), 0), arrays, saved))
        key, named = streams.uniform(learners.stream, Purpose.MODEL_TRIALS), _record(state, state)
        try:
            _loop(code)(params, named, room, key, trials.first, trials.stimulus, trials.label, p, share)
        except IndexError as error:
            raise InputError(f"{self.name}: {self._bad_index(params, named, room, trials)}.") from error
        except MemoryError:
            raise
        except Exception as error:  # Numba's errors have no one base class
            raise InputError(f"{self.name}: {code.explain(error)}.") from None
        if room.unsound.any():
            check_outputs(self.name, p, share)
            raise InputError(f"{self.name}: attention cannot be negative.")
        return p, share

    def _bad_index(self, params: Any, state: Any, room: Room, trials: Trials) -> str:
        """Compiled code cannot say where it failed, so run the same functions in Python, on whole arrays."""
        try:
            with np.errstate(all="ignore"):
                for t, (x, label) in enumerate(zip(trials.stimulus, trials.label, strict=True)):
                    trial = Trial(x.copy(), trials.first + t, np.zeros(len(label)))
                    self.respond(params, state, trial, room.p, room.attention)
                    self.learn(params, state, trial, label.copy())
        except Exception as error:
            step = traceback.extract_tb(error.__traceback__)[-1]
            return f"{Path(step.filename).name}, line {step.lineno}: {error}"
        return "an index is out of bounds"
