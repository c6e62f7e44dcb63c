"""Which of the files hold the trials, and which the fixations, the stimuli or the participants."""

import os
import re
from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from natsort import natsorted

from fitkit.data.cells import as_text, fold, words
from fitkit.data.study import Files
from fitkit.data.tables.files import PLACEHOLDER, are_crossed, find_files, is_label, name_parts
from fitkit.data.tables.filters import filtered
from fitkit.data.tables.formats import SUFFIXES, SeveralTables, read_grid
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_table
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.names import STAGES, VIEWING, hint, is_dimension, mentions, named
from fitkit.drafting.values import Values
from fitkit.errors import InputError, counted, listed

FEWEST_TRIALS = 8  # that a person has
# The columns that parts of files' names become, by the word before them.
PARTS = dict.fromkeys(["ses", "sess", "session", "day"], "session") | {"run": "run", "task": "task"}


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
        runs = {x.parent for x in Path(name).rglob("*") if x.name in ("comparison.csv", "drawn")}
        found = [path for path in found if not runs & set(path.parents)] or found
        paths += [path for path in found if path.suffix.lower() in SUFFIXES] or found
    return list(dict.fromkeys(paths))


def sort_files(paths: Sequence[Path], draft: Draft) -> Sources | None:
    """None if nothing more can be worked out until a question about the files is answered."""
    like, folder = Files(sheet=draft.answers.get("data.sheet")), draft.path.parent
    alike, headless, errors = _alike(paths, like)
    if not alike and not headless:
        error = next(iter(errors.values()))
        if not isinstance(error, SeveralTables):
            raise error
        draft.set("data.files", _pattern([x for x in errors if isinstance(errors[x], SeveralTables)], folder))
        sheets = error.tables
        draft.ask(Question("data.sheet", "Which table holds the trials?", sheets[0], {x: x for x in sheets}))
        return None
    if like.sheet:
        draft.set("data.sheet", like.sheet)
    if len(headless) > max(map(len, alike), default=0):
        first = next(iter(headless.values()))
        text = (
            f"There is no header, and the first row is {listed(first, 30)}. What are the columns' names? Use "
            "subject, block, trial, dim1, dim2, ..., category and response where they apply."
        )
        draft.set("data.files", _pattern(list(headless), folder), counted(len(headless), "file"))
        draft.set("data.header", draft.ask(Question("data.header", text, ["..."] * len(first))))
        if "data.header" not in draft.answers:
            return None
        alike, like = [list(headless)], like.model_copy(update={"header": draft.answers["data.header"]})
    else:
        errors |= {x: InputError(f"{x} has no header.") for x in headless}
    if errors:
        draft.remarks.append(f"Left out, because they could not be read: {listed(errors.values(), 5)}")

    groups = sorted((_group(own, folder, like) for own in alike), key=lambda x: -len(x.table))
    fixations = [x for x in groups if x.has("area", least=0.5) and x.has("duration", least=0.5)]
    with_answers = [x for x in groups if x.has("response", "correct", "n_correct") or x.wide_patterns()]
    main = max(groups, key=lambda x: (x in with_answers, x not in fixations, x.has("block")))
    looks = next((group for group in fixations if group is not main), None)
    rivals = [x for x in groups if x not in (main, looks) and _holds_trials(x, main)]
    choices = {f"{x.table.name} ({x.size})": tuple(x.table.files) for x in (main, *rivals)}
    choices |= {f"{x} (unreadable)": (str(x),) for x in errors if _is_as_long_as_a_session(x, main)}
    if len(choices) > 1:
        text = "Files with unlike columns seem to hold trials. Which of them are to be read, as one table?"
        guess = [tuple(x.table.files) for x in (main, *rivals) if x is main or x not in with_answers]
        taken = draft.ask(Question("data.files", text, guess, choices)) or guess
        groups = [x for x in groups if x is not main and tuple(x.table.files) not in taken]
        main = _group([Path(file) for files in taken for file in files], folder, like)
    draft.set("data.files", main.files, main.size)
    return Sources(main, looks, [group for group in groups if group is not main and group is not looks])


def _holds_trials(group: Group, main: Group) -> bool:
    """Whether it has answers, or people's rows with the main files' stimuli, as in observed training."""
    values = group.values
    varied = [x for x in values.headers if values[x].varies and not hint(x, "trial")]
    if named(varied, "response") or named(varied, "correct"):
        return main.has("response", "correct")
    people = group.table.files[1:] or [x for x in named(values.headers, "subject") if values[x].rate < 0.3]
    shared = sum(x in main.table for x in varied)  # a table of stimuli mostly adds columns
    return bool(people) and len(group.table) >= FEWEST_TRIALS and shared > max(len(varied) / 2, 1)


def _is_as_long_as_a_session(path: Path, main: Group) -> bool:
    return path.suffix == Path(main.table.files[0]).suffix and path.read_bytes().count(b"\n") > FEWEST_TRIALS


def _alike(
    paths: Sequence[Path], like: Files
) -> tuple[list[list[Path]], dict[Path, list[str]], dict[Path, InputError]]:
    """The files grouped by their headers; the first row of each that has none; and why others failed."""
    groups, headless, errors = list[tuple[Counter[str], list[Path]]](), {}, {}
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
            errors[path] = error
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
    paths = natsorted(paths, key=str)  # so that a list of them claims no order
    table = read_table(like.model_copy(update={"files": tuple(map(str, paths))}), Path(), [])
    # Experiment programs write a default id into every file if nobody types one in.
    headers = [x for x in named(table.headers.values(), "subject") if table.key(x) in table.columns]
    has_ids = any(len(set(table.labels(x).names) - {""}) > 1 for x in headers)
    files = _pattern(paths, folder, {*table.headers, "subject"} - (set() if has_ids else {"subject"}))
    if isinstance(files, str) and PLACEHOLDER.search(files):
        table = read_table(like.model_copy(update={"files": (files,)}), folder, [])
    return Group(files, table)


def _pattern(paths: list[Path], folder: Path, taken: Container[str] = ("subject", "part")) -> str | list[str]:
    """One pattern, if it finds just these files, since that also takes in people who are run later.

    The parts of the names that vary become columns, unless their header is `taken`.
    """
    try:
        names = [Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() for path in paths]
    except ValueError:  # on Windows, there is no relative path from one drive to another
        names = [path.resolve().as_posix() for path in paths]
    if len(names) == 1:
        return names[0]
    pattern, columns = "", dict[tuple[str, ...], str]()
    for texts in name_parts(names):
        start = os.path.commonprefix(texts).rstrip("0123456789")  # noqa: RUF071
        end = os.path.commonprefix([x[len(start) :][::-1] for x in texts])[::-1].lstrip("0123456789")  # noqa: RUF071
        if len(set(texts)) == 1:
            pattern += texts[0]
            continue
        start, end, usual = ("", "", "part") if is_label(texts) else (start, end, "subject")
        column = PARTS.get(["", *words(pattern + start)][-1], usual)
        column = columns.setdefault(texts, "" if column in taken or column in columns.values() else column)
        pattern += f"{start}{{{column}}}{end}"
    # Files such as easy_1 and hard_1 may be of one person or of two, and so may john_doe and john_roe.
    phases = all(x in PARTS.values() or mentions(y[0], STAGES) for y, x in columns.items() if x != "subject")
    distinct = set(zip(*(texts for texts, column in columns.items() if column), strict=True))
    if (are_crossed(names) and not phases) or len(distinct) < len(names):
        pattern = pattern.replace("{subject}", "{number}")
    if "condition" in taken:  # then e1 and h1 are just ids
        pattern = re.sub(r"\{part\}\{(number|subject)\}", "{subject}", pattern)
    pattern = re.sub(r"(\{\})+", "*", pattern)
    with suppress(InputError):
        if {x.resolve() for x in find_files([pattern], folder)} == {x.resolve() for x in paths}:
            return pattern
    return names


def note_left_out(groups: list[Group], draft: Draft) -> None:
    if groups:
        files = listed(file for group in groups for file in group.table.files)
        draft.remarks.append(f"Left out, because their columns are unlike the data's: {files}.")
