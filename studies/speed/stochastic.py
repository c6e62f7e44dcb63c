"""SAL and CSL against a Numba version that runs one learner at a time, on one core."""

from functools import partial
from typing import Any

import numba
import numpy as np

import fitkit
from studies.speed.common import LEARNERS, distances, race, score, shown, taught

SAL = {"c": 7.31, "phi": 5.7, "t0": 0.0964, "nu": 0.118, "moves": 0.757, "lambda_w": 0.153, "zeta": 0.214}
CSL = {"c": 3.26, "phi": 12.2, "t0": 0.0169, "nu": 0.0073, "moves": 3.17, "w_max": 0.777}
compiled: Any = numba.njit(fastmath=True, error_model="numpy", forceinline=True)


@compiled  # type: ignore[untyped-decorator]
def outputs(c: float, a: Any, w: Any, stimulus: int, h: Any) -> tuple[float, float]:
    first = second = 0.0
    for j in range(8):
        d = distances[stimulus, j]
        h[j] = np.exp(-c * (a[0] * d[0] + a[1] * d[1] + a[2] * d[2]))
        first, second = first + w[2 * j] * h[j], second + w[2 * j + 1] * h[j]
    return first, second


@compiled  # type: ignore[untyped-decorator]
def misfit(c: float, a: Any, w: Any, memory: Any, h: Any) -> float:
    total = 0.0
    for stimulus in range(8):
        if memory[stimulus] >= 0:
            first, second = outputs(c, a, w, stimulus, h)
            total += (1 - memory[stimulus] - first) ** 2 + (memory[stimulus] - second) ** 2
    return total


@compiled  # type: ignore[untyped-decorator]
def move(old: Any, new: Any, low: float, high: float, t: float, rng: Any) -> None:
    span = np.log1p(1 / t)
    for i in range(len(old)):
        new[i] = low - 1
        while not low <= new[i] <= high:
            u = 2 * rng.random() - 1
            new[i] = old[i] + np.sign(u) * t * (np.exp(abs(u) * span) - 1) * (high - low)


@compiled  # type: ignore[untyped-decorator]
def learn(shown: Any, labels: Any, rng: Any, q: tuple[float, ...]) -> Any:
    (c, phi, t0, nu, moves, lambda_w, zeta, w_max), errors, h = q, np.empty(shown.shape), np.empty(8)
    for i in range(len(shown)):
        a, w = np.full(3, 1 / 3), rng.uniform(-0.05, 0.05, 16) * (w_max > 0)
        new_a, new_w, memory, made, accepted = a.copy(), w.copy() if w_max else w, np.full(8, -1), 0, 0.0
        for trial in range(shown.shape[1]):
            stimulus, label = shown[i, trial], labels[i, trial]
            first, second = outputs(c, a, w, stimulus, h)
            errors[i, trial] = 1 / (1 + np.exp(phi * (second - first) * (2 * label - 1)))
            for j in range(8 if lambda_w else 0):
                w[2 * j] += lambda_w * (1 - label - first) * h[j]
                w[2 * j + 1] += lambda_w * (label - second) * h[j]
            if memory[stimulus] != label:
                memory[stimulus] = label
                accepted = misfit(c, a, w, memory, h)
            while made < int((trial + 1) * moves + 1e-9):
                t, made = max(t0 * np.exp(-nu * made), 1e-12), made + 1
                move(a, new_a, 0.0, 1.0, t, rng)
                if w_max:
                    move(w, new_w, -w_max, w_max, t, rng)
                tried = misfit(c, new_a, new_w, memory, h)
                rise = tried + zeta - accepted
                if rise <= 0 or rng.random() * (1 + np.exp(min(rise / t, 700))) < 1:
                    a, new_a, w, new_w, accepted = new_a, a, new_w, w, tried
    return errors


def singly(values: dict[str, float]) -> float:
    q = tuple(values.get(name, 0.0) for name in (*SAL, "w_max"))
    return score(learn(*by_learner, np.random.default_rng(0), q).T)


by_learner = np.ascontiguousarray(shown.T), np.ascontiguousarray(taught[..., 1].T, int)
for model, values in (("alcove-sal", SAL), ("alcove-csl", CSL)):
    objective = fitkit.Objective(model, "nosofsky1994", learners=LEARNERS, precision="single")
    race({"one at a time": partial(singly, values), model: partial(objective, values)}, turns=4)
