"""From a table's rows to coded stimuli."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.data.cells import as_text, fold, parse_numbers
from fitkit.data.checks.lookalikes import check_lookalikes
from fitkit.data.dataset import Dimension
from fitkit.data.limits import LIMITS, check_limit
from fitkit.data.pictures import PICTURE, pictures_in, with_pictures
from fitkit.data.study import Stimuli, Study
from fitkit.data.tables.joins import joined
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_file
from fitkit.data.trials.codes import decoded
from fitkit.data.trials.slots import check_slots, with_cues
from fitkit.embedding import MANY_DIMENSIONS
from fitkit.errors import InputError, listed, unknown

PRESENT, ABSENT = ("1", "present", "yes", "true", "x", "+"), ("0", "absent", "no", "false", "", "-")
# The keys of [stimuli] that name dimensions, and the kind of dimension that each implies.
KINDS = {"nominal": "nominal", "numeric": "numeric", "ranges": "numeric", "cues": "cues"}


def conventional_dimensions(table: Table) -> list[str]:
    return natsorted(key for key in table.headers if re.fullmatch(r"dim\d+", key))


def with_stimulus_table(table: Table, study: Study, folder: Path) -> tuple[Table, Sequence[str]]:
    """With it come the dimensions that are named, or else any embedding that the stimulus table holds."""
    if not study.stimuli.table:
        return table, study.stimuli.dimensions
    lookup = read_file(study.stimuli.table, folder, study.data, table.notes)
    key = table.required("stimulus", study.columns)
    lookup = lookup.with_columns({key: lookup.cells(stimulus_header(lookup, key))})
    is_named = (
        study.columns.numbered or study.stimuli.slots or any(map(conventional_dimensions, (table, lookup)))
    )
    names = study.stimuli.dimensions or ([] if is_named else _coordinates_in(lookup, key))
    own = [x for x in names or conventional_dimensions(lookup) if x in lookup]
    if len(own) > LIMITS["dimensions"]:  # which would be far too many to copy onto every trial
        lookup = with_pictures(lookup, own, key, str((folder / study.stimuli.table).resolve()))
    roles = (table.role(role, study.columns) for role in ("condition", "subject"))
    return joined(table, lookup, [key, *(header for header in roles if header and header in lookup)]), names


def _coordinates_in(lookup: Table, key: str) -> list[str]:
    """Its many columns whose names differ only by a number, such as x1 and x2. Any other may be a rating."""
    by_stem: dict[str, list[str]] = {}
    for header in (lookup.headers[x] for x in lookup.columns if x != lookup.key(key)):
        if numbered := re.fullmatch(r"(.*?)\d+", header):
            by_stem.setdefault(numbered[1], []).append(header)
    many = [names for names in by_stem.values() if len(names) > MANY_DIMENSIONS]
    return many[0] if len(many) == 1 else []


def stimulus_header(lookup: Table, key: str) -> str:
    """The column that names the stimuli in a table of them: as in the trials, `stimulus`, or the first."""
    return next(header for header in (key, "stimulus", *lookup.headers.values()) if header in lookup)


def with_dimensions(table: Table, study: Study, folder: Path) -> tuple[Table, Sequence[str], Stimuli]:
    """The table with a column for each dimension, their names, and what is declared of them.

    They are looked up, decoded or taken from slots if need be.
    """
    table, names = with_stimulus_table(table, study, folder)
    # The stimulus table may hold the columns that [columns] calls dim1, dim2, ..., so this comes second.
    renamed = {key: table.cells(header) for key, header in study.columns.numbered.items() if header}
    table = table.without(study.columns.numbered).with_columns(renamed)
    names = names or conventional_dimensions(table)
    if len(names) > LIMITS["dimensions"] and not pictures_in(table):
        table = with_pictures(table, names, table.role("stimulus", study.columns))
    if pictures_in(table):
        return table, [PICTURE], Stimuli(nominal=(PICTURE,))
    if study.stimuli.slots:
        table, cues = with_cues(table, study)
        others = [x for x in names if fold(x) not in map(fold, study.stimuli.slots)]
        declared = study.stimuli.model_copy(update={"cues": (*study.stimuli.cues, *cues)})
        return table, [*cues, *others], declared
    code = table.role("stimulus", study.columns)
    if code and not study.stimuli.table and not any(name in table for name in names):
        return *decoded(table, code, names), study.stimuli
    if study.columns.stimulus and names and not study.stimuli.table:
        table.notes.append(
            f"[columns] stimulus has no effect, because the columns {listed(names)} give the dimensions. To "
            f'read {code} in their place, ignore each of them, as with [columns] dim1 = "".'
        )
    if not names:
        advice = "Name the stimulus dimensions in a study file ([stimuli] dimensions)"
        if not (table.role("category", study.columns) or table.role("response", study.columns)):
            advice += ". Accuracy alone needs a design that lists the stimuli ([design] file)"
        raise table.lacking("columns dim1, dim2, ...", advice)
    check_slots(table, study, names)
    return table, names, study.stimuli


def own_dimensions(
    table: Table, names: Sequence[str], declared: Stimuli, condition: Array
) -> tuple[Table, Array | None]:
    """A dimension that is blank throughout a condition is one that its stimuli lack.

    Returns the table with some other row's value there, and (conditions, dimensions) marks if there are any.
    """
    firsts = table.take(np.unique(condition, return_index=True)[1])
    lacking = np.zeros((len(firsts), len(names)), bool)
    for d, name in enumerate(names):
        if name not in declared.cues_among(names) and "" in firsts.labels(name).names:
            blank = table.labels(name).among([""])
            lacking[:, d] = (np.bincount(condition, ~blank) == 0) & ~blank.all()
            cells = table.cells(name).copy()
            cells[lacking[condition, d]] = cells[blank.argmin()]
            table = table.with_columns({name: cells})
    table.refuse(
        (lacking.sum(axis=1) == len(names))[condition],
        "this condition's stimuli have no value on any dimension.",
    )
    return table, lacking if lacking.any() else None


def read_stimuli(
    table: Table, names: Sequence[str], declared: Stimuli
) -> tuple[tuple[Dimension, ...], Array, Array]:
    """The dimensions, the distinct stimuli in order of first appearance, and each row's stimulus."""
    check_limit("dimensions", len(names), table.name, "Reduce them first.")
    folded = [fold(name) for name in names]
    if len(set(folded)) < len(names):
        raise InputError(f"[stimuli] dimensions names a column twice: {listed(names)}.")
    kinds: dict[str, str] = {}
    for key, kind in KINDS.items():
        for name in getattr(declared, key):
            if fold(name) not in folded:
                raise InputError(f"[stimuli] {key}: {unknown('dimension', name, names)}")
            if kinds.setdefault(fold(name), kind) != kind:
                raise InputError(
                    f"[stimuli] lists {name} as both {kinds[fold(name)]} and {kind}. Choose one."
                )
    dimensions, columns = zip(*(_dimension(table, x, kinds.get(fold(x))) for x in names), strict=True)
    values = pd.DataFrame(np.column_stack(columns))
    index = values.groupby(list(values), sort=False).ngroup().to_numpy()
    check_limit("distinct stimuli", index.max() + 1, table.name, "Round their values.")
    return dimensions, values.to_numpy()[np.unique(index, return_index=True)[1]], index


def _dimension(table: Table, name: str, kind: str | None) -> tuple[Dimension, Array]:
    """A dimension and each row's value on it. `kind` is its key under [stimuli], if it has one."""
    if pictures := pictures_in(table):
        return Dimension(name, pictures), table.labels(name).index_in(list(pictures)).astype(float)
    if kind == "cues":
        present, absent = (table.labels(name).among(marks) for marks in (PRESENT, ABSENT))
        table.refuse(~present & ~absent, "but a cue must be 1 where it is present, and 0 where absent.", name)
        return Dimension(name, ("0", "1")), present.astype(float)
    numbers = np.full(len(table), np.nan) if kind == "nominal" else table.try_numbers(name)
    if kind == "numeric":
        table.refuse(np.isnan(numbers), "but [stimuli] numeric calls for a number.", name)
        return Dimension(name), numbers
    if not np.isnan(numbers).all():
        advice = (
            f'Correct it, drop such rows, or declare the dimension nominal: [stimuli] nominal = "{name}".'
        )
        if np.isnan(numbers).mean() >= 0.4:
            advice += ' If a trial has several rows, join them by its number: [data] combine = "trial".'
        table.refuse(np.isnan(numbers), f"where other rows have a number. {advice}", name)
        distinct, codes = np.unique(numbers, return_inverse=True)
        if len(distinct) > 2:
            return Dimension(name), numbers
        return Dimension(name, tuple(map(as_text, distinct))), codes.astype(float)
    labels = table.filled(name).sorted()
    check_lookalikes(table, name, labels)
    return Dimension(name, tuple(labels.names)), labels.codes.astype(float)


def check_two_valued(table: Table, dimensions: Sequence[Dimension], declared: Stimuli) -> None:
    """Two numbers are read as labels, 1 apart. That distorts a measurement if others are not rescaled."""
    if declared.rescale:
        return
    steps = {
        name: float(np.ptp(parse_numbers(levels, ".")))
        for name, levels in dimensions
        if len(levels) == 2 and fold(name) not in map(fold, declared.nominal)
    }
    steps = {name: round(step, 9) for name, step in steps.items() if np.isfinite(step)}
    uneven_fractions = len(set(steps.values())) > 1 and any(step % 1 for step in steps.values())
    changed = [name for name, step in steps.items() if step != 1]
    if changed and (uneven_fractions or not all(levels for _, levels in dimensions)):
        table.flag(
            "two-valued-measurement",
            f"{listed(changed)} has only two values, so it is read as nominal, and its step of "
            f"{steps[changed[0]]:g} counts as 1. If it is a measurement, list it under [stimuli] numeric; "
            "otherwise, under [stimuli] nominal.",
        )
