"""One person's trials. Of the rest of the data, they share only the dimensions and the categories."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.contract.learners import Design
from fitkit.data.dataset import Dataset
from fitkit.errors import InputError
from fitkit.gaze.protocol import Looks
from fitkit.measures.experiment import Experiment

FEW_TRIALS = 16


class Task(NamedTuple):
    """What one person met and did in one condition."""

    exemplars: Array  # (J, D)
    stimulus: Array  # (T, D)
    category: Array  # (T,), -1 where a test trial has none
    block: Array  # (T,), -1 on a test trial
    answer: Array  # (T, K): 1 for each response that the record allows, and all 0 without one
    times: Array  # (T, D) of viewing, NaN where missing
    shares: Array  # (blocks, D) of viewing, NaN where missing
    lessons: Array  # (J, K): how often each exemplar was taught as each category
    exposure: Array  # (D, areas), as in `Learners`
    physical: Array  # (D,), likewise
    scored: Array  # (T,): whether the answer enters the likelihood

    @property
    def answered(self) -> Array:
        return np.asarray(self.answer.any(axis=1))

    @property
    def counted(self) -> Array:
        """`answer`, with 0 wherever it is not scored."""
        return np.asarray(self.answer * self.scored[:, None])

    @property
    def correct(self) -> Array:
        """1, 0, or NaN without an answer or without a right one."""
        right = self.answer[np.arange(len(self.answer)), self.category]
        return np.where(self.answered & (self.category >= 0), right, np.nan)

    @property
    def looks(self) -> Looks:
        return Looks(self.times, self.block, self.shares)

    @property
    def seen(self) -> Array:
        """(T, D). Where the tracker has nothing, we take it that they saw everything."""
        return np.asarray((self.times > 0) | ~self.looks.recorded[:, None])

    def before_last(self, blocks: int) -> int:
        """The number of trials before the last so many blocks; all, if those would leave none."""
        run = np.unique(self.block[self.block >= 0])
        return int(np.argmax(self.block == run[-blocks])) if 0 < blocks < len(run) else len(self.block)

    def first(self, trials: int) -> "Task":
        own = {
            name: getattr(self, name)[:trials]
            for name in ("stimulus", "category", "block", "answer", "times", "scored")
        }
        return self._replace(**own, shares=self.shares[: own["block"].max() + 1])


class Participant(NamedTuple):
    name: str
    design: Design  # with their own conditions
    tasks: tuple[Task, ...]  # one for each of those conditions
    rows: tuple[slice, ...] = ()  # where each task stands in the data's sequences

    @property
    def answers(self) -> int:
        """Those that are scored."""
        return sum(int((task.answered & task.scored).sum()) for task in self.tasks)

    @property
    def viewed_blocks(self) -> int:
        return sum(int(np.isfinite(task.shares[:, 0]).sum()) for task in self.tasks)

    @property
    def flags(self) -> list[str]:
        if not self.answers:
            return ["no responses"]
        judged = np.concatenate([task.correct[task.scored & task.answered] for task in self.tasks])
        perfect = bool((judged == 1).all())  # as nobody is who met stimuli that have no right answer
        return ["few trials"] * (self.answers < FEW_TRIALS) + ["no errors"] * perfect


def participants_of(experiment: Experiment, flag: str, tests_only: bool = False) -> list[Participant]:
    data = experiment.dataset
    if not data.behaviour or not data.sequences.in_order:
        hint = f" Use {data.name}-trials." * (data.origin in ("rehder2005", "nosofsky1994"))
        raise InputError(f"{flag} needs each person's trials in order, which {data.name} lacks.{hint}")
    data.check_for_learning()
    own: dict[str, list[int]] = {}
    for learner, name in enumerate(data.subjects):
        own.setdefault(name, []).append(learner)
    if tests_only and not experiment.probes:
        raise InputError(f"The target transfer needs test trials with responses, which {data.name} lacks.")
    return [_participant(experiment, name, learners, tests_only) for name, learners in own.items()]


def _participant(experiment: Experiment, name: str, learners: list[int], tests_only: bool) -> Participant:
    data, design, exposure = experiment.dataset, experiment.design, experiment.exposure
    if exposure is None:
        exposure = np.empty((len(data.dimensions), 0, len(data.condition)))
    learners = sorted(learners, key=lambda i: data.conditions[data.condition[i]])
    spans = tuple(slice(*data.sequences.bounds[i : i + 2]) for i in learners)
    tasks = tuple(
        _task(data, rows, exposure[..., i], experiment.physical[:, i], tests_only)
        for i, rows in zip(learners, spans, strict=True)
    )
    design = replace(
        design,
        items=max(len(task.exemplars) for task in tasks),
        conditions=tuple(data.conditions[data.condition[i]] for i in learners),
    )
    return Participant(name, design, tasks, spans)


def _task(data: Dataset, rows: slice, exposure: Array, physical: Array, tests_only: bool) -> Task:
    assert data.behaviour
    _, block, _, stimulus, category = (column[rows] for column in data.sequences.columns())
    wrong, response = data.behaviour.wrong[rows, None], data.behaviour.response[rows, None]
    # Where only "wrong" was recorded, any other category may have been the answer.
    every = np.arange(len(data.categories))
    answer = np.where(response >= 0, every == response, (every != category[:, None]) == wrong)
    viewing = data.behaviour.viewing
    times = np.full((len(block), len(data.dimensions)), np.nan) if viewing is None else viewing[rows]
    by_block = np.zeros((block.max() + 1, len(data.dimensions)))
    np.add.at(by_block, block[block >= 0], np.nan_to_num(times[block >= 0]))
    total = by_block.sum(axis=1, keepdims=True)
    exemplar, taught = pd.factorize(stimulus[block >= 0])
    lessons = np.zeros((len(taught), len(every)))
    np.add.at(lessons, (exemplar, category[block >= 0]), 1)
    return Task(
        data.stimuli[taught],
        data.stimuli[stimulus],
        category,
        block,
        answer.astype(float),
        times,
        by_block / np.where(total > 0, total, np.nan),
        lessons,
        exposure,
        physical,
        (block < 0) | (not tests_only),
    )
