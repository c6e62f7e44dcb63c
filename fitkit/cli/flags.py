"""The flags that commands share, and how their text is read."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fitkit.errors import InputError
from fitkit.options import ROUTES, Flag, Options, flags_of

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
PerSubject = Annotated[
    bool | None,
    Option(
        "--per-subject/--group", help="Fit each person by maximum likelihood, or the group (the default)."
    ),
]
Population = Annotated[
    bool,
    Option("--population", help="Fit the distribution of parameters over people, by marginal likelihood."),
]
Seed = Annotated[int | None, Option(metavar="N", help="Fixes every random number. Default: 0.")]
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


def true_values(items: list[str] | None) -> dict[str, Any]:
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


READERS: dict[str, Callable[[Any], Any]] = {
    "set": settings,
    "bounds": ranges,
    "vary": names,
    "targets": names,
}


def with_options(*verbs: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each option of these verbs. Those that are used reach it as `**given`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = [x for x in signature(command).parameters.values() if x.kind is not x.VAR_KEYWORD]
        options = {name: flag for name, flag in flags_of(*verbs).items() if name not in (x.name for x in own)}

        @wraps(command)
        def run(**values: Any) -> None:
            used = {name: x for name in options if (x := values.pop(name)) not in (None, False)}
            command(
                **values, **{name: READERS[name](x) if name in READERS else x for name, x in used.items()}
            )

        added = [_parameter(name, flag) for name, flag in options.items()]
        vars(run)["__signature__"] = Signature([*own, *added])
        run.__annotations__ = {x.name: x.annotation for x in [*own, *added]}
        return run

    return decorate


def _parameter(name: str, flag: Flag) -> Parameter:
    repeatable = isinstance(Options.model_fields[name].default, dict | tuple)
    kind = bool if not flag.placeholder else list[str] | None if repeatable else str | None
    text = (
        f"With {ROUTES[flag.routes[0]]}. " * ("group" not in flag.routes)
        + flag.help
        + " Repeatable." * repeatable
    )
    option = Option(f"--{name.replace('_', '-')}", metavar=flag.placeholder or None, help=text)
    return Parameter(
        name,
        Parameter.KEYWORD_ONLY,
        default=None if flag.placeholder else False,
        annotation=Annotated[kind, option],
    )
