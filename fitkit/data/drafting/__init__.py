"""`fitkit init`: a study file drafted from the data. Guessing happens only here, where it is written down."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.data.dataset import Dataset
from fitkit.data.drafting.criterion import guess_criterion
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.sources import sort_files
from fitkit.data.drafting.summaries import guess_by_item, guess_summaries
from fitkit.data.drafting.trials import guess_trials
from fitkit.data.load import load
from fitkit.errors import InputError, counted, quietly
from fitkit.saving import check_folder, write


def draft_study(names: Sequence[str], path: Path, force: bool = False) -> Draft:
    if path.suffix.lower() != ".toml":
        raise InputError(f"A study file's name must end in .toml, unlike {path}.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Replace it with --force, or choose another name with --out.")
    check_folder(path.parent)
    draft = Draft(path)
    sources = sort_files(names, draft)
    try:
        if sources and not (guess_by_item(sources, draft) or guess_summaries(sources, draft)):
            guess_trials(sources, draft)
    except InputError as error:
        draft.doubts.append(f"The guessing stopped here: {error}")
    write(path, draft.text())
    try:
        with quietly():
            data = load(path)
        guess_criterion(data, draft)
        draft.warnings, draft.reading = list(data.notes), _reading(data)
    except InputError as error:
        draft.error = str(error)
    write(path, draft.text())
    return draft


def _reading(data: Dataset) -> str:
    """The figures by which someone who ran the study can tell at a glance whether it was read rightly."""
    if data.by_item:
        figures = sum(len(x.numbers) for x in data.by_item.values())
        return f"This draft gives {counted(figures, 'figure')} by item."
    if not data.behaviour:
        return f"This draft gives mean curves for {counted(len(data.conditions), 'condition')}."
    size = f"{counted(data.participants or 0, 'person', 'people')} and {counted(data.trials or 0, 'trial')}"
    wrong, block = pd.Series(data.behaviour.wrong), data.sequences.block
    errors = wrong[block >= 0].groupby([data.sequences.learner[block >= 0], block[block >= 0]]).mean()
    first, last = errors.groupby(level=0).agg(["first", "last"]).mean()
    if np.isnan(first):
        return f"This draft gives {size}, with no answers during training."
    curve = f"Their error is {first:.2f} in their first block and {last:.2f} in their last."
    return f"This draft gives {size}. {curve}"
