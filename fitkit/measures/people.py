"""The people's measures, from their trials or from group-level figures."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import DECILE_COLUMNS, OFFSETS, SHIFT, Behaviour, Figures
from fitkit.errors import InputError, unknown
from fitkit.measures import records
from fitkit.measures.doubts import doubts, scale_doubts
from fitkit.measures.experiment import Experiment
from fitkit.measures.records import Choices, Parts, Tallies
from fitkit.measures.samples import Individuals
from fitkit.measures.schedule import Schedule, batch_size
from fitkit.measures.stopping import find_stop
from fitkit.measures.sudden import Sudden, sudden_learning
from fitkit.measures.viewing import DEFAULT_PRECISION, estimate_precision

MOST_SIMULATED = 5000  # in a condition, however many people the figures claim


@dataclass(frozen=True, eq=False)
class People:
    parts: Parts  # those that the data allow
    n: Array  # (conditions, blocks): the people behind each point of the error curves
    moments: Array  # (conditions, statistics, 3): count, mean and SD
    reliability: Array  # (conditions, statistics)
    sudden: Sudden
    individuals: Individuals | None  # where there are single people's data
    roster: Array | None  # whom a cohort of the real size replays, if that size is known
    precision: float  # of viewing shares
    warnings: tuple[str, ...] = ()


def measure_people(experiment: Experiment) -> People:
    data = experiment.dataset
    if data.behaviour:
        return _from_trials(experiment, data.behaviour)
    if data.figures:
        return _from_figures(experiment, data.figures)
    raise InputError(
        f"{data.name} is a design without people's data. Use it with `fitkit simulate` or `fitkit recover`."
    )


def _from_figures(experiment: Experiment, figures: Figures) -> People:
    data, blocks = experiment.dataset, experiment.fitted_blocks
    parts = {"error": figures.error[:, :blocks]}
    if figures.viewing is not None:
        parts["viewing"] = figures.viewing[:, :blocks]
    table = np.full((len(data.conditions), len(experiment.statistics) + 1, 13), np.nan)
    if figures.individuals is not None:
        rows, names = (
            figures.individuals[["n", "mean", "sd", *DECILE_COLUMNS, "reliability"]],
            [*experiment.statistics, SHIFT],
        )
        for (condition, name), row in zip(rows.index, rows.to_numpy(), strict=True):
            c = data.conditions.index(condition)
            if name not in (known := list(compress(names, [*experiment.applies[c], True]))):
                raise InputError(f"{data.study.sample.individuals}: {unknown('statistic', name, known)}")
            table[c, names.index(name)] = row
        parts["individuals"] = table[:, :-1, 3:12]
    backward = figures.backward
    if backward is None:
        backward = np.full((len(data.conditions), len(OFFSETS), 2 + len(data.dimensions)), np.nan)
    sizes = np.fmax.reduce(np.hstack([figures.n, table[..., 0]]), axis=1)
    return People(
        parts,
        figures.n[:, :blocks],
        table[:, :-1, :3],
        table[:, :-1, 12],
        Sudden(backward, table[:, -1, :12]),
        individuals=None,
        roster=np.repeat(np.arange(len(sizes)), sizes.clip(max=MOST_SIMULATED).astype(int))
        if (sizes >= 1).all()
        else None,
        precision=data.study.viewing.precision or DEFAULT_PRECISION,
        warnings=tuple(scale_doubts(experiment)),
    )


def _from_trials(experiment: Experiment, behaviour: Behaviour) -> People:
    data = experiment.dataset
    everyone, size = np.arange(len(data.condition)), batch_size(experiment)
    batches = [_tally(experiment, behaviour, everyone[i : i + size]) for i in everyone[::size]]
    tallies, choices = records.joined([x[0] for x in batches]), records.joined([x[1] for x in batches])

    parts = records.curve_parts(experiment, tallies, data.condition)
    individuals = Individuals(experiment, everyone, tallies, choices)
    parts["individuals"] = records.quantiles(individuals.statistics, data.condition)
    if len(choices.item):
        parts["transfer"] = records.transfer_part(experiment, choices)
    present = np.isfinite(records.error_curves(tallies)[: experiment.fitted_blocks])
    n = np.array([x.sum(axis=1) for x in records.by_condition(present, data.condition)])

    precision = data.study.viewing.precision or DEFAULT_PRECISION
    if behaviour.viewing is not None and not data.study.viewing.precision:
        precision = estimate_precision(*np.concatenate([x[2] for x in batches], axis=-1))
    described = (
        records.moments(individuals.statistics, data.condition),
        individuals.reliability(),
        sudden_learning(individuals),
    )
    return People(
        parts, n, *described, individuals, everyone, precision, tuple(doubts(experiment, tallies, choices))
    )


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
    choices = records.choices_at_test(experiment, schedule, data.condition[people], response >= 0, chosen)
    return tallies, choices._replace(learner=people[choices.learner]), halves
