"""Which models meet which experiments. Everything that can be checked is, before any fitting starts."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd

from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.problem import Problem, check_size
from fitkit.contract.model import Model
from fitkit.data.catalogue import FIGURES
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, load
from fitkit.data.study import OF_STIMULI
from fitkit.errors import InputError, listed
from fitkit.fitting.model_list import Named, check_attention, spaces_of
from fitkit.fitting.space import Space, check_names, settings_of
from fitkit.fitting.variants import Variant, find_variant, split_names, told_apart
from fitkit.models.registry import MODELS
from fitkit.options import Options
from fitkit.simulation.cohort import Cohort

Sources = Source | Sequence[Source] | None

log = logging.getLogger("fitkit")


class Grid(NamedTuple):
    models: dict[str, Model]  # by label
    experiments: dict[str, Observations]  # by name
    cells: dict[tuple[str, str], Problem | str]  # by both: a problem, or why the model cannot meet it

    def problems_of(self, model: str) -> dict[str, Problem]:
        return {name: x for name in self.experiments if isinstance(x := self.cells[model, name], Problem)}


def _with_all(named: Sequence[Any], every: Sequence[str]) -> list[Any]:
    """`all` stands for those of `every` that are not named anyway."""
    words = [x.lower() if isinstance(x, str) else "" for x in named]
    rest = [name for name in every if name not in words]
    return [y for x, word in zip(named, words, strict=True) for y in (rest if word == "all" else [x])]


def models_named(named: Named) -> list[str | Model]:
    """By default, every built-in model."""
    named = "all" if named is None else named
    models = split_names(named) if isinstance(named, str) else [named] if isinstance(named, Model) else named
    if not models:
        raise InputError("Name at least one model. `fitkit models` lists them.")
    return told_apart(_with_all(models, list(MODELS)))


def datasets_named(named: Sources) -> list[Dataset]:
    """By default, every bundled experiment."""
    named = "all" if named is None else named
    if isinstance(named, str) and not os.path.exists(named):  # noqa: PTH110, as a long list is no valid path
        named = [name.strip() for name in named.split(",") if name.strip()]
    sources = [named] if isinstance(named, str | os.PathLike | pd.DataFrame | Dataset) else named
    if not sources:
        raise InputError("Name at least one experiment. `fitkit datasets` lists them.")
    return [load(source) for source in _with_all(sources, list(FIGURES))]


def build_grid(models: Sequence[str | Model], datasets: Sequence[Dataset], given: Mapping[str, Any]) -> Grid:
    """Each experiment is fitted as its own study file says, but for the options that are `given`."""
    variants = [find_variant(model) for model in models]
    for kind, names in ("models", [x.label for x in variants]), ("experiments", [x.name for x in datasets]):
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"Two of the {kind} are named {listed(twice)}. Rename one, or leave it out.")
    grid = Grid({x.label: x.model for x in variants}, {}, {})
    for dataset in datasets:
        options = dataset.study.fit.overridden(**given).on("group")
        with _within(dataset.name):
            grid.experiments[dataset.name] = observed = Observations.of(dataset, options)
            check_size(Cohort.of(observed.experiment, options.learners))
            grid.cells.update({(x.label, dataset.name): _cell(x, observed, options) for x in variants})
            suited = zip(models, variants, strict=True)
            _check_study(
                observed, [x for x, y in suited if not isinstance(grid.cells[y.label, dataset.name], str)]
            )
        for warning in observed.people.warnings:
            log.warning(f"{dataset.name}: {warning}")
    _check_names(grid, variants, Options().overridden(**given))
    return grid


@contextmanager
def _within(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise (error if name in str(error) else InputError(f"{name}: {error}")) from None


def _cell(variant: Variant, observed: Observations, options: Options) -> Problem | str:
    design, viewing = observed.experiment.design, observed.uses_viewing(observed.weights)
    settings, options = settings_of(variant, options, observed.experiment.design), observed.settled(options)
    try:
        variant.model.parameters(design, settings)
        check_attention(variant.model, viewing)
    except InputError as refusal:
        return str(refusal)
    return Problem(observed, Space.of(variant, design, options, viewing, strict=False), options)


def _check_study(observed: Observations, models: Sequence[str | Model]) -> None:
    """Refuse a name in the study file that is neither these models' nor its own."""
    dataset, design = observed.experiment.dataset, observed.experiment.design
    stated = dataset.study.fit.on("group")
    if {*stated.set, *stated.bounds, *stated.vary} - {*OF_STIMULI}:
        spaces_of(models, dataset, design, stated, observed.uses_viewing(observed.weights))


def _check_names(grid: Grid, variants: Sequence[Variant], asked: Options) -> None:
    """A name need only have a meaning in some of the experiments."""
    spaces = {x.label: [y.space for y in grid.problems_of(x.label).values()] for x in variants}
    if not any(spaces.values()):
        reasons = " ".join(dict.fromkeys(map(str, grid.cells.values())))
        raise InputError(
            f"There is nothing to fit, because no model suits any of these experiments. {reasons}"
        )
    for variant in variants:
        if spaces[variant.label]:
            check_names(spaces[variant.label], variant.chosen, variant.vary)
    check_names([x for own in spaces.values() for x in own], asked.set, [*asked.bounds, *asked.vary])
