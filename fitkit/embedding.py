"""Stimuli with so many coordinates that models see only how far apart they are."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from fitkit.arrays import Array

MANY_DIMENSIONS = 16  # above which they are coordinates of one space, and not features to tell apart


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """A design that has one has a single nominal dimension, whose value is the stimulus's row here.

    Distances are those under equal attention, and each kind is computed once.
    """

    names: tuple[str, ...]  # of the coordinates
    coordinates: Array  # (stimuli, coordinates), as typed
    span: float = 1  # the difference on a coordinate that counts as 1

    @cached_property
    def squared(self) -> Array:
        """The squares of the Euclidean distances."""
        centred = (self.coordinates - self.coordinates.mean(axis=0)) / self.span
        products = centred @ centred.T / len(self.names)
        return np.asarray((products.diagonal() + products.diagonal()[:, None] - 2 * products).clip(0))

    @cached_property
    def euclidean(self) -> Array:
        return np.asarray(np.sqrt(self.squared))

    @cached_property
    def city_block(self) -> Array:
        sums = scipy.spatial.distance.squareform(scipy.spatial.distance.pdist(self.coordinates, "cityblock"))
        return np.asarray(sums / self.span / len(self.names))

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.coordinates.tobytes()).hexdigest()

    def __repr__(self) -> str:
        return f"Embedding({self._digest}, {self.span})"
