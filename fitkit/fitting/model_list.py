"""Which models a run takes, and with what options."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from fitkit.contract.learners import Design
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.study import OF_STIMULI
from fitkit.data.study_file import names_a_file
from fitkit.errors import InputError, listed, shell_words
from fitkit.fitting.space import Space, check_names, parameters_of, settings_of
from fitkit.fitting.variants import find_variant, split_names, told_apart
from fitkit.gaze.registry import BY_TRIAL, SETTING
from fitkit.measures.experiment import Experiment
from fitkit.models.registry import DEFAULT, MODELS
from fitkit.options import Options
from fitkit.simulation.agent import Agent

Named = str | Model | Sequence[str | Model] | None

log = logging.getLogger("fitkit")


class ModelList(NamedTuple):
    models: list[str | Model]
    left_out: dict[str, str]  # those of `all` that do not suit the design, each with the reason


def check_attention(model: Model, viewing: bool) -> None:
    if viewing and not model.attends:
        raise InputError(
            f"{model.name} has no attention, so it cannot be fitted to viewing. Use --targets error."
        )


def choose_models(named: Named, design: Design, options: Options, viewing: bool = False) -> ModelList:
    if named is None:
        if files := [x for x in options.models if names_a_file(x)]:
            flag = shell_words(["--models", ",".join(options.models)])
            raise InputError(
                f"The study file names {listed(files)}, but a model file runs only when you name it "
                f"yourself. Read it first, as you would any program. Then give {flag}, or `models=` in "
                "Python."
            )
        named = options.models or DEFAULT
    wanted = split_names(named) if isinstance(named, str) else [named] if isinstance(named, Model) else named
    if not wanted:
        raise InputError("Name at least one model. `fitkit models` lists them.")
    others = [x for x in wanted if not (isinstance(x, str) and x.lower() == "all")]
    if len(others) == len(wanted):
        return ModelList(told_apart(others), {})
    left_out = {}
    for name, model in MODELS.items():
        settings = settings_of(find_variant(name), options, design)
        try:
            parameters_of(model, design, settings)
            check_attention(model, viewing)
        except InputError as refusal:
            left_out[name] = str(refusal)
    suited = [name for name in MODELS if name not in left_out and name not in others]
    return ModelList(told_apart([*suited, *others]), left_out)


def chosen_models(named: Named, dataset: Dataset, options: Options) -> ModelList:
    """The same, with a warning for each model that is left out."""
    wanted = not options.targets or bool(
        {"viewing", "individuals", "coupling", "looking"} & {*options.targets}
    )
    viewing = wanted and dataset.is_viewed
    chosen = choose_models(named, Experiment.of(dataset, options).design, options, viewing)
    for name, reason in chosen.left_out.items():
        log.warning(f"{name} is left out: {reason}")
    return chosen


def with_one_gaze(models: Sequence[str | Model], options: Options) -> Options:
    """Every model's gaze goes by trial if the part `looking` is wanted, or if one's likelihood must."""
    wanted = "looking" in options.targets or options.weights.get("looking", 0) > 0
    if options.route != "group":
        wanted = any(find_variant(x).model.chooses_looks for x in models)
    return options.replace(set={SETTING: BY_TRIAL} | options.set) if wanted else options


def spaces_of(
    models: Sequence[str | Model], dataset: Dataset, design: Design, options: Options, viewing: bool
) -> list[Space]:
    options = with_one_gaze(models, options)
    spaces = [Space.of(find_variant(model), design, options, viewing) for model in models]
    if viewing and options.route != "group" and len({x.gaze.by_trial for x in spaces}) > 1:
        raise InputError(
            "The likelihood of each trial's looks, as in "
            f"{listed(x.label for x in spaces if x.gaze.by_trial)}, cannot be compared with that of a "
            f"block's shares. Give every model --set {SETTING}={BY_TRIAL}."
        )
    labels = [space.label for space in spaces]
    if twice := {label for label in labels if labels.count(label) > 1}:
        raise InputError(f"Two of the models are named {listed(sorted(twice))}. Rename one, or leave it out.")
    # What the study file says about its own models is no mistake when another model is run.
    study = dataset.study.fit
    stated = {*study.set, *study.bounds, *study.vary}
    ranged = [*options.bounds, *options.vary]
    check_names(spaces, options.set.keys() - stated, set(ranged) - stated)
    unclaimed = stated - {*OF_STIMULI, *(x for space in spaces for x in (*space.parameters, *space.settings))}
    if unclaimed and not any(map(names_a_file, study.models)):  # whose names only running it would show
        own = choose_models(None, design, study).models
        others = [Space.of(find_variant(model), design, study, viewing) for model in own]
        check_names([*spaces, *others], options.set.keys() - {*OF_STIMULI}, ranged)
    return spaces


def chosen_agent(
    model: str | Model, experiment: Experiment, options: Options, viewing: bool
) -> tuple[Agent, float | None]:
    """A model at the values that are set and the defaults of the rest, and the viewing precision if set."""
    options = options.on("group").replace(alike=True)
    (space,) = spaces_of([model], experiment.dataset, experiment.design, options, viewing)
    if space.free:
        defaults = listed((f"{p.name} = {p.default:g}" for p in space.free), 30)
        log.warning(f"{space.label}: not set, so at their defaults: {defaults}.")
    return space.agent(space.values({})), space.precision
