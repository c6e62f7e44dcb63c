"""A reading, checked against what holds in nearly every experiment on category learning.

People start near chance and improve, a stimulus has a category, dimensions vary within a person, and
nobody does the same session twice. A reading that breaks one of these is refused as a doubt, which the
study can overrule. The thresholds leave room for probabilistic feedback, for reversals and for people who
never learn.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from fitkit.arrays import Array, ratio
from fitkit.data.copies import copies
from fitkit.data.dataset import Behaviour, Dataset
from fitkit.data.table import Table, combinations
from fitkit.errors import counted, listed

FALSE_ALARMS = 0.001  # how often chance alone may set off a check
FEW_PAIRS = 12  # of trials with the same stimulus; fewer say nothing about a stimulus's category
COUNTERBALANCED = 0.25  # the share of stimuli whose category differs between people; noise rarely reaches it

Findings = Iterator[tuple[str, str]]  # the name of each check that failed, and what to tell the user


def repeats(group: Array) -> tuple[Array, Array]:
    """Each row that has an earlier one of its group, and the latest such row."""
    order = np.argsort(group, kind="stable")
    again = np.diff(group[order]) == 0
    return order[1:][again], order[:-1][again]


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


@dataclass(frozen=True)
class Answered:
    """The training trials that have an answer, learner after learner."""

    data: Dataset
    table: Table
    row: Array  # in the sequences
    learner: Array
    stimulus: Array
    category: Array
    response: Array
    wrong: Array

    @classmethod
    def of(cls, data: Dataset, behaviour: Behaviour, table: Table) -> "Answered":
        shown = data.sequences
        row = np.flatnonzero((shown.block >= 0) & ~np.isnan(behaviour.wrong))
        columns = shown.learner, shown.stimulus, shown.category, behaviour.response
        learner, stimulus, category, response = (column[row] for column in columns)
        return cls(data, table, row, learner, stimulus, category, response, behaviour.wrong[row].astype(int))

    def per_learner(self, values: Array) -> Array:
        return np.bincount(self.learner, weights=values, minlength=len(self.data.condition))

    @cached_property
    def late(self) -> Array:
        """The second half of each learner's trials."""
        counts = np.bincount(self.learner)
        return np.asarray(np.arange(len(self.row)) >= (counts.cumsum() - counts / 2)[self.learner])

    @cached_property
    def same_stimulus(self) -> tuple[Array, Array]:
        """Each trial whose stimulus the learner has met before, and the last such meeting."""
        return repeats(self.learner * len(self.data.stimuli) + self.stimulus)

    @cached_property
    def chance(self) -> Array:
        """Each learner's accuracy if their late answers had nothing to do with the stimulus."""
        shape = len(self.data.condition), len(self.data.categories)

        def shares(labels: Array) -> Array:
            cells = (self.learner * shape[1] + labels)[self.late & (labels >= 0)]
            counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
            return ratio(counts, counts.sum(axis=1, keepdims=True))

        taught = shares(self.category)
        if (self.response < 0).any():  # only right and wrong are known
            return ratio(np.ones(shape[0]), (taught > 0).sum(axis=1))
        return np.asarray((taught * shares(self.response)).sum(axis=1))

    def header(self, role: str) -> str:
        return self.table.role(role, self.data.study.columns) or role

    def names(self, who: Array) -> str:
        subjects = listed((self.data.subjects[i] for i in np.flatnonzero(who)), 6)
        return f"{who.sum():,} of {counted(len(who), 'learner')} ({subjects})"


def check_reading(data: Dataset, table: Table) -> None:
    """Add any doubts to the table's notes. The table's rows are those of the sequences."""
    assert data.behaviour
    doubts = [
        *_feedback_is_accuracy(data, data.behaviour, table),
        *_two_rows(data, data.behaviour, table),
        *_constant_dimensions(data),
        *_pooled_counterbalancing(data, data.behaviour),
    ]
    trials = Answered.of(data, data.behaviour, table)
    if len(trials.row):
        # Rows that are not trials would set off the later checks too, so the first cause alone is given.
        causes = (
            _rows_are_not_trials,
            _no_errors,
            _category_and_stimulus,
            _response_is_accuracy,
            _below_chance,
            _swapped_labels,
        )
        doubts += islice(chain.from_iterable(check(trials) for check in causes), 1)
        doubts += _outcome_as_dimension(trials)
    doubts += [("copied-session", message) for message in copies(data, data.behaviour, table)]
    for check, message in doubts:
        table.doubt(check, message)


def check_counts(data: Dataset, table: Table) -> None:
    """Counts say nothing of single trials, so only their accuracy can be checked."""
    assert data.behaviour
    trials = Answered.of(data, data.behaviour, table)
    if not len(trials.row):
        return
    who = _far_below_chance(trials)
    if who.mean() > 1 / 4:
        table.doubt(
            "below-chance",
            f"{trials.names(who)} end far below chance. Check that [columns] n_correct counts "
            "right answers, and that their keys were not reversed.",
        )


def _feedback_is_accuracy(data: Dataset, behaviour: Behaviour, table: Table) -> Findings:
    scored = ~np.isnan(behaviour.wrong)
    test, wrong = data.sequences.block[scored] < 0, behaviour.wrong[scored] == 1
    for outcome, answers in ((wrong, "wrong"), (~wrong, "right")):
        both = int((test & outcome).sum())
        if both < 3 or both < 0.85 * (test | outcome).sum() or outcome.all():
            continue
        header = table.role("feedback", data.study.columns)
        cause, fix = (header, 'ignore it: [columns] feedback = ""') if header else ("the mark of a test", "")
        message = (
            f"{cause} equals the accuracy, so {both:,} {answers} answers would be taken for test trials and "
            f"vanish from the error curves. It must say only whether feedback was given. If it does not, "
            f"{fix or 'correct [data] test'}."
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
    learner, stimulus = np.divmod(
        pd.unique(shown.learner * len(data.stimuli) + shown.stimulus), len(data.stimuli)
    )
    changes = np.diff(data.stimuli[stimulus], axis=0) != 0
    only_between = changes.any(axis=0) & ~changes[np.diff(learner) == 0].any(axis=0)
    names = [name for name, found in zip(data.dimension_names, only_between, strict=True) if found]
    if names:
        message = (
            f"{listed(names)} never {'change' if names[1:] else 'changes'} for any one learner, as a "
            "dimension of the stimuli would. If that is counterbalancing, correct [stimuli] dimensions."
        )
        yield "constant-dimension", message


def _pooled_counterbalancing(data: Dataset, behaviour: Behaviour) -> Findings:
    """Test choices are averaged over a condition, which needs a category to mean the same to everyone."""
    if not ((data.sequences.block < 0) & (behaviour.response >= 0)).any():
        return
    taught = data.sequences.lessons.groupby(["learner", "stimulus"])["category"].agg(["min", "max"])
    steady = taught[taught["min"] == taught["max"]].reset_index()
    condition = data.condition[steady["learner"].to_numpy()]
    differing = steady.groupby([condition, "stimulus"])["min"].nunique() > 1
    if differing.groupby(level=0).mean().max() > COUNTERBALANCED:
        message = (
            "test choices would be pooled over people who were taught different categories for the same "
            "stimuli, so they may cancel out. Make the counterbalancing part of [columns] condition, or map "
            "each group's labels to common categories with [responses] keys and by. Fits to single people "
            "pool nothing, and can go on."
        )
        yield "pooled-counterbalancing", message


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
    now, before = pairs = trials.same_stimulus
    header, agree = trials.header("category"), trials.category[now] == trials.category[before]
    if len(now) < FEW_PAIRS or agree.mean() > 0.95:
        return
    if is_accuracy(trials.category, trials.wrong, pairs):
        message = (
            f"{header} does not follow the stimulus, but the errors that it implies do, so it seems to hold "
            "the accuracy. Name it as [columns] correct, and the true category as [columns] category."
        )
        yield "category-is-accuracy", message
        return
    # If the category repeats this often at most, nobody who sees only these dimensions can beat `best`.
    k, late = len(trials.data.categories), agree[trials.late[now]]
    at_most = min(1, (late.sum() + 1.25 * np.sqrt(len(late)) + 1) / (len(late) + 1))
    best = (1 + np.sqrt((k - 1) * max(k * at_most - 1, 0))) / k
    accuracy = 1 - trials.wrong[trials.late].mean()
    too_good = accuracy - 1 / np.sqrt(trials.late.sum()) > best
    if too_good or constancy(trials.category, pairs) + 2.5 / np.sqrt(len(now)) < 0.12:
        message = (
            f"{header} changes on {(~agree).sum():,} of {len(now):,} repeats of a stimulus"
            + (f", yet people get {accuracy:.0%} right" if too_good else ", as often as by chance")
            + ". Check [columns] category, and whether [stimuli] dimensions lacks one."
        )
        yield "category-varies", message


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


def _far_below_chance(trials: Answered) -> Array:
    """The learners who end far below chance, if that is too far or too many of them to be luck."""

    def above_chance(rows: Array) -> tuple[Array, Array]:
        n, right = trials.per_learner(rows), trials.per_learner(rows & (trials.wrong == 0))
        spread = np.sqrt(n * trials.chance * (1 - trials.chance))
        return np.nan_to_num(ratio(right - n * trials.chance, spread)), ratio(right, n * trials.chance)

    (late, share), (early, _) = above_chance(trials.late), above_chance(~trials.late)
    # Someone who did well at first has met a reversal, or has given up.
    low: Array = (late < -1.9) & (share < 0.65) & (early < 1.5)
    too_many = bdtrc(int(low.sum()) - 1, len(low), 0.035) < FALSE_ALARMS
    too_far = (late[low] < NormalDist().inv_cdf(FALSE_ALARMS / len(low))).any()
    if late.sum() / np.sqrt(len(late)) < -3.5 and np.nanmean(share) < 0.7 and early.mean() < 0.5:
        return np.asarray(late < 0)
    return low & (too_many or too_far)


def _below_chance(trials: Answered) -> Findings:
    who = _far_below_chance(trials)
    if not who.any():
        return
    error = trials.wrong[trials.late & who[trials.learner]].mean()
    fix = "Say which key meant which category under [responses] keys"
    if not trials.table.role("response", trials.data.study.columns):
        fix = f"Check also that {trials.header('correct')} is 1 for a right answer, and not for a wrong one"
    elif not who.all():
        column, value = _group_of(trials, who)
        fix += f', with by = "{column}"' + (f", since they all have {column} = {value}" if value else "")
    message = (
        f"{trials.names(who)} end far below chance, with {error:.0%} errors in the second half of training. "
        f"Their keys may be reversed. {fix}."
    )
    yield "below-chance", message


def _group_of(trials: Answered, who: Array) -> tuple[str, str]:
    """The column and the value that best set these learners apart, or else the subject column."""
    table, shown = trials.table, trials.data.sequences
    firsts, found = table.take(shown.bounds[:-1]), []
    for key in table.columns:
        labels = firsts.labels(header := table.headers[key])
        members = labels.codes == labels.codes[who][0]
        if members[who].all() and not members.all() and members.sum() <= 2 * who.sum():
            codes = table.labels(header).codes
            if combinations(shown.learner, codes).max() < len(who):
                found.append((members.sum(), header, labels.names[labels.codes[who][0]]))
    return min(found)[1:] if found else (trials.header("subject"), "")


def _swapped_labels(trials: Answered) -> Findings:
    """With more than two categories, people can stay above chance although some keys are mixed up."""
    names, rows = trials.data.categories, trials.late & (trials.response >= 0)
    k = len(names)
    counts = np.bincount((trials.category * k + trials.response)[rows], minlength=k * k).reshape(k, k)
    usual, most, right = counts.argmax(axis=1), counts.max(axis=1), counts.diagonal()
    swapped = np.flatnonzero((most > 2 * right) & (most - right > 3 * np.sqrt(most + right)))
    if k > 2 and len(swapped) and set(usual[swapped]) == set(swapped):
        answers = listed(f"{names[usual[i]]} for {names[i]}" for i in swapped)
        message = (
            f"late in training, people mostly answer {answers}. The keys may be reversed or mixed up. Say "
            "which key meant which category under [responses] keys."
        )
        yield "swapped-keys", message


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
