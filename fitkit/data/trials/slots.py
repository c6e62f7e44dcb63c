"""Stimuli that are given as lists of the cues that were present, such as A and B, in any order."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from natsort import natsorted

from fitkit.data.cells import MISSING, as_text, fold, parse_numbers
from fitkit.data.failed_checks import raise_now
from fitkit.data.study import Study
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, in_words

EMPTY = (*MISSING, "0", "-")  # what stands in a slot without a cue
FEWEST_CUES = 3  # two columns with two labels between them are just opposites


def with_cues(table: Table, study: Study) -> tuple[Table, list[str]]:
    """The table with a column for each cue that `[stimuli] slots` has, and their names."""
    empty, present = {*EMPTY, *map(str.casefold, study.data.missing)}, dict[str, np.ndarray]()
    for header in study.stimuli.slots:
        labels = table.labels(header)
        for code, cell in enumerate(labels.names):
            for cue in (x for x in re.split(r"\s*[,;+|]\s*", cell) if x.casefold() not in empty):
                present[cue] = present.get(cue, False) | (labels.codes == code)
    if not present:
        raise InputError(f"{table.name}: the columns under [stimuli] slots name no cue.")
    cues = natsorted(present)
    for a, b in combinations(cues, 2):
        if fold(a) == fold(b):
            raise InputError(f"{table.name}: the cues '{a}' and '{b}' are nearly the same. Retype one.")
    names = [f"cue {x}" for x in cues] if any(x in table or x.isdigit() for x in cues) else cues
    columns = {name: present[x].astype(int) for name, x in zip(names, cues, strict=True)}
    return table.with_columns(columns), names


def check_slots(table: Table, study: Study, names: Sequence[str]) -> None:
    """As dimensions, slots would make AB and BA two stimuli that share nothing."""
    declared = {*map(fold, (*study.stimuli.numeric, *study.stimuli.cues))}
    slots = [x for x in names if x in table and fold(x) not in declared]
    # Numbers on a grid can look the same, so they count only under a header that suggests it.
    slots = [x for x in slots if re.search("cue|slot", fold(x)) or _has_no_numbers(table, x)]
    labels = {x: table.labels(x) for x in slots}
    cues = {x: {y for y in labels[x].names if y.casefold() not in EMPTY} for x in slots}
    slots = [x for x in slots if any(cues[x] & cues[y] for y in slots if y != x)]
    if len(set().union(*(cues[x] for x in slots))) < FEWEST_CUES:
        return
    rows = set(zip(*(labels[x].text() for x in slots), strict=True))
    lists = [[x for x in row if x.casefold() not in EMPTY] for row in rows]
    sets = {frozenset(x) for x in lists}
    in_any_order = len(sets) < len(rows) or len(set(map(len, sets))) > 1
    if not in_any_order or any(len(set(x)) < len(x) for x in lists):
        return
    failed_check = table.flag(
        "cues-in-slots",
        f"{in_words(slots)} seem to list the cues that were present. As dimensions, the same cues in another "
        f"order would share nothing. For a dimension for each cue, name them as [stimuli] slots = {slots}, "
        "in place of dimensions.",
        mend={"stimuli.slots": slots},
    )
    raise_now(failed_check, study.data.accept)


def _has_no_numbers(table: Table, header: str) -> bool:
    """The first cell mostly settles it, which saves parsing a whole column of measurements."""
    first = parse_numbers([as_text(table.cells(header)[0])], table.decimal or ".")
    return bool(np.isnan(first).all() and np.isnan(table.try_numbers(header)).all())
