"""A network of exemplars under the rule of `annealing.py`: what all the stochastic learners share.

    F = Σ_memory Σ_k (t_k − o_k)²      (8, 15)   with t 1 for the label and 0 otherwise

The paper makes one move per pass through the stimuli. To meet people's data trial by trial, fitkit does
this after the feedback of trial t = 1, 2, ...: update SAL's weights; update the memory, and the accepted
misfit F_A if the memory changed; then move until floor(t · moves) moves have been made.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Learners, State
from fitkit.contract.parameter import Parameter
from fitkit.models.alcove import PHI, C
from fitkit.models.annealing import (
    STEP_SETTINGS,
    blank_memory,
    moved,
    remember,
    steps,
    temperature,
    tolerance,
)
from fitkit.models.network import (
    METRICS,
    activate,
    associate,
    attend,
    blank_state,
    network,
    output,
    plain_errors,
)
from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, any_of, where, whole_product
from fitkit.simd.streams import draw

MATSUKA_CORTER = "Matsuka & Corter, Stochastic Learning Algorithms for Modeling Human Category Learning"

SETTINGS = STEP_SETTINGS | METRICS
OF_NETWORK = replace(C, low=0.5), replace(PHI, low=0.5, default=6)
T0 = Parameter(
    "t0", 1e-5, 3, default=0.1, log=True, domain=(0, 100), meaning="initial temperature of the moves"
)
NU = Parameter("nu", 1e-4, 10, default=0.02, log=True, meaning="rate of cooling, per move")
# The paper has no floor. Without one the steps underflow, and single precision allows none below this range.
T_MIN = Parameter(
    "t_min",
    1e-18,
    1e-3,
    default=1e-12,
    log=True,
    fixed=True,
    domain=(1e-18, 100),
    meaning="lowest temperature",
)
MOVES = Parameter("moves", 0.02, 4, default=1, log=True, domain=(0, 1000), meaning="moves tried per trial")

TAUGHT, MADE, ACCEPTED = range(3)  # the rows of `progress`: trials with feedback, moves, and F_A


def blank_learner(learners: Learners) -> State:
    return blank_state(learners) | blank_memory(learners) | {"progress": learners.full((3,), 0)}


def workspace(learners: Learners) -> dict[str, Any]:
    """Weights move at random if the model has a `w_max`, and otherwise learn at the rate `lambda_w`."""
    (exemplars, dimensions, n), params = learners.exemplars.shape, learners.params
    zero = np.zeros(n)
    return network(learners) | {
        "random_weights": "w_max" in params,
        "reach": params.get("w_max", zero),
        "rate": params.get("lambda_w", zero),
        "threshold": params.get("zeta", zero),
        "steps": steps(learners),
        "proposed_a": learners.scratch(dimensions),
        "proposed_w": learners.scratch(exemplars, len(learners.design.categories)),
    }


@inline
def _misfit(activate: Callable[..., None], state: Any, a: Lanes, w: Lanes) -> Lanes:
    attend(state, a)
    total = 0.0
    for m in range(len(state.label)):
        held = state.label[m] >= 0
        if not any_of(held):
            break
        activate(state, a, state.stimulus[m])
        output(w, state.h, state.o)
        for k in range(len(state.o)):
            e = where(state.label[m] == k, 1.0, 0.0) - state.o[k]
            total += where(held, e * e, 0.0)
    return total


@inline
def _propose(state: Any, t: Lanes, key: Lanes) -> None:
    dimensions, (exemplars, categories) = len(state.a), state.w.shape
    for i in range(dimensions):
        state.proposed_a[i] = moved(state.a[i], 0.0, 1.0, t, draw(key, 1 + i), state.steps)
    if state.random_weights:
        for j in range(exemplars):
            for k in range(categories):
                u = draw(key, 1 + dimensions + j * categories + k)
                state.proposed_w[j, k] = moved(state.w[j, k], -state.reach, state.reach, t, u, state.steps)


@inline
def _adopt(state: Any, accepted: Lanes) -> None:
    for i in range(len(state.a)):
        state.a[i] = where(accepted, state.proposed_a[i], state.a[i])
    if state.random_weights:
        for j in range(len(state.h)):
            for k in range(len(state.o)):
                state.w[j, k] = where(accepted, state.proposed_w[j, k], state.w[j, k])


@inline
def anneal(activate: Callable[..., None], params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    """All that follows a trial's feedback, in a network whose units `activate` like this."""
    progress, e = state.progress, state.o
    progress[TAUGHT] += where(label >= 0, 1.0, 0.0)
    if not state.random_weights:
        plain_errors(state.o, label, e)
        associate(state.w, state.h, e, state.rate)
    changed = remember(state, trial.stimulus, label, progress[TAUGHT])
    if any_of(changed):
        progress[ACCEPTED] = where(changed, _misfit(activate, state, state.a, state.w), progress[ACCEPTED])

    move, goal = 0, whole_product(progress[TAUGHT], params.moves)
    while any_of(progress[MADE] < goal):
        due, key = progress[MADE] < goal, draw(trial.key, move)
        t = temperature(params.t0, params.nu, params.t_min, progress[MADE])
        allowed = tolerance(t, draw(key, 0))
        is_possible = (
            state.threshold - progress[ACCEPTED] <= allowed
        )  # or even a misfit of 0 would be rejected
        if any_of(due & is_possible):
            _propose(state, t, key)
            w = state.proposed_w if state.random_weights else state.w
            misfit = _misfit(activate, state, state.proposed_a, w)
            accepted = due & (misfit + state.threshold - progress[ACCEPTED] <= allowed)
            _adopt(state, accepted)
            progress[ACCEPTED] = where(accepted, misfit, progress[ACCEPTED])
        progress[MADE] += where(due, 1.0, 0.0)
        move += 1


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    anneal(activate, params, state, trial, label)
