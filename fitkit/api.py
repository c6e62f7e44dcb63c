"""The public verbs that fit nothing. Each of the others is in the `run.py` of its analysis."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np
import pandas as pd

from fitkit.analyses.running import opened
from fitkit.analyses.single_files import TableFile
from fitkit.analyses.summary import Summary
from fitkit.arguments import ForSimulating
from fitkit.contract.model import Model
from fitkit.data.load import Source, load, load_rows
from fitkit.data.study_file import names_a_file
from fitkit.errors import InputError, quietly
from fitkit.fitting.model_list import chosen_agent
from fitkit.gaze.protocol import PREFIX
from fitkit.measures.experiment import Experiment
from fitkit.measures.people import measure_people
from fitkit.models.copying import copy_of
from fitkit.models.registry import MODELS
from fitkit.options import Options
from fitkit.public import public
from fitkit.saving import write
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.prediction import predictions
from fitkit.simulation.tracing import traced
from fitkit.simulation.trials import check_count, trials_of, usual_precision

if TYPE_CHECKING:
    from fitkit.analyses.predicting import Finished

File = str | os.PathLike[str]

log = logging.getLogger("fitkit")


@public
def summarize(source: Source, effect: str | Sequence[str] = ()) -> Summary:
    """Read a source, and measure its people. No model is fitted.

    Parameters
    ----------
    {source}
    effect : str or list of str, optional
        A formula such as "error ~ age * condition", to see how errors go with those predictors.

    Returns
    -------
    Summary
        The people's `curves`, their `individuals`, and other tables.

    Examples
    --------
    >>> list(fitkit.summarize("nosofsky1994").curves)
    ['condition', 'block', 'n', 'error']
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


@public
def simulate(
    model: str | Model | None = None,
    source: Source | None = None,
    n: int | None = None,
    *,
    run: "Finished | None" = None,
    out: File | None = None,
    **given: Unpack[ForSimulating],
) -> pd.DataFrame:
    """Run a model as new participants.

    Parameters
    ----------
    model : str or Model, optional
        It runs at the values that are `set`, and the defaults of the rest. With `run`, the default is its
        best.
    source : str, path, DataFrame or Dataset, optional
        The design to run. With `run`, the default is the source that was fitted.
    n : int, optional
        Learners in each condition. The default is 20, or with `run` as many as there were real people.
    run : result or path, optional
        A finished fit, or its run folder, from which to take every value.
    out : path, optional
        A CSV file to write. A study file goes beside it.
    {options}

    Returns
    -------
    DataFrame
        A row for each trial, which loads as data. Every trial of a block shows that block's viewing shares,
        unless the gaze goes by trial. What a table cannot hold, such as the criterion, is in its `attrs`.

    Examples
    --------
    >>> trials = fitkit.simulate("alcove", "shepard", n=5, set={"c": 6})
    >>> trials["subject"].nunique()
    30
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


def _check_nothing_is_set(given: Mapping[str, Any]) -> None:
    if given.get("set") or given.get("vary"):
        raise InputError("--set and --vary do not go with --from, which takes every value from the run.")


def _simulated(model: str | Model, experiment: Experiment, n: int, options: Options) -> pd.DataFrame:
    check_count(experiment, n)
    dataset = experiment.dataset
    viewing = dataset.is_viewed or any(x.startswith(PREFIX) for x in options.set)
    agent, precision = chosen_agent(model, experiment, options, viewing)
    cohort = Cohort.of(experiment, n, options.seed, "simulate", exactly=True)
    return trials_of(cohort, agent, options, (precision or usual_precision(experiment)) if viewing else None)


@public
def trace(model: str | Model, source: Source, n: int = 20, **given: Unpack[ForSimulating]) -> pd.DataFrame:
    """Follow the learners that `simulate` gives, block by block, without noise and without a criterion.

    Parameters
    ----------
    {model}
    {source}
    n : int, default 20
        Learners in each condition.
    {options}

    Returns
    -------
    DataFrame
        A row for each learner and block: its probability of an `error`, and its shares of attention.

    Examples
    --------
    >>> len(fitkit.trace("alcove", fitkit.design("redundant", blocks=4), n=3))
    12
    """
    dataset, options = opened(source, given)
    check_count(experiment := Experiment.of(dataset, options), n, by_block=True)
    agent, _ = chosen_agent(model, experiment, options, viewing=False)
    return traced(Cohort.of(experiment, n, options.seed, "simulate", exactly=True), agent)


@public
def predict(
    model: str | Model | None = None,
    table: Source | None = None,
    *,
    run: "Finished | None" = None,
    learners: int = 1000,
    out: File | None = None,
    **given: Unpack[ForSimulating],
) -> pd.DataFrame:
    """Add a model's values to each row of a table of trials, from before that row's feedback.

    Parameters
    ----------
    model : str or Model, optional
        It runs at the values that are `set`, and the defaults of the rest. With `run`, the default is its
        best.
    table : str, path, DataFrame or Dataset
        The trials, or their study file. With a result as `run`, the default is what was fitted.
    run : result or path, optional
        A finished fit, or its run folder, from which each person's values are taken.
    learners : int, default 1000
        For a model with randomness, how many learners to average over for each person.
    out : path, optional
        A CSV file to write.
    {options}

    Returns
    -------
    DataFrame
        Every row and cell as it was, with `p_<category>`, `attention_<dimension>` and the model's own
        quantities. With `run`, it also has `prediction_error`, `entropy` and any predicted gaze. They are
        blank on rows that the study leaves out.

    Examples
    --------
    >>> trials = pd.DataFrame({"dim1": [0, 1, 0], "category": ["A", "B", "A"]})
    >>> fitkit.predict("gcm", trials, set={"c": 1})["summed_similarity"].round(2).tolist()
    [0.0, 0.37, 1.37]
    """
    if run is not None and table is None:
        from fitkit.analyses.predicting import data_of  # which imports every analysis

        is_a_name = isinstance(model, str) and (names_a_file(model) or model.partition("[")[0] in MODELS)
        if model is None or isinstance(model, Model) or is_a_name:
            table = data_of(run)
        else:  # as in predict(table, run=...)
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


@public
def copy_model(model: str, file: File) -> str:
    """Write a built-in model as one file, for you to change. It fits exactly as the original does.

    Parameters
    ----------
    model : str
        A name from `fitkit models`.
    file : path
        A new file that ends in .py. The copy takes its name.

    Returns
    -------
    str
        The file's path, which serves wherever a model's name does.

    Examples
    --------
    >>> fitkit.copy_model("alcove", "mine.py")
    'mine.py'
    """
    path = Path(file)
    if not model:
        raise InputError("Name the model to copy, as in: fitkit models alcove --copy mine.py")
    if path.suffix != ".py" or not re.fullmatch(r"[\w -]+", path.stem):
        raise InputError(f"Give the copy a name of letters and digits that ends in .py, not {path.name}.")
    text = copy_of(model.lower(), path.stem)
    if path.exists() and (path.is_dir() or path.read_bytes() != text.encode()):
        raise InputError(f"{path} exists already. Choose another name, or delete it first.")
    write(path, text)
    return str(path)
