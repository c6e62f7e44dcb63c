"""Which models a run takes."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from fitkit.data.dataset import Dataset
from fitkit.errors import InputError
from fitkit.fitting.space import settings_of
from fitkit.measures.experiment import Experiment
from fitkit.models.contract import Design, Model
from fitkit.models.registry import DEFAULT, MODELS, find_variant, split_names
from fitkit.options import Options

Named = str | Model | Sequence[str | Model] | None


class Choice(NamedTuple):
    models: list[str | Model]
    left_out: dict[str, str]  # of `all`, each with the reason


def choose_models(named: Named, design: Design, options: Options) -> Choice:
    if named is None:
        named = options.models or DEFAULT
    listed = split_names(named) if isinstance(named, str) else [named] if isinstance(named, Model) else named
    if not listed:
        raise InputError("Name at least one model. `fitkit models` lists them.")
    others = [x for x in listed if not (isinstance(x, str) and x.lower() == "all")]
    if len(others) == len(listed):
        return Choice(others, {})
    left_out = {}
    for name, model in MODELS.items():
        settings = settings_of(find_variant(name), options)
        try:
            model.parameters(design, settings)
        except InputError as refusal:
            left_out[name] = str(refusal)
    suited = [name for name in MODELS if name not in left_out and name not in others]
    return Choice([*suited, *others], left_out)


def chosen_models(named: Named, dataset: Dataset, options: Options) -> Choice:
    """The same, with a warning for each model that is left out."""
    choice = choose_models(named, Experiment.of(dataset, options).design, options)
    for name, reason in choice.left_out.items():
        logging.getLogger("fitkit").warning(f"{name} is left out: {reason}")
    return choice
