"""The people's measures, from their trials or from group-level figures."""

from dataclasses import dataclass

import numpy as np

from fitkit.data.dataset import DECILE_COLUMNS, Behaviour, Figures
from fitkit.errors import InputError, unknown
from fitkit.measures import records
from fitkit.measures.doubts import doubts, scale_doubts
from fitkit.measures.experiment import Experiment
from fitkit.measures.records import Choices, Parts, Tallies
from fitkit.measures.schedule import Schedule, batch_size
from fitkit.measures.stopping import find_stop
from fitkit.measures.viewing import DEFAULT_PRECISION, estimate_precision
from fitkit.models.contract import Array


@dataclass(frozen=True, eq=False)
class People:
    parts: Parts  # those that the data allow
    n: Array  # (conditions, blocks): the people behind each point of the error curves
    moments: Array  # (conditions, statistics, 3): count, mean and SD
    values: Array | None  # (statistics, learners), where there are single trials
    met: Array | None  # for each learner, whether they met the criterion
    precision: float  # of viewing shares
    warnings: tuple[str, ...] = ()


def measure_people(experiment: Experiment) -> People:
    data = experiment.dataset
    if data.behaviour:
        return _from_trials(experiment, data.behaviour)
    if data.figures:
        return _from_figures(experiment, data.figures)
    raise InputError(f"{data.name} is a design without people's data. Use it with `fitkit simulate`.")


def _from_figures(experiment: Experiment, figures: Figures) -> People:
    data, blocks = experiment.dataset, experiment.fitted_blocks
    parts = {"error": figures.error[:, :blocks]}
    if figures.viewing is not None:
        parts["viewing"] = figures.viewing[:, :blocks]
    table = np.full((*experiment.applies.shape, 12), np.nan)
    if figures.individuals is not None:
        rows = figures.individuals[["n", "mean", "sd", *DECILE_COLUMNS]]
        for (condition, name), row in zip(rows.index, rows.to_numpy(), strict=True):
            c = data.conditions.index(condition)
            known = [
                x for x, applies in zip(experiment.statistics, experiment.applies[c], strict=True) if applies
            ]
            if name not in known:
                raise InputError(f"{data.study.sample.individuals}: {unknown('statistic', name, known)}")
            table[c, experiment.statistics.index(name)] = row
        parts["individuals"] = table[..., 3:]
    precision = data.study.viewing.precision or DEFAULT_PRECISION
    return People(
        parts, figures.n[:, :blocks], table[..., :3], None, None, precision, tuple(scale_doubts(experiment))
    )


def _from_trials(experiment: Experiment, behaviour: Behaviour) -> People:
    data = experiment.dataset
    everyone, size = np.arange(len(data.condition)), batch_size(experiment)
    batches = [_tally(experiment, behaviour, everyone[i : i + size]) for i in everyone[::size]]
    tallies, choices = records.joined([x[0] for x in batches]), records.joined([x[1] for x in batches])

    parts = records.curve_parts(experiment, tallies, data.condition)
    values = records.statistics(experiment, tallies, data.condition)
    values[~experiment.applies[data.condition].T] = np.nan
    parts["individuals"] = records.quantiles(values, data.condition)
    if len(choices.item):
        parts["transfer"] = records.transfer_part(experiment, choices)
    present = np.isfinite(records.error_curves(tallies)[: experiment.fitted_blocks])
    n = np.array([x.sum(axis=1) for x in records.by_condition(present, data.condition)])

    precision = data.study.viewing.precision or DEFAULT_PRECISION
    if behaviour.viewing is not None and not data.study.viewing.precision:
        precision = estimate_precision(*np.concatenate([x[2] for x in batches], axis=-1))
    met = tallies.window >= 0 if data.study.criterion else None
    moments = records.moments(values, data.condition)
    return People(parts, n, moments, values, met, precision, tuple(doubts(experiment, tallies, choices)))


def _tally(experiment: Experiment, behaviour: Behaviour, people: Array) -> tuple[Tallies, Choices, Array]:
    """Some people's tallies, their test trials, and their shares on odd and on even trials."""
    data, blocks, schedule = experiment.dataset, experiment.blocks, Schedule.of(experiment, people)
    row = np.where(schedule.row < 0, -1, experiment.source[schedule.row])
    wrong = behaviour.wrong[row]
    stop = find_stop(
        data.study.criterion, schedule.block, wrong == 1, np.cumprod(row >= 0, axis=0).sum(axis=0)
    )

    shares, halves = None, np.empty(0)
    if behaviour.viewing is not None:
        times = np.nan_to_num(behaviour.viewing[row]).transpose(0, 2, 1)
        odd = (np.cumsum(schedule.block >= 0, axis=0) % 2 == 1)[:, None]
        sums = [schedule.sums(times * half, stop.end, blocks) for half in (odd, ~odd)]
        shares, halves = records.shares_of(sums[0] + sums[1]), np.array([records.shares_of(x) for x in sums])
    tallies = Tallies(
        wrong=schedule.sums(wrong == 1, stop.end, blocks),
        answered=schedule.sums(~np.isnan(wrong), stop.end, blocks),
        run=schedule.counts(stop.end, blocks),
        planned=schedule.counts(schedule.whole, blocks),
        window=stop.window,
        shares=shares,
    )
    response = behaviour.response[row]
    chosen = response[:, None] == np.arange(len(data.categories))[:, None]
    return (
        tallies,
        records.choices_at_test(experiment, schedule, data.condition[people], response >= 0, chosen),
        halves,
    )
