"""From any source to a Dataset."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from fitkit.data.account import account_of
from fitkit.data.aggregates.counts import read_counts
from fitkit.data.aggregates.read import read_figures
from fitkit.data.catalogue import DESIGNS, FIGURES, TRIALS
from fitkit.data.checks.criterion import undeclared_criterion
from fitkit.data.checks.unused import unused_settings
from fitkit.data.dataset import Dataset
from fitkit.data.design.plans import items_in, read_design, read_items
from fitkit.data.doubts import CHECKS, OF_BEHAVIOUR, Notes, known_checks, settled
from fitkit.data.inputs import input_files
from fitkit.data.limits import check_limit
from fitkit.data.prototypes import with_prototypes
from fitkit.data.published import published_trials
from fitkit.data.scale import on_one_scale
from fitkit.data.study import Data, Plan, Sample, Stimuli, Study
from fitkit.data.study_file import read_study
from fitkit.data.tables.as_saved import Saved, as_saved
from fitkit.data.tables.formats import numbered
from fitkit.data.tables.preparing import kind_of, prepared
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_table
from fitkit.data.trials.read import read_sequences, read_trials
from fitkit.errors import InputError, unknown

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Dataset

STUDY_ATTRIBUTE = "fitkit_study"  # where a simulated DataFrame keeps its study
NEEDLESS_STUDY = "{} has no effect, because {} comes with a study file of its own."

log = logging.getLogger("fitkit")


def load(
    source: Source, *, study: str | os.PathLike[str] | None = None, accept: Sequence[str] = ()
) -> Dataset:
    """Read a bundled name, a study file, a table with the conventional columns, or a DataFrame.

    `study` names a study file that says how to read a table or DataFrame, in place of its own files.
    `accept` names checks to overrule, as `[data] accept` does in a study file.
    """
    return loaded(source, study, accept)


def loaded(
    source: Source,
    study: str | os.PathLike[str] | None = None,
    accept: Sequence[str] = (),
    harmless: Sequence[str] = (),
) -> Dataset:
    """`harmless` names the checks that only warn, because the caller's answer does not depend on them."""
    if isinstance(source, Dataset):
        if study:
            log.warning(NEEDLESS_STUDY.format(study, source.name))
        return source
    notes: Notes = []
    name, table, rules, folder = _open(source, study, notes)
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
    origin = None if isinstance(source, pd.DataFrame) or study else os.fspath(source)
    files = _files_read([source, study], table, rules, folder)
    excused = (*harmless, *_excused(dataset))
    texts, doubts = settled(notes, accepted, excused, "" if study else _where_settings_go(source))
    return replace(dataset, origin=origin, files=files, notes=_logged(texts), doubts=doubts)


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


def _where_settings_go(source: Source) -> str:
    """For a refusal that names a setting, if the source came without a study file."""
    if isinstance(source, pd.DataFrame):
        return (
            'For a DataFrame, settings go in a study file, as in fitkit.load(frame, study="study.toml"). Or '
            'go on without one: fitkit.load(frame, accept=["{check}"]).'
        )
    if isinstance(source, Dataset) or not Path(source).is_file() or Path(source).suffix.lower() == ".toml":
        return ""
    return (
        f'Settings go in a study file, such as study.toml with [data] files = "{Path(source).as_posix()}", '
        "which you then give in place of the table."
    )


def design(
    stimuli: str | os.PathLike[str] | pd.DataFrame,
    blocks: int | None = None,
    *,
    nominal: Sequence[str] = (),
    cues: Sequence[str] = (),
    rescale: bool = True,
    accept: Sequence[str] = (),
) -> Dataset:
    """An experiment without data, in which each block is one shuffled pass through the stimuli.

    stimuli: a design's name, or a table with `dim1`, `dim2`, ..., `category` and a design's other columns.
    blocks: the length of training, unless the design gives it.
    cues: a table's dimensions that are present (1) or absent (0).
    nominal: a table's dimensions whose numbers are only labels.
    rescale: False keeps numeric coordinates as they are. Otherwise each dimension runs from 0 to 1.
    accept: the checks to overrule, by the names that their refusals give.
    """
    if blocks is not None and (not isinstance(blocks, int | np.integer) or blocks < 1):
        raise InputError(f"blocks must be a whole number from 1 up, not {blocks}.")
    notes: Notes = []
    study = Study(stimuli=Stimuli.model_validate({"nominal": nominal, "cues": cues, "rescale": rescale}))
    if isinstance(stimuli, pd.DataFrame):
        name, table = "design", _from_frame(stimuli, "The DataFrame", notes)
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
    notes: Notes = []
    needs_trials = InputError(
        "Predicting needs a table with a row for each trial, or a study file that names one."
    )
    if isinstance(source, Dataset):
        raise needs_trials
    name, table, study, folder = _open(source, None, notes)
    table = None if table is None else prepared(table, study, folder)
    if table is None or kind_of(table, study) != "trials":
        raise needs_trials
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
    saved = as_saved(table, study, source if isinstance(source, pd.DataFrame) else None)
    texts, doubts = settled(notes, study.data.accept, _excused(dataset), _where_settings_go(source))
    replace(dataset, doubts=doubts).check_for_learning()
    dataset = replace(dataset, files=_files_read([source], table, study, folder), notes=_logged(texts))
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


def _open(
    source: str | os.PathLike[str] | pd.DataFrame, study_file: str | os.PathLike[str] | None, notes: Notes
) -> tuple[str, Table | None, Study, Path]:
    """A source's name, its rows if it has any, its study, and the folder where the study's paths start."""
    study, folder = Study(), Path()
    if study_file:
        study, folder = read_study(Path(study_file)), Path(study_file).parent
    if isinstance(source, pd.DataFrame):
        if not study_file:
            study = Study.model_validate(source.attrs.get(STUDY_ATTRIBUTE, {}))
        return "data", _from_frame(source, "The DataFrame", notes), study, folder
    if isinstance(source, str) and source in TRIALS:
        if study_file:
            notes.append(NEEDLESS_STUDY.format(study_file, source))
        study = read_study(TRIALS[source])
        # The trials give their own design, sample and viewing precision.
        study = study.model_copy(
            update={"data": Data(), "design": None, "sample": Sample(), "viewing": Study().viewing}
        )
        return source, _from_frame(published_trials(source), source, notes), study, folder
    path = (FIGURES | DESIGNS).get(source, Path(source)) if isinstance(source, str) else Path(source)
    if (path / "study.toml").is_file():
        path /= "study.toml"
    if path.is_dir():
        raise InputError(f"{path} is a folder without a study.toml. `fitkit init {path}` will draft one.")
    if not path.exists():
        raise InputError(unknown("file or data set", str(source), [*FIGURES, *TRIALS, *DESIGNS]))
    if path.suffix.lower() != ".toml":
        table = read_table(study.data.model_copy(update={"files": (str(path),)}), Path(), notes)
        return path.stem, table, study, folder
    if study_file:
        notes.append(NEEDLESS_STUDY.format(study_file, source))
    study, folder = read_study(path), path.parent
    if not study.data.files and not study.design:
        raise InputError(f'{path} names no data. Add [data] files = "trials.csv".')
    name = folder.resolve().name if path.stem == "study" else path.stem
    if not study.data.files:
        return name, None, study, folder
    return name, read_table(study.data, folder, notes), study, folder


def _from_frame(frame: pd.DataFrame, name: str, notes: Notes) -> Table:
    check_limit("rows", len(frame), name, "Split the study.")
    return Table.of(numbered(frame), name, notes)
