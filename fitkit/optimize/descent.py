"""Gauss-Newton descent for surfaces that are rough at small scales. The method is fitkit's own.

Finite differences fail once stopping or sampled responses enter a misfit. So each round evaluates a ring
of points around the centre, and regresses the whole residual vector on their positions. That gives a
Jacobian and a residual at the centre in which the roughness averages out, and the centre takes a damped
least-squares step. The ring is narrow along directions that matter, and shrinks from round to round.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import scipy

from fitkit.arrays import Array

Residuals: TypeAlias = Callable[[Array], Array | None]  # None where an evaluation fails

RISE = 0.5  # times the radius: the part of the SSE by which a ring's points should be worse than its centre
NARROWEST = 0.05  # of the radius
DAMPING = 5e-4  # the least, as a part of the SSE
SHARED_LUCK = 0.4  # the part of a ring's mean that is put down to its random numbers
REACH = 2.0  # the longest step, in radii of the ring


def descend(
    residuals: Residuals,
    centre: Array,
    radii: tuple[float, float],
    rounds: int,
    rng: np.random.Generator,
    renew: Callable[[], None] = lambda: None,
    memory: int = 3,
) -> Array:
    """Descend through rings of len(centre) + 1 points that shrink between the two radii.

    `renew` is called before each round, and may change the random numbers behind `residuals`. A ring's
    weight fades to about a third in `memory` rounds. A long memory averages out more noise, and a short one
    follows a curved valley better. The result is the mean of the last centres, which evens out their jitter.
    """
    size, path = len(centre), [centre]
    shape, rings = np.eye(size), list[tuple[Array, Array]]()
    for radius in np.geomspace(*radii, rounds):
        renew()
        points = np.clip(centre + radius * _simplex(size, rng) @ shape, 0, 1)
        results = [(x, r) for x in points if (r := residuals(x)) is not None]
        if len(results) < len(points):  # back away from where the model fails
            centre = np.mean([x for x, _ in results], axis=0) if results else centre
        if results:
            positions, values = zip(*results, strict=True)
            rings = [*rings[1 - 3 * memory :], (np.array(positions), np.array(values))]
        if sum(len(x) - 1 for x, _ in rings) >= size:
            here, jacobian = _regress(rings, centre, radius, 1 - 1 / memory)
            curvature, axes = np.linalg.eigh(jacobian.T @ jacobian)
            widths = np.maximum((1 + radius * curvature / (RISE * here @ here + 1e-12)) ** -0.5, NARROWEST)
            shape = (axes * widths).T
            centre = np.clip(centre + _step(here, jacobian, centre, (axes / widths).T / radius), 0, 1)
        path.append(centre)
    return np.asarray(np.mean(path[-max(min(2 * memory - 1, rounds // 3), 1) :], axis=0))


def _simplex(size: int, rng: np.random.Generator) -> Array:
    """size + 1 unit vectors, as far apart as can be and turned at random."""
    corners = rng.standard_normal((size + 1, size))
    basis, _, turn = np.linalg.svd(corners - corners.mean(axis=0), full_matrices=False)
    unit: Array = basis @ turn * np.sqrt(1 + 1 / size)
    return unit


def _regress(
    rings: list[tuple[Array, Array]], centre: Array, radius: float, fading: float
) -> tuple[Array, Array]:
    """The residuals at the centre, and their Jacobian.

    The points of a ring share their random numbers, and so their luck. As in a regression with random
    effects, part of each ring's mean is taken out, so that differences within rings count for more than those
    between.
    """
    rows = []
    for age, (points, values) in enumerate(reversed(rings)):
        weight = fading**age / np.maximum(np.square(values).sum(axis=1), 1e-12)
        table = np.column_stack([np.ones(len(points)), (points - centre) / radius, values])
        rows.append(
            np.sqrt(weight)[:, None] * (table - SHARED_LUCK * np.average(table, axis=0, weights=weight))
        )
    terms, values = np.hsplit(np.vstack(rows), [len(centre) + 1])
    solution = np.linalg.lstsq(terms, values, rcond=1e-3)[0]
    return solution[0], solution[1:].T / radius


def _step(here: Array, jacobian: Array, centre: Array, metric: Array) -> Array:
    """The least-squares step within the cube, damped until it is within reach."""
    q, r = np.linalg.qr(jacobian)
    damping = DAMPING * (here @ here) + 1e-12
    while True:
        system = np.vstack([r, np.sqrt(damping) * metric]), np.append(-q.T @ here, np.zeros(len(centre)))
        step: Array = scipy.optimize.lsq_linear(*system, bounds=(-centre, 1 - centre), method="bvls").x
        if np.linalg.norm(metric @ step) <= REACH:
            return step
        damping *= 2
