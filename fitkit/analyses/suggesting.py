"""The verb `suggest`: the experiment that would decide between a comparison's models."""

import logging
import os
from typing import Any, Unpack

import numpy as np

from fitkit.analyses.designs.candidates import Lab
from fitkit.analyses.designs.fit import checked, found_by
from fitkit.analyses.designs.problem import Contest, contest_of
from fitkit.analyses.designs.record import FEWEST, MOST, Found, SuggestionRecord
from fitkit.analyses.designs.result import Suggestion
from fitkit.analyses.group.result import Comparison
from fitkit.analyses.opening import open_run
from fitkit.analyses.recovery.run import MOST_COHORTS
from fitkit.analyses.result import run_folder
from fitkit.analyses.running import Running
from fitkit.analyses.simulating import fitted_source
from fitkit.arguments import ForSuggest
from fitkit.contract.model import Model
from fitkit.data.limits import LIMITS
from fitkit.data.load import Source, load
from fitkit.errors import InputError, quietly
from fitkit.fitting.about import AboutData, AboutModel
from fitkit.fitting.model_list import Named, chosen_models
from fitkit.measures.experiment import Experiment
from fitkit.public import public
from fitkit.runs.command import command_for
from fitkit.version import VERSION

USUAL_PEOPLE = 50


@public
def suggest(
    run: Comparison | str | os.PathLike[str],
    models: Named = None,
    *,
    trials: int | None = None,
    people: int | None = None,
    cohorts: int = 20,
    source: Source | None = None,
    **given: Unpack[ForSuggest],
) -> Suggestion:
    """Search for an experiment that would tell a comparison's models apart, and the people that it needs.

    Parameters
    ----------
    run : Comparison or path
        What `compare` returned, or its run folder. The report and the designs' files go into that folder.
    models : list of str or Model, optional
        The default is those that the comparison left undecided. Any other is first fitted to its data.
    trials : int, optional
        The most trials for one person. The default is the length of the experiment that was fitted.
    people : int, optional
        The most that you would run. The default is as many as were fitted, and at least 50.
    cohorts : int, default 20
        How many simulated experiments to refit, for each design and true model. With 0, nothing is checked.
    source : str, path, DataFrame or Dataset, optional
        The data that were compared, if they are no longer where the run says.
    {options}

    Returns
    -------
    Suggestion
        The best `designs`, and a `table` of the people that each needs.

    Examples
    --------
    >>> xor = pd.DataFrame({"dim1": [0, 0, 1, 1], "dim2": [0, 1, 0, 1], "category": list("ABBA")})
    >>> trials = fitkit.simulate("alcove", fitkit.design(xor, blocks=16), n=8).filter(regex="^(?!view)")
    >>> result = fitkit.compare(trials, ["alcove", "alcove[lambda_a=0]"])
    >>> fitkit.suggest(result, cohorts=0).designs[0]["phase"].unique().tolist()
    ['training', 'test']
    """
    for name, value, least, most in (
        ("trials", trials, 1, LIMITS["trials for one learner"]),
        ("people", people, FEWEST, MOST),
        ("cohorts", cohorts, 0, MOST_COHORTS),
    ):
        if value is not None and not (isinstance(value, int) and least <= value <= most):
            raise InputError(f"--{name} must be a whole number from {least} to {most:,}.")
    comparison = open_run(run).comparison if isinstance(run, str | os.PathLike) else run
    if not isinstance(comparison, Comparison):
        raise InputError("suggest needs a comparison of fits to the group. Run `fitkit compare` first.")
    fit, at_hand = comparison._record.best_first[0], comparison._at_hand
    with quietly():  # the comparison has given their warnings
        data = load(source) if source is not None else at_hand.data if at_hand else fitted_source(fit.data)
    if data.digest != fit.data.digest:
        raise InputError(f"These are not the data of {fit.data.name} that were compared. Compare them again.")
    options = fit.options.replace(out=comparison._folder).overridden(**given)
    chosen = chosen_models(_undecided(comparison) if models is None else models, data, options).models
    if len(chosen) < 2:
        raise InputError("It takes two models to need an experiment. Name them with --models.")

    experiment = Experiment.of(data, options)
    longest = int(np.diff(experiment.sequences.bounds).max())
    limit = people or max(data.participants or 0, USUAL_PEOPLE)
    lab = Lab.of(data, trials or longest, limit, np.random.default_rng(options.seed))

    running = Running(Suggestion, options, data.files)
    contest = contest_of(comparison._record.fits, chosen, experiment, lab, options, running.workers)
    found, folder = found_by(contest, running.workers), comparison._folder
    flags = [("trials", trials), ("people", people), ("cohorts", cohorts), ("seed", options.seed)]
    command = command_for("suggest", str(folder) if folder else None, chosen, None, flags)
    record = SuggestionRecord(**dict(found), **_described(contest, found), command=command)
    if not cohorts or not found.designs[0].people:
        return running.finish(record)
    logging.getLogger("fitkit").info(Suggestion(record).finding)
    if options.out:  # so that it can be read while the refits run
        Suggestion._report().write(record, run_folder(options.out, data.files))
    designs = checked(found.designs, contest, chosen, cohorts, running.workers)
    return running.finish(record, designs=designs)


def _undecided(comparison: Comparison) -> list[str | Model]:
    labels, at_hand = comparison._record.undecided, comparison._at_hand
    if not labels:
        raise InputError("This comparison left no two models undecided. Name some with --models.")
    models: list[str | Model] = []
    for label in labels:
        if comparison[label]._record.about.built_in:
            models.append(label)
        elif at_hand and at_hand.models[label].model.name == label:
            models.append(at_hand.models[label].model)
        else:
            raise InputError(f"{label} is a model of your own, so give its file among the --models.")
    return models


def _described(contest: Contest, found: Found) -> dict[str, Any]:
    design = contest.design_of(contest.experiment(found.designs[0].design))
    values, assumed = {}, set[str]()
    for model in contest.models:
        space, values[model.variant.label] = contest.at(model, design)
        assumed |= {p.name for p in space.free} - model.carried(space, design).keys()
    return {
        "version": VERSION,
        "data": AboutData.of(contest.present),
        "about": {x.variant.label: AboutModel.of(x.variant.model) for x in contest.models},
        "values": values,
        "assumed": sorted(assumed),
        "study": contest.study,
        "trials": contest.lab.trials,
    }
