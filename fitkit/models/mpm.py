"""The multiplicative prototype model as a learner. It is `gcm` but for what it stores: see `context.py`.

    evidence_k = N × similarity to the prototype of k        with the similarity of `network.py`

N is the number of taught trials so far over the number of categories. It lets evidence outgrow the background
as the GCM's does, and cancels where there is none. A prototype sums up its category's trials so far:

    d_ki = |their mean − x_i|                                on a numeric dimension
    d_ki = 1 − the share of them that have x's value         on a nominal one, with `prototypes=mean`

With `mode` the commonest value has the whole share, and values that tie divide it. N and those ties are ours.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.models import context, gcm, in_embedding
from fitkit.models.network import Metric, metric_of
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import exp
from fitkit.simd.lanes import Lanes, any_of, maximum, sqrt, where


class Memory(NamedTuple):
    lessons: Lanes  # (K,)
    sums: Lanes  # (K, D, V): how often each value was taught, or on a numeric dimension its sum, in place 0
    z: Lanes  # the same shape: the prototypes, as each value's share or as the mean
    nominal: tuple[bool, ...]
    modal: bool
    given: bool  # whether the study gives the prototypes, which then stay as they are


@inline
def _distance(memory: Memory, k: int, i: int, x: Lanes) -> Lanes:
    if not memory.nominal[i]:
        return abs(memory.z[k, i, 0] - x[i])
    share = memory.z[k, i, 0]
    for v in range(1, memory.z.shape[2]):
        share = where(x[i] == v, memory.z[k, i, v], share)
    return 1.0 - share


@inline
def _store(memory: Memory, k: int, x: Lanes, taught: Lanes) -> None:
    """`taught` is 1 or 0."""
    for i in range(len(x)):
        sums, z, most, total = memory.sums[k, i], memory.z[k, i], 0.0, 0.0
        if not memory.nominal[i]:
            sums[0] += taught * x[i]
            z[0] = sums[0] / maximum(memory.lessons[k], 1.0)
            continue
        for v in range(len(z)):
            sums[v] += where(x[i] == v, taught, 0.0)
            most = maximum(most, sums[v])
        for v in range(len(z)):
            z[v] = where(sums[v] == most, 1.0, 0.0) if memory.modal else sums[v]
            total += z[v]
        for v in range(len(z)):
            z[v] /= maximum(total, 1.0)


@kernel
def _learn(
    memory: Memory, metric: Metric, a: Lanes, c: Lanes, x: Lanes, label: Lanes, evidence: Lanes
) -> None:
    (r, q, _), lessons = metric, memory.lessons
    for t in range(len(label)):
        strength = 0.0
        for k in range(len(lessons)):
            strength += lessons[k] / len(lessons)
        for k in range(len(lessons)):
            u = 0.0
            for i in range(x.shape[1]):
                d = _distance(memory, k, i, x[t])
                u += a[i] * (d * d if r == 2 else d)
            u = u if q == r else u * u if q > r else sqrt(u)
            evidence[t, k] = where(lessons[k] > 0, strength * exp(-c * u), 0.0)

        for k in range(len(lessons)):
            if any_of(label[t] == k):
                taught = where(label[t] == k, 1.0, 0.0)
                lessons[k] += taught
                if not memory.given:
                    _store(memory, k, x[t], taught)


def _given(learners: Learners) -> Array | None:
    """(K, D, n): the study's prototypes, if they are to be used."""
    design = learners.design
    if not design.prototypes or learners.settings["prototypes"] != "auto":
        return None
    return np.array([dict(design.prototypes)[x] for x in design.conditions]).transpose(1, 2, 0)[
        ..., learners.condition
    ]


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    is_given = design.prototypes and settings["prototypes"] == "auto"
    if design.embedding and metric_of(settings).r == 1 and not is_given:
        raise InputError("In an embedding, mpm finds its prototypes only with distance=euclidean.")
    return context.parameters(design, settings)


def start(learners: Learners) -> State:
    design, given = learners.design, _given(learners)
    k = len(design.categories)
    if design.embedding:
        return gcm.start(learners) | {"scatter": np.zeros((k, learners.n))}
    shape = k, len(design.dimensions), max(*design.levels, 1)
    z = learners.full(shape, 0)
    for i, levels in enumerate(design.levels if given is not None else ()):
        assert given is not None
        z[:, i, : levels or 1] = (
            given[:, i, None] == np.arange(levels)[:, None] if levels else given[:, i, None]
        )
    return {"lessons": learners.full((k,), 0), "sums": learners.full(shape, 0), "z": z}


def _in_embedding(learners: Learners, state: State, trials: Trials) -> Array:
    """`scatter` is the sum of the squared distances between a category's traces."""
    embedding, given = learners.design.embedding, _given(learners)
    assert embedding
    taught = trials.label[:, None] == np.arange(len(learners.design.categories))[:, None]
    lessons = state["w"].sum(axis=0) + taught.cumsum(axis=0) - taught
    sums = in_embedding.sums(learners, state, trials, embedding.squared, similar=False)
    added = sums * taught
    scatter = state["scatter"] + added.cumsum(axis=0) - added
    state["scatter"] += added.sum(axis=0)
    if given is None:
        squared = ((sums - scatter / lessons.clip(1)) / lessons.clip(1)).clip(0)
        apart = squared ** (metric_of(learners.settings).q / 2)
    else:
        apart = in_embedding.distances(learners)[trials.stimulus.astype(int), given[:, 0].astype(int)]
    return np.asarray(
        (lessons > 0) * lessons.mean(axis=1, keepdims=True) * np.exp(-learners.params["c"] * apart)
    )


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    design, settings, attention = learners.design, learners.settings, context.attention(learners)
    if design.embedding:
        return context.outputs(
            learners, np.ascontiguousarray(_in_embedding(learners, state, trials), float), attention
        )
    is_given = bool(design.prototypes) and settings["prototypes"] == "auto"
    memory = Memory(**state, nominal=design.nominal, modal=settings["prototypes"] != "mean", given=is_given)
    evidence = learners.blank(len(trials.label), len(design.categories))
    _learn(
        memory, metric_of(settings), attention, learners.params["c"], trials.stimulus, trials.label, evidence
    )
    return context.outputs(learners, evidence, attention)


MODEL = Model(
    "mpm",
    title=Title(
        "the multiplicative prototype model",
        "MPM",
        "Minda, J. P., & Smith, J. D. (2001). Prototypes in category learning: The effects of category size, "
        "category structure, and stimulus complexity. Journal of Experimental Psychology: Learning, Memory, "
        "and Cognition, 27(3), 775-799.",
        basis="after",
    ),
    summary="Similarity to one prototype for each category, and otherwise as gcm",
    citation="After Minda & Smith (2001), Journal of Experimental Psychology: LMC 27, 775-799",
    settings={**context.SETTINGS, "prototypes": ("auto", "mode", "mean")},
    parameters=parameters,
    pace="b",
    start=start,
    advance=advance,
    single=True,
    stores=True,
)
