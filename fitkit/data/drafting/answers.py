"""Which columns hold the category, the response and the stimulus, judged by how they go together."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.data.drafting.names import DIMENSION, MEASURED, hint, mentions, named
from fitkit.data.drafting.values import MANY, Column, Values
from fitkit.data.expectations import constancy, is_accuracy, repeats
from fitkit.data.stimuli import conventional_dimensions
from fitkit.data.table import combinations

SAMPLE = 20_000  # rows are enough to judge by


class Reading(NamedTuple):
    """One way to read the table. Without a category or a response, `correct` stands in for it."""

    score: float
    category: str | None
    response: str | None
    correct: str | None
    dimensions: list[str]
    stimulus: str | None  # a column that names or codes the stimulus


def shares_labels(category: Column, response: Column) -> bool:
    return len({x.casefold() for x in category.values} & {x.casefold() for x in response.values}) > 1


def answered(values: Values, category: str | None, response: str | None) -> Array:
    """The rows that have both, as far as they are known. A button such as 'Continue' is no response."""
    rows = np.all(
        [np.ones(len(values.person), bool), *(values[x].filled for x in (category, response) if x)], axis=0
    )
    if category and response and shares_labels(values[category], values[response]):
        return np.asarray(rows & values[response].labels.among(values[category].values))
    return np.asarray(rows)


def readings(values: Values, free: Sequence[str]) -> list[Reading]:
    """The plausible readings, the best first. There is always one, though it may name nothing."""
    if (step := len(values.person) // SAMPLE + 1) > 1:
        values = values.on(values.person % step == 0)
    labels = [
        x
        for x in free
        if values[x].rate and 1 < len(values[x].values) <= 100 and not re.fullmatch(DIMENSION, x, re.I)
    ]
    labels = [
        x
        for x in labels
        if hint(x, "category") >= 1
        or hint(x, "response") >= 1
        or (x in values.varied() and len(values[x].values) <= MANY)
    ]
    correct = next((x for x in named(labels, "correct") if values[x].yes_or_no), None)
    rough = sorted(((_rough_score(values, *pair), pair) for pair in permutations(labels, 2)), reverse=True)
    found = [_judged(values, free, *pair, score, correct) for score, pair in rough[:10] if score > 0.5]
    if any(found):
        return sorted(filter(None, found), key=lambda reading: -reading.score)
    correct = correct or next((x for x in named(labels, "correct", 0.5) if values[x].yes_or_no), None)
    rest = [x for x in labels if x != correct]
    response = next(iter(named(rest, "response")), None)
    category = next(iter(named(rest, "category", 1 if response else 0.5)), None)
    rows = answered(values, category, response or correct)
    others = [x for x in free if x not in (category, response, correct)]
    return (
        [Reading(0, category, response, correct, *_stimuli(values.on(rows), others, category, None))]
        if rows.any()
        else [Reading(0, None, None, None, [], None)]
    )


def _rough_score(values: Values, category: str, response: str) -> float:
    """People's responses use the categories' labels, and come to agree with them, though never wholly."""
    taught, given, rows = values[category], values[response], answered(values, category, response)
    if rows.sum() < max(4, 0.2 * min(taught.filled.sum(), given.filled.sum())):
        return 0
    score = 2 * (hint(category, "category") + hint(response, "response"))
    score -= 2 * (
        max(hint(response, "category"), hint(response, "correct")) > max(hint(response, "response"), 0.5)
    )
    now, before = repeats(combinations(values.person, taught.codes)[rows])
    agreement = float(np.nan_to_num(constancy(given.codes[rows], (now, before))))
    if agreement > 0.995 and not hint(response, "response"):  # a copy of the category, or a dimension
        return 0
    if shares_labels(taught, given):
        right = (given.labels.index_in(taught.labels.names) == taught.codes)[rows]
        person, chance = values.person[rows], 1 / len(taught.values)
        late = np.arange(len(right)) >= (np.bincount(person).cumsum() - np.bincount(person) / 2)[person]
        agreement = max(agreement, (right.mean() - chance) / (1 - chance))
        score += 1 + 3 * (right[late].mean() - right[~late].mean() if late.any() else 0)
    elif not hint(response, "response") and (
        agreement < 0.1 or not 0 <= len(given.values) - len(taught.values) <= 2
    ):
        return 0
    return float(score + (2 * agreement if agreement < 0.995 else -1))


def _judged(
    everything: Values, free: Sequence[str], category: str, response: str, score: float, correct: str | None
) -> Reading | None:
    """The category follows the stimulus better than the response does, and accuracy follows from both."""
    values = everything.on(answered(everything, category, response))
    taught, given, pair = values[category], values[response], [category, response]
    others = [x for x in free if x not in pair and values[x].rate]
    outcomes = [
        x
        for x in others
        if values.settles(pair, x)
        and not values.settles([category], x)
        and not re.fullmatch(DIMENSION, x, re.I)
    ]
    marks = [x for x in outcomes if values[x].yes_or_no and not values.settles([response], x)]
    marks = named(marks, "correct", 0.5) + [x for x in marks if values[x].yes.mean() > 0.55]
    dimensions, stimulus = _stimuli(
        values, [x for x in free if x not in (*pair, *outcomes)], category, response
    )
    shown = dimensions or ([stimulus] if stimulus else [])
    follows = values.follows(category, shown) if shown else 0
    vouched = correct in (None, *marks, *pair)
    if not hint(category, "category") and not (
        vouched and (follows > 0.6 or (shares_labels(taught, given) and not correct))
    ):
        return None
    if not hint(response, "response") and (not vouched or response == correct):
        return None
    wrong = (given.labels.index_in(taught.labels.names) != taught.codes).astype(int)
    if (
        shown
        and is_accuracy(taught.codes, wrong, values.pairs(shown))
        and taught.yes_or_no
        and shares_labels(taught, given)
    ):
        return None
    score += 1.5 * (follows - (values.follows(response, shown) if shown else 0)) + bool(marks)
    return Reading(score, category, response, next(iter(marks), None), dimensions, stimulus)


def _stimuli(
    values: Values, free: Sequence[str], category: str | None, response: str | None
) -> tuple[list[str], str | None]:
    """The dimensions, and the column that names the stimuli, judged on the answered trials."""
    numbered = conventional_dimensions(values.table) or [x for x in free if re.fullmatch(DIMENSION, x, re.I)]
    if any(values[x].rate for x in numbered):
        return numbered, None
    varied = [x for x in values.varied() if x in free and values[x].filled.mean() > 0.9]
    pool = [
        x
        for x in varied
        if not mentions(x, MEASURED)
        and max(hint(x, role) for role in ("category", "correct", "response")) < 1
    ]

    def is_id(header: str) -> bool:
        column, parts = values[header], [x for x in pool if x != header and values.settles([header], x)]
        serial = not column.numeric or np.ptp(np.nan_to_num(column.numbers)) + 1 == len(column.values)
        coarser = [x for x in parts if len(values[x].values) < len(column.values)]
        alone = (
            len(parts) == len(pool) - 1 and not coarser and (serial or len(set(map(len, column.values))) == 1)
        )
        return len(column.values) > 3 and (
            alone or (serial and (len(coarser) > 1 or len(column.values) > MANY))
        )

    ids = [x for x in named(free, "stimulus") if values[x].rate] + sorted(
        filter(is_id, pool), key=lambda x: -hint(x, "stimulus")
    )
    repeated = [
        x
        for x in ids
        if values.settles([x], x) and (hint(x, "stimulus") or len(values[x].values) < len(values.person) / 2)
    ]
    pool = [x for x in pool if x not in ids and (not repeated or values.settles(repeated[:1], x))]
    few = [x for x in pool if len(values[x].values) <= MANY]
    if category:
        # A column that says what the category says is a dimension only if it is needed, and looks like one.
        twins = [x for x in few if values.settles([category], x) and values.settles([x], category)]
        few = [x for x in few if x not in twins]
        answers = [set(values[x].values) for x in (category, response) if x]
        unlike = [x for x in twins if all(set(values[x].values) != set(values[y].values) for y in few)]
        pool = [
            x
            for x in pool
            if not (
                x in unlike and (set(values[x].values) in answers or (few and values.settles(few, category)))
            )
        ]
        if (
            not repeated
            and (few := [x for x in pool if x in (*few, *twins)])
            and values.settles(few, category)
        ):
            return few, next(iter(ids), None)
    return [
        x for x in pool if x in few or repeated or not _like_times(values[x]) or len(values[x].values) <= MANY
    ], next(iter(ids), None)


def _like_times(column: Column) -> bool:
    """Response times are positive, with a long tail of slow ones."""
    low, middle, high = np.nanquantile(column.numbers, [0.05, 0.5, 0.95]) if column.numeric else (0, 0, 1)
    return bool(low >= 0 and high - middle > 1.6 * (middle - low))
