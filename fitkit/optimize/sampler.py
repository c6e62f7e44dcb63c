"""VFSA as an Optuna sampler."""

import math
import threading
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import intersection_search_space
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from fitkit.errors import InputError
from fitkit.optimize.vfsa import Annealer, Proposal

Numeric = FloatDistribution | IntDistribution


class VFSASampler(BaseSampler):
    """Very fast simulated annealing, as a sampler for an Optuna study with one objective.

    Categorical parameters, and those that only some trials have, are drawn at random. A study that already
    has trials carries on from them.

    Parameters
    ----------
    budget : int, default 1000
        The number of trials that you mean to run, which sets the rate of cooling.
    seed : int, optional
        Fixes every random number.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=fitkit.VFSASampler(budget=100, seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", 0, 5) - 2) ** 2, n_trials=100)
    >>> round(study.best_params["x"], 1)
    2.0
    """

    def __init__(self, *, budget: int = 1000, seed: int | None = None) -> None:
        if budget < 1:
            raise InputError(f"budget must be at least 1, not {budget}.")
        self._budget, self._lock = budget, threading.Lock()
        self._rng, self._random = np.random.default_rng(seed), RandomSampler(seed)
        self._annealing: _Annealing | None = None

    def reseed_rng(self) -> None:
        self._random.reseed_rng()  # the annealer's stream is shared between threads, behind the lock

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        _check_one_objective(study)
        space = intersection_search_space(study.get_trials(deepcopy=False))
        return {name: kind for name, kind in space.items() if isinstance(kind, Numeric) and not kind.single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        _check_one_objective(study)
        space = {name: kind for name, kind in search_space.items() if isinstance(kind, Numeric)}
        if not space:
            return {}
        with self._lock:
            if not self._annealing or (self._annealing.name, self._annealing.space) != (
                study.study_name,
                space,
            ):
                self._annealing = _Annealing(
                    study.study_name, space, Annealer(len(space), self._budget, self._rng)
                )
            self._annealing.catch_up(study)
            proposal = self._annealing.asked[trial.number] = self._annealing.annealer.ask()
        return {name: _value(space[name], x) for name, x in zip(space, proposal.position, strict=True)}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        _check_one_objective(study)
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _Annealing:
    """One annealer, and the trials of one study that it has proposed and heard of."""

    def __init__(self, name: str, space: dict[str, Numeric], annealer: Annealer) -> None:
        self.name, self.space, self.annealer = name, space, annealer
        self.asked: dict[int, Proposal] = {}
        self.told: set[int] = set()

    def catch_up(self, study: Study) -> None:
        sign = -1 if study.direction == StudyDirection.MAXIMIZE else 1
        for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
            if trial.number in self.told or trial.value is None or self.space.keys() - trial.params.keys():
                continue
            self.told.add(trial.number)
            position = np.array([_position(kind, trial.params[name]) for name, kind in self.space.items()])
            asked = self.asked.pop(trial.number, None)
            if asked is None:  # made earlier or elsewhere, but it still counts towards cooling
                self.annealer.k += 1
            self.annealer.tell(Proposal(position, asked.probe if asked else None), sign * trial.value)


def _check_one_objective(study: Study) -> None:
    if len(study.directions) > 1:
        raise InputError("VFSASampler cannot be used for multi-objective optimization.")


def _ends(kind: Numeric) -> tuple[float, float]:
    margin = (kind.step or 0) / 2  # so that the end values get a full share of the range
    low, high = kind.low - margin, kind.high + margin
    return (math.log(low), math.log(high)) if kind.log else (low, high)


def _position(kind: Numeric, value: float) -> float:
    low, high = _ends(kind)
    value = min(max(value, kind.low), kind.high)
    return min(max(((math.log(value) if kind.log else value) - low) / (high - low), 0), 1)


def _value(kind: Numeric, position: float) -> float:
    low, high = _ends(kind)
    value = low + float(position) * (high - low)
    value = math.exp(value) if kind.log else value
    if kind.step:
        value = kind.low + round((value - kind.low) / kind.step) * kind.step
    value = min(max(value, kind.low), kind.high)
    return int(value) if isinstance(kind, IntDistribution) else float(value)
