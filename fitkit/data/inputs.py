"""Every file that a study reads, so that no output takes the place of one."""

from contextlib import suppress
from pathlib import Path

from fitkit.data.study import Study
from fitkit.data.tables.files import find_files
from fitkit.errors import InputError


def input_files(study: Study, folder: Path) -> list[str]:
    """The tables that a study file names. Their paths start from `folder`."""
    design, sample = study.design, study.sample
    patterns = [
        *study.data.files,
        *study.viewing.files,
        *(study.data.participant_table, study.data.trial_table, study.stimuli.table),
        study.stimuli.prototypes,
        *((design.file, design.order) if design else ()),
        *(sample.individuals, sample.backward, sample.coupling, sample.sampling),
        *(sample.by_trial, sample.narrowing),
    ]
    files: list[str] = []
    for pattern in filter(None, patterns):
        with suppress(InputError):  # a table that this reading has no use for need not exist
            files += map(str, find_files([pattern], folder))
    return files
