"""The commands that fit models, and the one that reports on their runs again."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import fitkit
from fitkit.cli import flags, printing
from fitkit.cli.folders import folder_for
from fitkit.errors import InputError
from fitkit.options import FLAGS, ROUTES, Options, Route

if TYPE_CHECKING:
    from fitkit.data.dataset import Dataset


def _folder(out: Path | None, source: str, dataset: "Dataset") -> AbstractContextManager[Path]:
    return folder_for(out or dataset.study.fit.out, source, dataset.name, dataset.digest)


def _read(
    source: str, per_subject: bool | None, population: bool, given: dict[str, Any]
) -> tuple["Dataset", Route]:
    """The data, and the kind of fit."""
    from fitkit.data.load import load

    if population and per_subject is not None:
        raise InputError("Choose one of --group, --per-subject and --population.")
    dataset = load(source)
    options = dataset.study.fit
    chosen: dict[bool | None, Route] = {None: options.route, True: "per_subject", False: "group"}
    route = "population" if population else chosen[per_subject]
    for name, flag in ((x, FLAGS[x]) for x in given):
        if route not in flag.routes:
            why = (
                f"does not go with {ROUTES[route]}"
                if "group" in flag.routes
                else f"needs {ROUTES[flag.routes[0]]}"
            )
            raise InputError(f"--{name.replace('_', '-')} {why}.")
    study = dataset.study.model_copy(update={"fit": options.on(route)})
    return replace(dataset, study=study), route


def _start_workers(options: Options, out: Path) -> None:
    """They then load their libraries while this process loads its own. Saved fits would need no workers."""
    from joblib import cpu_count

    from fitkit.runs.pools import preload

    jobs = options.jobs or cpu_count()
    if jobs > 1 and not options.scheduler and not any(out.glob("*.json")):
        preload(jobs, "fitkit.analyses.group.fit")


@flags.with_options("compare", "per_subject", "population")
def compare(
    source: flags.Source,
    models: flags.Models = None,
    per_subject: flags.PerSubject = None,
    population: flags.Population = False,
    out: flags.Folder = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Fit several models, rank them, and write a report."""
    dataset, route = _read(source, per_subject, population, given)
    with _folder(out, source, dataset) as out:
        if route == "group":
            _start_workers(dataset.study.fit.overridden(**given), out)
        result = getattr(fitkit, "compare" if route == "group" else route)(dataset, models, out=out, **given)
    printing.result(result, out, as_json)
    raise typer.Exit(1 if route != "per_subject" and result.failed else 0)


@flags.with_options("fit", "per_subject", "population")
def fit(
    source: flags.Source,
    model: flags.Model,
    per_subject: flags.PerSubject = None,
    population: flags.Population = False,
    out: flags.Folder = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Fit one model, or score it if every parameter is set."""
    dataset, route = _read(source, per_subject, population, given)
    if route != "population" and given.pop("profile", None):
        raise InputError("--profile goes with compare, or with --population.")
    with _folder(out, source, dataset) as out:
        if route == "population":
            result: Any = fitkit.population(dataset, [model], out=out, **given)
        elif route == "per_subject":
            result = fitkit.per_subject(dataset, [model], guessing=False, out=out, **given)
        else:
            result = fitkit.fit(model, dataset, out=out, **given)
    printing.result(result, out, as_json)


@flags.with_options("recover")
def recover(
    source: flags.Source,
    models: flags.Models = None,
    n: Annotated[
        str | None, Option("-n", metavar="N,N", help="People a condition. Default: as in the data, or 20.")
    ] = None,
    cohorts: Annotated[
        int | None, Option(metavar="N", help="To simulate from each model at each size. Default: 10.")
    ] = None,
    at: Annotated[
        str | None, Option(metavar="HOW", help="fitted or sampled parameters. Default: fitted, given data.")
    ] = None,
    truth: Annotated[
        list[str] | None,
        Option(metavar="[MODEL:]NAME=VALUE", help="Simulate with this value, but fit it. Repeatable."),
    ] = None,
    effect_size: Annotated[
        float | None,
        Option(metavar="SDS", help="With --effect. Its size, in SDs between people. Default: 1."),
    ] = None,
    per_subject: flags.PerSubject = None,
    population: flags.Population = False,
    out: flags.Folder = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Find out whether a design can tell models and parameters apart."""
    dataset, _ = _read(source, per_subject, population, given)
    given |= {"n": flags.counts(n), "cohorts": cohorts, "at": at, "truth": flags.true_values(truth)}
    with _folder(out, source, dataset) as out:
        result = fitkit.recover(dataset, models, effect_size=effect_size, out=out, **given)
    printing.result(result, out, as_json)


@flags.with_options("suggest")
def suggest(
    run: Annotated[Path, Argument(help="The folder of a finished comparison.", metavar="RUN")],
    models: Annotated[
        str | None, Option(metavar="A,B", help="Default: those that it left undecided.")
    ] = None,
    trials: Annotated[
        int | None, Option(metavar="N", help="The most for one person. Default: as in its data.")
    ] = None,
    people: Annotated[
        int | None, Option(metavar="N", help="The most to run. Default: as in its data, and at least 50.")
    ] = None,
    cohorts: Annotated[
        int, Option(metavar="N", help="To refit, for each design and model. 0 checks nothing.")
    ] = 20,
    source: Annotated[
        str | None, Option("--source", metavar="SOURCE", help="Its data, if they have moved.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Another folder to write to.")] = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Find the experiment that would decide between a comparison's models, and the people that it needs."""
    result = fitkit.suggest(
        run, models, trials=trials, people=people, cohorts=cohorts, source=source, out=out, **given
    )
    printing.result(result, out or run, as_json)


@flags.with_options("benchmark")
def benchmark(
    models: Annotated[
        str | None, Option(metavar="A,B", help="Names, my_file.py:my_model, or all (the default).")
    ] = None,
    datasets: Annotated[
        str | None, Option(metavar="X,Y", help="Names, study files, or all the bundled ones (the default).")
    ] = None,
    shared: Annotated[
        bool,
        Option("--shared", help="Fit one set of parameters to all the experiments, which count equally."),
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The run folder. Default: runs/benchmark, or runs/benchmark-shared."),
    ] = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Test models on the classic experiments: how closely each fits, and which effects it shows."""
    with folder_for(out, "benchmark", "benchmark" + "-shared" * shared) as out:
        result = fitkit.benchmark(models, datasets, shared=shared, out=out, **given)
    printing.result(result, out, as_json)
    raise typer.Exit(1 if result.failed else 0)


def strategies(
    source: flags.Source,
    window: Annotated[
        int | None,
        Option(metavar="N", help="Trials in a window. Default: blocks are joined until there are 80."),
    ] = None,
    corner: Annotated[
        str | None,
        Option(metavar="CATEGORY", help="The only category that a conjunction may define. Default: either."),
    ] = None,
    lapses: Annotated[bool, Option(help="Give each bound a rate of stray answers.")] = True,
    seed: flags.Seed = None,
    out: flags.Folder = None,
    as_json: flags.Json = False,
) -> None:
    """Name each person's strategy on two continuous dimensions, by decision bounds."""
    from fitkit.analyses.strategies.problem import read

    dataset = read(source)
    with _folder(out, source, dataset) as out:
        result = fitkit.strategies(dataset, window=window, corner=corner, lapses=lapses, seed=seed, out=out)
    printing.result(result, out, as_json)


def report(
    folder: Annotated[Path, Argument(help="A folder that a fitting command wrote to.", metavar="DIR")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Another folder to write them to.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Write a finished run's reports again, and print its result. It needs no data, and fits nothing."""
    from fitkit.analyses.opening import report_again

    result, earlier_pages = report_again(folder, out)
    for page in earlier_pages:
        print(f"Also written, from an earlier run: {page}", file=sys.stderr)
    printing.result(result, out or folder, as_json)


COMMANDS: tuple[Callable[..., None], ...] = compare, fit, strategies, suggest, recover, benchmark, report
