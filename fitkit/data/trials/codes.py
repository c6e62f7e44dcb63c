"""Stimuli that are given as codes, such as 011, with a value for each dimension."""

import re
from collections.abc import Sequence

import numpy as np

from fitkit.data.tables.table import Table

MOST_LETTERS = 4  # that one feature usually takes; with more, the codes may be words


def split_codes(codes: Sequence[str]) -> list[list[str]]:
    """'011' and '0-1-1' as three values each, with any leading zeros back that a spreadsheet removed."""
    if all(code.isdigit() and (code == "0" or code[0] != "0") for code in codes):
        width = max(map(len, codes))
        return [list(code.zfill(width)) for code in codes]
    separated = all(re.search(r"\w[-_ ,|]+\w", code) for code in codes)
    return [re.split(r"[-_ ,|]+", code) if separated else list(code) for code in codes]


def _share_features(codes: Sequence[Sequence[str]]) -> bool:
    """Whether each place in the codes varies, and holds values that several stimuli share."""
    for place in zip(*codes, strict=False):
        values = set(place)
        letters = all(len(value) == 1 and value.isalpha() for value in values)
        if len(values) == 1 or (letters and len(values) > max(MOST_LETTERS, len(codes) / 2)):
            return False
    return True


def _look_like_ids(labels: Sequence[str]) -> bool:
    """Whether they only name or count the stimuli, as 1, 2, 3 or A1, A2, B1 or cat, dog, pig do."""
    if not _share_features(split_codes(labels)):
        return True
    if all(label.isdecimal() for label in labels):
        numbers = set(map(int, labels))
        return len(numbers) > 2 and max(numbers) - min(numbers) + 1 == len(numbers)
    return all(re.fullmatch(r"[^\W\d_]+[-_ ]?\d+", label) for label in labels)


def without_file_names(labels: Sequence[str]) -> list[str]:
    """'img/011.png' as '011'."""
    return [re.sub(r"^.*[/\\]|\.[A-Za-z]\w{1,3}$", "", label) for label in labels]


def decoded(table: Table, header: str, names: Sequence[str]) -> tuple[Table, Sequence[str]]:
    codes = table.filled(header)
    suspect = not names and _look_like_ids(codes.names)
    # A file's name is read as a code only if the study says how many dimensions it has.
    stems = without_file_names(codes.names) if names else codes.names
    values = split_codes(stems)
    names = names or [f"dim{i + 1}" for i in range(len(values[0]))]
    advice = "If these are ids or image names, join them to their features: [stimuli] table."
    uneven = np.array(
        [len(value) != len(names) or "." in code for value, code in zip(values, stems, strict=True)]
    )
    table.refuse(uneven[codes.codes], f"which is not a code for {len(names)} dimensions. {advice}", header)
    # The shortest code is the example, because it shows whether leading zeros were put back.
    shortest = min(range(len(values)), key=lambda i: len(codes.names[i]))
    example = ", ".join(f"{name} = {value}" for name, value in zip(names, values[shortest], strict=True))
    message = f"{header} is read as a code, so '{codes.names[shortest]}' is {example}. {advice}"
    if suspect:
        table.flag("ids-as-codes", f"{message} If they are codes, name their [stimuli] dimensions.")
    else:
        table.notes.append(f"{table.name}: {message}")
    columns = np.array(values, dtype=object)[codes.codes].T
    return table.with_columns(dict(zip(names, columns, strict=True))), names
