"""A reading, checked against what holds in nearly every experiment on category learning.

People start near chance and improve, a stimulus has a category, dimensions vary within a person, and
nobody does the same session twice. A reading that breaks one of these fails its check, which the
study can overrule. The thresholds leave room for probabilistic feedback, for reversals and for people who
never learn.
"""

import re
from itertools import chain, islice

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import words
from fitkit.data.checks.answered import Answered, repeats
from fitkit.data.checks.copies import copies, doubled_rows
from fitkit.data.checks.reversed_keys import below_chance, swapped_labels
from fitkit.data.checks.swapped import swapped_columns
from fitkit.data.dataset import Behaviour, Dataset
from fitkit.data.failed_checks import Findings
from fitkit.data.tables.table import Table
from fitkit.errors import counted, listed

FEW_PAIRS = 12  # of trials with the same stimulus; fewer say nothing about a stimulus's category
MANY_LEVELS = 8  # more than features commonly have


def constancy(values: Array, pairs: tuple[Array, Array]) -> float:
    """How well values stay the same within pairs of rows: 1 always, 0 as by chance, NaN if unknown."""
    now, before = values[pairs[0]], values[pairs[1]]
    if len(now) < FEW_PAIRS:
        return np.nan
    chance = ((np.bincount(now) / len(now)) ** 2).sum()
    return float(((now == before).mean() - chance) / (1 - chance)) if chance < 1 else np.nan


def is_accuracy(category: Array, wrong: Array, pairs: tuple[Array, Array]) -> bool:
    """Whether what was read as the category is the accuracy, given pairs of trials with one stimulus.

    With two labels, the mix-up turns the true category into the errors, which then follow the stimulus.
    """
    balanced = category.max(initial=0) == 1 and 0.2 < wrong.mean() < 0.8
    return bool(balanced and constancy(wrong, pairs) > max(0.8, constancy(category, pairs) + 0.2))


def check_reading(data: Dataset, table: Table) -> None:
    """Add any failed checks to the table's notes. The table's rows are those of the sequences."""
    assert data.behaviour
    failed_checks = [
        *_feedback_is_accuracy(data, data.behaviour, table),
        *_two_rows(data, data.behaviour, table),
        *_constant_dimensions(data),
        *_names_as_dimension(data),
        *_numbers_as_dimension(data),
    ]
    trials = Answered.of(data, data.behaviour, table)
    if len(trials.row):
        # Rows that are not trials would set off the later checks too, so the first cause alone is given.
        causes = (
            _rows_are_not_trials,
            _no_errors,
            swapped_columns,
            _category_and_stimulus,
            _response_is_accuracy,
            below_chance,
            swapped_labels,
        )
        failed_checks += islice(chain.from_iterable(check(trials) for check in causes), 1)
        failed_checks += _outcome_as_dimension(trials)
    failed_checks += [("copied-session", message) for message in copies(data, data.behaviour, table)]
    if not any(check == "several-rows-a-trial" for check, _ in failed_checks):
        failed_checks += [("several-rows-a-trial", message) for message in doubled_rows(data, table)]
    for check, message in failed_checks:
        practised = check == "no-errors" and trials.wrong.any()  # whose strategies can still be named
        table.flag(check, message, stops="learning" if practised else "load")


def _feedback_is_accuracy(data: Dataset, behaviour: Behaviour, table: Table) -> Findings:
    scored = ~np.isnan(behaviour.wrong)
    test, wrong = data.sequences.block[scored] < 0, behaviour.wrong[scored] == 1
    for outcome, answers in ((wrong, "wrong"), (~wrong, "right")):
        both = int((test & outcome).sum())
        if both < 3 or both < 0.85 * (test | outcome).sum() or outcome.all():
            continue
        header = table.role("feedback", data.study.columns)
        cause = header or "the mark of a test"
        fix = 'ignore it: [columns] feedback = ""' if header else "correct [data] test"
        message = (
            f"{cause} equals the accuracy, so {both:,} {answers} answers would be taken for test trials and "
            f"vanish from the error curves. It must say only whether feedback was given. If it does not, "
            f"{fix}."
        )
        # A real test comes in a stretch of its own, and does not alternate with training.
        if (test == outcome).all() or np.count_nonzero(np.diff(test)) > 4 * len(data.condition):
            yield "feedback-is-accuracy", message


def _two_rows(data: Dataset, behaviour: Behaviour, table: Table) -> Findings:
    """A row for the stimulus and another for the answer would pass for a missed trial and its repeat."""
    silent = np.isnan(behaviour.wrong) & (behaviour.response < 0)
    pairs = int(((np.diff(data.sequences.stimulus) == 0) & (silent[:-1] != silent[1:])).sum())
    if pairs >= max(0.3 * len(silent), 0.45 * silent.sum(), FEW_PAIRS):
        message = (
            f"{silent.sum():,} rows have no answer, and stand beside one with the same stimulus that has. If "
            'a trial has several rows, name the column that numbers the trials: [data] combine = "trial".'
        )
        yield "several-rows-a-trial", message


def _constant_dimensions(data: Dataset) -> Findings:
    shown = data.sequences
    distinct = pd.unique(shown.learner * len(data.stimuli) + shown.stimulus)
    learner, stimulus = np.divmod(distinct, len(data.stimuli))
    changes = np.diff(data.stimuli[stimulus], axis=0) != 0
    changes_for_a_learner = changes[np.diff(learner) == 0].any(axis=0)
    only_between = changes.any(axis=0) & ~changes_for_a_learner
    names = [name for name, found in zip(data.dimension_names, only_between, strict=True) if found]
    if names:
        message = (
            f"{listed(names)} never {'change' if names[1:] else 'changes'} for any one learner, as a "
            "dimension of the stimuli would. If that is counterbalancing, correct [stimuli] dimensions."
        )
        yield "constant-dimension", message


def _names_as_dimension(data: Dataset) -> Findings:
    """No model can carry anything over between values that are only names, if each is met once."""
    shown = data.sequences
    for i, (name, levels) in enumerate(data.dimensions):
        if len(levels) < MANY_LEVELS or data.pictures:
            continue
        met_again, _ = repeats(shown.learner * len(levels) + data.stimuli[shown.stimulus, i].astype(int))
        are_files = all(re.search(r"\.[A-Za-z]\w{1,3}$", x) for x in levels)
        if are_files or len(met_again) < len(shown.learner) / 10:
            message = (
                f"{name} has {len(levels):,} values such as '{levels[0]}', which seem to name the stimuli "
                f'and not to describe them. Set [columns] stimulus = "{name}", and join them to their '
                "features with [stimuli] table. If they are codes, give [stimuli] dimensions a new name for "
                "each place."
            )
            yield "ids-as-codes", message


def _numbers_as_dimension(data: Dataset) -> Findings:
    """A lone dimension of whole numbers holds ids if its header says so, or if their order means nothing."""
    (name, levels), values = data.dimensions[0], data.stimuli[:, 0]
    if len(data.dimensions) > 1 or levels or len(values) < MANY_LEVELS or (values % 1).any():
        return
    taught = data.sequences.lessons.drop_duplicates(["learner", "stimulus"])
    taught = taught.iloc[np.lexsort([values[taught["stimulus"].to_numpy()], taught["learner"].to_numpy()])]
    now = np.flatnonzero(np.diff(taught["learner"]) == 0) + 1
    neighbours_agree = constancy(taught["category"].to_numpy(), (now, now - 1))
    if {"id", "item", "image"} & {*words(name)} or neighbours_agree < 0.2:
        message = (
            f"{name} seems to number the stimuli, and not to measure them. Set [columns] stimulus = "
            f'"{name}", and join them to their features with [stimuli] table.'
        )
        yield "ids-as-codes", message


def _rows_are_not_trials(trials: Answered) -> Findings:
    """A trial's fixations repeat its stimulus and its answer. People who are told 'wrong' change theirs."""
    again = (np.diff(trials.learner) == 0) & (np.diff(trials.stimulus) == 0)
    after_error = again & (trials.wrong[:-1] == 1)
    unchanged = (np.diff(trials.response) == 0) & (np.diff(trials.wrong) == 0)
    chance = ((np.bincount(trials.stimulus) / len(trials.row)) ** 2).sum()
    if after_error.sum() >= 5 and again.mean() > chance + 0.2 and unchanged[after_error].mean() > 0.85:
        message = (
            f"{(again & unchanged).sum():,} of {len(trials.row):,} rows repeat the stimulus and the answer "
            "of the row before, even after an error. If rows are fixations or screens, and not trials, name "
            'the column that numbers the trials: [data] combine = "...".'
        )
        yield "several-rows-a-trial", message


def _no_errors(trials: Answered) -> Findings:
    first = trials.row - trials.data.sequences.bounds[trials.learner] < 3
    knew_at_once = first.sum() >= 30 and trials.wrong[first].mean() < 0.03
    if knew_at_once or (len(trials.row) >= 20 and first.any() and not trials.wrong.any()):
        message = (
            f"people are right from the start, with {counted(int(trials.wrong.sum()), 'error')} in "
            f"{len(trials.row):,} trials. Check that [columns] response is what they chose, and not the "
            "correct answer, and that [data] keep and drop do not leave out the errors."
        )
        yield "no-errors", message


def _category_and_stimulus(trials: Answered) -> Findings:
    """Only successive meetings with a stimulus are compared, so a reversal hardly lowers the agreement."""
    pairs = repeats(trials.learner * len(trials.data.stimuli) + trials.stimulus)
    now, before = pairs
    header = trials.header("category")
    agree = trials.category[now] == trials.category[before]
    if len(now) < FEW_PAIRS or agree.mean() > 0.95:
        return
    if is_accuracy(trials.category, trials.wrong, pairs):
        message = (
            f"{header} does not follow the stimulus, but the errors that it implies do, so it seems to hold "
            "the accuracy. Name it as [columns] correct, and the true category as [columns] category."
        )
        yield "category-is-accuracy", message
        return
    best = _best_accuracy(agree[trials.late[now]], len(trials.data.categories))
    accuracy = 1 - trials.wrong[trials.late].mean()
    too_good = accuracy - 1 / np.sqrt(trials.late.sum()) > best
    as_by_chance = constancy(trials.category, pairs) + 2.5 / np.sqrt(len(now)) < 0.12
    if too_good or as_by_chance:
        evidence = f"yet people get {accuracy:.0%} right" if too_good else "as often as by chance"
        message = (
            f"{header} changes on {(~agree).sum():,} of {len(now):,} repeats of a stimulus, {evidence}. "
            "Check [columns] category, and whether [stimuli] dimensions lacks one."
        )
        yield "category-varies", message


def _best_accuracy(agree: Array, categories: int) -> float:
    """The most that anyone who sees only these dimensions can get right.

    `agree` marks the repeats of a stimulus that kept its category. If its likeliest category has the
    probability p and the other k - 1 share the rest, that happens at the rate p² + (1 - p)² / (k - 1). This
    solves for p, at a rate that is raised to allow for sampling error.
    """
    rate = min(1, (agree.sum() + 1.25 * np.sqrt(len(agree)) + 1) / (len(agree) + 1))
    discriminant = (categories - 1) * max(categories * rate - 1, 0)
    return float((1 + np.sqrt(discriminant)) / categories)


def _response_is_accuracy(trials: Answered) -> Findings:
    """Read as a response, accuracy looks like everyone coming to prefer one answer, whatever the stimulus."""
    names = [name.casefold() for name in trials.data.categories]
    if set(names) != {"0", "1"} or not trials.table.role("response", trials.data.study.columns):
        return
    one, late = trials.response == names.index("1"), trials.late
    shares = [one[late & (trials.category == k)] for k in (0, 1)]
    mostly_one = all(len(x) > 10 and x.mean() > 0.55 + 1 / np.sqrt(len(x)) for x in shares)
    if mostly_one and one[late].mean() > one[~late].mean():
        message = (
            f"{trials.header('response')} is 1 on {one[late].mean():.0%} of late trials, whatever the "
            "category. Check that [columns] response is what they chose, and not the accuracy. If it is the "
            'accuracy, name it as [columns] correct, with response = "".'
        )
        yield "response-is-accuracy", message


def _outcome_as_dimension(trials: Answered) -> Findings:
    if min(trials.wrong.sum(), (1 - trials.wrong).sum()) < 5 or trials.data.study.simulated:
        return
    for i, (name, levels) in enumerate(trials.data.dimensions):
        for what, outcome in (("accuracy", trials.wrong), ("response", trials.response)):
            # The first rows settle it for nearly every dimension, which saves going through them all.
            if levels and all(
                _one_to_one(trials.data.stimuli[trials.stimulus[:n], i].astype(int), outcome[:n])
                for n in (100, None)
            ):
                message = (
                    f"the dimension {name} always goes with the {what}, so it cannot have been shown before "
                    "the answer. Take it out of [stimuli] dimensions."
                )
                yield "outcome-as-dimension", message


def _one_to_one(a: Array, b: Array) -> bool:
    return bool((pd.factorize(a)[0] == pd.factorize(b)[0]).all())
