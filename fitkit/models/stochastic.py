"""A network of exemplars under the rule of `annealing.py`: what all the stochastic learners share.

    F = Σ_memory Σ_k (t_k − o_k)²      (8, 15)   with t 1 for the label and 0 otherwise

The paper makes one move per pass through the stimuli. To meet people's data trial by trial, fitkit does
this after the feedback of trial t = 1, 2, ...: update SAL's weights; update the memory, and the accepted
misfit F_A if the memory changed; then move until floor(t · moves) moves have been made.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials, blank_outputs
from fitkit.contract.parameter import Parameter
from fitkit.models import alcove, annealing
from fitkit.models.annealing import (
    Memory,
    Steps,
    blank_memory,
    moved,
    remember,
    steps,
    temperature,
    tolerance,
)
from fitkit.models.network import SETTINGS as METRICS
from fitkit.models.network import (
    Network,
    activate,
    associate,
    attend,
    blank_state,
    choose,
    network,
    plain_errors,
)
from fitkit.simd.compiling import aligned, inline, kernel
from fitkit.simd.elementary import normalise
from fitkit.simd.lanes import Lanes, any_of, where, whole_product
from fitkit.simd.layouts import look_ahead
from fitkit.simd.streams import Purpose, draw, uniform

MATSUKA_CORTER = "Matsuka & Corter, Stochastic Learning Algorithms for Modeling Human Category Learning"

SETTINGS = annealing.SETTINGS | METRICS
C = replace(alcove.C, low=0.5)
PHI = replace(alcove.PHI, low=0.5, default=6)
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


class Rule(NamedTuple):
    """Weights either move at random within ±w_max or learn at rate lambda_w."""

    random_weights: bool
    w_max: Lanes
    lambda_w: Lanes
    zeta: Lanes
    t0: Lanes
    nu: Lanes
    t_min: Lanes
    moves: Lanes
    steps: Steps


class Learner(NamedTuple):
    net: Network
    candidate: Network
    rule: Rule
    memory: Memory
    progress: Lanes
    phi: Lanes
    key: Lanes


Part: TypeAlias = Callable[..., None]  # of a network: its `attend`, or its `activate`


@inline
def _misfit(attend: Part, activate: Part, net: Network, memory: Memory) -> Lanes:
    attend(net)
    total = 0.0
    for m in range(len(memory.label)):
        held = memory.label[m] >= 0
        if not any_of(held):
            break
        activate(net, memory.stimulus[m])
        for k in range(len(net.o)):
            e = where(memory.label[m] == k, 1.0, 0.0) - net.o[k]
            total += where(held, e * e, 0.0)
    return total


@inline
def _propose(net: Network, candidate: Network, rule: Rule, t: Lanes, key: Lanes) -> None:
    dimensions, (exemplars, categories) = len(net.a), net.w.shape
    for i in range(dimensions):
        candidate.a[i] = moved(net.a[i], 0.0, 1.0, t, draw(key, 1 + i), rule.steps)
    if rule.random_weights:
        for j in range(exemplars):
            for k in range(categories):
                u = draw(key, 1 + dimensions + j * categories + k)
                candidate.w[j, k] = moved(net.w[j, k], -rule.w_max, rule.w_max, t, u, rule.steps)


@inline
def _adopt(net: Network, candidate: Network, rule: Rule, accepted: Lanes) -> None:
    for i in range(len(net.a)):
        net.a[i] = where(accepted, candidate.a[i], net.a[i])
    if rule.random_weights:
        for j in range(len(net.h)):
            for k in range(len(net.o)):
                net.w[j, k] = where(accepted, candidate.w[j, k], net.w[j, k])


@inline
def _anneal(attend: Part, activate: Part, learner: Learner, key: Lanes) -> None:
    net, candidate, rule, memory, progress, _, _ = learner
    move = 0
    goal = whole_product(progress[TAUGHT], rule.moves)
    while any_of(progress[MADE] < goal):
        due = progress[MADE] < goal
        t, move_key = temperature(rule.t0, rule.nu, rule.t_min, progress[MADE]), draw(key, move)
        allowed = tolerance(t, draw(move_key, 0))
        if any_of(
            due & (rule.zeta - progress[ACCEPTED] <= allowed)
        ):  # or even a misfit of 0 would be rejected
            _propose(net, candidate, rule, t, move_key)
            misfit = _misfit(attend, activate, candidate, memory)
            accepted = due & (misfit + rule.zeta - progress[ACCEPTED] <= allowed)
            _adopt(net, candidate, rule, accepted)
            progress[ACCEPTED] = where(accepted, misfit, progress[ACCEPTED])
        progress[MADE] += where(due, 1.0, 0.0)
        move += 1


@inline
def learn(
    attend: Part, activate: Part, learner: Learner, first: int, x: Lanes, label: Lanes, p: Lanes, share: Lanes
) -> None:
    net, _, rule, memory, progress, phi, key = learner
    for t in range(len(label)):
        look_ahead(t, (x, label, p, share))
        attend(net)
        activate(net, x[t])
        choose(net.o, phi, p[t])
        normalise(net.a, share[t])

        taught, e = label[t] >= 0, net.o
        progress[TAUGHT] += where(taught, 1.0, 0.0)
        if not rule.random_weights:
            plain_errors(net.o, label[t], e)
            associate(net, e, rule.lambda_w)
        changed = remember(memory, x[t], label[t], progress[TAUGHT])
        if any_of(changed):
            progress[ACCEPTED] = where(changed, _misfit(attend, activate, net, memory), progress[ACCEPTED])
        _anneal(attend, activate, learner, draw(key, first + t))


@kernel
def _learn(learner: Learner, first: int, x: Lanes, label: Lanes, p: Lanes, share: Lanes) -> None:
    learn(attend, activate, learner, first, x, label, p, share)


def start(learners: Learners) -> State:
    return blank_state(learners) | blank_memory(learners) | {"progress": learners.full((3,), 0)}


def advance(
    learners: Learners, state: State, trials: Trials, run: Callable[..., None] = _learn, form: int = 0
) -> tuple[Array, Array]:
    """Weights move at random if the model has a `w_max`. A parameter that it lacks is 0.

    Another network than ALCOVE's gives a kernel of its own to `run`, which calls `learn`.
    """
    params, zero, outputs = learners.params, np.zeros(learners.n), blank_outputs(learners, trials)
    values = (params.get(name, zero) for name in ("w_max", "lambda_w", "zeta", "t0", "nu", "t_min", "moves"))
    rule = Rule._make(("w_max" in params, *values, steps(learners)))
    net = network(learners, state)._replace(form=form)
    candidate = net._replace(a=aligned(net.a), w=aligned(net.w) if rule.random_weights else net.w)
    memory = Memory(state["stimulus"], state["label"], state["time"])
    key = uniform(learners.stream, Purpose.MODEL_TRIALS)
    learner = Learner(net, candidate, rule, memory, state["progress"], params["phi"], key)
    run(learner, trials.first, trials.stimulus, trials.label, *outputs)
    return outputs
