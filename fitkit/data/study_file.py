"""Reads a study file."""

import logging
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fitkit.data.study import FORMAT, Study
from fitkit.data.tables.files import decode, read_bytes
from fitkit.errors import InputError
from fitkit.sections import explained

OPEN = "FILL IN:"  # starts a question that `fitkit init` leaves in place of a setting's value


def read_study(path: Path) -> Study:
    text, assumed = decode(read_bytes(path), path)
    if assumed:
        logging.getLogger("fitkit").warning(f'{path} is not UTF-8, and is read as "{assumed}".')
    try:
        fields = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        advice = "Text needs straight quotes, and a Windows path needs / for each backslash."
        raise InputError(f"{path} is not valid TOML: {error}. {advice}") from None
    found = fields.get("format")
    if isinstance(found, int) and found > FORMAT:
        raise InputError(f"{path} has format {found}, from a newer fitkit. Upgrade fitkit to read it.")
    _refuse_open_question(fields, path)
    _drop_removed_settings(fields, path)
    study = checked_study(fields, str(path))
    if study.fit.scheduler:
        logging.getLogger("fitkit").warning(
            f"{path}: [fit] scheduler is ignored, since it would be sent the data. Give it as --scheduler."
        )
    # Model files and the run folder, like the data, are found from the study file's own folder.
    folder = path.parent
    models = tuple(str(folder / Path(x).expanduser()) if names_a_file(x) else x for x in study.fit.models)
    out = study.fit.out and folder / study.fit.out.expanduser()
    return study.model_copy(update={"fit": study.fit.model_copy(update={"models": models, "out": out})})


def checked_study(fields: dict[str, Any], where: str) -> Study:
    try:
        return Study.model_validate(fields)
    except ValidationError as error:
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{where}: {explained(first, Study)}") from None


def names_a_file(model: str) -> bool:
    """Whether finding this model would run a file. Only a flag or an argument may ask for that."""
    return ".py" in model


def _refuse_open_question(fields: dict[str, Any], path: Path) -> None:
    for section, settings in fields.items():
        for key, value in settings.items() if isinstance(settings, dict) else ():
            if isinstance(value, str) and value.startswith(OPEN):
                raise InputError(
                    f"{path}: [{section}] {key} is still a question.{value.removeprefix(OPEN)} Write the "
                    "answer in its place, or run `fitkit init` again in a terminal to be asked."
                )


def _drop_removed_settings(fields: dict[str, Any], path: Path) -> None:
    """The migration of study files from earlier releases."""
    fit = fields.get("fit")
    if isinstance(fit, dict) and fit.pop("hierarchical", False):
        logging.getLogger("fitkit").warning(
            f"{path}: [fit] hierarchical is ignored, so each person's estimates are not drawn towards the "
            "group's. For estimates that are, put population = true in its place."
        )
