"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import fitkit
from fitkit.cli import flags
from fitkit.errors import counted

app = typer.Typer(
    help="Fit and compare models of category learning on people's choices and viewing times.",
    epilog="Try: fitkit compare rehder2005",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fitkit {fitkit.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def _print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def _folder(out: Path | None, dataset: "fitkit.Dataset") -> Path:
    return out or dataset.study.fit.out or Path("runs", dataset.name)


@app.command()
def compare(
    source: flags.Source,
    models: flags.Models = None,
    out: flags.Folder = None,
    set_: flags.Set = None,
    bounds: flags.Bounds = None,
    vary: flags.Vary = None,
    targets: flags.Targets = None,
    optimizer: flags.Optimizer = None,
    budget: flags.Budget = None,
    learners: flags.Learners = None,
    cv: flags.Folds = None,
    holdout: flags.Holdout = None,
    bootstrap: flags.Bootstrap = None,
    profile: flags.Profile = False,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    as_json: flags.Json = False,
) -> None:
    """Fit several models, rank them, and write a report."""
    from fitkit.cli import printing

    dataset = fitkit.load(source)
    folder = _folder(out, dataset)
    comparison = fitkit.compare(
        dataset, models, set=flags.settings(set_), bounds=flags.ranges(bounds), vary=flags.names(vary),
        targets=flags.names(targets), optimizer=optimizer, budget=budget, learners=learners, seed=seed,
        cv=cv, holdout=holdout, bootstrap=bootstrap, profile=profile or None, jobs=jobs, out=folder,
    )  # fmt: skip
    if as_json:
        _print_json(comparison.to_dict() | {"report": str(folder / "report.html")})
    else:
        printing.comparison(comparison, folder)
    raise typer.Exit(1 if comparison.failed else 0)


@app.command()
def fit(
    source: flags.Source,
    model: flags.Model,
    out: flags.Folder = None,
    set_: flags.Set = None,
    bounds: flags.Bounds = None,
    vary: flags.Vary = None,
    targets: flags.Targets = None,
    optimizer: flags.Optimizer = None,
    budget: flags.Budget = None,
    learners: flags.Learners = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    as_json: flags.Json = False,
) -> None:
    """Fit one model, or score it if every parameter is set."""
    from fitkit.cli import printing

    dataset = fitkit.load(source)
    folder = _folder(out, dataset)
    result = fitkit.fit(
        model, dataset, set=flags.settings(set_), bounds=flags.ranges(bounds), vary=flags.names(vary),
        targets=flags.names(targets), optimizer=optimizer, budget=budget, learners=learners, seed=seed,
        jobs=jobs, out=folder,
    )  # fmt: skip
    if as_json:
        _print_json(result.to_dict())
    else:
        printing.fit(result, folder)


@app.command()
def recover(
    source: flags.Source,
    models: flags.Models = None,
    n: Annotated[
        str | None, Option("-n", metavar="N,N", help="People a condition. Default: as in the data, or 20.")
    ] = None,
    cohorts: Annotated[int, Option(metavar="N", help="To simulate from each model at each size.")] = 10,
    at: Annotated[
        str | None, Option(metavar="HOW", help="fitted or sampled parameters. Default: fitted, given data.")
    ] = None,
    truth: Annotated[
        list[str] | None,
        Option(metavar="[MODEL:]NAME=VALUE", help="Simulate with this value, but fit it. Repeatable."),
    ] = None,
    out: flags.Folder = None,
    set_: flags.Set = None,
    bounds: flags.Bounds = None,
    vary: flags.Vary = None,
    targets: flags.Targets = None,
    optimizer: flags.Optimizer = None,
    budget: flags.Budget = None,
    learners: flags.Learners = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    as_json: flags.Json = False,
) -> None:
    """Find out whether a design can tell models and parameters apart."""
    from fitkit.cli import printing

    dataset = fitkit.load(source)
    folder = _folder(out, dataset)
    result = fitkit.recover(
        dataset, models, n=flags.counts(n), cohorts=cohorts, at=at, truth=flags.truths(truth),
        set=flags.settings(set_), bounds=flags.ranges(bounds), vary=flags.names(vary),
        targets=flags.names(targets), optimizer=optimizer, budget=budget, learners=learners, seed=seed,
        jobs=jobs, out=folder,
    )  # fmt: skip
    if as_json:
        _print_json(result.to_dict() | {"report": str(folder / "recovery.html")})
    else:
        printing.recovery(result, folder)


@app.command()
def init(
    files: Annotated[
        list[str],
        Argument(help="Data files, a pattern such as 'data/*.csv', or a folder.", metavar="FILES..."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The study file to write.")] = Path("study.toml"),
    force: Annotated[bool, Option("--force", help="Replace the study file if it exists.")] = False,
) -> None:
    """Guess which column is which, and draft a study file."""
    from fitkit.cli import printing
    from fitkit.data.drafting import draft_study

    printing.draft(draft_study(files, out, force))


@app.command()
def summarize(source: flags.Source, as_json: flags.Json = False) -> None:
    """Show what was read, and the people's measures."""
    from fitkit.cli import printing

    summary = fitkit.summarize(source)
    if as_json:
        _print_json(summary.to_dict())
    else:
        printing.summary(summary)


@app.command()
def predict(
    table: Annotated[
        str, Argument(help="A table with the dimensions and `category`, or its study file.", metavar="TABLE")
    ],
    model: flags.Model,
    out: flags.File,
    set_: flags.Set = None,
    vary: flags.Vary = None,
    learners: Annotated[
        int, Option(metavar="N", help="Learners to average over, if the model has randomness.")
    ] = 1000,
    seed: flags.Seed = None,
) -> None:
    """Add a model's choice probabilities and attention to each row of a table."""
    chosen = flags.settings(set_)
    rows = fitkit.predict(
        model, table, set=chosen, vary=flags.names(vary), learners=learners, seed=seed, out=out
    )
    print(f"Wrote {counted(len(rows), 'row')} to {out}")


@app.command()
def simulate(
    source: flags.Source,
    model: flags.Model,
    out: flags.File,
    n: Annotated[int, Option("-n", metavar="N", help="Learners a condition.")] = 20,
    set_: flags.Set = None,
    vary: flags.Vary = None,
    seed: flags.Seed = None,
) -> None:
    """Run a model as new participants, and write their trials."""
    rows = fitkit.simulate(
        model, source, n, set=flags.settings(set_), vary=flags.names(vary), seed=seed, out=out
    )
    print(f"Wrote {counted(len(rows), 'simulated trial')} to {out}")
    print(f"To fit them, use their study file as the source: {out.with_suffix('.toml')}")


@app.command()
def concepts(
    table: Annotated[Path, Argument(help="Any table, with a row for each instance.", metavar="TABLE")],
    predict: Annotated[str, Option(metavar="COLUMN", help="The attribute to hide and predict at test.")],
    symbolic: Annotated[
        list[str] | None, Option(metavar="A,B", help="Columns whose numbers are only labels.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="A,B", help="Columns to leave out, such as ids.")
    ] = None,
    train: Annotated[
        int | None, Option(metavar="N", help="Rows to learn. Default: the rest, up to 1,000.")
    ] = None,
    test: Annotated[
        int | None, Option(metavar="N", help="Rows to test on. Default: a third, up to 100.")
    ] = None,
    orders: Annotated[int, Option(metavar="N", help="Shuffles of the rows to average over.")] = 100,
    seed: flags.Seed = None,
    out: flags.Folder = None,
    as_json: flags.Json = False,
) -> None:
    """Learn a table's concepts with CLASSIT, with attention and without."""
    from fitkit.cli import printing

    result = fitkit.concept_curves(
        table, predict, symbolic=flags.names(symbolic) or (), ignore=flags.names(ignore) or (), train=train,
        test=test, orders=orders, seed=seed or 0,
    )  # fmt: skip
    result.save(folder := out or Path("runs", table.stem))
    if as_json:
        _print_json(result.to_dict())
    else:
        printing.concepts(result, folder)


@app.command()
def models(as_json: flags.Json = False) -> None:
    """List the models and their parameters."""
    from fitkit.cli import listings, printing

    (_print_json if as_json else printing.models)(listings.models())


@app.command()
def datasets(as_json: flags.Json = False) -> None:
    """List the bundled data sets and designs."""
    from fitkit.cli import listings, printing

    (_print_json if as_json else printing.datasets)(listings.datasets())
