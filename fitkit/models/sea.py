"""SEA: the rational model with a planner, which uncovers a dimension only if that seems worth its cost.

An observation o is a set of |o| uncovered dimensions with their values. The clusters are those of
`rational.py`, but a cluster counts a dimension only on the trials when it was uncovered.

    M(o, k) = Σ_j prior_j f_j(label k) Π_{i in o} f_ji(o_i)         P(k | o) = M(o, k) / M(o)
    U(o)    = 100 max_k P(k | o)                                    the worth of answering now
    W(o)    = max(U(o) − cost |o|,  max_{i not in o} Q_i(o))        and of the best plan
    Q_i(o)  = Σ_v P(v at i | o) W(o + {i: v})                       and of uncovering i

Starting with nothing, it stops, or uncovers i, with probabilities in proportion to exp(d G), where

    G_stop = 0        G_i = Q_i(o) − U(o) + (100 − U(o)) / (N_i + 1)^e

and N_i counts the lessons on which i was uncovered. It answers with p_k ∝ P(k | o)^gamma. After feedback the
likeliest cluster takes in the label and what was uncovered. `myopic` planning has W(o) = U(o) − cost |o|.

The equations and defaults follow the authors' code, in which Q pays for the looks so far and U does not. The
power gamma and the ranges are ours. So is the arithmetic: a lesson changes one cluster, so M is kept and
updated, and worths are kept multiplied by M(o), which spares the divisions.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.models import rational
from fitkit.models.network import choose
from fitkit.models.rational import SLICE, SPARE, TIED, at, count_in
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import exp, log, normalise
from fitkit.simd.lanes import Lanes, any_of, maximum, where

MOST_OBSERVATIONS = 729  # which six binary dimensions allow
RARE = 1e-200  # is added to the probability of every set of looks, so that a person's is never impossible
COUPLING, *OTHERS = rational.PARAMETERS
PARAMETERS = (
    replace(COUPLING, low=0.05),
    *OTHERS,
    Parameter("cost", 0, 40, default=10, meaning="cost of a look, where a right answer is worth 100"),
    Parameter("d", 0.02, 5, default=1, log=True, meaning="decisiveness in choosing looks"),
    Parameter("e", 0, 2, default=0, meaning="how fast the bonus for exploring a dimension fades"),
)


class Clusters(NamedTuple):
    """Those not yet founded come last, and hold the predictions of a new cluster."""

    size: Lanes  # (room,)
    counted: Lanes  # (room, D): the members whose value on each dimension was seen
    value: Lanes  # (room, D, V) f of each value
    label: Lanes  # (room, K)


class Learner(NamedTuple):
    """An observation is numbered in base V + 1, with a digit for each dimension: 0 if covered, or v + 1.

    A set of dimensions is numbered in base 2.
    """

    clusters: Clusters
    founded: Lanes  # (1,)
    uncovered: Lanes  # (D,) N
    joint: Lanes  # (observations, K) M
    levels: Lanes  # (D,) V
    coupling: Lanes
    sP: Lanes
    sL: Lanes
    gamma: Lanes
    cost: Lanes
    d: Lanes
    e: Lanes
    myopic: bool


class Space(NamedTuple):
    """Working space."""

    worth: Lanes  # (observations,) W M
    matches: Lanes  # (observations,) 1 where the stimulus would give that observation
    joint: Lanes  # (sets, K): M for the stimulus, with each set uncovered
    looking: Lanes  # (sets, D): Q M likewise
    chance: Lanes  # (sets,)
    bonus: Lanes  # (D,)
    seen: Lanes  # (D,)
    value: Lanes  # (D, V): the f of one cluster
    label: Lanes  # (K,)


@inline
def _plan(learner: Learner, space: Space, x: Lanes) -> None:
    """Works out W from the fullest observations back, and keeps what this stimulus would show."""
    (dimensions, values), joint, worth = space.value.shape, learner.joint, space.worth
    space.matches[0], stride = 1.0, 1
    for i in range(dimensions):
        for v in range(values):
            for o in range(stride):
                space.matches[(v + 1) * stride + o] = where(x[i] == v, space.matches[o], 0.0)
        stride *= values + 1
    for s in range(len(space.joint)):
        for k in range(len(space.label)):
            space.joint[s, k] = 0.0
        for i in range(dimensions):
            space.looking[s, i] = 0.0

    for o in range(stride - 1, -1, -1):
        s, size, rest = 0, 0, o
        for i in range(dimensions):
            if rest % (values + 1):
                s, size = s + (1 << i), size + 1
            rest //= values + 1
        total, top = 0.0, 0.0
        for k in range(len(space.label)):
            total, top = total + joint[o, k], maximum(top, joint[o, k])
            space.joint[s, k] += space.matches[o] * joint[o, k]
        best, step = 100.0 * top - learner.cost * size * total, 1
        for i in range(dimensions):
            if not s >> i & 1:
                q = 0.0
                for v in range(values):
                    q += worth[o + (v + 1) * step]
                space.looking[s, i] += space.matches[o] * q
                if not learner.myopic:
                    best = maximum(best, q)
            step *= values + 1
        worth[o] = best


@inline
def _chances_of_sets(learner: Learner, space: Space) -> None:
    """The probability of stopping with each set uncovered, over all the orders that lead there."""
    chance, odds, dimensions = space.chance, space.seen, len(space.seen)
    for i in range(dimensions):
        space.bonus[i] = exp(-learner.e * log(learner.uncovered[i] + 1.0))
    for s in range(len(chance)):
        chance[s] = 1.0 if s == 0 else 0.0
    for s in range(len(chance) - 1):
        total, top = 0.0, 0.0
        for k in range(len(space.label)):
            total, top = total + space.joint[s, k], maximum(top, space.joint[s, k])
        scale, all_odds = 1.0 / total, 1.0
        now = 100.0 * top * scale
        for i in range(dimensions):
            if not s >> i & 1:
                odds[i] = exp(
                    learner.d * (space.looking[s, i] * scale - now + (100.0 - now) * space.bonus[i])
                )
                all_odds += odds[i]
        chance[s] /= all_odds
        for i in range(dimensions):
            if not s >> i & 1:
                chance[s + (1 << i)] += chance[s] * odds[i]


@inline
def _look(space: Space, threshold: Lanes, looks: Lanes) -> None:
    """Decides on one dimension after another. Only the set that is uncovered is left with any chance."""
    chance = space.chance
    for s in range(len(chance)):
        chance[s] += RARE
    for i in range(len(looks)):
        with_it, without = 0.0, 0.0
        for s in range(len(chance)):
            if s >> i & 1:
                with_it += chance[s]
            else:
                without += chance[s]
        looks[i] = with_it / (with_it + without)
        space.seen[i] = where(looks[i] > threshold[i], 1.0, 0.0)
        for s in range(len(chance)):
            chance[s] *= space.seen[i] if s >> i & 1 else 1.0 - space.seen[i]


@inline
def _answer(learner: Learner, space: Space, p: Lanes) -> None:
    for k in range(len(p)):
        joint = RARE
        for s in range(len(space.chance)):
            joint = where(space.chance[s] > 0, maximum(space.joint[s, k], RARE), joint)
        space.label[k] = joint
    normalise(space.label, space.label)
    for k in range(len(p)):
        space.label[k] = log(space.label[k])
    choose(space.label, learner.gamma, p)


@inline
def _likeliest(learner: Learner, space: Space, count: int, x: Lanes, label: Lanes) -> Lanes:
    """The cluster to join, which is the oldest of any that tie; −1 without feedback."""
    clusters, top, winner = learner.clusters, 0.0, -1.0
    for j in range(count):
        q = where(learner.founded[0] == j, 1.0 - learner.coupling, learner.coupling * clusters.size[j])
        q *= at(clusters.label[j], label)
        for i in range(len(x)):
            q *= where(space.seen[i] > 0, at(clusters.value[j, i], x[i]), 1.0)
        better = q * TIED > top
        top, winner = where(better, q, top), where(better, j, winner)
    return where(label >= 0, winner, -1.0)


@inline
def _join(learner: Learner, space: Space, j: int, here: Lanes, x: Lanes, label: Lanes) -> None:
    clusters, joins = learner.clusters, where(here, 1.0, 0.0)
    count_in(clusters.label[j], label, joins / (clusters.size[j] + 1.0 + len(space.label) * learner.sL))
    for i in range(len(x)):
        counts = joins * space.seen[i]
        count_in(
            clusters.value[j, i],
            x[i],
            counts / (clusters.counted[j, i] + 1.0 + learner.levels[i] * learner.sP),
        )
        clusters.counted[j, i] += counts
    clusters.size[j] += joins


@inline
def _add_to_joint(learner: Learner, space: Space, count: int, winner: Lanes, sign: float) -> None:
    """Adds the winning cluster's part of M, or takes it away."""
    clusters, product, (dimensions, values) = learner.clusters, space.worth, space.value.shape
    product[0], stride = 0.0, 1
    for j in range(count):
        here = winner == j
        if j == 0 or any_of(here):
            taken = here | (j == 0)  # so that a learner without a winner has numbers to multiply by 0
            product[0] = where(here, sign * learner.coupling * clusters.size[j], product[0])
            for k in range(len(space.label)):
                space.label[k] = where(taken, clusters.label[j, k], space.label[k])
            for i in range(dimensions):
                for v in range(values):
                    space.value[i, v] = where(taken, clusters.value[j, i, v], space.value[i, v])
    for i in range(dimensions):
        for v in range(values):
            for o in range(stride):
                product[(v + 1) * stride + o] = product[o] * space.value[i, v]
        stride *= values + 1
    for o in range(stride):
        for k in range(len(space.label)):
            learner.joint[o, k] += product[o] * space.label[k]


@kernel
def _learn(
    learner: Learner, space: Space, x: Lanes, label: Lanes, threshold: Lanes, p: Lanes, looks: Lanes
) -> None:
    founded, count = learner.founded, 1  # the most clusters that any of these learners has, and a new one
    for t in range(len(label)):
        while any_of(founded[0] >= count):
            count += 1
        _plan(learner, space, x[t])
        _chances_of_sets(learner, space)
        _look(space, threshold[t], looks[t])
        _answer(learner, space, p[t])

        winner = _likeliest(learner, space, count, x[t], label[t])
        _add_to_joint(learner, space, count, winner, -1.0)
        for j in range(count):
            if any_of(winner == j):
                _join(learner, space, j, winner == j, x[t], label[t])
        _add_to_joint(learner, space, count, winner, 1.0)
        founded[0] += where(winner == founded[0], 1.0, 0.0)
        for i in range(len(space.seen)):
            learner.uncovered[i] += where(label[t] >= 0, space.seen[i], 0.0)


def parameters(design: Design, settings: Settings) -> tuple[Parameter, ...]:
    if not all(design.nominal):
        raise InputError(
            "sea needs nominal dimensions, since it plans over the values that a look could show."
        )
    if (max(design.levels) + 1) ** len(design.levels) > MOST_OBSERVATIONS:
        raise InputError(
            "sea plans over every possible observation, so it takes at most six binary dimensions."
        )
    return PARAMETERS


def _even(design: Design) -> Array:
    """(D, V): a new cluster's f. It is 0 for the values that a dimension lacks."""
    levels = np.array(design.levels)[:, None]
    return np.asarray((np.arange(levels.max()) < levels) / levels)


def _new_clusters(learners: Learners, room: int) -> State:
    even, k = _even(learners.design), len(learners.design.categories)
    return {
        "size": learners.full((room,), 0),
        "counted": learners.full((room, len(even)), 0),
        "value": learners.full((room, *even.shape), even[..., None]),
        "label": learners.full((room, k), 1 / k),
    }


def start(learners: Learners) -> State:
    even, k, of_empty = _even(learners.design), len(learners.design.categories), np.ones(1)
    for f in even:
        of_empty = np.outer([1, *f], of_empty).ravel()
    joint = of_empty[:, None, None] * (1 - learners.params["coupling"]) / k
    return _new_clusters(learners, SPARE) | {
        "founded": learners.full((1,), 0),
        "uncovered": learners.full((len(even),), 0),
        "joint": learners.full((len(of_empty), k), joint),
    }


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    (p, looks), thresholds = blank_outputs(learners, trials), trials.thresholds(learners)
    (observations, k, _), (d, v) = state["joint"].shape, _even(learners.design).shape
    shapes = (observations,), (observations,), (2**d, k), (2**d, d), (2**d,), (d,), (d,), (d, v), (k,)
    space = Space._make(learners.scratch(*shape) for shape in shapes)
    levels = learners.full((d,), np.array(learners.design.levels)[:, None])
    fixed = levels, *(learners.params[x.name] for x in PARAMETERS), learners.settings["planning"] == "myopic"
    for first in range(0, len(p), SLICE):
        own = slice(first, first + SLICE)
        rational.make_room(learners, state, trials.label[own], _new_clusters)
        clusters = Clusters._make(state[name] for name in Clusters._fields)
        learner = Learner._make((clusters, state["founded"], state["uncovered"], state["joint"], *fixed))
        _learn(learner, space, trials.stimulus[own], trials.label[own], thresholds[own], p[own], looks[own])
    return p, looks


MODEL = Model(
    "sea",
    title=Title(
        "the model of sampling emergent attention",
        "SEA",
        "Braunlich, K., & Love, B. C. (2022). Bidirectional influences of information sampling and concept "
        "learning. Psychological Review. https://doi.org/10.1037/rev0000287",
        mechanism="the random choice of where to look",
    ),
    summary="Bayesian clusters, with a planner that chooses which dimensions to look at",
    citation="Braunlich & Love (2022), Psychological Review",
    settings={"planning": ("full", "myopic")},
    parameters=parameters,
    pace="sL",
    start=start,
    advance=advance,
    costly=True,
    chooses_looks=True,
)
