"""How a model's name, such as `alcove-sal[edge=clip]` or `mine.py:model`, is read."""

import re
import runpy
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fitkit.contract.local_modules import LocalModules
from fitkit.contract.model import Model
from fitkit.errors import InputError, unknown
from fitkit.models.registry import BUILT_IN, MODELS


class Variant(NamedTuple):
    """A model, and what its name chose for it."""

    model: Model
    label: str
    chosen: dict[str, str]
    vary: tuple[str, ...]


def split_names(names: str) -> list[str]:
    """Split a list of models at the commas outside brackets."""
    return [name.strip() for name in re.split(r",(?![^\[]*\])", names) if name.strip()]


def find_variant(given: str | Model) -> Variant:
    if isinstance(given, Model):
        return Variant(given, given.name, {}, ())
    given = str(given) if isinstance(given, Path) else given
    if not isinstance(given, str):
        raise InputError(f"A model must be a name or a fitkit.Model, not a {type(given).__name__}.")
    parts = re.fullmatch(r"(.*?)(?:\[([^\[\]]*)\])?", given.strip(), re.DOTALL)
    name, inside = (parts[1].strip(), parts[2] or "") if parts else (given, "")
    choices = [[word.strip() for word in item.split("=")] for item in inside.split(",") if item.strip()]
    if any(len(choice) != 2 for choice in choices):
        raise InputError(f"Cannot read the model '{given}'. Write a variant as alcove-sal[edge=clip,c=4].")
    model = _named(name)
    label = f"{model.name}[{','.join(map('='.join, choices))}]" if choices else model.name
    chosen = {key: value for key, value in choices if key != "vary"}
    return Variant(model, label, chosen, tuple(value for key, value in choices if key == "vary"))


def told_apart(models: Sequence[str | Model]) -> list[str | Model]:
    """The same models. Where a user's has the name of a built-in one among them, the user's keeps it."""
    names = [x.strip().lower() if isinstance(x, str) else "" for x in models]
    if not MODELS.keys() & names:
        return list(models)
    others = [find_variant(x) for x, name in zip(models, names, strict=True) if name not in MODELS]
    taken = {x.label for x in others if x.model not in MODELS.values()} & MODELS.keys()
    return [BUILT_IN + name if name in taken else x for x, name in zip(models, names, strict=True)]


def _named(name: str) -> Model:
    if place := re.fullmatch(r"(.+\.py)(?::(.*))?", name):
        return _from_file(Path(place[1]).expanduser(), place[2])
    if name.lower().startswith(BUILT_IN) and (model := MODELS.get(name.lower().removeprefix(BUILT_IN))):
        return replace(model, name=name.lower())
    if name.lower() not in MODELS:
        raise InputError(f"{unknown('model', name, MODELS)} Name a model of your own as my_file.py:my_model.")
    return MODELS[name.lower()]


def _from_file(path: Path, name: str | None) -> Model:
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    modules = LocalModules.beside(path)
    try:
        with modules.in_place():
            # run_path leaves no module behind, so the functions travel to other processes by value.
            defined = runpy.run_path(str(path))
    except Exception as error:
        lines = [
            step.lineno for step in traceback.extract_tb(error.__traceback__) if step.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
    models = {key: value for key, value in defined.items() if isinstance(value, Model)}
    if not name and len(models) == 1:
        return modules.around(*models.values())
    if name not in models:
        raise InputError(f"{path}: {unknown('fitkit.Model named', name or '', models)}")
    return modules.around(models[name])
