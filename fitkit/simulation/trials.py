"""A model at given parameters, run as new participants."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.limits import check_limit
from fitkit.data.load import load
from fitkit.data.pictures import PICTURE
from fitkit.data.request import STUDY_ATTRIBUTE
from fitkit.data.study import BY_ITEM, FORMAT, OF_STIMULI, Columns
from fitkit.errors import InputError, listed, quietly
from fitkit.gaze.dirichlet_multinomial import DEFAULT_PRECISION
from fitkit.measures.experiment import Experiment
from fitkit.measures.people import measure_people
from fitkit.options import Options
from fitkit.saving import jsonable
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Batch, Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.figures import figures_of
from fitkit.simulation.learners import shares_seen
from fitkit.simulation.running import finite, run_batch


def check_count(experiment: Experiment, n: int, by_block: bool = False) -> None:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n must be a whole number from 1 up, not {n}.")
    data = experiment.dataset
    each = experiment.blocks if by_block else len(experiment.given_row) / len(data.condition)
    rows = int(n * each * len(data.conditions))
    check_limit("rows", rows, "The simulated table", "Lower n.")


def usual_precision(experiment: Experiment) -> float:
    if experiment.dataset.has_people:
        return measure_people(experiment).precision
    return experiment.dataset.study.viewing.precision or DEFAULT_PRECISION


class Simulator(NamedTuple):
    """Runs an experiment on simulated participants."""

    experiment: Experiment
    options: Options
    precision: float | None  # None without viewing times

    def run(self, agent: Agent, sizes: int | Array, *name: object) -> Dataset:
        cohort = Cohort.of(self.experiment, sizes, self.options.seed, *name, exactly=True)
        if self.experiment.dataset.by_item:
            return figures_of(cohort, agent, self.precision)
        with quietly():
            return load(trials_of(cohort, agent, self.options, self.precision))


def trials_of(cohort: Cohort, agent: Agent, options: Options, precision: float | None) -> pd.DataFrame:
    tables, done = [], 0
    with failures_named(agent):
        for batch in cohort.batches():
            tables.append(_trials(batch, agent, precision, done))
            done += batch.real
    table = pd.concat(tables, ignore_index=True)
    table.attrs[STUDY_ATTRIBUTE] = _study(cohort.experiment, agent, options, precision)
    return table


def names_of(people: Array) -> Array:
    return np.strings.add("sim", (people + 1).astype(str))


def as_people(table: pd.DataFrame, person: Array, traits: pd.DataFrame) -> pd.DataFrame:
    """A table of learners, now named for which `person` each is, and with the columns of their `traits`."""
    learner = pd.factorize(table["subject"])[0]
    columns = {str(name): x.array[learner] for name, x in traits.items() if str(name).casefold() not in table}
    return table.assign(subject=names_of(person)[learner], **columns)


def _trials(batch: Batch, agent: Agent, precision: float | None, before: int) -> pd.DataFrame:
    experiment, schedule = batch.experiment, batch.schedule
    data, criterion = experiment.dataset, experiment.dataset.study.criterion
    unstopped = criterion is not None and not criterion.stop_learners
    run = run_batch(batch, agent, stopping=not unstopped)
    reached = batch.reached(run.stop.end) & ((schedule.block < experiment.fitted_blocks) | (not unstopped))
    i, t = np.nonzero(reached.T)
    block, category, labels = schedule.block[t, i], schedule.category[t, i], np.array([*data.categories, ""])

    finite(run.p[t, :, i])
    columns = {
        "subject": names_of(before + i),
        "condition": np.array(data.conditions)[batch.learners.condition[i]],
        "block": pd.Series(block + 1, dtype="Int64").mask(block < 0) if (block < 0).any() else block + 1,
        "trial": reached.cumsum(axis=0)[t, i],
    }
    dimensions = data.roles.physical if data.roles else data.dimensions
    if clash := {x.name.casefold() for x in dimensions} & {*Columns.model_fields} - {*BY_ITEM}:
        raise InputError(f"A dimension named {listed(sorted(clash))} would be misread in a table. Rename it.")

    def physically(values: Array) -> Array:
        """(dimensions, rows), from (rows, roles)."""
        order = batch.learners.physical
        return (
            values.T if order is None else np.take_along_axis(values.T, order.argsort(axis=0)[:, i], axis=0)
        )

    for d, ((name, levels), values) in enumerate(
        zip(dimensions, physically(data.typed_stimuli[schedule.stimulus[t, i]]), strict=True)
    ):
        columns[name] = np.array(levels, object)[values.astype(int)] if levels else values
        if data.lacking is not None and data.lacking[batch.learners.condition[0], d]:
            columns[name] = np.full(len(t), "" if levels else np.nan)
    if data.pictures:
        columns["stimulus"] = columns.pop(PICTURE)
    if data.pictures and not data.pictures.table:
        embedding, picture = data.pictures.embedding, data.stimuli[schedule.stimulus[t, i], 0].astype(int)
        columns |= dict(zip(embedding.names, embedding.coordinates[picture].T, strict=True))
    columns |= {"category": labels[category], "response": labels[run.responses(batch)[t, i]]}
    if len(experiment.test_items):
        columns["feedback"] = (block >= 0).astype(int)
    if precision:
        _, observed, _, times = shares_seen(batch, run, agent, precision, noisy=True)
        assert observed is not None
        viewed = (
            np.where(block[:, None] < 0, np.nan, observed[block, :, i]) if times is None else times[t, :, i]
        )
        columns |= {f"view_{x.name}": own for x, own in zip(dimensions, physically(viewed), strict=True)}
    return pd.DataFrame(columns)


def _study(experiment: Experiment, agent: Agent, options: Options, precision: float | None) -> dict[str, Any]:
    data, criterion = experiment.dataset, experiment.dataset.study.criterion
    values = ", ".join(f"{name} = {value}" for name, value in {**agent.values, **agent.settings}.items())
    dimensions = data.roles.physical if data.roles else data.dimensions
    study: dict[str, Any] = {
        "format": FORMAT,
        "title": f"Simulated learners: {agent.model.name} on the design of {data.name}",
        "credit": f"Simulated by fitkit with seed {options.seed}, at {values}.",
        "simulated": True,
        "data": {},
        "stimuli": {
            "dimensions": [x.name for x in dimensions],
            "nominal": [x for x, levels in dimensions if len(levels) > 2],
            "numeric": [x for x, levels in data.dimensions if not levels],
            **data.scale_settings,
            "categories": list(data.categories),  # which a learner may first meet in another order
        },
    }
    if data.pictures:
        study["stimuli"] |= {"dimensions": list(data.pictures.embedding.names), "nominal": []}
        study["stimuli"] |= {"table": data.pictures.table} if data.pictures.table else {}
    if data.prototypes:
        study["stimuli"]["prototypes"] = data.prototypes.file
    if data.cues:
        study["stimuli"]["cues"] = list(data.cues)
    if not data.study.stimuli.roles:
        study["stimuli"]["roles"] = False
    if precision and not agent.gaze.by_trial:
        study["viewing"] = {"precision": float(precision)}
    if criterion and criterion.stop_learners:
        study["criterion"] = criterion.model_dump(exclude={"stop_learners"}) | {
            "max_blocks": experiment.blocks
        }
    # A table of trials has no figures by stimulus; its test choices are the part `transfer`.
    options = options.replace(
        targets=() if data.by_item else options.targets,
        weights={part: weight for part, weight in options.weights.items() if part not in data.by_item},
        set={
            name: value
            for name, value in options.set.items()
            if name in OF_STIMULI and name in data.study.fit.set
        },
    )
    if fitting := options.model_dump(
        include={"targets", "weights", "blocks", "pairs", "set"}, exclude_defaults=True
    ):
        study["fit"] = jsonable(fitting)
    return study
