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

MEMORY, FADING = 8, 0.7  # rounds in a regression, and the weight that each passes on to the one before
RISE = 0.7  # times the radius: the part of the SSE by which a ring's points should be worse than its centre
NARROWEST = 0.1  # of the radius
DAMPING = 5e-4  # the least, as a part of the SSE
REACH = 2.0  # the longest step, in radii of the ring


def descend(
    residuals: Residuals, centre: Array, radii: tuple[float, float], rounds: int, rng: np.random.Generator
) -> Array:
    """The last centre, after rings of len(centre) + 1 points that shrink between the two radii."""
    size = len(centre)
    shape, rings = np.eye(size), list[tuple[Array, Array]]()
    for radius in np.geomspace(*radii, rounds):
        points = np.clip(centre + radius * _simplex(size, rng) @ shape, 0, 1)
        results = [(x, r) for x in points if (r := residuals(x)) is not None]
        if len(results) < len(points):  # back away from where the model fails
            centre = np.mean([x for x, _ in results], axis=0) if results else centre
        if results:
            positions, values = zip(*results, strict=True)
            rings = [*rings[1 - MEMORY :], (np.array(positions), np.array(values))]
        if sum(len(x) for x, _ in rings) <= size:
            continue
        here, jacobian = _regress(rings, centre, radius)
        curvature, axes = np.linalg.eigh(jacobian.T @ jacobian)
        widths = np.maximum((1 + radius * curvature / (RISE * here @ here + 1e-12)) ** -0.5, NARROWEST)
        shape = (axes * widths).T
        centre = np.clip(centre + _step(here, jacobian, centre, (axes / widths).T / radius), 0, 1)
    return centre


def _simplex(size: int, rng: np.random.Generator) -> Array:
    """size + 1 unit vectors, as far apart as can be and turned at random."""
    corners = rng.standard_normal((size + 1, size))
    basis, _, turn = np.linalg.svd(corners - corners.mean(axis=0), full_matrices=False)
    unit: Array = basis @ turn * np.sqrt(1 + 1 / size)
    return unit


def _regress(rings: list[tuple[Array, Array]], centre: Array, radius: float) -> tuple[Array, Array]:
    """The residuals at the centre, and their Jacobian."""
    points, values = (np.concatenate(column) for column in zip(*rings, strict=True))
    age = np.repeat(np.arange(len(rings))[::-1], [len(x) for x, _ in rings])
    weight = np.sqrt(FADING**age / np.maximum(np.square(values).sum(axis=1), 1e-12))[:, None]
    terms = np.column_stack([np.ones(len(points)), (points - centre) / radius])
    solution = np.linalg.lstsq(weight * terms, weight * values, rcond=1e-3)[0]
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
