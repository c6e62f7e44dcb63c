"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from fitkit.cli import fitting, flags, printing
from fitkit.cli.folders import folder_for
from fitkit.cli.init import init
from fitkit.errors import counted
from fitkit.version import VERSION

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
        print(f"fitkit {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


ModelOfRun = Annotated[
    str | None,
    Option(metavar="NAME", help="A name or my_file.py:my_model. With --from, the default is the run's best."),
]

for _command in (*fitting.COMMANDS, init):
    app.command()(_command)


@app.command()
def summarize(
    source: flags.Source,
    effect: Annotated[
        list[str] | None,
        Option(metavar="FORMULA", help="How errors go with predictors, as in 'error ~ age * condition'."),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show what was read, and the people's measures."""
    import fitkit.api as api

    summary = api.summarize(source, effect or ())
    if as_json:
        printing.as_json(summary.to_dict())
    else:
        printing.summary(summary)


@app.command()
@flags.with_options("predict")
def predict(
    table: Annotated[
        str, Argument(help="A table with the dimensions and `category`, or its study file.", metavar="TABLE")
    ],
    out: flags.File,
    model: ModelOfRun = None,
    run: Annotated[
        Path | None, Option("--from", metavar="DIR", help="A run folder, whose fit to each person is used.")
    ] = None,
    learners: Annotated[
        int, Option(metavar="N", help="Learners to average over, if the model has randomness.")
    ] = 1000,
    **given: Any,
) -> None:
    """Add a model's choice probabilities, attention and other regressors to each row of a table."""
    import fitkit.api as api

    rows = api.predict(model, table, run=run, learners=learners, out=out, **given)
    print(f"Wrote {counted(len(rows), 'row')} to {out}")


@app.command()
@flags.with_options("simulate")
def simulate(
    out: flags.File,
    source: Annotated[
        str | None,
        Argument(help="The design to run. With --from, the default is what was fitted.", metavar="SOURCE"),
    ] = None,
    model: ModelOfRun = None,
    run: Annotated[
        Path | None, Option("--from", metavar="DIR", help="A run folder, whose fit gives the new people.")
    ] = None,
    n: Annotated[
        int | None,
        Option("-n", metavar="N", help="Learners a condition. Default: 20, or with --from as in the data."),
    ] = None,
    **given: Any,
) -> None:
    """Run a model as new participants, and write their trials."""
    import fitkit.api as api

    rows = api.simulate(model, source, n, run=run, out=out, **given)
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
    from fitkit.analyses.concept_curves import check_folder_for_curves, concept_curves

    with folder_for(out, str(table), table.stem) as folder:
        check_folder_for_curves(folder, table)
        result = concept_curves(
            table, predict, symbolic=flags.names(symbolic) or (), ignore=flags.names(ignore) or (),
            train=train, test=test, orders=orders, seed=seed or 0,
        )  # fmt: skip
        result.save(folder)
    if as_json:
        printing.as_json(result.to_dict())
    else:
        printing.concepts(result, folder)


@app.command()
def models(
    name: Annotated[str | None, Argument(help="One model. Default: all of them.", metavar="[NAME]")] = None,
    copy: Annotated[
        Path | None, Option(metavar="FILE.py", help="Write that model as a file of your own, to change.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """List the models and their parameters, or copy one."""
    from fitkit.cli import listings

    if copy:
        import fitkit.api as api

        api.copy_model(name or "", copy)
        print(f"Wrote {copy}. Change it, and then give it as a model: --models {name},{copy}")
    else:
        (printing.as_json if as_json else printing.models)(listings.models(name))


@app.command()
def datasets(as_json: flags.Json = False) -> None:
    """List the bundled data sets and designs."""
    from fitkit.cli import listings

    (printing.as_json if as_json else printing.datasets)(listings.datasets())
