"""What someone who ran the study needs, to tell at a glance whether it was read rightly."""

import numpy as np
import pandas as pd

from fitkit.data.dataset import Dataset
from fitkit.drafting.reading import Reading
from fitkit.errors import counted

FIRST_TRIALS = 5


def unused_columns(reading: Reading) -> list[str]:
    study = reading.draft.study()
    used = {"subject", *study.stimuli.dimensions, *study.viewing.areas, *study.data.test, study.responses.by}
    several = study.columns.condition if isinstance(study.columns.condition, tuple) else ()
    used.update(*study.data.merge.values(), study.stimuli.slots, several)
    return [x for x in reading.free() if x not in used and len(reading.values[x].values) > 1]


def first_trials(data: Dataset) -> list[list[str]]:
    """A header and some rows, or nothing if the data are not single trials."""
    if not data.behaviour or (data.behaviour.response < 0).all():
        return []
    shown, labels = data.sequences, [*data.categories, "-"]
    table = [["subject", "condition", "block", *data.dimension_names, "category", "response"]]
    for row in range(min(FIRST_TRIALS, shown.bounds[1])):
        block = str(shown.block[row] + 1) if shown.block[row] >= 0 else "test"
        stimulus = zip(data.dimensions, data.typed_stimuli[shown.stimulus[row]], strict=True)
        values = [levels[int(x)] if levels else f"{x:g}" for (_, levels), x in stimulus]
        answers = labels[shown.category[row]], labels[data.behaviour.response[row]]
        table.append([data.subjects[0], data.conditions[data.condition[0]], block, *values, *answers])
    return table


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
