"""A GECLE-style network: radial units with Mahalanobis fields, all learned by gradient descent.

This is a reconstruction from Matsuka and Corter's outline. The equations are not checked against the
original.

    v_j = x − z_j,   q_j = v_j' S_j v_j,   h_j = F(q_j),   o = Σ_j w_j h_j,   p = softmax(phi o)
    B_j = (Σ_k e_k w_kj) F'(q_j)                       for e = t − o
    Δw_kj = lw e_k h_j,   ΔS_j = ls B_j v_j v_j',   Δz_j = −2 lz B_j S_j v_j

All three use the values from before the update. A shared S takes the sum over units. S starts at I / D, and
its eigenvalues are clipped at 0. Attention is its diagonal, weighted by h_j where each unit has its own.
F is exp(−c q), exp(−c √q) or 1 / (1 + c q). A dimension with more than two values is one-hot over √2.
"""

from typing import Any

import numpy as np

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Design, Learners, Settings, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.kernels import model
from fitkit.models.alcove import MATSUKA_AND_CORTER, humble_errors
from fitkit.models.eigen import clip_eigenvalues
from fitkit.models.network import choose, output, plain_errors
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import exp
from fitkit.simd.lanes import Lanes, maximum, sqrt, where

TRANSFERS = ("gaussian", "exponential", "cauchy", "step")
GAUSSIAN, EXPONENTIAL, CAUCHY, STEP = range(4)
MOST_FULL = 24  # coordinates
ONE_HOT = 0.5**0.5  # so that two different levels lie at distance 1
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


def _coordinates(design: Design) -> list[tuple[int, int, int]]:
    """Each one's dimension, its level, and how many that dimension has. Over two levels, it is one-hot."""
    counts = [levels if levels > 2 else 1 for levels in design.levels]
    return [(i, level, count) for i, count in enumerate(counts) for level in range(count)]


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


def start(learners: Learners) -> State:
    design, settings, present = learners.design, learners.settings, learners.present
    x = learners.exemplars
    z = np.stack(
        [x[:, i] if n == 1 else ONE_HOT * (x[:, i] == v) for i, v, n in _coordinates(design)], axis=1
    )
    units, size, _ = z.shape
    if settings["units"] == "prototypes":  # on distinct training stimuli, drawn at random
        place = (learners.uniform(units) - present).argsort(axis=0).argsort(axis=0)
        present = present * (place < learners.params["prototypes"])
    field = (np.eye(size) if settings["shape"] == "full" else np.ones((size, 1))) / len(design.dimensions)
    fields = units if settings["fields"] == "local" else 1
    return {
        "w": learners.full((units, len(design.categories)), 0),
        "s": learners.full((fields, *field.shape), field[..., None]),  # a diagonal one is a single column
        "z": learners.full((units, size), z),
        "present": learners.full((units,), present),
    }


def workspace(learners: Learners) -> dict[str, Any]:
    settings, units, coordinates = learners.settings, len(learners.present), _coordinates(learners.design)
    size = len(coordinates)
    return {
        "coordinates": tuple(coordinates),
        "form": TRANSFERS.index(settings["transfer"]),
        "moving": settings["units"] == "prototypes",
        "humble": settings["teacher"] == "humble",
        "lz": learners.params.get("lz", np.zeros(learners.n)),
        "h": learners.scratch(units),
        "slope": learners.scratch(units),
        "v": learners.scratch(units, size),
        "o": learners.scratch(len(learners.design.categories)),
        "squares": learners.scratch(2, size, size if settings["shape"] == "full" else 1),
    }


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


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    s, v, x = state.s, state.v, trial.stimulus
    for m in range(len(state.coordinates)):
        i, level, count = state.coordinates[m]
        value = x[i] if count == 1 else where(x[i] == level, ONE_HOT, 0.0)
        for j in range(len(v)):
            v[j, m] = value - state.z[j, m]
    for j in range(len(v)):
        q = 0.0
        for m in range(v.shape[1]):
            q += v[j, m] * _times(s[j % len(s)], v[j], m)
        h, slope = transfer(state.form, params.c, maximum(q, 0.0))
        state.h[j], state.slope[j] = state.present[j] * h, state.present[j] * slope
    output(state.w, state.h, state.o)
    choose(state.o, params.phi, p)

    for i in range(len(attention)):
        attention[i] = 0.0
    for m in range(len(state.coordinates)):  # a one-hot dimension gets the mean of its coordinates
        i, _, count = state.coordinates[m]
        for j in range(len(s)):
            weight = state.h[j] if len(s) > 1 else 1.0
            attention[i] += weight * maximum(s[j, m, m % s.shape[2]], 0.0) * (1 / count)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    s, v, e, (fields, rows, columns) = state.s, state.v, state.o, state.s.shape
    if state.humble:
        humble_errors(state.o, label, -1.0, e)
    else:
        plain_errors(state.o, label, e)
    for j in range(len(v)):
        blame = 0.0
        for k in range(len(e)):
            blame += e[k] * state.w[j, k]
            state.w[j, k] += params.lw * e[k] * state.h[j]
        state.slope[j] *= blame
        for i in range(rows if state.moving else 0):
            state.z[j, i] -= 2.0 * state.lz * state.slope[j] * _times(s[j % fields], v[j], i)
    for j in range(len(v)):
        for i in range(rows):
            for m in range(columns):
                s[j % fields, i, m] += params.ls * state.slope[j] * (v[j, i] * v[j, m if columns > 1 else i])
    for j in range(fields):
        if columns > 1:
            clip_eigenvalues(s[j], state.squares[0], state.squares[1])
        else:
            for i in range(rows):
                s[j, i, 0] = maximum(s[j, i, 0], 0.0)


MODEL = model(
    "gecle",
    parameters,
    start,
    respond,
    learn,
    workspace=workspace,
    single=False,  # attention is a ratio of activations that can be far too small for single precision
    title=Title("GECLE", "GECLE", MATSUKA_AND_CORTER, basis="fitkit’s reconstruction from"),
    summary="GECLE-style radial units with learned Mahalanobis fields (a reconstruction)",
    citation="fitkit's reconstruction of Matsuka's GECLE, from the outline in Matsuka & Corter",
    settings=SETTINGS,
    pace="lw",
)
