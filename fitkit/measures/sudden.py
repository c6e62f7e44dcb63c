"""Measures of sudden learning, which a mean curve would smooth away. They are shown, and never fitted."""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.data.dataset import OFFSETS
from fitkit.measures import groups
from fitkit.measures.individuals import Individuals

FEWEST = 3  # individuals behind a point of a backward curve


class Sudden(NamedTuple):
    backward: Array  # (conditions, offsets, 2 + dimensions): n, error, and any viewing shares
    shift: Array  # (conditions, 12): the count, mean, SD and deciles of the largest one-block shift


def sudden_learning(individuals: Individuals) -> Sudden:
    """Backward curves align on the block of the last error, for those who then ran a block without one."""
    tallies, condition = individuals.tallies, individuals.condition
    blocks, n = tallies.run.shape
    last_error = blocks - 1 - (tallies.wrong[::-1] > 0).argmax(axis=0)
    learned = tallies.wrong.any(axis=0) & (
        (tallies.answered > 0) & (np.arange(blocks)[:, None] > last_error)
    ).any(axis=0)
    curves = ratio(tallies.wrong, tallies.answered)[:, None]
    shares = (
        np.full((blocks, len(individuals.experiment.dataset.dimensions), n), np.nan)
        if tallies.shares is None
        else tallies.shares
    )
    block = last_error + OFFSETS[:, None]
    aligned = np.take_along_axis(
        np.concatenate([curves, shares], axis=1), block.clip(0, blocks - 1)[:, None], axis=0
    )
    aligned = np.where((learned & (block >= 0) & (block < blocks))[:, None], aligned, np.nan)
    counts = np.array([np.isfinite(x).sum(axis=-1) for x in groups.by_condition(aligned, condition)])
    means = np.where(counts >= FEWEST, groups.condition_means(aligned, condition), np.nan)

    # A shift is the share of viewing that moves from some dimensions to others.
    shift = np.fmax.reduce(np.abs(np.diff(shares, axis=0)).sum(axis=1) / 2, axis=0, initial=np.nan)[None]
    summary = np.concatenate([groups.moments(shift, condition), groups.deciles(shift, condition)], axis=-1)
    return Sudden(np.concatenate([counts[..., :1], means], axis=-1), summary[:, 0])
