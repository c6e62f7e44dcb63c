"""Which of the files hold the trials, and which the fixations, the stimuli or the participants."""

import glob
import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.roles import LOOKS, NAMES, find_roles
from fitkit.data.files import WORKBOOKS, find_files
from fitkit.data.study import Files
from fitkit.data.table import Table, read_table
from fitkit.errors import InputError, counted, listed

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".tab", *WORKBOOKS)


class Group(NamedTuple):
    """Files with much the same columns."""

    files: str | list[str]  # as the study file names them
    table: Table


class Sources(NamedTuple):
    main: Group
    looks: Group | None
    others: list[Group]  # single files that may describe stimuli, participants or the design


def sort_files(names: Sequence[str], draft: Draft) -> Sources:
    groups = [_group(paths, draft.path.parent) for paths in _alike(_expand(names), draft)]
    groups.sort(key=lambda group: -len(group.table))

    def roles(group: Group) -> set[str]:
        return set(find_roles(group.table, NAMES | LOOKS))

    answered = [group for group in groups if roles(group) & {"response", "correct", "n_correct"}]
    fixations = [group for group in groups if roles(group) >= LOOKS.keys()]
    blocked = [group for group in groups if "block" in roles(group) and group not in fixations]
    main = ([group for group in answered if group not in fixations] or answered or blocked or groups)[0]
    looks = next((group for group in fixations if group is not main), None)
    others = [group for group in groups if group is not main and group is not looks]
    draft.set(
        "data",
        "files",
        main.files,
        f"{counted(len(main.table.files), 'file')}, {counted(len(main.table), 'row')}",
    )
    return Sources(main, looks, others)


def _expand(names: Sequence[str]) -> list[Path]:
    paths: list[Path] = []
    for name in names:
        if not Path(name).is_dir():
            paths += find_files([name], Path())
            continue
        inside = find_files([f"{glob.escape(name)}/**/*"], Path()) if any(Path(name).iterdir()) else {}
        tables = [
            path for path in inside if path.suffix.lower() in SUFFIXES and path.name != "comparison.csv"
        ]
        if not tables:
            raise InputError(f"{name} holds no file that ends in {listed(SUFFIXES, 20)}.")
        paths += tables
    return list(dict.fromkeys(paths))


def _alike(paths: Sequence[Path], draft: Draft) -> list[list[Path]]:
    groups: list[tuple[set[str], list[Path]]] = []
    errors = []
    for path in paths:
        try:
            headers = set(read_table(Files(files=(str(path),)), Path(), []).headers)
        except InputError as error:
            errors.append(error)
            continue
        like = next(
            (own for known, own in groups if len(known & headers) >= 0.75 * len(known | headers)), None
        )
        if like is None:
            groups.append((headers, like := []))
        like.append(path)
    if not groups:
        raise errors[0]
    draft.doubts += [f"Left out, because it could not be read: {error}" for error in errors]
    return [paths for _, paths in groups]


def _shared_start(texts: list[str]) -> str:
    return "".join(same[0] for same in takewhile(lambda x: len(set(x)) == 1, zip(*texts, strict=False)))


def _group(paths: list[Path], folder: Path) -> Group:
    table = read_table(Files(files=tuple(map(str, paths))), Path(), [])
    names = [Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() for path in paths]
    if len(names) == 1:
        return Group(names[0], table)
    # One pattern, if it finds just these files, also takes in people who are run later.
    start = _shared_start(names).rstrip("0123456789")
    end = _shared_start([name[len(start) :][::-1] for name in names])[::-1].lstrip("0123456789")
    wild = "*" if "subject" in find_roles(table, NAMES) else "{subject}"
    pattern = start + wild + end
    found = {(folder / name).resolve() for name in glob.glob(f"{start}*{end}", root_dir=folder)}  # noqa: PTH207
    if found != {path.resolve() for path in paths} or "{" in start + end:
        return Group(names, table)
    return Group(pattern, read_table(Files(files=(pattern,)), folder, []))
