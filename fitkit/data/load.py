"""From any source to a Dataset."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np
import pandas as pd

from fitkit.data.account import account_of
from fitkit.data.aggregates.counts import read_counts
from fitkit.data.aggregates.read import read_figures
from fitkit.data.catalogue import DESIGNS
from fitkit.data.checks.criterion import undeclared_criterion
from fitkit.data.checks.unused import unused_settings
from fitkit.data.dataset import Dataset
from fitkit.data.design.plans import items_in, read_design, read_items
from fitkit.data.failed_checks import CHECKS, OF_BEHAVIOUR, Notes, known_checks, settled
from fitkit.data.inputs import input_files
from fitkit.data.prototypes import with_prototypes
from fitkit.data.request import NEEDLESS_STUDY, Request, Sections
from fitkit.data.scale import on_one_scale
from fitkit.data.study import Plan, Stimuli, Study
from fitkit.data.tables.as_saved import Saved, as_saved
from fitkit.data.tables.preparing import kind_of, prepared
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_frame, standing_in
from fitkit.data.trials.read import read_sequences, read_trials
from fitkit.errors import InputError, quietly
from fitkit.public import public

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Dataset

NEEDS_TRIALS = "Predicting needs a table with a row for each trial, or a study file that names one."

log = logging.getLogger("fitkit")


@public
def load(
    source: Source | None = None,
    *,
    study: str | os.PathLike[str] | None = None,
    accept: Sequence[str] = (),
    **sections: Unpack[Sections],
) -> Dataset:
    """Read and check some data. Everything that a study file can say can be said here, section by section.

    Parameters
    ----------
    source : str, path, DataFrame or Dataset, optional
        A name from `fitkit datasets`, a study file, or a table. Without one, `data` or `design` must name it.
    study : path, optional
        A study file that says how to read the table, in place of its own files.
    accept : list of str, optional
        The checks to overrule, by the names that their refusals give.
    data, columns, stimuli, responses, viewing, criterion, design, pooled, sample, effect, fit : dict
        A section, with the keys that it has in a study file. A DataFrame can stand for a table's file. Each
        key takes the place of any study file's.
    title, credit : str, optional
        How reports head the data, and whom they cite for them.
    simulated : bool, default False
        Whether reports must say that the data do not come from people.

    Returns
    -------
    Dataset
        The checked data, which every other function takes as its source.

    Examples
    --------
    >>> table = fitkit.simulate("alcove", "shepard", n=2).rename(columns={"subject": "id"})
    >>> fitkit.load(table, columns={"subject": "id"}, data={"keep": {"condition": "type1"}}).participants
    2
    """
    if not isinstance(source, Dataset):
        source = source.copy(deep=False) if isinstance(source, pd.DataFrame) else source
        return loaded(Request(source, study, sections), accept)
    if sections:
        raise InputError(f"{source.name} is loaded already. Give `{min(sections)}` with its table or file.")
    if study:
        log.warning(NEEDLESS_STUDY.format(study, source.name))
    return source


def loaded(request: Request, accept: Sequence[str] = (), harmless: Sequence[str] = ()) -> Dataset:
    """`harmless` names the checks that only warn, because the caller's answer does not depend on them."""
    with standing_in(request.frames):
        return _read(request, accept, harmless)


def _read(request: Request, accept: Sequence[str], harmless: Sequence[str]) -> Dataset:
    notes: Notes = []
    name, table, rules, folder = request.open(notes)
    accepted = (*rules.data.accept, *known_checks(accept))
    rules = _accepting(rules, accepted)
    table = None if table is None else prepared(table, rules, folder)
    kind = "design" if table is None else kind_of(table, rules)
    if table is None:
        dataset = read_design(name, rules, read_items(rules, folder, notes))
    else:
        reader = {"trials": read_trials, "counts": read_counts, "curves": read_figures}[kind]
        dataset = reader(name, table, rules, folder)
        dataset = replace(dataset, account=account_of(dataset, table))
    dataset = with_prototypes(on_one_scale(dataset, notes), folder, notes)
    notes += [*undeclared_criterion(dataset), *unused_settings(dataset, table, kind)]
    files = _files_read([request.source, request.study_file], table, rules, folder)
    texts, failed_checks = settled(
        notes, accepted, (*harmless, *_excused(dataset)), _where_settings_go(request)
    )
    return replace(
        dataset,
        origin=request.origin,
        request=request,
        files=files,
        notes=_logged(texts),
        failed_checks=failed_checks,
    )


def _files_read(named: Sequence[object], table: Table | None, study: Study, folder: Path) -> tuple[str, ...]:
    """Those that were named, and all that the study reads. No output may replace one."""
    paths = [os.fspath(x) for x in named if isinstance(x, str | os.PathLike)]
    return (*paths, *(table.files if table else ()), *input_files(study, folder))


def _accepting(study: Study, checks: tuple[str, ...]) -> Study:
    return study.model_copy(update={"data": study.data.model_copy(update={"accept": checks})})


def _excused(data: Dataset) -> tuple[str, ...]:
    """The checks that only warn. A simulated table's own study file was written for just that table."""
    if data.study.simulated:
        return CHECKS
    return OF_BEHAVIOUR if data.simulated else ()


def _where_settings_go(request: Request) -> str:
    """For a refusal that names a setting, if the source came without a study file."""
    if request.origin is None:
        return (
            "In Python, each [section] is a dict that you give to fitkit.load under that name. This last "
            'setting is also fitkit.load(..., accept=["{check}"]).'
        )
    source = Path(request.origin)
    if not source.is_file() or source.suffix.lower() == ".toml":
        return ""
    return (
        f'Settings go in a study file, such as study.toml with [data] files = "{source.as_posix()}", '
        "which you then give in place of the table."
    )


@public
def design(
    stimuli: str | os.PathLike[str] | pd.DataFrame,
    blocks: int | None = None,
    *,
    nominal: Sequence[str] = (),
    cues: Sequence[str] = (),
    rescale: bool = True,
    accept: Sequence[str] = (),
) -> Dataset:
    """Make an experiment without data, in which each block is one shuffled pass through the stimuli.

    Parameters
    ----------
    stimuli : str, path or DataFrame
        A design's name, or a table with `dim1`, `dim2`, ..., `category` and a design's other columns.
    blocks : int, optional
        The length of training, unless the design gives it.
    nominal : list of str, optional
        A table's dimensions whose numbers are only labels.
    cues : list of str, optional
        A table's dimensions that are present (1) or absent (0).
    rescale : bool, default True
        False keeps numeric coordinates as they are. Otherwise each dimension runs from 0 to 1.
    accept : list of str, optional
        The checks to overrule, by the names that their refusals give.

    Returns
    -------
    Dataset
        A source for `simulate`, `trace` and `recover`.

    Examples
    --------
    >>> xor = pd.DataFrame({"dim1": [0, 0, 1, 1], "dim2": [0, 1, 0, 1], "category": list("ABBA")})
    >>> len(fitkit.simulate("alcove", fitkit.design(xor, blocks=10), n=1))
    40
    """
    if blocks is not None and (not isinstance(blocks, int | np.integer) or blocks < 1):
        raise InputError(f"blocks must be a whole number from 1 up, not {blocks}.")
    notes: Notes = []
    study = Study(stimuli=Stimuli.model_validate({"nominal": nominal, "cues": cues, "rescale": rescale}))
    if isinstance(stimuli, pd.DataFrame):
        name, table = "design", read_frame(stimuli, "The DataFrame", notes)
        items = items_in(table, Plan(name=name, blocks=blocks), study, Path())
    else:
        name, named = Path(stimuli).stem, stimuli in DESIGNS or not Path(stimuli).suffix
        plan = Plan.model_validate({"name" if named else "file": os.fspath(stimuli), "blocks": blocks})
        items = read_items(study.model_copy(update={"design": plan}), Path(), notes)
        for key in study.stimuli.model_dump(exclude_defaults=True) if named else ():
            notes.append(f"`{key}` has no effect, because the design '{name}' has its own stimuli.")
    dataset = on_one_scale(read_design(name, study, items), notes)
    advice = 'Here, that is fitkit.design(..., accept=["{check}"]).'
    texts, _ = settled(notes, known_checks(accept), (), advice)
    return replace(dataset, files=_files_read([stimuli], None, study, Path()), notes=_logged(texts))


def load_rows(source: Source) -> tuple[Dataset, Saved]:
    """For `predict`: what was shown, and the rows as they came, each with its row of the sequences."""
    if not isinstance(source, Dataset):
        return _read_rows(Request(source))
    if source.request is None:
        raise InputError(NEEDS_TRIALS)
    accepted = source.study.data.accept
    with quietly(), standing_in(source.request.frames):  # its warnings were given when it was loaded
        if loaded(source.request, accepted).digest != source.digest:
            raise InputError(f"The table of {source.name} has changed since it was loaded. Load it again.")
        return _read_rows(source.request, accepted)


def _read_rows(request: Request, accept: Sequence[str] = ()) -> tuple[Dataset, Saved]:
    notes: Notes = []
    name, table, study, folder = request.open(notes)
    study = _accepting(study, (*study.data.accept, *accept))
    table = None if table is None else prepared(table, study, folder)
    if table is None or kind_of(table, study) != "trials":
        raise InputError(NEEDS_TRIALS)
    with_subject = table
    if not table.role("subject", study.columns):
        with_subject = table.with_columns({"subject": np.ones(len(table), int)})
    # Predictions go trial by trial, so blocks and the criterion must not get in their way.
    one_block = study.data.model_copy(update={"block_size": 10**9})
    unblocked = study.model_copy(update={"data": one_block, "criterion": None})
    dataset, _, order = read_sequences(name, with_subject, unblocked, folder)
    dataset = with_prototypes(on_one_scale(dataset, notes), folder, notes)
    if dataset.scale_note and not dataset.pictures:  # the values may be meant for another scale
        notes.append(
            f"{dataset.scale_note} To keep the coordinates as they are, set [stimuli] rescale = false. To "
            "use the scale of a fit to other stimuli, give it as [stimuli] ranges."
        )
    frame = request.source if isinstance(request.source, pd.DataFrame) else request.frames.get(table.files[0])
    saved = as_saved(table, study, frame)
    texts, failed_checks = settled(notes, study.data.accept, _excused(dataset), _where_settings_go(request))
    replace(dataset, failed_checks=failed_checks).check_for_learning()
    dataset = replace(
        dataset,
        files=_files_read([request.source, request.study_file], table, study, folder),
        notes=_logged(texts),
    )
    return dataset, saved._replace(trial=np.append(np.argsort(order), -1)[saved.trial])


def _logged(notes: list[str]) -> tuple[str, ...]:
    """Log the distinct notes as warnings, and return them."""
    distinct = tuple(dict.fromkeys(notes))
    for note in distinct[:20]:
        log.warning(note)
    if len(distinct) > 20:
        log.warning(
            f"There are {len(distinct) - 20:,} more such notes; `fitkit summarize --json` lists them all."
        )
    return distinct
