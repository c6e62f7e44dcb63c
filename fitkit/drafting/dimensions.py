"""Which columns describe the stimulus.

Anything that varies from trial to trial could. Columns that follow from the answer are ruled out, and so
are those that only name or rescale the others. What is left is taken without a question only if it is one
set of like columns.
"""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.data.cells import words
from fitkit.data.checks.answered import repeats
from fitkit.data.trials.codes import split_codes, without_file_names
from fitkit.data.trials.stimuli import conventional_dimensions
from fitkit.drafting.draft import Question
from fitkit.drafting.names import FEATURES, MEASURED, PLACES, hint, is_dimension, mentions, named
from fitkit.drafting.reading import Reading
from fitkit.drafting.values import MANY, Column, Values


class Stimuli(NamedTuple):
    dimensions: list[str]
    name: str = ""  # a column that names or codes the stimulus
    sure: bool = True

    @property
    def columns(self) -> list[str]:
        return self.dimensions or ([self.name] if self.name else [])


def find_stimuli(values: Values, free: Sequence[str], category: str, response: str) -> Stimuli:
    """`values` has only rows with an answer."""
    conventional = [x for x in free if is_dimension(x) and x.casefold().startswith("dim")]
    if any(values[x].rate for x in conventional):
        return Stimuli(conventional)
    pool = [x for x in free if values[x].filled.mean() > 0.9 and _could_describe(values[x])]
    answers = [x for x in (category, response) if x]
    pool = [x for x in pool if _is_feature(x) or not _holds_answers(values, x, pool, answers)]
    if category and response:
        pool = [x for x in pool if not _is_outcome(values, x, [category], response)]
        pool = [x for x in pool if not _is_outcome(values, x, [category, *set(pool) - {x}], response)]
    names = [x for x in named(free, "stimulus") if values[x].rate]
    names += [x for x in pool if x not in names and _names_stimuli(values, x, pool)]
    pool = [x for x in pool if x not in names]
    pool = [x for i, x in enumerate(pool) if not any(_rescales(values[x], values[y]) for y in pool[:i])]
    if not pool or (names and _is_code(values[names[0]].values) and not values.settles(pool, names[0])):
        return Stimuli([], names[0] if names else "", sure=False)

    kinds = [_kind(values[x]) for x in pool]
    commonest = max(kinds, key=kinds.count)
    chosen = [x for x, kind in zip(pool, kinds, strict=True) if kind == commonest or _is_feature(x)]
    explained = all(values.settles(chosen, x) for x in [*pool, *names[:1]] if x not in chosen)
    by_name = all(map(_is_feature, chosen))
    by_values = _are_alike(values, chosen) and bool(category) and values.follows(category, chosen) > 0.75
    sure = explained and (by_name or by_values) and not _has_a_spare(values, chosen, category)
    return Stimuli(chosen, names[0] if names else "", sure)


def _is_feature(header: str) -> bool:
    return is_dimension(header) or bool(
        re.fullmatch(rf"(stim |stimulus )?({FEATURES})( \w| \d+)?", " ".join(words(header)))
    )


def _could_describe(column: Column) -> bool:
    """Response times are known by their names, or by being positive with a long tail of slow ones."""
    header = column.header
    if not column.rate or mentions(header, MEASURED):
        return False
    # In a table that is sorted by stimulus, a dimension rises too, though not one by one.
    is_sorted = (
        column.counts and not column.counts_by_one and len(column.values) <= MANY and column.rate > 0.2
    )
    if not (column.varies or is_sorted or _is_feature(header)):
        return False
    if any(hint(header, role) >= 1 for role in ("category", "response", "correct")):
        return False
    if _is_feature(header) or not column.numeric or len(column.values) <= MANY:
        return True
    low, middle, high = np.nanquantile(column.numbers, [0.05, 0.5, 0.95])
    return not (low >= 0 and high - middle > 1.6 * (middle - low))


def _holds_answers(values: Values, header: str, pool: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether it has an answer's labels, unlike most of the other columns."""
    labels = [x for x in pool if len(values[x].values) <= MANY]
    alike = [x for x in labels if any(values[x].vocabulary == values[y].vocabulary for y in answers)]
    return header in alike and len(alike) <= len(pool) / 2


def _is_outcome(values: Values, header: str, given: Sequence[str], response: str) -> bool:
    """Whether, other things being equal, it changes only when the response does."""
    now, before = repeats(values.group(given))
    changed, other_response = (values[x].codes[now] != values[x].codes[before] for x in (header, response))
    return bool(changed.sum() >= 5 and other_response[changed].mean() > 0.98)


def _names_stimuli(values: Values, header: str, pool: Sequence[str]) -> bool:
    """Whether it holds ids or codes, which settle the other columns or stand in for them."""
    column = values[header]
    if len(column.values) <= 3 or _is_feature(header):
        return False
    if not column.numeric and len(column.values) > MANY:
        return True
    if not all(values.settles([header], x) for x in pool):
        return False
    if not column.numeric or _is_code(column.values):
        return True
    return bool(np.nanmax(column.numbers) - np.nanmin(column.numbers) + 1 == len(column.values))


def _is_code(labels: Sequence[str]) -> bool:
    """Ids such as 1 to 16 use many digits, where a code has the same few values in each place."""
    codes = split_codes(without_file_names(labels))
    if len(set(map(len, codes))) > 1 or len(codes[0]) < 2:
        return False
    alphabets = {frozenset(place) for place in zip(*codes, strict=True)}
    return len(alphabets) == 1 and 1 < len(alphabets.pop()) <= 4


def _rescales(a: Column, b: Column) -> bool:
    """Whether two measurements put the stimuli in the same order, or in the opposite one."""
    if not (a.numeric and b.numeric and len(a.values) == len(b.values) > 2):
        return False
    if is_dimension(a.header) and is_dimension(b.header):
        return False
    return bool(
        abs(pd.DataFrame({"a": a.numbers, "b": b.numbers}).corr("spearman").to_numpy()[0, 1]) > 0.9999
    )


def _kind(column: Column) -> object:
    if not column.numeric:
        return len(column.values)
    return column.vocabulary if len(column.values) <= 4 else "measurement"


def _are_alike(values: Values, headers: Sequence[str]) -> bool:
    """Whether they have the same kind of values and, if they are measurements, much the same spread."""
    kinds = {_kind(values[x]) for x in headers}
    if len(kinds) > 1 or any(mentions(x, PLACES) for x in headers):
        return False
    if kinds != {"measurement"}:
        return True
    spreads = [np.nanstd(values[x].numbers) for x in headers]
    return bool(max(spreads) < 3 * min(spreads))


def _has_a_spare(values: Values, headers: Sequence[str], category: str) -> bool:
    """Whether one of them may only repeat another, the category, or a weighted sum of the others."""
    if all(map(is_dimension, headers)):
        return False
    labels = [x for x in headers if _kind(values[x]) != "measurement"]
    if any(values.are_twins(a, b) for a, b in combinations(labels, 2)):
        return True
    for twin in (x for x in labels if category and values.are_twins(x, category)):
        if values.follows(category, [x for x in headers if x != twin]) > 0.995:
            return True
    measurements = pd.DataFrame({x: values[x].numbers for x in headers if x not in labels})
    correlations = measurements.corr().fillna(0).to_numpy()
    return len(correlations) > 1 and bool(np.linalg.eigvalsh(correlations)[0] < 1e-3)


def shown_stimuli(reading: Reading) -> Stimuli:
    """What the rows with both a category and an answer say of the stimuli."""
    values, roles = reading.values.sample, reading.roles
    rows = values.answered(roles["category"], roles["response"] or roles["correct"])
    if not rows.any():  # as where people only watched in training
        rows = values.answered(roles["category"], "")
    free = [*reading.free(), *filter(None, [roles.get("stimulus")])]
    found = find_stimuli(values.on(rows), free, roles["category"], roles["response"])
    return found._replace(name=roles.get("stimulus", found.name))


def choose_stimuli(reading: Reading) -> None:
    values, draft = reading.values, reading.draft
    names, key, sure = shown_stimuli(reading)
    # While an answer's column is unsure, the models must not be given it as a dimension.
    undecided = [x for x in ("category", "response") if f"columns.{x}" in draft.questions]
    sure = sure and not any(x.header in names for role in undecided for x in reading.ranked[role])
    if not sure and (names or not key):
        others = [x for x in reading.free() if values[x].rate and not values[x].counts]
        text = "Which columns describe the stimulus?"
        names = draft.ask(Question("stimuli.dimensions", text, names, values.choices([*names, *others])))
    if names and (names != [key] or values[key].numeric):
        by_name = all(map(is_dimension, names))
        draft.set(
            "stimuli.dimensions", names, "" if by_name else "they vary, and are not responses", sure=by_name
        )
    elif key:
        _describe_named_stimuli(reading, key)
    for column in (values[x] for x in names):
        if 2 < len(column.values) <= 6 and np.all(column.numbers % 1 == 0):
            advice = "If its numbers are only labels, list it under [stimuli] nominal."
            draft.remarks.append(f"{column.header} is read as numeric. {advice}")


def _describe_named_stimuli(reading: Reading, key: str) -> None:
    column, draft = reading.values[key], reading.draft
    reading.assign("stimulus", key, "it tells the stimuli apart")
    if _is_code(column.values):
        places = len(split_codes(without_file_names(column.values))[0])
        stem = "place" if conventional_dimensions(reading.sources.main.table) else "dim"
        names = [f"{stem}{i + 1}" for i in range(places)]
        draft.set("stimuli.dimensions", names, f"one for each place in the code {key}", sure=False)
        return
    text = f"Which table has a row for each {column.described()}, with its features as dim1, dim2, ...?"
    if column.numeric:
        text += f" If {key} is itself the one dimension, name it under [stimuli] dimensions instead."
    draft.set("stimuli.table", draft.ask(Question("stimuli.table", text, "stimuli.csv")))
