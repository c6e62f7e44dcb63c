"""A model's `start` and `advance`, from functions that are written for one learner and one trial."""

import keyword
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.kernel_loop import Guard, Trial, loop_of
from fitkit.contract.learners import Learners, State, Trials, blank_outputs, check_outputs
from fitkit.contract.stepping import started
from fitkit.errors import InputError
from fitkit.simd.compiling import is_shared
from fitkit.simd.records import record
from fitkit.simd.user_code import UserCode

ARGUMENTS = "params", "state", "trial"
AUDITED = 12  # trials of one learner

_audited: set[object] = set()
_built_in_code = cache(UserCode.of)  # unlike a user's, it cannot change while fitkit runs


@lru_cache(64)
def _are_built_in(*functions: Callable[..., Any]) -> bool:
    return all(str(getattr(x, "__module__", "")).startswith("fitkit.models.") for x in functions)


@cache
def _is_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")


@dataclass(frozen=True)
class KernelSteps:
    name: str
    begin: Callable[[Learners], State]
    respond: Callable[..., None]
    learn: Callable[..., None]
    workspace: Callable[[Learners], dict[str, Any]] | None
    quantities: Mapping[str, Callable[..., Any]]
    chooses_looks: bool

    def __post_init__(self) -> None:
        roles = [("respond", self.respond, ("p", "attention")), ("learn", self.learn, ("label",))]
        for role, function, more in [*roles, *((name, x, ()) for name, x in self.quantities.items())]:
            if (code := getattr(function, "__code__", None)) is None:
                raise InputError(f"{self.name}: {role} must be a plain function.")
            if code.co_argcount != len(ARGUMENTS + more):
                place = f"{Path(code.co_filename).name}, line {code.co_firstlineno}"
                raise InputError(f"{self.name}: {place}: {role} must take ({', '.join(ARGUMENTS + more)}).")

    @property
    def is_built_in(self) -> bool:
        return _are_built_in(self.begin, self.respond, self.learn, *self.quantities.values())

    def start(self, learners: Learners) -> State:
        if self.is_built_in:
            return self.begin(learners)
        state = started(self.name, self.begin, learners)
        for key, array in state.items():
            if np.ndim(array) < 2:
                raise InputError(
                    f"{self.name}: state['{key}'] needs an axis before the learners'. For one number each, "
                    f"give it the shape (1, n), and write state.{key}[0]."
                )
        return {key: learners.full(np.shape(array)[:-1], array) for key, array in state.items()}

    def advance(self, learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
        if self.workspace and not self.is_built_in:
            self._audit(learners, trials)
        return self._run(learners, state, trials)

    def _audit(self, learners: Learners, trials: Trials) -> None:
        """Once for each version of the code, see that nothing is learned in the workspace."""
        version = UserCode.of(self.respond, self.learn), self.workspace, *learners.settings.values()
        if version in _audited or (trials.label[:AUDITED, 0] >= 0).sum() < 3:
            return
        first, own = np.zeros(1, int), replace(learners, luck=None)
        stimulus, label = (np.array(x[:AUDITED, ..., :1], order="C") for x in (trials.stimulus, trials.label))

        def outputs(step: int) -> Array:
            state, pieces = self.start(own.only(first)), []
            for t in range(0, len(label), step):
                some = Trials(stimulus[t : t + step], label[t : t + step], t)
                pieces.append(np.concatenate(self._run(own.only(first), state, some), axis=1))
            return np.concatenate(pieces)

        if not np.allclose(outputs(step=1), outputs(step=AUDITED), rtol=0, atol=1e-6, equal_nan=True):
            raise InputError(
                f"{self.name}: something that it learns is an entry of its workspace, and would be lost "
                "between trials. Move that entry to the dict that `start` returns."
            )
        _audited.add(version)

    def _run(self, learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
        guarded, asked = not self.is_built_in, {} if trials.quantities is None else self.quantities
        code = (UserCode.of if guarded else _built_in_code)(self.respond, self.learn, *asked.values())
        params = record({x: learners.params[x] for x in sorted(code.names & learners.params.keys())})
        workspace = self.workspace(learners) if self.workspace else {}
        known = record(state | (self._checked(learners, state, workspace) if guarded else workspace))
        guard = _guard(learners, state, trials) if guarded else None
        thresholds = np.ascontiguousarray(trials.thresholds(learners)) if self.chooses_looks else None
        noted = learners.blank(len(trials.label), len(asked)) if asked else None
        p, attention = blank_outputs(learners, trials)

        given = params, known, guard, learners.stream, trials.first, trials.stimulus, trials.label, thresholds
        try:
            loop_of(code, guarded, self.chooses_looks)(*given, p, attention, noted)
        except Exception as error:  # Numba's errors have no one base class
            if guard is None or isinstance(error, MemoryError):
                raise
            is_index = isinstance(error, IndexError)
            reason = self._bad_index(params, known, guard, trials) if is_index else code.explain(error)
            raise InputError(f"{self.name}: {reason}.") from None

        if guard and (self.chooses_looks or guard.unsound.any()):
            check_outputs(self.name, p, attention, self.chooses_looks)
        if guard and guard.unsound.any():
            raise InputError(f"{self.name}: attention cannot be negative.")
        if noted is not None:
            trials.note(dict(zip(asked, noted.swapaxes(0, 1), strict=True)))
        return p, attention

    def _checked(self, learners: Learners, state: State, workspace: dict[str, Any]) -> dict[str, Any]:
        """A user's workspace, with its arrays in the layout that a kernel needs."""
        for key in (*state, *workspace):
            if not _is_name(str(key)) or (key in state and key in workspace):
                raise InputError(f"{self.name}: '{key}' needs a name of its own that can follow `state.`.")
        checked = dict(workspace)
        for key, array in workspace.items():
            if hasattr(array, "_asdict"):  # a user's own class would be new each time that its file is read
                checked[key] = record(array._asdict())
            if not isinstance(array, np.ndarray):
                continue
            if array.shape[-1:] != (learners.n,):
                raise InputError(f"{self.name}: the last axis of workspace['{key}'] must hold the learners.")
            if not (
                is_shared(array) or (array.flags.c_contiguous and array.dtype == learners.exemplars.dtype)
            ):
                checked[key] = learners.full(array.shape[:-1], array) if array.ndim > 1 else array.copy()
        return checked

    def _bad_index(self, params: Any, state: Any, guard: Guard, trials: Trials) -> str:
        """Compiled code cannot say where it failed, so run the same functions in Python, on whole arrays."""
        state = state._make(x.copy() if isinstance(x, np.ndarray) else x for x in state)
        try:
            with np.errstate(all="ignore"):
                for t, (x, label) in enumerate(zip(trials.stimulus, trials.label, strict=True)):
                    trial = Trial(x.copy(), trials.first + t, np.zeros(len(label)), np.zeros(x.shape))
                    self.respond(params, state, trial, guard.p, guard.attention)
                    for quantity in self.quantities.values():
                        quantity(params, state, trial)
                    self.learn(params, state, trial, label.copy())
        except Exception as error:
            step = traceback.extract_tb(error.__traceback__)[-1]
            return f"{Path(step.filename).name}, line {step.lineno}: {error}"
        return "an index is out of bounds"


def _guard(learners: Learners, state: State, trials: Trials) -> Guard:
    dimensions, categories = trials.stimulus.shape[1], len(learners.design.categories)
    stimulus, p, attention = map(learners.blank, (dimensions, categories, dimensions))
    arrays = tuple(state.values()) if trials.label.min(initial=0) < 0 else ()
    saved = tuple(learners.scratch(*array.shape[:-1]) for array in arrays)
    return Guard(stimulus, p, attention, learners.full((1,), 0), arrays, saved)
