"""The people's measures, from their trials or from group-level figures."""

from dataclasses import dataclass, replace

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.data.checks.criterion import endings
from fitkit.data.dataset import DECILE_COLUMNS, OFFSETS, SHIFT, Aggregates, Behaviour, Dataset
from fitkit.errors import InputError
from fitkit.gaze.dirichlet_multinomial import DEFAULT_PRECISION, estimate_precision
from fitkit.measures import groups
from fitkit.measures.cautions import data_cautions, design_cautions
from fitkit.measures.effects import Contrast, Phenomenon
from fitkit.measures.experiment import Experiment
from fitkit.measures.generalisation import with_test
from fitkit.measures.individuals import FEWEST, Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.narrowing import Narrowing, narrowing_of, with_narrowing
from fitkit.measures.parts import PARTS
from fitkit.measures.parts.by_item import RATINGS
from fitkit.measures.parts.distributions import published_columns
from fitkit.measures.parts.error import ErrorCurves
from fitkit.measures.parts.part import Measures
from fitkit.measures.schedule import Schedule, batch_size
from fitkit.measures.sudden import Sudden, sudden_learning
from fitkit.measures.tallies import (
    Choices,
    Tallies,
    TrialsAtTest,
    contrasts_of,
    shares_of,
    side_by_side,
    use_of_dimensions,
)

MOST_SIMULATED = 5000  # in a condition, however many people the figures claim


@dataclass(frozen=True, eq=False)
class People:
    parts: Measures  # those that the data allow
    n: Array  # (conditions, blocks): the people behind each point of the error curves
    moments: Array  # (conditions, statistics, 3): count, mean and SD
    reliability: Array  # (conditions, statistics)
    sudden: Sudden
    individuals: Individuals | None  # where there are single people's data
    roster: Array | None  # the sequence that each member of a cohort of the real size replays, if n is known
    precision: float  # of viewing shares
    warnings: tuple[str, ...] = ()
    ratings: Array | None = None  # which no learner gives, so that they are not a part
    effect: Phenomenon | None = None  # where the study declares one
    narrowing: Narrowing = Narrowing()  # noqa: RUF009, since it is a tuple

    @property
    def measures(self) -> Measures:
        return self.parts if self.ratings is None else self.parts | {RATINGS.name: self.ratings}

    @property
    def contrasts(self) -> list[Contrast]:
        """The effect, in these people."""
        return self.effect.contrasts(self.measures) if self.effect else []


def measure_people(experiment: Experiment) -> People:
    data = experiment.dataset
    if data.behaviour:
        people = _from_trials(experiment, data.behaviour)
    elif data.figures:
        people = _from_figures(experiment, data.figures)
    else:
        raise InputError(
            f"{data.name} is a design without people's data. "
            "Use it with `fitkit simulate` or `fitkit recover`."
        )
    if not data.study.effect:
        return people
    people = replace(
        people, effect=Phenomenon.of(data.study.effect, AxisNames.of(experiment), people.measures)
    )
    failed_checks = [
        f"The people's own figures do not show the effect: {x.claim} fails, with {x.larger:.3g} against "
        f"{x.smaller:.3g}. Check [effect]."
        for x in people.contrasts
        if not x.size > 0
    ]
    return replace(people, warnings=(*people.warnings, *failed_checks))


def _available(parts: dict[str, Array | None]) -> Measures:
    return {name: values for name, values in parts.items() if values is not None}


def _from_figures(experiment: Experiment, figures: Aggregates) -> People:
    data, statistics = experiment.dataset, [*experiment.statistics]
    parts = _available({name: part.published(experiment, figures) for name, part in PARTS.items()})
    moments = published_columns(experiment, figures, statistics, ["n", "mean", "sd"])
    shift = published_columns(experiment, figures, [SHIFT], ["n", "mean", "sd", *DECILE_COLUMNS])[:, 0]
    blank = np.full((len(data.conditions), len(OFFSETS), 2 + len(data.dimensions)), np.nan)
    sizes = np.fmax.reduce(np.hstack([figures.n, moments[..., 0], shift[:, :1]]), axis=1).clip(
        max=MOST_SIMULATED
    )
    for own in data.by_item.values():
        most = own.numbers["n"].groupby(own.labels["condition"]).max().reindex(data.conditions)
        sizes = np.fmax(sizes, most.to_numpy().clip(max=MOST_SIMULATED))
    return People(
        parts,
        figures.n[:, : experiment.fitted_blocks],
        moments,
        published_columns(experiment, figures, statistics, ["reliability"])[..., 0],
        Sudden(blank if figures.backward is None else figures.backward, shift),
        individuals=None,
        roster=np.repeat(np.arange(len(sizes)), sizes.astype(int)) if (sizes >= 1).all() else None,
        precision=data.study.viewing.precision or DEFAULT_PRECISION,
        warnings=tuple(design_cautions(experiment)),
        ratings=RATINGS.published(experiment, figures),
        narrowing=Narrowing._make(
            x if x is None else x.reset_index() for x in (figures.by_trial, figures.narrowing)
        ),
    )


def _from_trials(experiment: Experiment, behaviour: Behaviour) -> People:
    data = experiment.dataset
    everyone, size = np.arange(len(data.condition)), batch_size(experiment)
    window, answers = endings(data).window, _answers_for_coupling(data, behaviour)
    batches = [
        _tally(experiment, behaviour, answers, window, everyone[i : i + size]) for i in everyone[::size]
    ]
    tallies, choices = side_by_side([x[0] for x in batches]), side_by_side([x[1] for x in batches])
    if not _shows_looks(data, behaviour):
        tallies = tallies._replace(looked=None)
    individuals = Individuals(experiment, everyone, tallies, choices)
    present = np.isfinite(ErrorCurves().each(individuals))
    precision = data.study.viewing.precision or DEFAULT_PRECISION
    if behaviour.viewing is not None and not data.study.viewing.precision:
        precision = estimate_precision(*np.concatenate([x[2] for x in batches], axis=-1))
    parts = {name: part.measure(individuals) for name, part in PARTS.items()}
    parts["coupling"] = _of_enough_people(parts["coupling"], individuals)
    return People(
        _available(parts),
        np.array([x.sum(axis=1) for x in groups.by_condition(present, data.condition)]),
        groups.moments(individuals.statistics, data.condition),
        individuals.reliability(),
        sudden_learning(individuals),
        individuals,
        everyone,
        precision,
        tuple(data_cautions(experiment, tallies)),
        narrowing=narrowing_of(individuals),
    )


def _shows_looks(data: Dataset, behaviour: Behaviour) -> bool:
    """Whether the times are single trials', and not a block's on each, and have 0 for some dimensions."""
    if behaviour.viewing is None or not data.sequences.in_order or not (behaviour.viewing == 0).any():
        return False
    rows = data.sequences
    same_block = (np.diff(rows.learner) == 0) & (np.diff(rows.block) == 0)
    return bool((np.abs(np.diff(behaviour.viewing, axis=0))[same_block] > 0).any())


def _of_enough_people(coupling: Array | None, individuals: Individuals) -> Array | None:
    """Leaves out the conditions where too few people have both an error and viewing times in a block."""
    use, shares = individuals.tallies.use, individuals.tallies.shares
    if coupling is None or use is None or shares is None:
        return None
    counted = np.isfinite(use[:, 0] + shares.sum(axis=1)).any(axis=0)
    enough = np.bincount(individuals.condition, counted) >= FEWEST
    return np.where(enough, coupling, np.nan) if enough.any() else None


def _answers_for_coupling(data: Dataset, behaviour: Behaviour) -> Array | None:
    """Each row's answer, or -1 without one. None if these data cannot show coupling."""
    rows, categories = data.sequences, len(data.categories)
    if behaviour.viewing is None or not rows.in_order or len(data.dimensions) < 2:
        return None
    answers = np.where(behaviour.wrong == 0, rows.category, behaviour.response)
    unknown = (behaviour.wrong == 1) & (answers < 0)  # where only "wrong" was recorded
    if unknown.any() and categories > 2:
        return None
    return np.where(unknown, 1 - rows.category, answers)


def _tally(
    experiment: Experiment, behaviour: Behaviour, answers: Array | None, window: Array, people: Array
) -> tuple[Tallies, Choices, Array]:
    """Some people's tallies, their test trials, and their shares on odd and on even trials."""
    data, blocks, schedule = experiment.dataset, experiment.blocks, Schedule.of(experiment, people)
    row = np.where(schedule.row < 0, -1, experiment.given_row[schedule.row])
    wrong = behaviour.wrong[row]
    end = np.cumprod(row >= 0, axis=0).sum(axis=0)  # every trial that they were given counts

    shares, halves = None, np.empty(0)
    if behaviour.viewing is not None:
        times = np.nan_to_num(behaviour.viewing[row]).transpose(0, 2, 1)
        odd = (np.cumsum(schedule.block >= 0, axis=0) % 2 == 1)[:, None]
        sums = [schedule.sums(times * half, end, blocks) for half in (odd, ~odd)]
        shares, halves = shares_of(sums[0] + sums[1]), np.array([shares_of(x) for x in sums])
    tallies = Tallies(
        wrong=schedule.sums(wrong == 1, end, blocks),
        answered=schedule.sums(~np.isnan(wrong), end, blocks),
        run=schedule.counts(end, blocks),
        planned=schedule.counts(schedule.whole, blocks),
        window=window[people],
        shares=shares,
    )
    if behaviour.viewing is not None:
        own = behaviour.viewing[row]
        looked = np.where(np.isnan(own[..., 0]), np.nan, (own > 0).sum(axis=-1))
        sums = [schedule.sums(x, end, blocks) for x in (np.nan_to_num(looked), ~np.isnan(looked))]
        tallies = with_narrowing(tallies._replace(looked=ratio(*sums)), wrong, looked, schedule.training(end))
    if answers is not None:
        use = use_of_dimensions(
            experiment,
            schedule,
            contrasts_of(experiment, schedule, data.condition[people]),
            answers[row],
            end,
            tallies,
        )
        tallies = tallies._replace(use=use)
    response = behaviour.response[row]
    tallies = with_test(
        tallies, experiment, schedule, data.condition[people], np.where(row < 0, -1, response)
    )
    chosen = response[:, None] == np.arange(len(data.categories))[:, None]
    choices = TrialsAtTest.of(experiment, schedule, data.condition[people], response >= 0).choices(chosen)
    return tallies, choices._replace(learner=people[choices.learner]), halves
