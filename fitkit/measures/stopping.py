"""The learning criterion: an accuracy over the last so many trials, checked every so many."""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.data.study import Criterion
from fitkit.simd.compiling import compiled


class Stop(NamedTuple):
    end: Array  # the rows that each learner ran
    window: Array  # the block in which the criterion's window began; -1 if it was not met


def find_stop(criterion: Criterion | None, block: Array, wrong: Array, end: Array) -> Stop:
    """Where each simulated learner first meets the criterion, within their first `end` rows."""
    stop = Stop(end.copy(), np.full(len(end), -1))
    if criterion and max(criterion.window, criterion.every) <= len(block):
        _find(block, wrong, criterion.window, criterion.every, criterion.errors_allowed, *stop)
    return stop


@compiled
def _find(
    block: Array, wrong: Array, window: int, every: int, allowed: int, end: Array, opened: Array
) -> None:
    errors, blocks = np.zeros(len(block) + 1, np.int64), np.zeros(len(block), np.int64)
    for i in range(len(end)):
        done, check = 0, every
        for t in range(end[i]):
            if block[t, i] < 0:
                continue
            blocks[done], errors[done + 1] = block[t, i], errors[done] + wrong[t, i]
            done += 1
            if done == check:
                check += every
                if done >= window and errors[done] - errors[done - window] <= allowed:
                    end[i], opened[i] = t + 1, blocks[done - window]
                    break
