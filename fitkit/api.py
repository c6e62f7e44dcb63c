"""The public verbs that fit nothing. Each of the others is in the `run.py` of its analysis."""

import logging
import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from fitkit.analyses.running import opened
from fitkit.analyses.single_files import TableFile
from fitkit.analyses.summary import Summary
from fitkit.contract.model import Model
from fitkit.data.load import Source, load, load_rows
from fitkit.errors import InputError, quietly
from fitkit.fitting.model_list import chosen_agent
from fitkit.gaze.protocol import PREFIX
from fitkit.measures.experiment import Experiment
from fitkit.measures.people import measure_people
from fitkit.models.copying import copy_of
from fitkit.options import Options, takes_options
from fitkit.saving import write
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.prediction import predictions
from fitkit.simulation.tracing import traced
from fitkit.simulation.trials import check_count, trials_of, usual_precision

if TYPE_CHECKING:
    from fitkit.analyses.predicting import Finished

File = str | os.PathLike[str]

log = logging.getLogger("fitkit")


def summarize(source: Source, effect: str | Sequence[str] = ()) -> Summary:
    """Read a source and measure its people.

    `effect="error ~ age * condition"` also says how errors go with those predictors, with no model.
    """
    experiment = Experiment.of(*opened(source, {}))
    people = measure_people(experiment)
    for warning in people.warnings:
        log.warning(warning)
    if not effect:
        return Summary(experiment, people)
    from fitkit.analyses.population.behaviour import errors_by  # which is slow to import

    contrasts, left_out = errors_by([effect] if isinstance(effect, str) else effect, people)
    return Summary(experiment, replace(people, warnings=(*people.warnings, *left_out)), contrasts)


@takes_options
def simulate(
    model: str | Model | None = None,
    source: Source | None = None,
    n: int | None = None,
    *,
    run: "Finished | None" = None,
    out: File | None = None,
    **given: Any,
) -> pd.DataFrame:
    """Trials of `n` simulated learners in each condition of a source, as a table that loads as data.

    `simulate(model, source)` runs 20 at the values that are `set`, and the defaults of the rest.
    `simulate(run=folder_or_result)` gives new people from the run's best fit, or that of `model`. They
    meet the real people's trials, and are as many. Give the `source` if the run was not fitted to a file.

    Every trial of a block shows that block's viewing shares, unless the gaze goes by trial. What a table
    cannot hold, such as the criterion, goes in the DataFrame's `attrs`, and in a study file beside the CSV
    file `out`.
    """
    if run is not None:
        from fitkit.analyses.simulating import new_people  # which imports every analysis

        _check_nothing_is_set(given)
        dataset, table = new_people(run, model, source, n, given)
    elif model is None or source is None:
        raise InputError("Simulating needs a source and a --model, or a run to take them --from.")
    else:
        dataset, options = opened(source, given)
        table = _simulated(model, Experiment.of(dataset, options), 20 if n is None else n, options)
    if out:
        TableFile(Path(out), dataset.files, with_study=True).write(table)
    return table


def _check_nothing_is_set(given: dict[str, Any]) -> None:
    if given.get("set") or given.get("vary"):
        raise InputError("--set and --vary do not go with --from, which takes every value from the run.")


def _simulated(model: str | Model, experiment: Experiment, n: int, options: Options) -> pd.DataFrame:
    check_count(experiment, n)
    dataset = experiment.dataset
    viewing = dataset.has_viewing or not dataset.has_people or any(x.startswith(PREFIX) for x in options.set)
    agent, precision = chosen_agent(model, experiment, options, viewing)
    cohort = Cohort.of(experiment, n, options.seed, "simulate", exactly=True)
    return trials_of(cohort, agent, options, (precision or usual_precision(experiment)) if viewing else None)


@takes_options
def trace(model: str | Model, source: Source, n: int = 20, **given: Any) -> pd.DataFrame:
    """A row for each simulated learner and block: its probability of an `error`, and its attention shares.

    They are the learners that `simulate` gives for the same arguments, but no criterion stops them.
    """
    dataset, options = opened(source, given)
    check_count(experiment := Experiment.of(dataset, options), n, by_block=True)
    agent, _ = chosen_agent(model, experiment, options, viewing=False)
    return traced(Cohort.of(experiment, n, options.seed, "simulate", exactly=True), agent)


@takes_options
def predict(
    model: str | Model | None = None,
    table: Source | None = None,
    *,
    run: "Finished | None" = None,
    learners: int = 1000,
    out: File | None = None,
    **given: Any,
) -> pd.DataFrame:
    """The table with `p_<category>` and `attention_<dimension>` added, from before each row's feedback.

    Every row and cell comes back as it was. The new columns are blank on rows that the study leaves out.

    `predict(model, table)` runs a model at the values that are `set`, and the defaults of the rest.
    `predict(table=source, run=folder_or_result)` runs each person's fit of the run's best model, or of
    `model`, and also adds predicted gaze, `prediction_error` and `entropy`. For a model with randomness, the
    result is the mean over this many simulated `learners` for each person. `out` names a CSV file to write it
    to.
    """
    if run is not None and table is None:  # predict(source, run=...)
        model, table = None, cast(Source, model)
    if table is None or (model is None and run is None):
        raise InputError("Predicting needs a table, and a --model or a run to take one --from.")
    if run is not None:
        _check_nothing_is_set(given)
    with quietly() if run is not None else nullcontext():  # the whole source is then read below
        dataset, saved = load_rows(table)
    options = dataset.study.fit.overridden(learners=learners, **given)
    file = TableFile(Path(out), dataset.files) if out else None
    if run is not None:
        from fitkit.analyses.predicting import regressors  # which imports every analysis

        columns = regressors(run, model, load(table), options)
    else:
        assert model is not None
        experiment = Experiment.of(dataset, Options())
        columns = predictions(experiment, chosen_agent(model, experiment, options, viewing=False)[0], options)
    result = saved.frame.copy()
    for name, values in columns.items():
        header = name
        while header in result:  # a column of the user's own keeps its name and its values
            header += "_model"
        result[header] = np.append(values, np.nan)[saved.trial]
    if file:
        file.write(result, saved.dialect)
    return result


def copy_model(model: str, file: File) -> None:
    """Write a built-in model as a file of your own."""
    path = Path(file)
    if not model:
        raise InputError("Name the model to copy, as in: fitkit models alcove --copy mine.py")
    if path.suffix != ".py" or not re.fullmatch(r"[\w -]+", path.stem):
        raise InputError(f"Give the copy a name of letters and digits that ends in .py, not {path.name}.")
    text = copy_of(model.lower(), path.stem)
    if path.exists() and (path.is_dir() or path.read_bytes() != text.encode()):
        raise InputError(f"{path} exists already. Choose another name, or delete it first.")
    write(path, text)
