"""From data and models to every person's fits: reuse what is saved, and fit and save the rest."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.errors import FitError, InputError, counted
from fitkit.fitting import store
from fitkit.fitting.journal import journal
from fitkit.fitting.problem import spaces_of
from fitkit.fitting.space import Space
from fitkit.fitting.subjects.case import Case
from fitkit.fitting.subjects.estimate import estimate
from fitkit.fitting.subjects.person import persons_of
from fitkit.fitting.subjects.population import Group, shrink
from fitkit.fitting.workers import Runner, solve_each
from fitkit.measures.experiment import Experiment
from fitkit.measures.viewing import LINK
from fitkit.models.contract import Learners, Model, State, Trials
from fitkit.models.registry import Variant, find_variant
from fitkit.options import Options
from fitkit.saving import check_folder


def _guess(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    (t, d, n), k = trials.stimulus.shape, len(learners.design.categories)
    return np.full((t, k, n), 1 / k), np.full((t, d, n), 1 / d)


GUESSING = Model(
    "guessing",
    summary="Even choices and even viewing",
    parameters=lambda design, settings: (),
    start=lambda learners: {},
    advance=_guess,
)


def cases_of(
    models: Sequence[str | Model], data: Dataset, options: Options, guessing: bool = False
) -> dict[str, list[Case]]:
    """By model, with a case for each person. All that can be checked before fitting is checked here."""
    design = Experiment.of(data, options).design
    persons, viewing = persons_of(data, design), uses_viewing(data, options)
    spaces, variants = spaces_of(models, data, design, options, viewing), list(map(find_variant, models))
    if any(space.varied for space in spaces):
        raise InputError("--vary is for group fits. With --per-subject, everyone has their own parameters.")
    if guessing:
        if GUESSING.name in (space.label for space in spaces):
            raise InputError(f"The name {GUESSING.name} is the baseline's. Rename your model.")
        idle = {"lapse": "0"} | {p.name: str(p.default) for p in LINK}
        variants.append(Variant(GUESSING, GUESSING.name, idle, ()))
    cases: dict[str, list[Case]] = {variant.label: [] for variant in variants}
    for person in persons:
        seen = viewing and person.viewed_blocks > 0
        # What was said of conditions or of viewing need not apply to everyone, and has been checked above.
        own = options if seen else options.model_copy(update={"bounds": _without_link(options.bounds)})
        for variant in variants:
            space = Space.of(variant, person.design, own, seen, strict=False)
            cases[variant.label].append(Case(person, space, options, seen))
    return cases


def _without_link(bounds: dict[str, Any]) -> dict[str, Any]:
    return {name: ends for name, ends in bounds.items() if name not in (p.name for p in LINK)}


def uses_viewing(data: Dataset, options: Options) -> bool:
    if options.targets and "error" not in options.targets:
        raise InputError("--per-subject always fits the choices. Use --targets error, or error,viewing.")
    possible = data.has_viewing or not data.has_people  # a bare design can be simulated with viewing
    if "viewing" in options.targets and not possible:
        raise InputError(f"The target viewing needs viewing times, which {data.name} lacks.")
    return possible and "viewing" in (options.targets or ["viewing"]) and options.weights.get("viewing") != 0


def _key(case: Case) -> str:
    (name, design, tasks), options = case.person, case.options
    data = name, design, [[x.tobytes() for x in task] for task in tasks], case.viewing
    searched = options.optimizer, options.budget, options.learners, options.seed, options.holdout_blocks
    return store.key_from(case.space, data, searched)


def fit_cases(cases: Sequence[Case]) -> list[dict[str, Any]]:
    """Each is saved as soon as it is done."""
    if folder := cases[0].options.out:
        check_folder(folder)
    shelves = {case: store.Shelf.of(case, "subjects", _key(case)) for case in cases}
    results: dict[Case, Any] = {case: shelves[case].read() if case.person.answers else {} for case in cases}
    if missing := [case for case in cases if results[case] is None]:
        logging.getLogger("fitkit").info(f"Making {counted(len(missing), 'fit')} to single people")

        def solve(case: Case, run: Runner[Case]) -> Any:
            try:
                return shelves[case].keep(run([estimate])[0])
            except FitError as error:  # which is not kept, since the machine may be at fault
                return {"failed": str(error)}

        results |= zip(missing, solve_each(solve, missing, [1] * len(missing)), strict=True)
    return [results[case] for case in cases]


def shrink_each(groups: Sequence[Group]) -> list[dict[str, Any]]:
    def solve(group: Group, run: Runner[Group]) -> Any:
        key = store.key_from(group.space, list(map(_key, group.cases)))
        with journal(group, key, run) as resuming:
            return store.Shelf.of(group, "populations", key).get(partial(shrink, group, resuming))

    return solve_each(solve, groups, [group.units for group in groups]) if groups else []
