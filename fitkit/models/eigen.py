"""The nearest symmetric matrix without negative eigenvalues, on lanes, by Jacobi's rotations."""

from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, any_of, minimum, sqrt, where

SWEEPS, NEGLIGIBLE = 30, 1e-13


@inline
def _turn(one: Lanes, other: Lanes, cos: Lanes, sin: Lanes) -> None:
    for i in range(len(one)):
        one[i], other[i] = cos * one[i] - sin * other[i], sin * one[i] + cos * other[i]


@inline
def clip_eigenvalues(matrix: Lanes, rotated: Lanes, vectors: Lanes) -> None:
    """In place. The other two are working space of the same shape."""
    size = len(matrix)
    for i in range(size):
        for m in range(size):
            rotated[i, m], vectors[i, m] = matrix[i, m], 1.0 * (i == m)
    for _ in range(SWEEPS):
        turned = False
        for i in range(size):
            for m in range(i):
                off, half = rotated[i, m], 0.5 * (rotated[m, m] - rotated[i, i])
                due = abs(off) > NEGLIGIBLE
                if any_of(due):  # a lane that is done turns by exactly nothing
                    root, turned = sqrt(half * half + off * off), True
                    tan = where(due, off / (half + where(half < 0, -root, root)), 0.0)
                    cos = 1.0 / sqrt(1.0 + tan * tan)
                    _turn(rotated[i], rotated[m], cos, tan * cos)
                    _turn(rotated[:, i], rotated[:, m], cos, tan * cos)
                    _turn(vectors[i], vectors[m], cos, tan * cos)
        if not turned:
            break
    for e in range(size):
        for i in range(size):
            for m in range(size):
                matrix[i, m] -= minimum(rotated[e, e], 0.0) * (vectors[e, i] * vectors[e, m])
