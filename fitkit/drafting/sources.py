"""Which of the files hold the trials, and which the fixations, the stimuli or the participants."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fitkit.data.cells import as_text, fold
from fitkit.data.study import Files
from fitkit.data.tables.files import find_files
from fitkit.data.tables.filters import filtered
from fitkit.data.tables.formats import SUFFIXES, SeveralTables, read_grid
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_table
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.names import VIEWING, is_dimension, mentions, named
from fitkit.drafting.values import Values
from fitkit.errors import InputError, counted, listed

FEWEST_TRIALS = 8  # that a person has
SESSION = r"(?i)([-_ ](?:day|ses|sess|session)[-_ ]?)\d+$"  # at the end of a file's name


def numberless(header: str) -> str:
    """The header with # for each number, except the one that tells dim1_7 from dim2_7."""
    stem = re.match(r"\D*\d*", header)
    kept = stem[0] if stem and is_dimension(stem[0]) else ""
    return kept + re.sub(r"\d+", "#", header[len(kept) :])


@dataclass(frozen=True, eq=False)
class Group:
    """Files with much the same columns."""

    files: str | list[str]  # as the study file names them
    table: Table

    @cached_property
    def values(self) -> Values:
        return Values.of(self.table)

    @property
    def size(self) -> str:
        return f"{counted(len(self.table.files), 'file')}, {counted(len(self.table), 'row')}"

    def has(self, *roles: str, least: float = 1) -> bool:
        return any(named(self.table.headers.values(), role, least) for role in roles)

    def wide_patterns(self) -> list[str]:
        """The forms of the headers, such as 'resp_#', if there is a column for each trial."""
        forms = Counter(numberless(x) for x in self.table.headers.values() if not is_dimension(x))
        most = max(forms.values(), default=0)
        found = [form for form, n in forms.items() if n == most >= 8 and form.count("#") <= 2]
        return [] if self.has("trial", "response") else [x for x in found if not mentions(x, VIEWING)]


class Sources(NamedTuple):
    main: Group
    looks: Group | None
    others: list[Group]  # these may describe the stimuli, the participants, the trial order or the design


def expand(names: Sequence[str]) -> list[Path]:
    """The files that these names, patterns and folders stand for."""
    paths: list[Path] = []
    for name in names:
        if not Path(name).is_dir():
            paths += find_files([name], Path())
            continue
        found = list(find_files(["**/*"], Path(name)))
        results = {path.parent for path in found if path.name == "comparison.csv"}  # of an earlier run
        found = [path for path in found if not results & set(path.parents)] or found
        paths += [path for path in found if path.suffix.lower() in SUFFIXES] or found
    return list(dict.fromkeys(paths))


def sort_files(paths: Sequence[Path], draft: Draft) -> Sources | None:
    """None if nothing more can be worked out until a question about the files is answered."""
    like = Files(sheet=draft.answers.get("data.sheet"))
    alike, headless, errors = _alike(paths, like)
    folder = draft.path.parent
    if not alike and not headless:
        if not isinstance(errors[0], SeveralTables):
            raise errors[0]
        draft.set(
            "data.files", _pattern([x.path for x in errors if isinstance(x, SeveralTables)], folder, "*")
        )
        sheets = errors[0].tables
        draft.ask(Question("data.sheet", "Which table holds the trials?", sheets[0], {x: x for x in sheets}))
        return None
    if like.sheet:
        draft.set("data.sheet", like.sheet)
    draft.remarks += [f"Left out a file that could not be read. {error}" for error in errors[:5]]
    if errors[5:]:
        draft.remarks.append(f"Left out {counted(len(errors[5:]), 'other file')} that could not be read.")
    if len(headless) > max(map(len, alike), default=0):
        first = next(iter(headless.values()))
        text = (
            f"There is no header, and the first row is {listed(first, 30)}. What are the columns' names? Use "
            "subject, block, trial, dim1, dim2, ..., category and response where they apply."
        )
        draft.set("data.files", _pattern(list(headless), folder, "*"), counted(len(headless), "file"))
        draft.set("data.header", draft.ask(Question("data.header", text, ["..."] * len(first))))
        if "data.header" not in draft.answers:
            return None
        alike, like = [list(headless)], like.model_copy(update={"header": draft.answers["data.header"]})
    elif headless:
        draft.remarks.append(f"Left out, because they have no header: {listed(headless)}.")

    groups = sorted((_group(own, folder, like) for own in alike), key=lambda x: -len(x.table))
    fixations = [x for x in groups if x.has("area", least=0.5) and x.has("duration", least=0.5)]
    with_answers = [x for x in groups if x.has("response", "correct", "n_correct") or x.wide_patterns()]
    main = max(groups, key=lambda x: (x in with_answers, x not in fixations, x.has("block")))
    looks = next((group for group in fixations if group is not main), None)
    rivals = [x for x in with_answers if x not in (main, looks) and len(x.table) >= FEWEST_TRIALS]
    rivals = [x for x in rivals if x.has("response") and any(x.values[y].rate for y in x.values.headers)]
    if rivals and main.has("response"):
        text = "Files with unlike columns seem to hold trials. Which of them are to be read, as one table?"
        choices = {f"{x.table.name} ({x.size})": tuple(x.table.files) for x in (main, *rivals)}
        taken = draft.ask(Question("data.files", text, [tuple(main.table.files)], choices))
        groups = [x for x in groups if x is not main and tuple(x.table.files) not in taken]
        main = _group([Path(file) for files in taken or choices.values() for file in files], folder, like)
    draft.set("data.files", main.files, main.size)
    return Sources(main, looks, [group for group in groups if group is not main and group is not looks])


def _alike(
    paths: Sequence[Path], like: Files
) -> tuple[list[list[Path]], dict[Path, list[str]], list[InputError]]:
    """The files grouped by their headers; the first row of each that has none; and why others failed."""
    groups, headless, errors = list[tuple[Counter[str], list[Path]]](), {}, []
    for path in paths:
        try:
            cells = read_grid(path, like).cells
            headers = Counter(fold(str(header)) for header in cells.columns if header)
            if all(headers != known for known, _ in groups):
                if _lacks_header(cells):
                    headless[path] = [x for x in cells.columns if x]
                    continue
                if not len(filtered(Table.of(cells, str(path), []), {}, {}).columns):
                    raise InputError(f"{path} has no column with a header of its own.")
        except InputError as error:
            errors.append(error)
            continue
        similar = [own for known, own in groups if _are_alike(known, headers)]
        if similar:
            similar[0].append(path)
        else:
            groups.append((headers, [path]))
    return [own for _, own in groups], headless, errors


def _are_alike(a: Counter[str], b: Counter[str]) -> bool:
    """A header that stands twice in one file would spoil that column for all the files beside it."""
    shared = a.keys() & b.keys()
    return len(shared) >= 0.75 * len(a | b) and all(a[header] == b[header] for header in shared)


def _lacks_header(cells: pd.DataFrame) -> bool:
    """A first row of data has numbers, or labels that stand again below it. A wide table may have 1, 2, 3."""
    first, below = [str(x) for x in cells.columns], cells.head(200).map(as_text).to_numpy()
    numbers = [x for x in first if re.fullmatch(r"-?[\d.,]+", x)]
    below = below[(below != first).any(axis=1)]  # without repeats of the header
    like_data = [x in numbers or x in below[:, i] for i, x in enumerate(first) if x]
    numbered = len(numbers) > 4 and numbers == [str(i + 1) for i in range(len(numbers))]
    return sum(like_data) > 0.6 * len(like_data) and not numbered


def _group(paths: list[Path], folder: Path, like: Files) -> Group:
    table = read_table(like.model_copy(update={"files": tuple(map(str, paths))}), Path(), [])
    headers = [x for x in named(table.headers.values(), "subject") if table.key(x) in table.columns]
    # Experiment programs write a default id into every file if nobody types one in.
    has_ids = any(len(set(table.labels(x).names) - {""}) > 1 for x in headers)
    files = _pattern(paths, folder, "*" if has_ids else "{subject}")
    if "{subject}" in files:
        table = read_table(like.model_copy(update={"files": (files,)}), folder, [])
    return Group(files, table)


def _pattern(paths: list[Path], folder: Path, wild: str) -> str | list[str]:
    """One pattern, if it finds just these files, since that also takes in people who are run later."""
    try:
        names = [Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() for path in paths]
    except ValueError:  # on Windows, there is no relative path from one drive to another
        names = [path.resolve().as_posix() for path in paths]
    if len(names) == 1:
        return names[0]
    start = os.path.commonprefix(names).rstrip("0123456789")  # noqa: RUF071
    end = os.path.commonprefix([name[len(start) :][::-1] for name in names])[::-1].lstrip("0123456789")  # noqa: RUF071
    marks = {found and found[1] for found in (re.search(SESSION, x.removesuffix(end)) for x in names)}
    if wild == "{subject}" and len(marks) == 1 and None not in marks:
        wild += f"{marks.pop()}{{session}}"
    with suppress(InputError):
        if {x.resolve() for x in find_files([start + wild + end], folder)} == {x.resolve() for x in paths}:
            return start + wild + end
    return names


def note_left_out(groups: list[Group], draft: Draft) -> None:
    if groups:
        files = listed(file for group in groups for file in group.table.files)
        draft.remarks.append(f"Left out, because their columns are unlike the data's: {files}.")
