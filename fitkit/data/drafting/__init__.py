"""`fitkit init`: a study file drafted from the data. Guessing happens only here, where it is written down."""

from collections.abc import Sequence
from pathlib import Path

from fitkit.data.drafting import behaviour, layout
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.sources import sort_files
from fitkit.data.load import load
from fitkit.errors import InputError
from fitkit.saving import write


def draft_study(names: Sequence[str], path: Path, force: bool = False) -> Draft:
    if path.suffix.lower() != ".toml":
        raise InputError(f"A study file's name must end in .toml, unlike {path}.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Replace it with --force, or choose another name with --out.")
    draft = Draft(path)
    sources = sort_files(names, draft)
    try:
        table, roles = layout.guess_rows(sources, draft)
        if roles.keys() & {"n_correct", "error", "accuracy"}:
            layout.guess_design(table, roles, sources, draft)
        else:
            dimensions = layout.guess_stimuli(table, roles, sources, draft)
            behaviour.guess_keys(table, roles, draft)
            behaviour.guess_viewing(table, dimensions, sources, draft)
    except InputError as error:
        draft.doubts.append(f"The guessing stopped here: {error}")
    write(path, draft.text())
    try:
        behaviour.guess_criterion(load(path), draft)
    except InputError as error:
        draft.error = str(error)
    write(path, draft.text())
    return draft
