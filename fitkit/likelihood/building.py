"""Sets each model against each person. All that can be checked before fitting is checked here."""

from collections.abc import Sequence
from typing import Any

from fitkit.contract.learners import ATTENTION
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.errors import InputError
from fitkit.fitting.model_list import check_attention, spaces_of, with_one_gaze
from fitkit.fitting.space import Space
from fitkit.fitting.variants import Variant, find_variant
from fitkit.gaze.protocol import PREFIX
from fitkit.gaze.registry import BY_TRIAL, GAZES, SETTING
from fitkit.likelihood.guessing import GUESSING
from fitkit.likelihood.participant import participants_of
from fitkit.likelihood.problem import PersonProblem
from fitkit.measures.experiment import Experiment
from fitkit.options import ROUTES, Options


def build_person_problems(
    models: Sequence[str | Model], data: Dataset, options: Options, guessing: bool = False
) -> dict[str, list[PersonProblem]]:
    """By model, with a problem for each person. All that can be checked before fitting is checked here."""
    experiment, options = Experiment.of(data, options), with_one_gaze(models, options)
    design = experiment.design
    viewing = uses_viewing(data, options)
    persons = participants_of(experiment, ROUTES[options.route], options.tests_only)
    spaces, variants = spaces_of(models, data, design, options, viewing), list(map(find_variant, models))
    for space in spaces:
        check_attention(space.model, viewing)
    if any(space.varied for space in spaces):
        raise InputError("--vary does not go with --per-subject, where everyone has their own parameters.")
    if guessing:
        if GUESSING.name in (space.label for space in spaces):
            raise InputError(f"The name {GUESSING.name} is the baseline's. Rename your model.")
        name = BY_TRIAL if spaces[0].gaze.by_trial else next(iter(GAZES))
        idle = {"lapse": "0", SETTING: name} | {p.name: str(p.default) for p in GAZES[name].link}
        variants.append(Variant(GUESSING, GUESSING.name, idle, ()))
    problems: dict[str, list[PersonProblem]] = {variant.label: [] for variant in variants}
    for person in persons:
        seen = viewing and person.viewed_blocks > 0
        # What was said of conditions or of viewing need not apply to everyone, and has been checked above.
        own = options if seen else options.replace(bounds=_without_gaze(options.bounds))
        tasks = zip(person.design.conditions, person.tasks, strict=True)
        unseen = [f"{ATTENTION}.{name}" for name, task in tasks if not (seen or task.counted.any())]
        for variant in variants:  # Nobody pays for attention in a condition in which nothing is scored.
            space = Space.of(variant, person.design, own, seen, strict=False).with_equal_shares(unseen)
            problems[variant.label].append(PersonProblem(person, space, options, seen))
    return problems


def _without_gaze(bounds: dict[str, Any]) -> dict[str, Any]:
    return {name: ends for name, ends in bounds.items() if not name.startswith(PREFIX)}


def uses_viewing(data: Dataset, options: Options) -> bool:
    if options.targets and not {"error", "transfer"} & {*options.targets}:
        raise InputError(
            f"{ROUTES[options.route]} always fits the choices. Use --targets error for all of them, or "
            "transfer for those at test, and add viewing if you want it."
        )
    if "viewing" in options.targets and not data.is_viewed:
        raise InputError(f"The target viewing needs viewing times, which {data.name} lacks.")
    return (
        data.is_viewed
        and "viewing" in (options.targets or ["viewing"])
        and options.weights.get("viewing") != 0
    )
