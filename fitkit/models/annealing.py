"""The stochastic learning rule, for any network. Equation numbers are Matsuka and Corter's.

    T = max(t0 exp(−nu n), t_min)                   (10)      for move n = 0, 1, ...
    value ← value + y (max − min)                   (11, 12)
    y = sgn(u − ½) T ((1 + 1/T)^|2u − 1| − 1)       (13)
    P(accept) = 1 if x ≤ 0, else 1 / (1 + e^(x/T))  (9, 14)   for x = F + zeta − F_A

The misfit F is taken over a memory, which is fitkit's own: the distinct stimuli that have had feedback,
each with its latest label, and at most the 64 most recent.
"""

import math
from typing import Any, NamedTuple

from fitkit.contract.learners import Learners, State
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import clip, exp, log
from fitkit.simd.lanes import Lanes, any_of, cos, maximum, minimum, sin, sqrt, where
from fitkit.simd.streams import coarse_draw, draw

CAPACITY = 64
STEP_SETTINGS = {"step": ("vfsa", "cauchy", "gaussian", "uniform"), "edge": ("redraw", "clip")}
VFSA, CAUCHY, GAUSSIAN, UNIFORM = range(4)


class Steps(NamedTuple):
    kind: int
    redraw: bool


def blank_memory(learners: Learners) -> State:
    """Each slot waits for the exemplar of the same number, so with room for all it never holds another."""
    first = learners.exemplars[:CAPACITY]
    slots, dimensions, _ = first.shape
    return {
        "stimulus": learners.full((slots, dimensions), first),
        "label": learners.full((slots,), -1),  # -1 while a slot is empty
        "time": learners.full((slots,), 0),  # when each was last seen
    }


def steps(learners: Learners) -> Steps:
    return Steps(
        STEP_SETTINGS["step"].index(learners.settings["step"]), learners.settings["edge"] == "redraw"
    )


@inline
def remember(memory: Any, x: Lanes, label: Lanes, now: Lanes) -> Lanes:
    """Store a stimulus that had feedback, over itself or else the oldest. Say if the content changed."""
    slot, oldest = 0.0, now
    for m in range(len(memory.time)):
        same = memory.stimulus[m, 0] == x[0]
        for i in range(1, memory.stimulus.shape[1]):
            same = same & (memory.stimulus[m, i] == x[i])
        time = where(same, -1.0, memory.time[m])
        slot, oldest = where(time < oldest, m, slot), where(time < oldest, time, oldest)
    changed = oldest >= 0
    for m in range(len(memory.time)):
        here = (slot == m) & (label >= 0)
        changed = changed | (here & (memory.label[m] != label))
        memory.label[m] = where(here, label, memory.label[m])
        memory.time[m] = where(here, now, memory.time[m])
    if any_of(oldest >= 0):  # the stimulus is new to some learner
        for m in range(len(memory.time)):
            for i in range(memory.stimulus.shape[1]):
                memory.stimulus[m, i] = where((slot == m) & (label >= 0), x[i], memory.stimulus[m, i])
    return changed & (label >= 0)


@inline
def temperature(t0: Lanes, nu: Lanes, t_min: Lanes, n: Lanes) -> Lanes:
    return maximum(t0 * exp(-nu * n), t_min)


@inline
def _vfsa_step(u: Lanes, scale: Lanes, down: Lanes, up: Lanes) -> Lanes:
    """Equation (13) times the range, for a `scale` of T times the range.

    It is cut to [−down, up] by inverting its distribution function, which needs no retries.
    """
    per_scale = 1.0 / scale
    below = 1.0 + down * per_scale
    drawn = exp(u * log(below * (1.0 + up * per_scale)))
    return scale * (drawn - below) / minimum(drawn, below)


@inline
def _standard_step(kind: int, u: Lanes) -> Lanes:
    if kind == CAUCHY:
        return sin(math.pi * (u - 0.5)) / cos(math.pi * (u - 0.5))
    if kind == GAUSSIAN:
        return sqrt(-2.0 * log(u)) * cos(2 * math.pi * draw(u, 1))
    return 2.0 * u - 1.0


@inline
def moved(value: Lanes, low: Lanes, high: Lanes, t: Lanes, key: Lanes, number: int, steps: Steps) -> Lanes:
    """Equations (11) and (12): a value after one step, within its range, by one of the key's numbers."""
    down, up, width = value - low, high - value, high - low
    if steps.kind == VFSA:
        u = coarse_draw(key, number)
        step = _vfsa_step(u, t * width, down, up) if steps.redraw else _vfsa_step(u, t * width, width, width)
    else:
        luck = draw(key, number)
        step = t * width * _standard_step(steps.kind, luck)
        while steps.redraw:
            outside = (step < -down) | (step > up)
            if not any_of(outside):
                break
            luck = draw(luck, 0)
            step = where(outside, t * width * _standard_step(steps.kind, luck), step)
    return clip(value + step, low, high)


@inline
def tolerance(t: Lanes, u: Lanes) -> Lanes:
    """The largest x that (9) and (14) accept, given the random number u that decides."""
    return maximum(t * log((1.0 - u) / u), 0.0)
