"""The commands that fit models, and the one that reports on their runs again."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fitkit.cli import flags, printing
from fitkit.errors import InputError
from fitkit.options import FLAGS

if TYPE_CHECKING:
    from fitkit.data.dataset import Dataset


def _read(
    source: str, per_subject: bool | None, out: Path | None, given: dict[str, Any]
) -> tuple["Dataset", bool, Path]:
    """The data, whether each person is to be fitted, and the run folder."""
    from fitkit.data.load import load

    dataset = load(source)
    options = dataset.study.fit
    single = options.per_subject if per_subject is None else per_subject
    for name in given:
        if FLAGS[name].route == ("group" if single else "subjects"):
            raise InputError(
                f"--{name.replace('_', '-')} {'does not go with' if single else 'needs'} --per-subject."
            )
    study = dataset.study.model_copy(update={"fit": options.but(per_subject=single)})
    return replace(dataset, study=study), single, out or options.out or Path("runs", dataset.name)


@flags.with_options("compare", "per_subject")
def compare(
    source: flags.Source,
    models: flags.Models = None,
    per_subject: flags.PerSubject = None,
    out: flags.Folder = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Fit several models, rank them, and write a report."""
    import fitkit.api as api
    from fitkit.results.comparison import Comparison

    dataset, single, out = _read(source, per_subject, out, given)
    result = (api.per_subject if single else api.compare)(dataset, models, out=out, **given)
    printing.result(result, out, as_json)
    raise typer.Exit(1 if isinstance(result, Comparison) and result.failed else 0)


@flags.with_options("fit", "per_subject")
def fit(
    source: flags.Source,
    model: flags.Model,
    per_subject: flags.PerSubject = None,
    out: flags.Folder = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Fit one model, or score it if every parameter is set."""
    import fitkit.api as api

    dataset, single, out = _read(source, per_subject, out, given)
    if single:
        printing.result(api.per_subject(dataset, [model], guessing=False, out=out, **given), out, as_json)
    else:
        printing.result(api.fit(model, dataset, out=out, **given), out, as_json)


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
    per_subject: flags.PerSubject = None,
    out: flags.Folder = None,
    as_json: flags.Json = False,
    **given: Any,
) -> None:
    """Find out whether a design can tell models and parameters apart."""
    import fitkit.api as api

    dataset, _, out = _read(source, per_subject, out, given)
    given |= {"n": flags.counts(n), "cohorts": cohorts, "at": at, "truth": flags.true_values(truth)}
    printing.result(api.recover(dataset, models, out=out, **given), out, as_json)


def report(
    folder: Annotated[Path, Argument(help="A folder that a fitting command wrote to.", metavar="DIR")],
    as_json: flags.Json = False,
) -> None:
    """Write a finished run's reports again, and print its result. It needs no data, and fits nothing."""
    import fitkit.api as api

    result, pages = api.report_again(folder)
    for page in pages[:-1]:
        print(f"Also written, from an earlier run: {page}", file=sys.stderr)
    printing.result(result, folder, as_json)
