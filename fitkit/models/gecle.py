"""A GECLE-style network: radial units with Mahalanobis fields, all learned by gradient descent.

This is a reconstruction from Matsuka and Corter's outline. The equations are not checked against the
original.

    v_j = x − z_j,   q_j = v_j' S_j v_j,   h_j = F(q_j),   o = Σ_j w_j h_j,   p = softmax(phi o)
    B_j = (Σ_k e_k w_kj) F'(q_j)                       for e = t − o
    Δw_kj = lw e_k h_j,   ΔS_j = ls B_j v_j v_j',   Δz_j = −2 lz B_j S_j v_j

All three use the values from before the update. A shared S takes the sum over units. S starts at I / D, and
its eigenvalues are clipped at 0. Attention is its diagonal, weighted by h_j where each unit has its own.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.models.alcove import MATSUKA_AND_CORTER, humble_errors
from fitkit.models.eigen import clip_eigenvalues
from fitkit.models.network import choose, output, plain_errors
from fitkit.simd.compiling import aligned, blank, inline, kernel
from fitkit.simd.elementary import exp, normalise
from fitkit.simd.lanes import Lanes, maximum, sqrt, where

TRANSFERS = ("gaussian", "exponential", "cauchy", "step")
GAUSSIAN, EXPONENTIAL, CAUCHY, STEP = range(4)
MOST_FULL = 24  # coordinates
SETTINGS = {
    "fields": ("shared", "local"),
    "shape": ("diagonal", "full"),
    "units": ("exemplars", "prototypes"),
    "transfer": TRANSFERS[:STEP],
    "teacher": ("plain", "humble"),
}
C = Parameter(
    "c", 1, 30, default=6.76, log=True, meaning="specificity: how fast similarity falls with distance"
)


def _coordinates(design: Design) -> list[tuple[int, int | None]]:
    """Each one's dimension, and its level where that dimension has more than two and is one-hot."""
    return [(i, v) for i, n in enumerate(design.levels) for v in (range(n) if n > 2 else [None])]


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    if settings["shape"] == "full" and (size := len(_coordinates(design))) > MOST_FULL:
        raise InputError(
            f"gecle with shape=full takes at most {MOST_FULL} coordinates, and needs {size} here."
        )
    most = min(max(design.items, 2), 32)
    moving = [
        Parameter(
            "lz", 0.001, 1, default=0.05, log=True, meaning="learning rate of the prototypes' positions"
        ),
        Parameter(
            "prototypes",
            1,
            most,
            default=min(4, most),
            integer=True,
            domain=(1, 1e9),
            meaning="number of units",
        ),
    ]
    return [
        C,
        Parameter("phi", 1, 15, default=3.48, log=True, meaning="decisiveness of choices"),
        Parameter("lw", 0.01, 0.6, default=0.14, log=True, meaning="learning rate of associations"),
        Parameter("ls", 0.01, 10, default=0.08, log=True, meaning="learning rate of the fields"),
        *moving * (settings["units"] == "prototypes"),
    ]


class Units(NamedTuple):
    w: Lanes  # (J, K)
    s: Lanes  # (J or 1, M, M), or with a last axis of 1 for the diagonal alone
    z: Lanes  # (J, M)
    present: Lanes  # (J,)
    c: Lanes
    phi: Lanes
    lw: Lanes
    ls: Lanes
    lz: Lanes
    transfer: int
    moving: bool
    humble: bool
    # Working space
    h: Lanes  # (J,)
    slope: Lanes  # (J,)
    v: Lanes  # (J, M)
    o: Lanes  # (K,)
    squares: Lanes  # (2, *s.shape[1:])


@inline
def transfer(kind: int, c: Lanes, q: Lanes) -> tuple[Lanes, Lanes]:
    """F(q) and F'(q)."""
    if kind == GAUSSIAN:
        h = exp(-c * q)
        return h, -c * h
    if kind == EXPONENTIAL:
        h = exp(-c * sqrt(q))
        return h, where(q < 1e-12, 0.0, -0.5 * c * h / sqrt(q))
    if kind == CAUCHY:
        h = 1.0 / (1.0 + c * q)
        return h, -c * h * h
    return where(c * q < 1, 1.0, 0.0), 0.0 * c


@inline
def _times(s: Lanes, v: Lanes, i: int) -> Lanes:
    """Element i of S v."""
    if s.shape[1] == 1:
        return s[i, 0] * v[i]
    total = 0.0
    for m in range(len(v)):
        total += s[i, m] * v[m]
    return total


@inline
def _activate(net: Units, x: Lanes, share: Lanes) -> None:
    for j in range(len(net.h)):
        q = 0.0
        for i in range(len(x)):
            net.v[j, i] = x[i] - net.z[j, i]
        for i in range(len(x)):
            q += net.v[j, i] * _times(net.s[j % len(net.s)], net.v[j], i)
        h, slope = transfer(net.transfer, net.c, maximum(q, 0.0))
        net.h[j], net.slope[j] = net.present[j] * h, net.present[j] * slope
    output(net.w, net.h, net.o)
    for i in range(len(x)):
        total = 0.0
        for j in range(len(net.s)):
            weight = net.h[j] if len(net.s) > 1 else 1.0
            total += weight * maximum(net.s[j, i, i % net.s.shape[2]], 0.0)
        share[i] = total
    normalise(share, share)


@inline
def _descend(net: Units, e: Lanes) -> None:
    fields, rows, columns = net.s.shape
    for j in range(len(net.h)):
        blame = 0.0
        for k in range(len(e)):
            blame += e[k] * net.w[j, k]
            net.w[j, k] += net.lw * e[k] * net.h[j]
        net.slope[j] *= blame
        for i in range(rows * net.moving):
            net.z[j, i] -= 2.0 * net.lz * net.slope[j] * _times(net.s[j % fields], net.v[j], i)
    for j in range(len(net.h)):
        for i in range(rows):
            for m in range(columns):
                net.s[j % fields, i, m] += (
                    net.ls * net.slope[j] * (net.v[j, i] * net.v[j, m if columns > 1 else i])
                )


@kernel
def _learn(net: Units, x: Lanes, label: Lanes, p: Lanes, share: Lanes) -> None:
    for t in range(len(label)):
        _activate(net, x[t], share[t])
        choose(net.o, net.phi, p[t])

        if net.humble:
            humble_errors(net.o, label[t], -1.0, net.o)
        else:
            plain_errors(net.o, label[t], net.o)
        _descend(net, net.o)
        for j in range(len(net.s)):
            if net.s.shape[2] > 1:
                clip_eigenvalues(net.s[j], net.squares[0], net.squares[1])
            else:
                for i in range(net.s.shape[1]):
                    net.s[j, i, 0] = maximum(net.s[j, i, 0], 0.0)


def _coded(design: Design, stimuli: Array) -> Array:
    """Two different levels of a one-hot dimension lie at distance 1."""
    if max(design.levels) <= 2:
        return stimuli
    columns = [
        stimuli[:, i] if v is None else (stimuli[:, i] == v) / np.sqrt(2) for i, v in _coordinates(design)
    ]
    return aligned(np.stack(columns, axis=1))


def start(learners: Learners) -> State:
    design, settings, present = learners.design, learners.settings, learners.present
    z = aligned(_coded(design, learners.exemplars))
    (units, size, n), full = z.shape, settings["shape"] == "full"
    if settings["units"] == "prototypes":  # on distinct training stimuli, drawn at random
        place = (learners.uniform(units) - present).argsort(axis=0).argsort(axis=0)
        present = present * (place < learners.params["prototypes"])
    field = (np.eye(size) if full else np.ones((size, 1))) / len(design.dimensions)
    s = np.broadcast_to(field[..., None], (units if settings["fields"] == "local" else 1, *field.shape, n))
    w = np.zeros((units, len(design.categories), n))
    return {"w": aligned(w), "s": aligned(s), "z": z, "present": aligned(present)}


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    design, settings, x = learners.design, learners.settings, _coded(learners.design, trials.stimulus)
    known = {"lz": np.zeros(learners.n), **learners.params, **state}
    form = (
        TRANSFERS.index(settings["transfer"]),
        settings["units"] == "prototypes",
        settings["teacher"] == "humble",
    )
    shapes = (
        *(state[name].shape for name in ("present", "present", "z")),
        state["w"][0].shape,
        (2, *state["s"][0].shape),
    )
    net = Units._make(
        (*(known[name] for name in Units._fields[:9]), *form, *(blank(*shape) for shape in shapes))
    )
    p, share = blank(len(x), *net.o.shape), blank(*x.shape)
    _learn(net, x, trials.label, p, share)
    if x is not trials.stimulus:  # a one-hot dimension gets the mean of its coordinates
        owner = np.array([i for i, _ in _coordinates(design)])
        share = np.stack([share[:, owner == i].mean(axis=1) for i in range(len(design.dimensions))], axis=1)
        share /= share.sum(axis=1, keepdims=True)
    return p, share


# It runs only in double precision: attention is a ratio of activations that can be far too small for single.
MODEL = Model(
    "gecle",
    title=Title(
        "GECLE",
        "GECLE",
        MATSUKA_AND_CORTER,
        basis="fitkit’s reconstruction from",
    ),
    summary="GECLE-style radial units with learned Mahalanobis fields (a reconstruction)",
    citation="fitkit's reconstruction of Matsuka's GECLE, from the outline in Matsuka & Corter",
    settings=SETTINGS,
    parameters=parameters,
    pace="lw",
    start=start,
    advance=advance,
)
