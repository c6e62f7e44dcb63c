"""Which of the files hold the trials, and which the fixations, the stimuli or the participants."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fitkit.data.cells import as_text, fold
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.names import VIEWING, is_dimension, mentions, named
from fitkit.data.files import find_files
from fitkit.data.formats import SUFFIXES, read_grid
from fitkit.data.study import Files
from fitkit.data.table import Table, read_table
from fitkit.errors import InputError, counted, listed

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


def sort_files(names: Sequence[str], draft: Draft) -> Sources | None:
    """None if the files have no header, since nothing more can be written down until they do."""
    alike, headless = _alike(_expand(names), draft)
    if len(headless) > max(map(len, alike), default=0) or (headless and not alike):
        draft.set(
            "data", "files", _pattern(list(headless), draft.path.parent, "*"), counted(len(headless), "file")
        )
        first = next(iter(headless.values()))
        question = (
            f"There is no header, and the first row is {listed(first, 30)}. What are the columns' names? Use "
            "subject, block, trial, dim1, dim2, ..., category and response where they apply."
        )
        draft.ask("data", "header", ["..."] * len(first), question)
        return None
    if headless:
        draft.doubts.append(f"Left out, because they have no header: {listed(headless)}.")
    groups = sorted((_group(paths, draft.path.parent) for paths in alike), key=lambda x: -len(x.table))
    fixations = [x for x in groups if x.has("area", least=0.5) and x.has("duration", least=0.5)]
    main = max(
        groups,
        key=lambda x: (
            x.has("response", "correct", "n_correct") or bool(x.wide_patterns()),
            x not in fixations,
            x.has("block"),
        ),
    )
    size = f"{counted(len(main.table.files), 'file')}, {counted(len(main.table), 'row')}"
    draft.set("data", "files", main.files, size)
    looks = next((group for group in fixations if group is not main), None)
    return Sources(main, looks, [group for group in groups if group is not main and group is not looks])


def _expand(names: Sequence[str]) -> list[Path]:
    paths: list[Path] = []
    for name in names:
        found = list(find_files(["**/*"], Path(name)) if Path(name).is_dir() else find_files([name], Path()))
        if Path(name).is_dir():
            results = {path.parent for path in found if path.name == "comparison.csv"}  # of an earlier run
            found = [path for path in found if not results & set(path.parents)] or found
            found = [path for path in found if path.suffix.lower() in SUFFIXES] or found
        paths += found
    return list(dict.fromkeys(paths))


def _alike(paths: Sequence[Path], draft: Draft) -> tuple[list[list[Path]], dict[Path, list[str]]]:
    """The files grouped by their headers, and the first row of each file that has none."""
    groups, headless, errors = list[tuple[set[str], list[Path]]](), {}, []
    for path in paths:
        try:
            cells = read_grid(path, Files()).cells
        except InputError as error:
            errors.append(error)
            continue
        if _lacks_header(cells):
            headless[path] = [x for x in cells.columns if x]
            continue
        headers = {fold(str(header)) for header in cells.columns}
        like = next(
            (own for known, own in groups if len(known & headers) >= 0.75 * len(known | headers)), None
        )
        if like is None:
            groups.append((headers, like := []))
        like.append(path)
    if not groups and not headless:
        raise errors[0]
    if errors:
        draft.doubts.append(f"Left out {counted(len(errors), 'file')} that could not be read. {errors[0]}")
    return [paths for _, paths in groups], headless


def _lacks_header(cells: pd.DataFrame) -> bool:
    """A first row of data has numbers, or labels that stand again below it. A wide table may have 1, 2, 3."""
    first, below = [str(x) for x in cells.columns], cells.head(200).map(as_text).to_numpy()
    numbers = [x for x in first if re.fullmatch(r"-?[\d.,]+", x)]
    below = below[(below != first).any(axis=1)]  # without repeats of the header
    like_data = [x in numbers or x in below[:, i] for i, x in enumerate(first) if x]
    numbered = len(numbers) > 4 and numbers == [str(i + 1) for i in range(len(numbers))]
    return sum(like_data) > 0.6 * len(like_data) and not numbered


def _group(paths: list[Path], folder: Path) -> Group:
    table = read_table(Files(files=tuple(map(str, paths))), Path(), [])
    if not len(table.columns):
        raise InputError(f"{table.name} has no column with a header of its own.")
    ids = [
        set(table.labels(x).names) - {""}
        for x in named(table.headers.values(), "subject")
        if table.key(x) in table.columns
    ]
    # Experiment programs write a default id into every file if nobody types one in.
    files = _pattern(paths, folder, "*" if any(len(x) > 1 for x in ids) else "{subject}")
    return Group(
        files,
        read_table(Files(files=(files,)), folder, []) if len(paths) > 1 and isinstance(files, str) else table,
    )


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
    if wild == "{subject}" and len(marks) == 1 and (mark := marks.pop()):
        wild += mark + "{session}"
    with suppress(InputError):
        if {x.resolve() for x in find_files([start + wild + end], folder)} == {x.resolve() for x in paths}:
            return start + wild + end
    return names


def note_left_out(groups: list[Group], draft: Draft) -> None:
    if groups:
        files = listed(file for group in groups for file in group.table.files)
        draft.doubts.append(f"Left out, because their columns are unlike the data's: {files}.")
