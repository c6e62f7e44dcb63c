"""From a table's rows to coded stimuli and their categories."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, as_text, fold, plain
from fitkit.data.dataset import Dimension
from fitkit.data.limits import check_limit
from fitkit.data.study import Study
from fitkit.data.table import Labels, Table, read_file
from fitkit.errors import InputError, listed, unknown


def conventional_dimensions(table: Table) -> list[str]:
    return natsorted(key for key in table.headers if re.fullmatch(r"dim\d+", key))


def with_dimensions(table: Table, study: Study, folder: Path) -> tuple[Table, Sequence[str]]:
    """The table with a column for each dimension, looked up or decoded if need be, and their names."""
    names: Sequence[str] = study.stimuli.dimensions
    if study.stimuli.table:
        lookup = read_file(study.stimuli.table, folder, study.data, table.notes)
        key = table.required("stimulus", study.columns)
        if key not in lookup:  # then it is the conventional name, or else the first column
            own = "stimulus" if "stimulus" in lookup else next(iter(lookup.headers))
            lookup = lookup.with_columns({key: lookup.cells(own)})
        shared = [
            h for role in ("condition", "subject") if (h := table.role(role, study.columns)) and h in lookup
        ]
        table = table.joined(lookup, [key, *shared])
    names = names or conventional_dimensions(table)
    code = table.role("stimulus", study.columns)
    if code and not study.stimuli.table and not any(name in table for name in names):
        return _decoded(table, code, names)
    if not names:
        raise InputError(
            f"{table.name} has no columns dim1, dim2, ...; its columns are "
            f"{listed(table.headers.values(), 30)}. Name the stimulus dimensions in a study file ([stimuli] "
            "dimensions), which `fitkit init` will draft."
        )
    return table, names


def split_codes(codes: Sequence[str]) -> list[list[str]]:
    """'011' and '0-1-1' as three values each, with any leading zeros back that a spreadsheet removed."""
    if all(code.isdigit() and (code == "0" or code[0] != "0") for code in codes):
        width = max(map(len, codes))
        return [list(code.zfill(width)) for code in codes]
    separated = all(re.search(r"\w[-_ ,|]+\w", code) for code in codes)
    return [re.split(r"[-_ ,|]+", code) if separated else list(code) for code in codes]


def _decoded(table: Table, header: str, names: Sequence[str]) -> tuple[Table, Sequence[str]]:
    codes = table.filled(header)
    values = split_codes(codes.names)
    names = names or [f"dim{i + 1}" for i in range(len(values[0]))]
    advice = "If these are ids or image names, join them to their features: [stimuli] table."
    uneven = np.array(
        [len(value) != len(names) or "." in code for value, code in zip(values, codes.names, strict=True)]
    )
    table.refuse(uneven[codes.codes], f"which is not a code for {len(names)} dimensions. {advice}", header)
    last = max(range(len(values)), key=lambda i: -len(codes.names[i]))
    example = ", ".join(f"{name} = {value}" for name, value in zip(names, values[last], strict=True))
    table.notes.append(
        f"{table.name}: {header} is read as a code, so '{codes.names[last]}' is {example}. {advice}"
    )
    columns = np.array(values, dtype=object)[codes.codes].T
    return table.with_columns(dict(zip(names, columns, strict=True))), names


def read_stimuli(
    table: Table, names: Sequence[str], nominal: Sequence[str]
) -> tuple[tuple[Dimension, ...], Array, Array]:
    """The dimensions, the distinct stimuli in order of first appearance, and each row's stimulus."""
    check_limit("dimensions", len(names), table.name, "Reduce them first.")
    folded = [fold(name) for name in names]
    if len(set(folded)) < len(names):
        raise InputError(f"[stimuli] dimensions names a column twice: {listed(names)}.")
    for name in nominal:
        if fold(name) not in folded:
            raise InputError(f"[stimuli] nominal: {unknown('dimension', name, names)}")
    dimensions, columns = zip(
        *(_dimension(table, x, fold(x) in map(fold, nominal)) for x in names), strict=True
    )
    values = pd.DataFrame(np.column_stack(columns))
    index = values.groupby(list(values), sort=False).ngroup().to_numpy()
    check_limit("distinct stimuli", index.max() + 1, table.name, "Round their values.")
    return dimensions, values.to_numpy()[np.unique(index, return_index=True)[1]], index


def _dimension(table: Table, name: str, nominal: bool) -> tuple[Dimension, Array]:
    numbers = np.full(len(table), np.nan) if nominal else table.try_numbers(name)
    if not np.isnan(numbers).all():
        advice = (
            f'Correct it, drop such rows, or declare the dimension nominal: [stimuli] nominal = "{name}".'
        )
        table.refuse(np.isnan(numbers), f"where other rows have a number. {advice}", name)
        distinct, codes = np.unique(numbers, return_inverse=True)
        if len(distinct) > 2:
            return Dimension(name), numbers
        return Dimension(name, tuple(map(as_text, distinct))), codes.astype(float)
    labels = table.filled(name).sorted()
    note_lookalikes(table, name, labels.names)
    return Dimension(name, tuple(labels.names)), labels.codes.astype(float)


def note_lookalikes(table: Table, header: str, names: Sequence[str]) -> None:
    alike = pd.Series([plain(name) for name in names], dtype=object).duplicated(keep=False)
    if alike.any():
        shown = listed(f"'{name}'" for name, twin in zip(names, alike, strict=True) if twin)
        table.notes.append(
            f"{table.name}: {header} has {shown}, which count as different. If they are not, retype them."
        )


def read_categories(table: Table, study: Study) -> tuple[Labels, Array]:
    """Each row's category, with -1 for none, and whether the row is a test trial."""
    header = table.required("category", study.columns)
    labels = table.labels(header)
    check_limit("categories", len(labels.names), f"{table.name}, column {header}")
    test = np.any([np.zeros(len(table), bool), *table.matching(study.data.test)], axis=0)
    if feedback := table.role("feedback", study.columns):
        given = table.yes_or_no(feedback)
        correct = 'Say 1 or 0 for whether feedback was given, or ignore the column: [columns] feedback = "".'
        if (
            not study.columns.feedback
            and table.labels(feedback).among(["correct", "incorrect", "wrong"]).any()
        ):
            table.refuse(
                np.ones(len(table), bool), f"which looks like the feedback's content. {correct}", feedback
            )
        table.refuse(np.isnan(given), f"{feedback} is blank. {correct}")
        if not given.all():
            table.note(given == 0, f"{feedback} says that there was none, so these are test trials")
        test |= given == 0
    # A label such as NA is a category like any other, unless only test trials have it.
    marks = {name for name in labels.names if name.casefold() in MISSING}
    taught = {labels.names[code] for code in np.unique(labels.codes[~test])}
    blank = labels.among(["", *study.data.missing, *(marks - taught)])
    if (blank & ~test).any():
        table.note(blank & ~test, f"no {header}, so these are test trials, without feedback")
    found = Labels.of(labels.text()[~blank])
    if len(found.names) < 2 or (test | blank).all():
        raise InputError(
            f"{table.name}: {header} must give at least two categories, on trials with feedback."
        )
    if (doubtful := marks & set(found.names)) and len(found.names) > 2:
        advice = "If it marks test trials, list it under [data] missing."
        table.notes.append(f"{table.name}: '{listed(sorted(doubtful))}' is read as a category. {advice}")
    note_lookalikes(table, header, found.names)
    codes = np.full(len(table), -1)
    codes[~blank] = found.codes
    return Labels(codes, found.names), test | blank
