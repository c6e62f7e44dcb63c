"""Which columns hold the category, the response and the stimulus, judged by how they go together."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.data.drafting.names import MEASURED, hint, is_dimension, mentions, named
from fitkit.data.drafting.values import MANY, Column, Values
from fitkit.data.expectations import constancy, is_accuracy, repeats
from fitkit.data.stimuli import conventional_dimensions, split_codes
from fitkit.data.table import combinations

ANSWERS = "category", "response", "correct"
SAMPLE = 20_000  # this many rows are enough to judge by


class Reading(NamedTuple):
    """One way to read the table. Without a category or a response, `correct` stands in for it."""

    score: float
    category: str | None
    response: str | None
    correct: str | None
    dimensions: list[str]
    stimulus: str | None  # a column that names or codes the stimulus

    @property
    def merit(self) -> float:
        """For comparing two shapes of one table, of which one may lack part of each trial."""
        return self.score + max(len(self.dimensions), bool(self.stimulus))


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


def readings(values: Values) -> list[Reading]:
    """The plausible readings, the best first. There is always one, though it may name nothing."""
    counters = {x for role in ("session", "block", "trial") for x in named(values.headers, role)}
    free = [x for x in values.headers if x not in (*counters, values.subject)]
    if (step := len(values.person) // SAMPLE + 1) > 1:
        values = values.on(values.person % step == 0)
    labels = [x for x in free if values[x].rate and 1 < len(values[x].values) <= 100 and not is_dimension(x)]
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
    if not (rows := answered(values, category, response or correct)).any():
        return [Reading(0, None, None, None, [], None)]
    others = [x for x in free if x not in (category, response, correct)]
    stimuli = _stimuli(values.on(rows), others, [category] if category else [])
    return [Reading(0, category, response, correct, *stimuli)]


def _rough_score(values: Values, category: str, response: str) -> float:
    """People's responses use the categories' labels, and come to agree with them, though never wholly."""
    taught, given, rows = values[category], values[response], answered(values, category, response)
    if rows.sum() < max(4, 0.2 * min(taught.filled.sum(), given.filled.sum())):
        return 0
    # A column that says yes more and more, whatever the category, is the accuracy.
    mostly_yes = all(given.yes[rows & (taught.codes == k)].mean() > 0.55 for k in set(taught.codes[rows]))
    if (
        given.yes_or_no
        and mostly_yes
        and (hint(response, "response") < 1 or values.rise(given.yes[rows], rows) > 1)
    ):
        return 0
    # Each person may have had their own keys, so a right answer is their usual one for that category.
    group, key = combinations(values.person[rows], taught.codes[rows]), given.codes[rows]
    counts = np.zeros((group.max() + 1, key.max() + 1), int)
    np.add.at(counts, (group, key), 1)
    right = key == counts.argmax(axis=1)[group]
    # A column can stay the same for other reasons, as accuracy does, so only the category's part counts.
    within, anyway = (np.nan_to_num(constancy(key, repeats(x))) for x in (group, values.person[rows]))
    agreement = max(0, within - max(0, anyway)) ** 0.5
    shared = shares_labels(taught, given) * min(len(taught.values) / len(given.values), 1)
    same = (given.labels.index_in(taught.labels.names) == taught.codes)[rows].mean()
    if shared and same > 1 / len(taught.values):
        agreement = max(agreement, (same * len(taught.values) - 1) / (len(taught.values) - 1))
    alike = shared or 0 <= len(given.values) - len(taught.values) <= 2
    if not hint(response, "response") and (right.all() or agreement < 0.2 or not alike):
        return 0
    learning = np.clip(values.rise(right, rows) - 1, 0, 3) * min(2 * agreement, 1)
    other_role = max(hint(response, x) for x in ("category", "correct")) > max(
        hint(response, "response"), 0.5
    )
    by_name = hint(category, "category") + hint(response, "response") - other_role
    return float(2 * by_name + shared + 2 * agreement * (not right.all()) + 0.7 * learning)


def _judged(
    everything: Values, free: Sequence[str], category: str, response: str, score: float, correct: str | None
) -> Reading | None:
    """The category follows the stimulus better than the response does, and accuracy follows from both."""
    values = everything.on(answered(everything, category, response))
    taught, given, pair = values[category], values[response], [category, response]
    others = [x for x in free if x not in pair and values[x].rate and not is_dimension(x)]
    outcomes = [x for x in others if values.settles(pair, x) and not values.settles([category], x)]
    verdicts = [x for x in outcomes if len(values[x].values) == 2 and not values.settles([response], x)]
    marks = [x for x in verdicts if values[x].yes_or_no]
    marks = named(marks, "correct", 0.5) + [
        x for x in marks if values[x].yes.mean() > 0.55 or values.rise(values[x].yes) > 2
    ]
    dimensions, stimulus = _stimuli(values, [x for x in free if x not in (*pair, *outcomes)], pair)
    shown = dimensions or ([stimulus] if stimulus else [])
    fixed, predictable = (values.follows(x, shown) if shown else 0 for x in pair)
    shared = shares_labels(taught, given)
    vouched = correct in (None, *marks, *pair)  # a column named for the accuracy agrees with this reading
    wrong = (given.labels.index_in(taught.labels.names) != taught.codes).astype(int)
    # Without a name to go by, each of the two needs support from the values.
    like_a_feature = any(set(values[x].values) == set(taught.values) for x in dimensions)
    supported = fixed > (0.1 if marks else 0.3) or (shared and not (like_a_feature and (marks or correct)))
    if hint(category, "category") < 1 and not (vouched and supported):
        return None
    if not hint(response, "response") and (not vouched or response == correct or predictable > 0.995):
        return None
    if shared and taught.yes_or_no and shown and is_accuracy(taught.codes, wrong, values.pairs(shown)):
        return None
    # A supposed dimension that alone has the response's labels is more likely the category.
    score -= 1.5 * (not shared and sum(shares_labels(values[x], given) for x in dimensions) == 1)
    # Under probabilistic feedback the response may be the steadier of the two, but only it grows steadier.
    if 0.1 < fixed < 0.995:
        score += 0.4 * np.clip(values.steadying(response, shown) - values.steadying(category, shown), -3, 3)
    # People improve, but stimuli do not.
    score -= 2 * any(abs(values.rise(values[x].codes == 0)) > 3.5 for x in dimensions)
    score += 1.5 * (fixed - predictable) + (fixed > 0.1) + (fixed > 0.995 > predictable) + bool(verdicts)
    return Reading(float(score), category, response, next(iter(marks), None), dimensions, stimulus)


def _stimuli(values: Values, free: Sequence[str], answers: Sequence[str]) -> tuple[list[str], str | None]:
    """The dimensions, and the column that names the stimuli. `answers` starts with the category, if known."""
    numbered = conventional_dimensions(values.table) or list(filter(is_dimension, free))
    if any(values[x].rate for x in numbered):
        return numbered, None
    varied = [x for x in values.varied() if x in free and values[x].filled.mean() > 0.9]
    pool = [x for x in varied if not mentions(x, MEASURED) and max(hint(x, role) for role in ANSWERS) < 1]
    ids = [x for x in named(free, "stimulus") if values[x].rate]
    ids += sorted((x for x in pool if _names_stimuli(values, x, pool)), key=lambda x: -hint(x, "stimulus"))
    stimulus, pool = next(iter(ids), None), [x for x in pool if x not in ids]
    if stimulus and values.settles([stimulus], stimulus):  # the stimuli repeat, and each has its features
        pool = [x for x in pool if values.settles([stimulus], x)]
    else:
        pool = [x for x in pool if len(values[x].values) <= MANY or not _like_times(values[x])]
    if not answers:
        return pool, stimulus
    # A column that says what the category says is a dimension only if it looks like one, or is needed.
    category, labels = answers[0], [set(values[x].values) for x in answers]
    twins = [x for x in pool if values.are_twins(x, category)]
    rest = [x for x in pool if x not in twins]
    for twin in twins:
        unlike = all(set(values[twin].values) != set(values[x].values) for x in rest)
        if unlike and (set(values[twin].values) in labels or values.follows(category, rest) > 0.995):
            pool.remove(twin)
    # Measurements are not taken for dimensions where labels alone settle the category.
    few = [x for x in pool if len(values[x].values) <= MANY]
    return few if few and not stimulus and values.settles(few, category) else pool, stimulus


def _names_stimuli(values: Values, header: str, pool: Sequence[str]) -> bool:
    """Whether a column holds ids or codes, which settle the features or stand in for them."""
    column, few = values[header], [x for x in pool if len(values[x].values) <= MANY]
    parts = [x for x in pool if values.settles([header], x)]
    coarser = [x for x in parts if len(values[x].values) < len(column.values)]
    numbers = column.numbers[np.isfinite(column.numbers)]
    serial = not column.numeric or np.ptp(numbers) + 1 == len(column.values)
    alone = set(few) <= set(parts) and header in few and not coarser
    digits = all(x.isdigit() for x in column.values)
    code = (
        digits
        and is_code(column.values)
        and (alone or len(coarser) > 1 or any(x[0] == "0" for x in column.values))
    )
    return len(column.values) > 3 and (code or (serial and (alone or len(coarser) > 1 or header not in few)))


def is_code(labels: Sequence[str]) -> bool:
    """Ids such as 1 to 16 use many digits, where a code repeats a few values in each place."""
    codes = split_codes(labels)
    if len(set(map(len, codes))) > 1 or len(codes[0]) < 2 or any("." in label for label in labels):
        return False
    return all(1 < len(set(place)) <= 4 for place in zip(*codes, strict=True))


def _like_times(column: Column) -> bool:
    """Response times are positive, with a long tail of slow ones."""
    low, middle, high = np.nanquantile(column.numbers, [0.05, 0.5, 0.95]) if column.numeric else (0, 0, 1)
    return bool(low >= 0 and high - middle > 1.6 * (middle - low))
