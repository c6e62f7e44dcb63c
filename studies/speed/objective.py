"""One call of the objective against the same ALCOVE in NumPy, batched over learners, on one core."""

import timeit
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fitkit

PARAMS = {"c": 5.8219, "phi": 1.9539, "lambda_a": 0.9856, "lambda_w": 0.0754}
LEARNERS, BLOCKS = 100, 16

conditions = fitkit.summarize("nosofsky1994").to_dict()["conditions"].values()
people = np.array([condition["error"] for condition in conditions])
stimuli = (np.arange(8)[:, None] >> np.array([2, 1, 0])) & 1
distances = np.abs(stimuli[:, None] - stimuli).astype(float)
labels = np.array([[f"{s:03b}" in c["structure"]["1"] for s in range(8)] for c in conditions], int)

random, n = np.random.default_rng(0), LEARNERS * len(labels)
runs = [np.arange(8), np.arange(8), *[np.arange(16) % 8] * (BLOCKS - 1)]
shown = np.hstack([random.permuted(np.tile(run, (n, 1)), axis=1) for run in runs]).T
taught = np.eye(2, dtype=bool)[labels.repeat(LEARNERS, axis=0)[np.arange(n), shown]]


def score(errors: list[NDArray[Any]]) -> float:
    curves = np.reshape(errors, (BLOCKS, -1, len(labels), LEARNERS)).mean(axis=(1, 3)).T
    return float(((curves - people) ** 2).sum())


def plain(c: float, phi: float, lambda_a: float, lambda_w: float) -> float:
    """The equations as they stand, with a row for each learner."""
    w, a, errors = np.zeros((n, 2, 8)), np.full((n, 3), 1 / 3), []
    for stimulus, right in zip(shown, taught, strict=True):
        d = distances[stimulus]
        h = np.exp(-c * np.einsum("nji,ni->nj", d, a))
        o = np.einsum("nkj,nj->nk", w, h)
        strength = np.exp(phi * (o - o.max(axis=1, keepdims=True)))
        errors.append(1 - strength[right] / strength.sum(axis=1))
        e = np.where(right, np.maximum(o, 1), np.minimum(o, -1)) - o
        a = np.maximum(a - lambda_a * c * np.einsum("nj,nji->ni", np.einsum("nk,nkj->nj", e, w) * h, d), 0)
        w += lambda_w * e[:, :, None] * h[:, None]
    return score(errors)


all_distances = np.ascontiguousarray(distances[shown].transpose(0, 2, 3, 1))
all_taught = np.ascontiguousarray(taught.transpose(0, 2, 1))


def tuned(c: float, phi: float, lambda_a: float, lambda_w: float) -> float:
    """With fitkit's own layout, learners last, and with every trial's distances worked out beforehand."""
    w, a, errors = np.zeros((2, 8, n)), np.full((3, n), 1 / 3), []
    for d, right in zip(all_distances, all_taught, strict=True):
        h = np.exp(-c * np.einsum("jin,in->jn", d, a))
        o = np.einsum("kjn,jn->kn", w, h)
        strength = np.exp(phi * (o - o.max(axis=0)))
        errors.append(1 - (strength * right).sum(axis=0) / strength.sum(axis=0))
        e = np.where(right, np.maximum(o, 1), np.minimum(o, -1)) - o
        a = np.maximum(a - lambda_a * c * np.einsum("jn,jin->in", np.einsum("kn,kjn->jn", e, w) * h, d), 0)
        w += lambda_w * e[:, None] * h
    return score(errors)


objective = fitkit.Objective("alcove", "nosofsky1994", learners=LEARNERS)
calls = {
    "plain NumPy": partial(plain, **PARAMS),
    "tuned NumPy": partial(tuned, **PARAMS),
    "fitkit": partial(objective, PARAMS),
}
scores = {name: call() for name, call in calls.items()}
# They take turns, so that a busy spell on the machine slows them all.
turns = [[timeit.repeat(call, number=1, repeat=9) for call in calls.values()] for _ in range(9)]
times = np.median(turns, axis=(0, 2))
for (name, sse), seconds in zip(scores.items(), times, strict=True):
    each = f"{seconds * 1e3:6.2f} ms a call  {seconds / shown.size * 1e9:4.0f} ns a trial"
    print(f"{name:12} SSE {sse:.4f}  {each}  {seconds / times[-1]:5.1f} times fitkit's")
