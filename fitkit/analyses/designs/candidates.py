"""The experiments that a lab could run on its own dimensions.

Each teaches some stimuli of one pool, and then tests the whole pool without feedback.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from fitkit.arrays import Array
from fitkit.data.cells import fold
from fitkit.data.dataset import Dataset
from fitkit.data.design.plans import KNOWN
from fitkit.errors import InputError, listed

UNTAUGHT = -1
LARGEST_POOL = 32  # stimuli, so that a test can show each of them more than once
MOST_ENUMERATED = 20_000  # ways of teaching a pool, mirror images included
SHORTEST_BLOCK = 8  # trials. The errors in fewer would be mostly luck
LENGTHS = (0.7, 0.3), (0.85, 0.15), (0.4, 0.6), (0.3, 0.3)  # shares of the trials for training and for test


class Candidate(NamedTuple):
    categories: tuple[int, ...]  # the one that each stimulus of the pool is taught as
    lengths: tuple[float, float] = LENGTHS[0]


@dataclass(frozen=True, eq=False)
class Lab:
    pool: pd.DataFrame  # a row for each stimulus, in the user's own labels and units
    categories: tuple[str, ...]
    trials: int  # the most for one person
    people: int  # the most that it can easily run
    stimuli: dict[str, Any]  # that section of a study file
    own: list[Candidate]  # what the user's conditions teach of the pool

    @classmethod
    def of(cls, data: Dataset, trials: int, people: int, rng: np.random.Generator) -> "Lab":
        if data.pictures:
            raise InputError("fitkit suggests designs on separate dimensions, and not in an embedding.")
        if clash := [name for name in data.dimension_names if fold(name) in KNOWN]:
            raise InputError(f"A design's file cannot have a dimension named {listed(clash)}. Rename it.")
        stimuli = _pool(data, rng)
        if trials < 2 * len(stimuli):
            raise InputError(f"Teaching and testing take at least --trials {2 * len(stimuli)}.")
        pool = pd.DataFrame({
            name: np.array(levels, object)[x.astype(int)] if levels else x
            for (name, levels), x in zip(data.dimensions, stimuli.T, strict=True)
        })  # fmt: skip
        kinds = {
            "nominal": [name for name, levels in data.dimensions if levels and name not in data.cues],
            "numeric": [name for name, levels in data.dimensions if not levels],
            "cues": list(data.cues),
        }
        declared = {"dimensions": list(pool), "categories": list(data.categories), "roles": False}
        declared |= {key: x for key, x in kinds.items() if x} | data.scale_settings

        learner, stimulus, counts = data.sequences.taught(len(data.stimuli), len(data.categories))
        shown, own = data.typed_stimuli[stimulus], []
        for first in np.unique(data.condition, return_index=True)[1]:
            usual = {tuple(shown[i]): int(counts[i].argmax()) for i in np.flatnonzero(learner == first)}
            own.append(Candidate(tuple(usual.get(tuple(x), UNTAUGHT) for x in stimuli)))
        return cls(pool, data.categories, trials, people, declared, own)

    def table(self, candidate: Candidate) -> pd.DataFrame:
        """As a design's file has it."""
        category = np.array([*self.categories, ""], object)[list(candidate.categories)]
        taught = self.pool.assign(category=category)[category != ""].sort_values("category", kind="stable")
        repeats, (_, of_test) = math.ceil(SHORTEST_BLOCK / len(taught)), candidate.lengths
        tests = max(int(of_test * self.trials / len(self.pool)), 1)
        left = sum(candidate.lengths) * self.trials - tests * len(self.pool)
        repeats = max(min(repeats, int(left / len(taught))), 1)
        blocks = max(int(left / (repeats * len(taught))), 1)
        training = taught.assign(phase="training", blocks=blocks, repeats=repeats, feedback=1)
        test = self.pool.assign(phase="test", blocks=tests, category="", repeats=1, feedback=0)
        columns = ["phase", "blocks", *self.pool, "category", "repeats", "feedback"]
        return pd.concat([training, test], ignore_index=True)[columns]

    def teaches_all(self, candidate: Candidate) -> bool:
        return {*range(len(self.categories))} <= {*candidate.categories}

    @cached_property
    def every(self) -> list[Candidate]:
        """One of each set of mirror images. There are none if there would be too many to try.

        Two ways of teaching the pool are mirror images if a chain of exchanges leads from one to the other.
        """
        roles, size = len(self.categories) + 1, len(self.pool)
        if roles**size > MOST_ENUMERATED or "numeric" in self.stimuli:
            return []
        ways = np.array(list(product(range(roles), repeat=size)))
        images = [ways[:, order] for order in self._exchanges()]
        images += [_exchanged(ways, i, i + 1) for i in range(1, roles - 1)]
        target = (np.array(images) @ roles ** np.arange(size)[::-1]).ravel()
        links = coo_matrix((np.ones(len(target)), (np.resize(np.arange(len(ways)), len(target)), target)))
        _, first_of_each = np.unique(connected_components(links, directed=False)[1], return_index=True)
        return list(
            filter(self.teaches_all, (Candidate(tuple(x)) for x in (ways[first_of_each] - 1).tolist()))
        )

    def _exchanges(self) -> list[list[int]]:
        """The orders of the pool that come of exchanging two dimensions, or two values of any but a cue."""
        codes = np.transpose([pd.factorize(x, sort=True)[0] for _, x in self.pool.items()])
        place, dimensions = {tuple(x): i for i, x in enumerate(codes)}, np.arange(codes.shape[1])
        images = [
            codes.take(_exchanged(dimensions, *x), axis=1) for x in combinations(dimensions.tolist(), 2)
        ]
        for d in np.flatnonzero(~self.pool.columns.isin(self.stimuli.get("cues", ()))):
            images += [
                np.where(dimensions == d, _exchanged(codes, i, i + 1), codes) for i in range(codes.max())
            ]
        return [[place[tuple(x)] for x in image] for image in images if place.keys() >= {*map(tuple, image)}]

    def at_random(self, rng: np.random.Generator) -> Candidate:
        """Some of the stimuli, each as the category of the nearest of a few centres. Most can be learned."""
        codes = self.pool.rank(method="dense", pct=True).to_numpy()
        centres = rng.permutation(codes)[: len(self.categories)]
        distances = np.abs(codes[:, None] - centres) @ rng.dirichlet(np.ones(codes.shape[1]))
        is_taught = rng.random(len(codes)) < rng.uniform(0.25, 0.8)
        return Candidate(tuple(np.where(is_taught, distances.argmin(axis=1), UNTAUGHT).tolist()))

    def near(self, candidate: Candidate, rng: np.random.Generator) -> Candidate:
        """With one or two stimuli taught differently."""
        categories, changed = np.array(candidate.categories), rng.integers(len(self.pool), size=2)
        categories[changed] = rng.integers(UNTAUGHT, len(self.categories), size=2)
        return candidate._replace(categories=tuple(categories.tolist()))


def _exchanged(values: Array, one: int, other: int) -> Array:
    return np.select([values == one, values == other], [other, one], values)


def _pool(data: Dataset, rng: np.random.Generator) -> Array:
    """The user's own stimuli, and then others of a grid. A numeric dimension has its ends and its middle."""
    values = [
        np.arange(len(levels)) if levels else np.unique(np.linspace(*ends, 3))
        for (_, levels), ends in zip(data.dimensions, data.typed_ranges, strict=True)
    ]
    grid = np.transpose([rng.choice(x, 100 * LARGEST_POOL) for x in values])  # all of a small one, surely
    if len(data.cues) == len(values):
        grid = grid[grid.any(axis=1)]  # a trial must show something
    stimuli = np.vstack([rng.permutation(data.typed_stimuli), grid])
    return np.unique(pd.DataFrame(stimuli).drop_duplicates().to_numpy()[:LARGEST_POOL], axis=0)
