"""The verb `population`: fit each model's population, and gather all that is reported."""

import json
import logging
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fitkit.analyses.at_hand import AtHand
from fitkit.analyses.population.estimates import Row, unprofiled
from fitkit.analyses.population.fit import PopulationFit, fit_populations, profile_populations
from fitkit.analyses.population.problem import PopulationProblem, build_population_problems
from fitkit.analyses.population.ranking import ranked
from fitkit.analyses.population.record import COLUMNS, PopulationRecord
from fitkit.analyses.population.result import Populations
from fitkit.analyses.running import Running, opened
from fitkit.arguments import ForPopulation
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source
from fitkit.errors import FitError, successes
from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.fitting.model_list import Named, chosen_models
from fitkit.gaze.protocol import PREFIX
from fitkit.options import Options
from fitkit.public import public
from fitkit.runs.command import command_for
from fitkit.runs.workers import Workers
from fitkit.version import VERSION

log = logging.getLogger("fitkit")


@public
def population(source: Source, models: Named = None, **given: Unpack[ForPopulation]) -> Populations:
    """Fit each model's distribution of parameters over people, and rank the models by marginal likelihood.

    The best model gets estimates, and with `profile=True` every model does. `targets="error"` fits the
    choices alone, and "transfer" only those at test. With `out`, write a report there too.

    Parameters
    ----------
    {source}
    {models}
    {options}

    Returns
    -------
    Populations
        The ranking as a `table`, the `parameters`, and for an `effect` its `behaviour` and `explanations`.

    Examples
    --------
    >>> trials = fitkit.simulate("alcove", fitkit.design("redundant", blocks=4), n=8)
    >>> result = fitkit.population(trials, ["alcove"], set={"c": 4, "phi": 2}, targets="error")
    >>> list(result.parameters["parameter"])
    ['lambda_a', 'lambda_w', 'lapse']
    """
    dataset, options = opened(source, given, "population")
    chosen, left_out = chosen_models(models, dataset, options)
    run, at_hand = Running(Populations, options, dataset.files), AtHand.of(dataset, chosen)
    record = _compared(chosen, dataset, options, run.workers)
    command = command_for("compare", dataset.origin, chosen, options)
    return run.finish(record, at_hand, left_out=left_out, command=command)


def _compared(
    models: Sequence[str | Model], data: Dataset, options: Options, workers: Workers
) -> PopulationRecord:
    problems, warnings = build_population_problems(models, data, options)
    results = dict(zip(problems, fit_populations(problems, workers), strict=True))
    fits = {problem: fit for problem, fit in results.items() if isinstance(fit, PopulationFit)}
    failed = {
        x.space.label: f"{x.space.label} could not be fitted: {str(error).removesuffix('.')}."
        for x, error in results.items()
        if x not in fits
    }
    if not fits:
        raise FitError(" ".join([*failed.values(), "Check the model, its bounds and any fixed values."]))
    for failure in failed.values():
        log.warning(failure)
    ranking, by_label = ranked(fits), {x.space.label: x for x in fits}
    each = {label: by_label[label] for label in ranking["model"]}
    for caution in (cautions := list(_cautions(ranking, options))):
        log.warning(caution)

    profiled = {x: fits[x] for x in _to_profile(list(each.values()), options)}
    estimates = {x: unprofiled(x, fits[x].peak.vector) for x in each.values()}
    estimates |= dict(zip(profiled, successes(profile_populations(profiled, workers)), strict=True))

    compared = {x: fit.comparison for x, fit in fits.items() if fit.comparison}

    def by_model(table_of: Callable[[PopulationProblem], Any]) -> Any:
        tables = {label: table_of(x) for label, x in each.items()}
        rows = [{"model": label} | row for label, table in tables.items() for row in table.to_dict("records")]
        return pd.DataFrame(rows, columns=["model", *next(iter(tables.values()))])

    return PopulationRecord(
        data=AboutData.with_people(data),
        ranking=ranking,
        **{name: by_model(lambda x: getattr(estimates[x], name)) for name in COLUMNS},  # noqa: B023
        likelihoods=by_model(lambda x: pd.DataFrame(_people(x, fits[x]))),
        predictors=problems[0].predictors.reset_index(names="subject", allow_duplicates=True),
        behaviour=next(iter(profiled)).behaviour.contrasts,
        curves=by_model(lambda x: compared[x].curves),
        adequacy=by_model(lambda x: compared[x].adequacy),
        trials={label: compared[x].trials for label, x in each.items()},
        centres=by_model(lambda x: pd.DataFrame(_centres(x, fits[x]))),
        chosen=problems[0].options.set,
        tests_only=options.tests_only,
        profiled=[x.space.label for x in profiled],
        formulas=list(options.effect),
        about={label: AboutModel.of(x.space.model) for label, x in each.items()},
        ranges={label: {p.name: Range.of(p) for p in x.free} for label, x in each.items()},
        fixed={
            label: {k: v for k, v in x.space.fixed.items() if x.viewing or not k.startswith(PREFIX)}
            for label, x in each.items()
        },
        shared={
            label: [p.name for p in compress(x.free, x.distribution.shared)] for label, x in each.items()
        },
        failed=failed,
        warnings=[*cautions, *warnings],
        seed=options.seed,
        version=VERSION,
    )


def _to_profile(problems: list[PopulationProblem], options: Options) -> list[PopulationProblem]:
    """The best model, and the best of those that have a parameter that a formula names."""
    if options.profile:
        return problems
    return list(dict.fromkeys([problems[0], next((x for x in problems if x.named), problems[0])]))


def _people(problem: PopulationProblem, fit: PopulationFit) -> Iterable[Row]:
    loglik, error = fit.loglik
    for i, person in enumerate(x.person for x in problem.people):
        who = {
            "subject": person.name,
            "condition": " + ".join(person.design.conditions),
            "answers": person.answers,
        }
        choices = loglik[i] if fit.choices is None else fit.choices[0, i]
        yield who | {"log_likelihood": loglik[i], "log_likelihood_se": error[i], "choices": choices}


def _centres(problem: PopulationProblem, fit: PopulationFit) -> Iterable[Row]:
    """A row for each task, with its values and its z as JSON, since each model has its own names."""
    distribution, vector, names = problem.distribution, fit.peak.vector, [p.name for p in problem.free]
    for i, (own, places) in enumerate(zip(problem.people, fit.places, strict=True)):
        rows = distribution.columns[distribution.person == i]
        for c, condition in enumerate(own.person.design.conditions):
            z = np.vstack([distribution.to_z(rows[c % len(rows)]) @ vector, distribution.sds(vector)])
            values = json.dumps(own.space.at(places[c % len(places)]))
            means_and_sds = json.dumps(dict(zip(names, z.T.tolist(), strict=True)))
            yield {"subject": own.person.name, "condition": condition, "values": values, "z": means_and_sds}


def _cautions(ranking: pd.DataFrame, options: Options) -> Iterable[str]:
    for row in ranking[~ranking["settled"]].to_dict("records"):
        yield (
            f"{row['model']} has not settled: its log likelihood has a Monte Carlo error of "
            f"{row['log_likelihood_se']:.1f}, and the last step of its search gained "
            f"{row['search_doubt']:.1f}. It is probably too low, so the model is not called worse. Try "
            f"--learners {4 * options.learners}{', without --budget' if options.budget else ''}."
        )
