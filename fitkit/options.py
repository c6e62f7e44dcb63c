"""What to fit and how. Each option is declared here and nowhere else.

The study file's `[fit]`, the flags and the arguments in Python all fill this one object. An option with a
`Flag` becomes both a flag of the commands that it names and an argument of the functions of those names.
After a change, run `python -m tests.write_arguments`, so that editors and mypy know of it too.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError

from fitkit.errors import InputError
from fitkit.sections import Section, Text, Texts, explained

FITTING = "analyses"  # which stands for every verb but those of `NOT_ANALYSES`
NOT_ANALYSES = "Objective", "simulate", "trace", "predict"
SCORING = f"{FITTING} Objective"
RUNNING = " ".join([FITTING, *NOT_ANALYSES])
NOT_OF_SEARCH = {
    *("models", "weights", "blocks", "pairs", "targets", "set", "bounds", "vary", "per_subject"),
    *("population", "effect", "alike"),
    *("holdout", "cv", "bootstrap", "profile", "jobs", "scheduler", "out"),
}
Route = Literal["group", "per_subject", "population"]
ROUTES: dict[Route, str] = {"group": "--group", "per_subject": "--per-subject", "population": "--population"}


@dataclass(frozen=True)
class Flag:
    placeholder: str  # what stands for its value in the help; empty for a switch
    help: str
    verbs: str = FITTING  # the public functions that take it
    routes: tuple[Route, ...] = tuple(ROUTES)  # the kinds of fit that it applies to
    in_command: bool = True  # whether it can change a result, and so belongs in the command that repeats one


class Options(Section):
    models: Texts = ()
    weights: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {}
    blocks: PositiveInt | None = None
    pairs: dict[str, tuple[tuple[Text, Text], ...]] = {}
    blind: bool = (
        False  # whether a search passes over the model's defaults, which may be a simulation's truth
    )

    targets: Annotated[
        Texts,
        Flag(
            "PARTS",
            "What to fit, such as error,viewing. Default: every part that the data allow.",
            SCORING,
        ),
    ] = ()
    set: Annotated[
        dict[str, float | str],
        Flag("NAME=VALUE", "Values to fix parameters at, and choices of settings.", RUNNING),
    ] = {}
    bounds: Annotated[
        dict[str, tuple[float, float]],
        Flag("NAME=LOW:HIGH", "Ranges (low, high) to search, in place of the model's.", SCORING),
    ] = {}
    vary: Annotated[
        Texts,
        Flag(
            "NAME",
            "Let a parameter differ between people: in a group by NAME_spread, and in a population these "
            "alone.",
            " ".join(["fit compare population recover benchmark", *NOT_ANALYSES]),
            ("group", "population"),
        ),
    ] = ()
    alike: Annotated[
        bool,
        Flag(
            "",
            "Leave out the ordinary differences between people, in pace and in habits.",
            SCORING,
        ),
    ] = False
    holdout: Annotated[
        Texts, Flag("CONDITION", "Predict this condition from a fit to the others.", "compare", ("group",))
    ] = ()
    optimizer: Annotated[
        Literal["auto", "vfsa", "cmaes", "tpe"],
        Flag(
            "NAME",
            "auto (the default), vfsa, cmaes or tpe.",
            "fit compare per_subject recover benchmark",
            ("group", "per_subject"),
        ),
    ] = "auto"
    budget: Annotated[
        PositiveInt | None,
        Field(le=10_000_000),
        Flag(
            "N", "The most evaluations in one fit to a group or a person, or rounds in a population's search."
        ),
    ] = None
    learners: Annotated[
        int,
        Field(ge=1, le=100_000),
        Flag(
            "N",
            "Simulated learners a condition or person in a search; particles scale with it. Default: 100.",
            f"{FITTING} Objective",
        ),
    ] = 100
    cv: Annotated[
        int | None, Flag("K", "Cross-validate in K folds of whole subjects.", "compare", ("group",))
    ] = None
    bootstrap: Annotated[
        int | None, Flag("N", "Refit to N resamples, for intervals on the parameters.", "compare", ("group",))
    ] = None
    profile: Annotated[
        bool,
        Flag(
            "",
            "Show which parameters the data cannot pin down; in a population, for every model.",
            "compare population",
            ("group", "population"),
        ),
    ] = False
    per_subject: Annotated[
        bool, Flag("", "Fit each person by maximum likelihood, in place of the group.", "recover")
    ] = False
    population: Annotated[
        bool, Flag("", "Fit the distribution of parameters over people, in place of the group.", "recover")
    ] = False
    effect: Annotated[
        Texts,
        Flag(
            "FORMULA",
            "Test whether a parameter differs with people or conditions, as in 'lambda_w ~ age_group "
            "+ memory'.",
            "population recover",
            ("population",),
        ),
    ] = ()
    holdout_blocks: Annotated[
        PositiveInt | None,
        Flag(
            "N", "Predict each person's last N blocks from the earlier ones.", "per_subject", ("per_subject",)
        ),
    ] = None
    seed: Annotated[
        NonNegativeInt,
        Flag("N", "Fixes every random number. Default: 0.", RUNNING),
    ] = 0
    jobs: Annotated[
        PositiveInt | None,
        Flag("N", "Processes, which never change the result. Default: one a core.", in_command=False),
    ] = None
    scheduler: Annotated[
        str | None,
        Flag("ADDRESS", "Run on the workers of this Dask scheduler, with the same result.", in_command=False),
    ] = None
    out: Annotated[
        Path | None, Flag("DIR", "The run folder, where work is saved and found again.", in_command=False)
    ] = None

    def overridden(self, **given: Any) -> "Options":
        """These options, with those that are not None replaced; `set` and `bounds` merge by name."""
        # A scheduler is sent the data, so a study, which may come from someone else, cannot name one.
        values = self.model_dump(exclude={"scheduler"})
        values |= {name: value for name, value in given.items() if value is not None}
        for name, rival in (("set", "bounds"), ("bounds", "set")):
            kept = {key: x for key, x in getattr(self, name).items() if key not in (given.get(rival) or {})}
            values[name] = kept | dict(given.get(name) or {})
        try:
            return Options.model_validate(values)
        except ValidationError as error:
            raise InputError(explained(error.errors()[0], Options)) from None

    @property
    def route(self) -> Route:
        """What is fitted: the group's measures, each person's trials, or everyone's trials at once."""
        return "population" if self.population else "per_subject" if self.per_subject else "group"

    @property
    def tests_only(self) -> bool:
        """Whether a likelihood scores the answers at test alone."""
        return "transfer" in self.targets and "error" not in self.targets

    def on(self, route: Route) -> Self:
        """The same options for another kind of fit. A study's effects are for its population alone."""
        population = route == "population"
        return self.replace(
            per_subject=route == "per_subject", population=population, effect=self.effect * population
        )

    @property
    def of_search(self) -> dict[str, Any]:
        """The options that can steer a search. The rest shape the problem itself, or say what else to do."""
        return self.model_dump(exclude=NOT_OF_SEARCH)

    def blinded(self, *name: object) -> Self:
        """For a search that shares no random number or starting point with one that had these options."""
        text = repr((self.seed, *name)).encode()
        return self.replace(seed=2**200 + int.from_bytes(hashlib.sha256(text).digest()[:6]), blind=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with changes that fitkit itself makes, which need no checking."""
        return self.model_copy(update=changes)


FLAGS = {
    name: x for name, field in Options.model_fields.items() for x in field.metadata if isinstance(x, Flag)
}


def flags_of(*verbs: str) -> dict[str, Flag]:
    if verbs == ("suggest",):  # which takes all the rest from a comparison
        return {name: FLAGS[name] for name in ("seed", "jobs", "scheduler", "out")}
    names = {*verbs, FITTING} if set(verbs) - {*NOT_ANALYSES} else {*verbs}
    return {name: flag for name, flag in FLAGS.items() if names & {*flag.verbs.split()}}


def given_as(name: str) -> str:
    """The type of what a caller in Python may give for an option."""
    kind = Options.model_fields[name].annotation
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    if get_origin(kind) is tuple:
        return "str | Sequence[str]"
    if kind is Path:
        return "str | PathLike[str]"
    written = kind.__name__ if kind in (int, str, bool) else str(kind)
    return written.replace("dict[", "Mapping[").replace("typing.", "").replace("'", '"')
