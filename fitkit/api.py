"""The public verbs. This is the only place that wires the layers together."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from fitkit.analyses.benchmark.grid import Sources, datasets_named, models_named, pose_grid
from fitkit.analyses.benchmark.result import Benchmark
from fitkit.analyses.benchmark.run import run_benchmark
from fitkit.analyses.group.fit import fit_each
from fitkit.analyses.group.fit_result import Fit
from fitkit.analyses.group.problem import pose
from fitkit.analyses.group.ranking import ranked
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.result import Comparison
from fitkit.analyses.group.run import compare_models
from fitkit.analyses.group.warning_kinds import gathered
from fitkit.analyses.history import entries, save_run
from fitkit.analyses.opening import Run, latest_runs
from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.population.result import Populations
from fitkit.analyses.population.run import compare_populations
from fitkit.analyses.recovery.fit import recover_by
from fitkit.analyses.recovery.groups import Groups
from fitkit.analyses.recovery.populations import WholePopulations
from fitkit.analyses.recovery.problem import RecoveryRoute
from fitkit.analyses.recovery.result import Recovery
from fitkit.analyses.recovery.single_people import SinglePeople
from fitkit.analyses.recovery.true_values import Truth
from fitkit.analyses.result import write_pages
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.analyses.subjects.result import SubjectFits
from fitkit.analyses.subjects.run import compare_subjects
from fitkit.analyses.summary import Summary
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, load, load_rows
from fitkit.errors import InputError, successes, unknown
from fitkit.fitting.model_list import Named, chosen_agent, chosen_models
from fitkit.measures.experiment import Experiment
from fitkit.measures.people import measure_people
from fitkit.options import FLAGS, Options, Route, takes_options
from fitkit.runs.command import command_for
from fitkit.runs.workers import Workers
from fitkit.saving import check_table_name, write_table
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.prediction import predictions
from fitkit.simulation.tracing import traced
from fitkit.simulation.trials import check_count, check_room, trials_of, usual_precision, write_trials

File = str | os.PathLike[str]
RESULTS: dict[str, Any] = {
    "comparison": Comparison,
    "subjects": SubjectFits,
    "population": Populations,
    "recovery": Recovery,
    "benchmark": Benchmark,
}
NO_REFITS = {"cv": None, "holdout": (), "bootstrap": None, "profile": False, "holdout_blocks": None}
USUAL_COHORTS, MOST_COHORTS = 10, 10_000
LARGEST_EFFECT = 10

log = logging.getLogger("fitkit")


def _opened(source: Source, given: dict[str, Any], route: Route | None = None) -> tuple[Dataset, Options]:
    dataset = load(source)
    options = dataset.study.fit.overridden(**given)
    return dataset, options.on(route) if route else options


def _finished(kind: str, record: Any, workers: Workers, **more: object) -> Any:
    result = RESULTS[kind](record.model_copy(update=more), workers.cache.used, workers.jobs)
    if workers.cache.folder:
        result.save(workers.cache.folder)
    return result


def summarize(source: Source) -> Summary:
    """Read a source and measure its people."""
    experiment = Experiment.of(*_opened(source, {}))
    people = measure_people(experiment)
    for warning in people.warnings:
        log.warning(warning)
    return Summary(experiment, people)


@takes_options
def fit(model: str | Model, source: Source, **given: Any) -> Fit:
    """Fit one model. With every parameter `set`, this just scores it."""
    dataset, options = _opened(source, given)
    problems, workers = pose([model], dataset, options), Workers(options)
    fitted = dict(zip(problems, successes(fit_each(problems, workers)), strict=True))
    (record,) = ranked(fitted, workers)[0].fits
    if options.out:
        save_run(options.out, record, workers.cache.used)
    return Fit(record)


@takes_options
def compare(source: Source, models: Named = None, **given: Any) -> Comparison:
    """Fit the models, by default the ALCOVE family, and rank them. With `out`, write the report there too.

    Each of `set`, `bounds` and `vary` applies to every model that has the name. To single one out, name a
    variant such as `alcove[c=4]`.
    """
    dataset, options = _opened(source, given)
    chosen, left_out = chosen_models(models, dataset, options)
    record = compare_models(pose(chosen, dataset, options), workers := Workers(options))
    command = command_for("compare", dataset.origin, chosen, options)
    return cast(Comparison, _finished("comparison", record, workers, left_out=left_out, command=command))


@takes_options
def per_subject(source: Source, models: Named = None, *, guessing: bool = True, **given: Any) -> SubjectFits:
    """Fit the models to each person's own trials. With `out`, write the table and the report there too.

    `guessing` adds a baseline that chooses and looks evenly. `targets=["error"]` fits the choices alone.
    For a model with hidden randomness, `learners` is the number of particles in the search.
    """
    dataset, options = _opened(source, given, "per_subject")
    chosen, workers = chosen_models(models, dataset, options).models, Workers(options)
    record = compare_subjects(chosen, dataset, options, workers, guessing)
    for warning in record.warnings:
        log.warning(warning)
    command = command_for("compare", dataset.origin, chosen, options)
    return cast(SubjectFits, _finished("subjects", record, workers, command=command))


@takes_options
def population(source: Source, models: Named = None, **given: Any) -> Populations:
    """Fit each model's distribution of parameters over people, and rank the models by marginal likelihood.

    With `out`, write the report there too. `effect="lambda_w ~ age_group"` tests whether a parameter differs
    between people. `targets=["error"]` fits the choices alone.
    """
    dataset, options = _opened(source, given, "population")
    chosen, left_out = chosen_models(models, dataset, options)
    record = compare_populations(chosen, dataset, options, workers := Workers(options))
    command = command_for("compare", dataset.origin, chosen, options)
    return cast(Populations, _finished("population", record, workers, left_out=left_out, command=command))


@takes_options
def recover(
    source: Source,
    models: Named = None,
    *,
    n: int | Sequence[int] | None = None,
    cohorts: int | None = None,
    at: str | None = None,
    truth: Truth | None = None,
    effect_size: float | None = None,
    **given: Any,
) -> Recovery:
    """Simulate cohorts from each model, and fit every model to each. With `out`, write a report there.

    n: people in each condition, or several such sizes; the data's own, or 20 for a design.
    cohorts: how many to simulate from each model at each size; 10.
    at: "fitted" or "sampled" parameters; fitted where there are data.
    truth: values to simulate with, which the fits must find: {"c": 3}, or {"alcove": {"c": 3}}.
    effect_size: for a population, that of each `effect` to simulate, in SDs between people; 1.
    """
    if given.get("population") and given.get("per_subject"):
        raise InputError("Choose one of per_subject and population.")
    asked: Route | None = "per_subject" if given.get("per_subject") else None
    dataset, options = _opened(source, given, asked)
    options = options.on(options.route).but(**NO_REFITS)
    chosen, at = chosen_models(models, dataset, options).models, _checked(dataset, options, at, cohorts)
    size = _effect_size(effect_size, bool(given.get("effect")), options)
    sizes = [] if n is None else list(dict.fromkeys(np.atleast_1d(n).tolist()))
    setting = chosen, dataset, options, (workers := Workers(options)), sizes, at == "fitted"
    routes: dict[Route, Callable[[], RecoveryRoute]] = {
        "group": lambda: Groups(*setting, cohorts or USUAL_COHORTS),
        "per_subject": lambda: SinglePeople(*setting),
        "population": lambda: WholePopulations(*setting, cohorts or USUAL_COHORTS, size),
    }
    record = recover_by(routes[options.route](), dataset.name, at, truth or {})
    flags = [("n", ",".join(map(str, sizes))), ("cohorts", cohorts), ("at", at), ("effect-size", effect_size)]
    flags += [
        ("truth", f"{label}:{name}={x}") for label, own in record.stated.items() for name, x in own.items()
    ]
    command = command_for("recover", dataset.origin, chosen, options, flags)
    return cast(
        Recovery,
        _finished("recovery", record, workers, command=command, effect_size=size if options.effect else None),
    )


def _effect_size(size: float | None, has_formula: bool, options: Options) -> float:
    if (has_formula or size is not None) and not options.effect:
        raise InputError("--effect needs --population, and --effect-size needs both.")
    if size is not None and not abs(size) <= LARGEST_EFFECT:
        raise InputError(f"--effect-size is in SDs between people, and must be within ±{LARGEST_EFFECT}.")
    return 1.0 if size is None else size


def _checked(dataset: Dataset, options: Options, at: str | None, cohorts: int | None) -> str:
    """Where a recovery's true values come from, once its arguments are known to be sound."""
    if cohorts is not None and not (isinstance(cohorts, int) and 1 <= cohorts <= MOST_COHORTS):
        raise InputError(f"--cohorts must be a whole number from 1 to {MOST_COHORTS:,}, not {cohorts}.")
    if cohorts and options.per_subject:
        raise InputError(
            "--cohorts does not go with --per-subject, which fits each person. Raise -n instead."
        )
    if at not in (None, "fitted", "sampled"):
        raise InputError(f"--at: {unknown('choice', str(at), ['fitted', 'sampled'])}")
    if at == "fitted" and not dataset.has_people:
        raise InputError(f"{dataset.name} has no data to fit. Use --at sampled, with --truth for any values.")
    return at or ("fitted" if dataset.has_people else "sampled")


@takes_options
def benchmark(
    models: Named = None, datasets: Sources = None, *, shared: bool = False, **given: Any
) -> Benchmark:
    """Fit each model to each experiment, and see whether it shows the experiment's effect.

    The default is every built-in model on every bundled experiment. In either list, "all" stands for those,
    beside any of your own. `shared` fits one set of parameters to all the experiments, which count equally.
    With `out`, write the report there too.
    """
    options, chosen, loaded = Options().overridden(**given), models_named(models), datasets_named(datasets)
    grid = pose_grid(chosen, loaded, given)
    record = run_benchmark(grid, shared, options, workers := Workers(options))
    origins = [x.origin for x in loaded if x.origin and "," not in x.origin]
    # An option that was not given stays out of the command, where it would override the study files.
    asked = options.but(**{name: None for name in FLAGS if given.get(name) is None})
    flags = [("datasets", ",".join(origins)), ("shared", shared)]
    command = command_for("benchmark", "" if len(origins) == len(loaded) else None, chosen, asked, flags)
    return cast(Benchmark, _finished("benchmark", record, workers, command=command))


def open_run(folder: File) -> Run:
    """The results in a run folder. This needs neither the data nor the models, and changes nothing."""
    return Run(**{kind: RESULTS[kind](record) for kind, record in latest_runs(Path(folder)).items()})


def report_again(
    folder: Path,
) -> tuple[Comparison | SubjectFits | Populations | Recovery | Benchmark, list[Path]]:
    """Write every report in a run folder again. Return the latest result, and the pages with its own last."""
    runs, recorded = latest_runs(folder), {entry.kind for entry in entries(folder)}
    for kind in (
        runs.keys() - recorded
    ):  # the first release kept some facts only in the page that is now replaced
        save_run(folder, runs[kind], number=0)
    for warning in _warnings(list(runs.values())[-1]):
        log.warning(warning)
    pages = [write_pages(kind, record, folder) for kind, record in runs.items()]
    kind, record = runs.popitem()
    return RESULTS[kind](record), pages


def _warnings(record: object) -> list[str]:
    if isinstance(record, ComparisonRecord):
        return [*(x.text for x in gathered(record.fits)), *record.failed.values()]
    return record.warnings if isinstance(record, SubjectsRecord | PopulationRecord) else []


@takes_options
def simulate(
    model: str | Model, source: Source, n: int = 20, *, out: File | None = None, **given: Any
) -> pd.DataFrame:
    """Trials of `n` simulated learners in each condition of a source, as a table that loads as data.

    A parameter that is not `set` takes its default. Every trial of a block shows that block's viewing
    shares. What a table cannot hold, such as the criterion, goes in the DataFrame's `attrs`, and in a
    study file beside the CSV file `out`.
    """
    dataset, options = _opened(source, given)
    check_count(experiment := Experiment.of(dataset, options), n)
    if out:
        check_room(Path(out), dataset.files)
    viewing = dataset.has_viewing or not dataset.has_people or any(x.startswith("view_") for x in options.set)
    agent, precision = chosen_agent(model, experiment, options, viewing)
    cohort = Cohort.of(experiment, n, options.seed, "simulate", exactly=True)
    table = trials_of(cohort, agent, options, (precision or usual_precision(experiment)) if viewing else None)
    if out:
        write_trials(Path(out), table)
    return table


@takes_options
def trace(model: str | Model, source: Source, n: int = 20, **given: Any) -> pd.DataFrame:
    """A row for each simulated learner and block: its probability of an `error`, and its attention shares.

    They are the learners that `simulate` gives for the same arguments, but no criterion stops them.
    """
    dataset, options = _opened(source, given)
    check_count(experiment := Experiment.of(dataset, options), n, by_block=True)
    agent, _ = chosen_agent(model, experiment, options, viewing=False)
    return traced(Cohort.of(experiment, n, options.seed, "simulate", exactly=True), agent)


@takes_options
def predict(
    model: str | Model, table: Source, *, learners: int = 1000, out: File | None = None, **given: Any
) -> pd.DataFrame:
    """The table with `p_<category>` and `attention_<dimension>` added, from before each row's feedback.

    A parameter that is not `set` takes its default. For a model with randomness, the result is the mean
    over this many simulated `learners` for each person. `out` names a CSV file to write it to.
    """
    dataset, rows, order = load_rows(table)
    options = dataset.study.fit.overridden(learners=learners, **given)
    if out:
        check_table_name(Path(out), rows.files)
    experiment = Experiment.of(dataset, Options())
    agent, _ = chosen_agent(model, experiment, options, viewing=False)
    added = {
        name: values[np.argsort(order)] for name, values in predictions(experiment, agent, options).items()
    }
    result = (table.iloc[rows.row - 1] if isinstance(table, pd.DataFrame) else rows.to_frame()).assign(
        **added
    )
    if out:
        write_table(Path(out), result)
    return result
