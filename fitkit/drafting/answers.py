"""Candidates for the category and the response, which are ranked as pairs.

The category follows from the stimulus. The response agrees with the category, though never wholly, and
more so as people learn. A column of accuracy, if there is one, follows from the two together.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import NO, YES
from fitkit.drafting.dimensions import find_stimuli
from fitkit.drafting.names import hint, is_dimension, named
from fitkit.drafting.reading import Candidate, Reading
from fitkit.drafting.values import MANY, Column, Values, improvement

MOST_PAIRS = 8  # that are judged in full
SETTLED = 0.75  # how well a category with an unknown header must follow the stimulus
BY_VALUES = "each stimulus has its category, and responses mostly match it"
ALWAYS = 0.995  # people's answers never follow the stimulus this well


class Pair(NamedTuple):
    """Either header may be empty, and then the accuracy stands in for it."""

    score: float
    category: str
    response: str
    correct: str
    sure_of_category: bool
    sure_of_response: bool
    is_whole: bool  # whether its rows have a stimulus too


def choose_answers(reading: Reading, pairs: list[Pair]) -> None:
    values = reading.values
    for role in ("category", "response"):
        candidates: list[Candidate] = []
        for pair in pairs:
            header = getattr(pair, role)
            if not any(_say_the_same(values.sample, header, x.header) for x in candidates):
                reason = BY_VALUES if header and hint(header, role) < 1 else ""
                candidates.append(Candidate(header, pair.score, getattr(pair, f"sure_of_{role}"), reason))
        header = reading.choose(role, candidates or [Candidate("", 0, sure=False)])
        pairs = [x for x in pairs if getattr(x, role) == header] or [
            x for x in pairs if header not in (x.category, x.response)
        ]
    # A column of accuracy or feedback stays in even if it disagrees with the pair, so that the loader can
    # object: the keys may be misread, or the feedback false.
    yes_or_no = [x for x in reading.free() if values[x].yes_or_no]
    found = [x.correct for x in pairs if x.correct in yes_or_no]
    found += [x for x in named(yes_or_no, "correct", 0.5) if x.casefold() == "correct" or values[x].varies]
    needed = bool(reading.roles["category"]) != bool(reading.roles["response"])
    reason = "it says whether the response was right" if found and hint(found[0], "correct") < 1 else ""
    reading.choose(
        "correct", [Candidate(x, 0, True, reason) for x in found[:1]] or [Candidate("", 0, not needed)]
    )


def _say_the_same(values: Values, a: str, b: str) -> bool:
    return a == b or bool(a and b and values.on(values[a].filled | values[b].filled).are_twins(a, b))


def ranked_pairs(reading: Reading) -> list[Pair]:
    values = reading.values.sample
    free = [x for x in reading.free() if all(hint(x, role) < 1 for role in ("session", "block", "trial"))]
    labels = [x for x in free if values[x].rate and not is_dimension(x)]
    by_name = [*named(labels, "category"), *named(labels, "response")]
    labels = [x for x in labels if x in by_name or (values[x].varies and len(values[x].values) <= MANY)]
    rough = sorted(((_rough_score(values, *pair), pair) for pair in permutations(labels, 2)), reverse=True)
    found = [_judged(values, free, *pair, score) for score, pair in rough[:MOST_PAIRS] if score > 0]
    pairs = [pair for pair in found if pair]
    # Where people only watched in training, their answers stand on the rows without a category.
    for taught in (values[x] for x in named(labels, "category") if not values[x].is_full):
        at_test = [x for x in labels if values[x].labels.among(taught.values)[~taught.filled].mean() > 0.5]
        pairs += [Pair(1, taught.header, x, "", True, True, False) for x in at_test]
    # With an accuracy that no pair explains, one of the two is enough.
    labels = [x for x in labels if all(x != pair.correct for pair in pairs)]
    for correct in [x for x in named(labels, "correct", 0.5) if values[x].yes_or_no][:1]:
        rest = [x for x in labels if x != correct]
        halves = [(x, "") for x in named(rest, "category")[:1]]
        halves += [("", x) for x in named(rest, "response")[:1] if len(values[x].values) == 2]
        for category, response in halves:
            sure = len(halves) == 1
            pairs.append(Pair(2 + hint(correct, "correct"), category, response, correct, sure, sure, True))
    return sorted(pairs, key=lambda pair: -pair.score)


def _rough_score(values: Values, category: str, response: str) -> float:
    """From the two columns alone: their headers, their labels and their agreement. 0 rules the pair out."""
    taught, given = values[category], values[response]
    by_name = hint(category, "category") + hint(response, "response")
    shared = taught.shares_labels(given)
    if not hint(response, "response") and abs(len(given.values) - len(taught.values)) > 2:
        return 0
    if hint(response, "correct") > hint(response, "response") and given.yes_or_no:
        return 0
    rows = values.answered(category, response)
    if rows.sum() < max(4, 0.2 * min(taught.filled.sum(), given.filled.sum())):
        return 0
    agreement = _agreement(taught.on(rows), given.on(rows))
    if hint(response, "response") < 1 and not 0.15 < agreement < 1:
        return 0
    if hint(category, "category") < 1 and agreement < 0.15 and not shared:
        return 0
    misnamed = (hint(response, "category") >= 1) + (hint(category, "response") >= 1)
    misnamed += hint(category, "correct") >= 1
    return 2 * (by_name - misnamed + agreement) + shared


def _usual(taught: Column, given: Column) -> Array:
    """Whether each response is the person's commonest for its category. People may have their own keys."""
    group = np.unique(taught.person * len(taught.labels.names) + taught.codes, return_inverse=True)[1]
    key = np.unique(given.codes, return_inverse=True)[1]
    counts = np.bincount(group * (key.max() + 1) + key, minlength=(group.max() + 1) * (key.max() + 1))
    return np.asarray(key == counts.reshape(group.max() + 1, -1).argmax(axis=1)[group])


def _agreement(taught: Column, given: Column) -> float:
    """From 0 for none to 1 for perfect, as Cohen's kappa is."""
    both = Values({"category": taught, "response": given}, taught.person)
    # A column can stay the same for other reasons, as accuracy does, so only the category's part counts.
    within, anyway = both.follows("response", ["category"]), max(both.follows("response", []), 0)
    if within == 1:
        return 1
    luck = 1.5 / np.sqrt(len(both.person))
    by_person = np.sqrt(max(within - anyway - luck, 0))
    chance = 1 / max(len(taught.values), 2)
    same = (given.labels.index_in(taught.labels.names) == taught.codes).mean()
    return float(max(by_person, (same - chance) / (1 - chance)))


def _judged(
    everything: Values, free: Sequence[str], category: str, response: str, score: float
) -> Pair | None:
    """The pair's score, once the other columns have had their say."""
    values = everything.on(everything.answered(category, response))
    pair, others = [category, response], [x for x in free if x not in (category, response)]
    right = _usual(values[category], values[response])
    accuracies = [x for x in others if values[x].rate and values[x].yes_or_no and not is_dimension(x)]
    agreeing = [x for x in accuracies if values[x].yes.mean() > 0.55 or hint(x, "correct")]
    agreeing = [x for x in agreeing if values.on(values[x].labels.among(YES | NO)).settles(pair, x)]
    agreeing = [x for x in agreeing if not any(values.settles([y], x) for y in pair)]
    correct = max(agreeing, key=lambda x: hint(x, "correct"), default="")
    contradicted = not correct and bool(named(accuracies, "correct"))

    named_category, named_response = hint(category, "category") >= 1, hint(response, "response") >= 1
    if named_response and _are_swapped(values, others, category, response):
        return Pair(score, response, category, correct, False, False, True)
    shown = find_stimuli(values, others, category, response).columns
    fixed, predictable = (values.follows(x, shown) if shown else 0 for x in pair)
    if not named_response and (predictable > ALWAYS or contradicted):
        return None
    if not named_category and contradicted:
        return None
    shared = values[category].shares_labels(values[response])
    like_a_feature = any(values[x].vocabulary == values[category].vocabulary for x in shown)
    sure_of_category = (
        named_category
        or (fixed > SETTLED and fixed > predictable)
        or (named_response and shared and not like_a_feature)
    )
    learned = improvement(right, values.person) > 2
    sure_of_response = named_response or (sure_of_category and (learned or bool(correct)))
    sure_of_response |= shared and named_category and hint(response, "response") > 0
    score += 2 * (fixed - predictable) + (fixed > SETTLED) + bool(shown) + bool(correct) - contradicted
    # A column that was copied from another trial lacks some rows, and one that never errs is the right key.
    given = everything[response]
    alike = [everything[x] for x in others if everything[x].vocabulary == given.vocabulary]
    never_errs = np.median(np.bincount(values.person, ~right)[np.unique(values.person)]) == 0
    score = 0 if never_errs else score - 0.5 * any(x.filled.sum() > given.filled.sum() for x in alike)
    return Pair(score, category, response, correct, sure_of_category, sure_of_response, bool(shown))


def _are_swapped(values: Values, others: Sequence[str], category: str, response: str) -> bool:
    """Whether the stimulus settles the supposed response, but not the supposed category."""
    shown = find_stimuli(values, others, category=response, response=category).columns
    return bool(shown) and values.follows(response, shown) > ALWAYS > values.follows(category, shown)
