"""`fitkit init`: a study file drafted from the data. Guessing happens only here, where it is written down."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fitkit.data.cells import fold
from fitkit.data.dataset import Dataset
from fitkit.data.load import load
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.preview import unused_columns
from fitkit.drafting.search import best_reading
from fitkit.drafting.sources import expand, sort_files
from fitkit.drafting.summaries import read_as_figures, read_as_summaries
from fitkit.drafting.viewing import choose_viewing
from fitkit.errors import InputError, quietly
from fitkit.saving import check_folder, write

TABLES = "stimuli.table", "design.file", "data.trial_table"  # the settings for which a file's name is typed


class Drafted(NamedTuple):
    draft: Draft
    data: Dataset | None = None  # as far as it can be read, with a guess for each open question
    unused: Sequence[str] = ()  # the columns that vary, and have no part in the reading
    refusal: str = ""  # why it does not load, although no question is open


def draft_study(
    names: Sequence[str], path: Path, force: bool = False, ask: Callable[[Question], Any] | None = None
) -> Drafted:
    """Write a study file. `ask` puts a question to the user, and gives None to leave it open."""
    if path.suffix.lower() != ".toml":
        raise InputError(f"A study file's name must end in .toml, unlike {path}.")
    paths = expand(names)
    if path.exists() and any(path.samefile(x) for x in paths):
        raise InputError(f"{path} is one of the input files, and would be lost. Choose another with --out.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Replace it with --force, or choose another name with --out.")
    check_folder(path.parent)

    # One answer can settle or raise other questions, so the drafting starts again after each.
    draft, asked = Draft(path), set[str]()
    result = _drafted(paths, draft.copy())
    while ask and result.draft.questions.keys() - asked:
        question = next(x for name, x in result.draft.questions.items() if name not in asked)
        asked.add(question.name)
        answer = _usable_answer(ask, question, path.parent)
        if answer is not None:
            draft.answers = {**draft.answers, question.name: answer}
            result = _drafted(paths, draft.copy())
    write(path, result.draft.text())
    if result.draft.open_questions():
        return result
    try:
        with quietly():
            return result._replace(data=load(path))
    except InputError as error:
        return result._replace(refusal=str(error))


def _usable_answer(ask: Callable[[Question], Any], question: Question, folder: Path) -> Any:
    """It asks again after a mistake. A table is named as the study file must name it, from its own folder."""
    mistake = ""
    while True:
        answer = ask(replace(question, text=mistake + question.text))
        if answer is not None and question.name in TABLES:
            typed = Path(answer).expanduser()
            found = [x for x in (typed, folder / typed) if x.is_file()]
            if found:
                return Path(os.path.relpath(found[0], folder)).as_posix()
            mistake = f"There is no file {answer}. "
        elif answer and question.name == "data.header" and len(set(map(fold, answer))) < len(answer):
            mistake = "Two of those names are the same. "
        else:
            return answer


def _drafted(paths: Sequence[Path], draft: Draft) -> Drafted:
    sources = sort_files(paths, draft)
    if not sources or read_as_figures(sources, draft) or read_as_summaries(sources, draft):
        return Drafted(draft)
    reading = best_reading(sources, draft)
    choose_viewing(reading)
    return Drafted(reading.draft, reading.data, unused_columns(reading))
