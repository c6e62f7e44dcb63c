"""What someone who ran the study needs, to tell at a glance whether it was read rightly."""

import re

import numpy as np
import pandas as pd

from fitkit.data.dataset import Dataset
from fitkit.drafting.reading import Reading
from fitkit.errors import counted

FIRST_TRIALS = 5


def unused_columns(reading: Reading) -> list[str]:
    study = reading.draft.study()
    used = {"subject", *study.stimuli.dimensions, *study.viewing.areas, *study.data.test, study.responses.by}
    used.update(*study.data.merge.values(), study.stimuli.slots, [*(study.columns.condition or ())])
    return [x for x in reading.free() if x not in used and len(reading.values[x].values) > 1]


def first_trials(data: Dataset) -> list[list[str]]:
    """A header and some rows, or nothing if the data are not single trials."""
    if not data.behaviour or (data.behaviour.response < 0).all():
        return []
    shown, labels = data.sequences, np.array([*data.categories, "-"])
    rows = np.arange(min(FIRST_TRIALS, shown.bounds[1]))
    columns = [
        ["subject", *[data.subjects[0]] * len(rows)],
        ["condition", *[data.conditions[data.condition[0]]] * len(rows)],
        ["block", *(str(block + 1) if block >= 0 else "test" for block in shown.block[rows])],
        *(
            [name, *map(_rounded, data.values(i, shown.stimulus[rows]))]
            for i, name in enumerate(data.dimension_names)
        ),
        ["category", *labels[shown.category[rows]]],
        ["response", *labels[data.behaviour.response[rows]]],
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _rounded(cell: str) -> str:
    return f"{float(cell):.6g}" if re.fullmatch(r"-?\d+\.\d{6,}", cell) else cell


def overview(data: Dataset) -> str:
    if data.by_item:
        figures = sum(len(x.numbers) for x in data.by_item.values())
        return f"This draft gives {counted(figures, 'figure')} by item."
    if not data.behaviour:
        return f"This draft gives mean curves for {counted(len(data.conditions), 'condition')}."
    size = f"{counted(data.participants or 0, 'person', 'people')} and {counted(data.trials or 0, 'trial')}"
    wrong, block = pd.Series(data.behaviour.wrong), data.sequences.block
    if (block < 0).any():
        size += f", of which {(block < 0).sum():,} are tests"
    errors = wrong[block >= 0].groupby([data.sequences.learner[block >= 0], block[block >= 0]]).mean()
    first, last = errors.groupby(level=0).agg(["first", "last"]).mean()
    if np.isnan(first):
        return f"This draft gives {size}, with no answers during training."
    curve = f"Their error is {first:.2f} in their first block and {last:.2f} in their last."
    return f"This draft gives {size}. {curve}"
