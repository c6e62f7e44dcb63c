"""New people from a finished run's fit, as a table of trials."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.population.formulas import predictor_table
from fitkit.analyses.predicting import Finished, check_same_people, chosen_fit, data_of, space_at
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, load
from fitkit.data.request import STUDY_ATTRIBUTE
from fitkit.data.subsets import stand_ins
from fitkit.errors import InputError
from fitkit.fitting.about import AboutData
from fitkit.measures.experiment import Experiment
from fitkit.simd.streams import random_key, uniform
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.trials import as_people, check_count, trials_of, usual_precision


def new_people(
    run: Finished, model: str | Model | None, source: Source | None, n: int | None, given: Mapping[str, Any]
) -> tuple[Dataset, pd.DataFrame]:
    """The source, and their trials. From fits to single people, each new person is like one of those."""
    variant, fitted, which = chosen_fit(run, model)
    data = (data_of(run) or fitted_source(fitted.data)) if source is None else load(source)
    check_same_people(fitted, data)
    logging.getLogger("fitkit").info(f"Using {which}.")
    options = (
        data.study.fit.overridden(**given).replace(set=dict(fitted.chosen or {}), bounds={}).on(fitted.route)
    )
    experiment = Experiment.of(data, options)
    check_count(experiment, 1 if n is None else n)

    if fitted.route == "group":
        values = fitted.values("", "") or {}
        space = space_at(variant, experiment.design, values, options, fitted.viewing)
        sizes = n or (np.bincount(data.condition) if data.behaviour else 20)
        cohort, agent = (
            Cohort.of(experiment, sizes, options.seed, "simulate", exactly=True),
            space.agent(values),
        )
    else:
        tasks = list(zip(data.subjects, np.array(data.conditions, object)[data.condition], strict=True))
        usable = np.flatnonzero([fitted.values(*x) is not None for x in tasks])
        if not len(usable):
            raise InputError(f"The run has no fit to anyone in {data.name}. Name the source that was fitted.")
        replayed, person = stand_ins(data, usable, n)
        own, rng = [tasks[i] for i in replayed], np.random.default_rng([options.seed, *b"simulate"])
        each = pd.DataFrame([fitted.values(*x) for x in own])
        each = each.assign(**fitted.new_people(own, person, rng) if fitted.new_people else {})
        predictors = predictor_table(data, fitted.predictors).iloc[replayed]
        each = each.fillna(
            each.median()
        )  # what someone lacks is for a condition that they do not do, or looks
        space = space_at(variant, experiment.design, {str(x): 0 for x in each}, options, fitted.viewing)
        stream = uniform(random_key(options.seed, "simulate"), np.arange(len(replayed)))
        cohort = Cohort(experiment, replayed, stream)
        agent = space.agent_for_each(stream, {str(name): x.to_numpy() for name, x in each.items()})

    precision = (space.precision or usual_precision(experiment)) if fitted.viewing else None
    table = trials_of(cohort, agent, options, precision)
    table.attrs[STUDY_ATTRIBUTE]["credit"] = (
        f"Simulated by fitkit with seed {options.seed}, from {which.partition(', from')[0]}."
    )
    return data, table if fitted.route == "group" else as_people(table, person, predictors)


def fitted_source(data: AboutData) -> Dataset:
    remedy = f"Name the source that was fitted, {data.name}."
    if not data.origin:
        raise InputError(f"The run does not say where its data are. {remedy}")
    try:
        return load(data.origin)
    except InputError as error:
        raise InputError(f"{error} {remedy}") from None
