"""The flags that commands share, and how their text is read."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fitkit.errors import InputError

Source = Annotated[
    str, Argument(help="A name from `fitkit datasets`, a study file, or a table of trials.", metavar="SOURCE")
]
Model = Annotated[
    str,
    Option(
        help="A name from `fitkit models`, a variant like 'alcove-sal[edge=clip]', or my_file.py:my_model.",
        metavar="NAME",
    ),
]
Models = Annotated[
    str | None, Option(metavar="A,B", help="Names, or all. Default: the ALCOVE family, without alcove-1994.")
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Fix a parameter or choose a setting. Repeatable."),
]
Bounds = Annotated[
    list[str] | None, Option(metavar="NAME=LOW:HIGH", help="Search this range for a parameter. Repeatable.")
]
Vary = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Let a parameter differ between people, by NAME_spread. Repeatable."),
]
Targets = Annotated[
    str | None,
    Option(
        metavar="PARTS",
        help="What to fit, of error,viewing,individuals,transfer. Default: all that the data allow.",
    ),
]
Optimizer = Annotated[str | None, Option(metavar="NAME", help="auto (the default), vfsa, cmaes or tpe.")]
Budget = Annotated[int | None, Option(metavar="N", help="The most evaluations for each model.")]
Learners = Annotated[
    int | None, Option(metavar="N", help="Simulated learners a condition in the search. Default: 100.")
]
Folds = Annotated[int | None, Option(metavar="K", help="Cross-validate in K folds of whole subjects.")]
Holdout = Annotated[
    list[str] | None, Option(metavar="CONDITION", help="Predict it from a fit to the others. Repeatable.")
]
Bootstrap = Annotated[
    int | None, Option(metavar="N", help="Refit to N resamples, for intervals on the parameters.")
]
Profile = Annotated[bool, Option("--profile", help="Show which parameters the data cannot pin down.")]
PerSubject = Annotated[
    bool | None,
    Option(
        "--per-subject/--group", help="Fit each person by maximum likelihood, or the group (the default)."
    ),
]
Hierarchical = Annotated[
    bool, Option("--hierarchical", help="With --per-subject: shrink estimates towards a fitted population.")
]
HeldBlocks = Annotated[
    int | None, Option(metavar="N", help="With --per-subject: predict each person's last N blocks.")
]
Seed = Annotated[int | None, Option(metavar="N", help="Fixes every random number. Default: 0.")]
Jobs = Annotated[
    int | None, Option(metavar="N", help="Processes, which never change the result. Default: one a core.")
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler, with the same result."),
]
Folder = Annotated[
    Path | None, Option(metavar="DIR", help="The run folder. Default: runs/ and the source's name.")
]
File = Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def _pairs(items: list[str] | None, flag: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items or ():
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value or "=" in value:
            raise InputError(f"Cannot read {flag} {item}. Write it as {flag} {example}, once for each name.")
        if pairs.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} twice, as {pairs[name]} and {value}. Keep one.")
    return pairs


def settings(items: list[str] | None) -> dict[str, float | str]:
    def typed(text: str) -> float | str:
        try:
            return float(text)
        except ValueError:
            return text

    return {name: typed(text) for name, text in _pairs(items, "--set", "c=4").items()}


def truths(items: list[str] | None) -> dict[str, Any]:
    """A name may start with its model's and a colon."""
    truth: dict[str, Any] = {}
    for item in items or ():
        model, _, pair = item.rpartition(":")
        (truth.setdefault(model, {}) if model else truth).update(_pairs([pair], "--truth", "alcove:c=4"))
    return truth


def counts(text: str | None) -> list[int] | None:
    try:
        return [int(word) for word in text.split(",")] if text else None
    except ValueError:
        raise InputError(f"Cannot read -n {text}. Write whole numbers, as in -n 20,40.") from None


def ranges(items: list[str] | None) -> dict[str, tuple[float, float]]:
    def ends(name: str, text: str) -> tuple[float, float]:
        try:
            low, high = map(float, text.split(":"))
        except ValueError:
            raise InputError(
                f"Cannot read the bounds of {name}, '{text}'. Write them as {name}=0.5:10."
            ) from None
        return low, high

    return {name: ends(name, text) for name, text in _pairs(items, "--bounds", "c=0.5:10").items()}


def names(lists: str | list[str] | None) -> list[str] | None:
    text = ",".join(lists) if isinstance(lists, list) else lists
    return [name.strip() for name in text.split(",") if name.strip()] if text else None
