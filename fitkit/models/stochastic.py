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
    CAPACITY,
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
    associate,
    attend,
    blank_state,
    network,
    output,
    plain_errors,
    similarity,
)
from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, any_of, where, whole_product
from fitkit.simd.streams import coarse_draw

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

NUMBERS_A_MOVE = 2**20  # of a trial's random numbers are set aside for each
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
        "all_remembered": exemplars <= CAPACITY,
        "similarities": learners.scratch(exemplars if exemplars <= CAPACITY else 1, exemplars),
        "proposed_a": learners.scratch(dimensions),
        "proposed_w": learners.scratch(exemplars, len(learners.design.categories)),
    }


@inline
def _misfit(similarity: Callable[..., Lanes], state: Any, a: Lanes, w: Lanes) -> Lanes:
    """Where the memory is the exemplars themselves, one similarity serves both members of a pair."""
    attend(state, a)
    total, is_mutual = 0.0, state.all_remembered
    for m in range(len(state.label)):
        h = state.similarities[m if is_mutual else 0]
        for j in range(m + 1 if is_mutual else 0, len(h)):
            h[j] = similarity(state, a, j, state.stimulus[m])
            if is_mutual:
                state.similarities[j, m] = h[j]
        if is_mutual:
            h[m] = 1.0
        output(w, h, state.o)
        for k in range(len(state.o)):
            e = where(state.label[m] == k, 1.0, 0.0) - state.o[k]
            total += where(state.label[m] >= 0, e * e, 0.0)
    return total


@inline
def _propose(state: Any, t: Lanes, key: Lanes, first: int) -> None:
    """With the key's random numbers from `first` on."""
    dimensions, (exemplars, categories), reach = len(state.a), state.w.shape, state.reach
    for i in range(dimensions):
        state.proposed_a[i] = moved(state.a[i], 0.0, 1.0, t, key, first + i, state.steps)
    if state.random_weights:
        for j in range(exemplars):
            for k in range(categories):
                number = first + dimensions + j * categories + k
                state.proposed_w[j, k] = moved(state.w[j, k], -reach, reach, t, key, number, state.steps)


@inline
def _adopt(state: Any, accepted: Lanes) -> None:
    for i in range(len(state.a)):
        state.a[i] = where(accepted, state.proposed_a[i], state.a[i])
    if state.random_weights:
        for j in range(len(state.h)):
            for k in range(len(state.o)):
                state.w[j, k] = where(accepted, state.proposed_w[j, k], state.w[j, k])


@inline
def anneal(similarity: Callable[..., Lanes], params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    """All that follows a trial's feedback, in a network whose units have this `similarity`."""
    progress, e = state.progress, state.o
    progress[TAUGHT] += where(label >= 0, 1.0, 0.0)
    if not state.random_weights:
        plain_errors(state.o, label, e)
        associate(state.w, state.h, e, state.rate)
    changed = remember(state, trial.stimulus, label, progress[TAUGHT])
    if any_of(changed):
        progress[ACCEPTED] = where(changed, _misfit(similarity, state, state.a, state.w), progress[ACCEPTED])

    used, goal = 0, whole_product(progress[TAUGHT], params.moves)  # `used` counts the trial's random numbers
    while any_of(progress[MADE] < goal):
        due = progress[MADE] < goal
        t = temperature(params.t0, params.nu, params.t_min, progress[MADE])
        allowed = tolerance(t, coarse_draw(trial.key, used))
        is_possible = state.threshold - progress[ACCEPTED] <= allowed  # or even a misfit of 0 is rejected
        if any_of(due & is_possible):
            _propose(state, t, trial.key, used + 1)
            w = state.proposed_w if state.random_weights else state.w
            misfit = _misfit(similarity, state, state.proposed_a, w)
            accepted = due & (misfit + state.threshold - progress[ACCEPTED] <= allowed)
            _adopt(state, accepted)
            progress[ACCEPTED] = where(accepted, misfit, progress[ACCEPTED])
        progress[MADE] += where(due, 1.0, 0.0)
        used += NUMBERS_A_MOVE


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    anneal(similarity, params, state, trial, label)
