"""The trials that someone would have had, if a criterion had not stopped them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset, Sequences
from fitkit.data.limits import check_limit
from fitkit.errors import InputError


def continued(dataset: Dataset) -> tuple[Sequences, Array]:
    """The sequences, each continued with reshuffles of its last full block; and each row's origin, or -1."""
    rows, criterion = dataset.sequences, dataset.study.criterion
    if criterion is None:
        return rows, np.arange(len(rows.block))
    longest = int(rows.block.max()) + 1
    blocks = criterion.max_blocks or longest
    if blocks < longest:
        raise InputError(f"[criterion] max_blocks is {blocks}, but the data have {longest} blocks.")
    check_limit("blocks", blocks, "[criterion] max_blocks", "Lower it.")

    def largest(block: int) -> Array:
        """The most trials that anyone in each learner's condition had in a block."""
        sizes = np.bincount(rows.learner, weights=rows.block == block)
        return pd.Series(sizes).groupby(dataset.condition).transform("max").to_numpy().astype(int)

    parts, total = [], 0
    for start, end, first, final in zip(
        rows.bounds, rows.bounds[1:], largest(0), largest(blocks - 1), strict=False
    ):
        own = np.arange(start, end)
        training = own[rows.block[own] >= 0]
        dropped_out = len(training) < min(first, criterion.window)  # too little to build on
        added, block = _further(rows, training, 0 if dropped_out else blocks, first, final)
        total += len(own) + len(added)
        check_limit("rows", total, "[criterion] max_blocks", "Lower it.")
        cut = training[-1] + 1 - start  # a final test still comes last
        given = np.column_stack([own, own, rows.block[own], rows.run[own]])
        made = np.column_stack([added, np.full(len(added), -1), block, -1 - block])
        parts.append(np.vstack([given[:cut], made, given[cut:]]))
    like, source, block, run = np.concatenate(parts).T
    run = np.append(0, np.diff(run) != 0).cumsum()
    return replace(rows.take(like), block=block, run=run), source


def _further(
    rows: Sequences, training: Array, blocks: int, first_size: int, final_size: int
) -> tuple[Array, Array]:
    """The rows to repeat after a learner's training, and the blocks that they fall in."""
    block = rows.block[training]
    last, earlier = training[block == block[-1]], block[block < block[-1]]
    before = training[block == earlier[-1]] if len(earlier) else np.resize(last, first_size)
    full = before if len(before) > len(last) else last

    seen, rest = Counter(rows.stimulus[last].tolist()), []
    for row, stimulus in zip(full, rows.stimulus[full].tolist(), strict=True):
        seen[stimulus] -= 1
        if seen[stimulus] < 0:
            rest.append(row)
    cycle = np.concatenate(
        [last, np.array(rest[: len(full) - len(last)], int), np.tile(full, max(blocks - block[-1] - 1, 0))]
    )
    later = block[-1] + np.arange(len(cycle)) // len(full)
    # The last block of all may be short by design.
    wanted = (later < blocks - 1) | (
        (later == blocks - 1) & (np.arange(len(cycle)) % len(full) < (final_size or len(full)))
    )
    wanted[: len(last)] = False
    return cycle[wanted], later[wanted]
