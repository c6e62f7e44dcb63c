"""Gauss-Newton descent for surfaces that are rough at small scales. The method is fitkit's own.

Finite differences fail once stopping or sampled responses enter a misfit. So each round evaluates a ring
of points around the centre, and regresses the whole residual vector on their positions. That gives a
Jacobian and a residual at the centre in which the roughness averages out, and the centre takes a damped
least-squares step. The ring is narrow along directions that matter, and shrinks from round to round.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from fitkit.arrays import Array

Residuals: TypeAlias = Callable[[Array], Array | None]  # None where an evaluation fails

NARROWEST = 0.05  # of the radius
LEAST_DAMPING = 5e-4
SHARED_LUCK = 0.4  # the part of a ring's mean that is put down to its random numbers
REACH = 2.0  # the longest step, in radii of the ring


class Descent(NamedTuple):
    """How to descend."""

    radii: tuple[float, float]  # of the first ring and of the last
    rounds: int
    # The rounds in which a ring's weight fades to about a third. A long memory averages out more noise, and a
    # short one follows a curved valley better.
    memory: int = 3
    rise: float = (
        0.5  # times the radius: the share of the SSE by which a ring should be worse than its centre
    )
    damping: float = 0  # as a share of the SSE. It keeps noisy slopes from throwing the centre about


def descend(
    residuals: Residuals,
    centre: Array,
    how: Descent,
    rng: np.random.Generator,
    renew: Callable[[], None] = lambda: None,
    cheap: Array | None = None,
    rings: Sequence[Array] = (),
) -> tuple[Array, Sequence[Array]]:
    """Descend through rings of len(centre) + 1 points. Return the mean of the last centres, and the rings.

    A ring has a row for each point, with its position and then its residuals. A descent that is given the
    `rings` of an earlier one goes on from what that had learned.

    `renew` is called before each round, and may change the random numbers behind `residuals`. `cheap` marks
    any axes along which a point costs little, if it is otherwise the same as the one before it.
    """
    path, memory = [centre], how.memory
    surface = _Surface.around(centre, rings, how.radii[0], how)
    for radius in np.geomspace(*how.radii, how.rounds):
        renew()
        shape = surface.shape if surface else np.eye(len(centre))
        points = np.clip(centre + radius * _ring(shape, cheap, rng), 0, 1)
        ring = [np.append(x, r) for x in points if (r := residuals(x)) is not None]
        if ring:
            rings = [*rings[1 - 3 * memory :], np.array(ring)]
        if 0 < len(ring) < len(points):  # back away from where the model fails
            centre = rings[-1][:, : len(centre)].mean(axis=0)
        if surface := _Surface.around(centre, rings, radius, how):
            step = _step(surface.here, surface.jacobian, centre, surface.metric, how.damping)
            centre = np.clip(centre + step, 0, 1)
        path.append(centre)
    return np.mean(path[-max(min(2 * memory - 1, how.rounds // 3), 1) :], axis=0), rings


class _Surface(NamedTuple):
    """What the rings say about the misfit near a centre."""

    here: Array  # the residuals
    jacobian: Array
    shape: Array  # the axes of the next ring, as rows
    metric: Array  # from a step to its length along those, in radii

    @classmethod
    def around(cls, centre: Array, rings: Sequence[Array], radius: float, how: Descent) -> "_Surface | None":
        """None until they have enough points."""
        if sum(len(ring) - 1 for ring in rings) < len(centre):
            return None
        here, jacobian = _regress(rings, centre, radius, 1 - 1 / how.memory)
        curvature, axes = np.linalg.eigh(jacobian.T @ jacobian)
        widths = np.maximum((1 + radius * curvature / (how.rise * here @ here + 1e-12)) ** -0.5, NARROWEST)
        return cls(here, jacobian, (axes * widths).T, (axes / widths).T / radius)


def _ring(shape: Array, cheap: Array | None, rng: np.random.Generator) -> Array:
    """Offsets around an ellipsoid.

    With cheap axes, it is a simplex on the others, and each cheap direction splits one of its corners in two.
    """
    size, costly = len(shape), 0 if cheap is None else int((~cheap).sum())
    if cheap is None or costly in (0, size):
        return np.asarray(_simplex(size, rng) @ shape)
    corners = _simplex(costly, rng) * np.sqrt(costly / size)
    directions = np.linalg.qr(rng.standard_normal((size - costly,) * 2))[0] * 2 * np.sqrt(1 - costly / size)
    ring = []
    for i, corner in enumerate(corners):
        splits = np.vstack([np.zeros(size - costly), directions[i :: len(corners)]])
        ring += [[*corner, *x] for x in splits - splits.mean(axis=0)]
    order = np.argsort(cheap, kind="stable")
    triangle = np.linalg.qr(shape[:, order], mode="r")  # so that a split moves no costly axis
    return np.asarray(np.einsum("pi,ij->pj", ring, triangle)[:, np.argsort(order)])


def _simplex(size: int, rng: np.random.Generator) -> Array:
    """size + 1 unit vectors, as far apart as can be and turned at random."""
    corners = rng.standard_normal((size + 1, size))
    basis, _, turn = np.linalg.svd(corners - corners.mean(axis=0), full_matrices=False)
    unit: Array = basis @ turn * np.sqrt(1 + 1 / size)
    return unit


def _regress(rings: Sequence[Array], centre: Array, radius: float, fading: float) -> tuple[Array, Array]:
    """The residuals at the centre, and their Jacobian.

    The points of a ring share their random numbers, and so their luck. As in a regression with random
    effects, part of each ring's mean is taken out, so that differences within rings count for more than those
    between.
    """
    rows = []
    for age, ring in enumerate(reversed(rings)):
        points, values = ring[:, : len(centre)], ring[:, len(centre) :]
        weight = fading**age / np.maximum(np.square(values).sum(axis=1), 1e-12)
        table = np.column_stack([np.ones(len(points)), (points - centre) / radius, values])
        rows.append(np.sqrt(weight)[:, None] * (table - SHARED_LUCK * (weight / weight.sum()) @ table))
    terms, values = np.hsplit(np.vstack(rows), [len(centre) + 1])
    solution = np.linalg.pinv(terms, rcond=1e-3) @ values
    return solution[0], solution[1:].T / radius


def _step(here: Array, jacobian: Array, centre: Array, metric: Array, damping: float) -> Array:
    """The least-squares step within the cube, damped further until it is within reach."""
    q, r = np.linalg.qr(jacobian)
    damping = max(damping, LEAST_DAMPING) * (here @ here) + 1e-12
    while True:
        system = np.vstack([r, np.sqrt(damping) * metric]), np.append(-q.T @ here, np.zeros(len(centre)))
        step: Array = scipy.optimize.lsq_linear(*system, bounds=(-centre, 1 - centre), method="bvls").x
        if np.linalg.norm(metric @ step) <= REACH:
            return step
        damping *= 2
