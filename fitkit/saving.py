"""Files are written whole or not at all, and text in them stays text."""

import errno
import math
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.errors import InputError

# A spreadsheet would run a cell that starts so. A signed number is harmless.
FORMULA = r"'*(?:[=@\t\r]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?$))"
FULL = errno.ENOSPC, errno.EDQUOT


_replaced = ContextVar[dict[Path, bytes | None] | None]("replaced", default=None)  # see `all_or_none`


def write(path: Path, content: str | bytes | None) -> None:
    """Write a file, unless it has this content already. None removes it."""
    content, draft = (
        content.encode() if isinstance(content, str) else content,
        path.with_name(f".{uuid.uuid4().hex}.part"),
    )
    try:
        if content == (old := path.read_bytes() if path.exists() else None):
            return
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        fix = "Make room, and run it again" if error.errno in FULL else "Choose another place with --out"
        if isinstance(error, PermissionError) and path.exists():
            fix = "If another program has it open, close that and run it again. No finished work is lost"
        raise InputError(f"Cannot write {path}: {error.strerror or error}. {fix}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    if (replaced := _replaced.get()) is not None:
        replaced.setdefault(path, old)


@contextmanager
def all_or_none() -> Iterator[None]:
    """If this block fails, put back every file that it wrote, so that no report is half new."""
    token = _replaced.set(replaced := dict[Path, bytes | None]())
    try:
        yield
        replaced.clear()
    finally:
        _replaced.reset(token)
        for path, old in replaced.items():
            with suppress(InputError):
                write(path, old)


def check_folder(folder: Path) -> None:
    """Find out before a long run that its results can be kept."""
    probe = folder / f".{uuid.uuid4().hex}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror}. Choose another folder with --out."
        ) from None


def can_write_in(folder: Path) -> bool:
    try:
        check_folder(folder)
    except InputError:
        return False
    return True


class Dialect(NamedTuple):
    separator: str = ","
    decimal: str = "."
    guarded: bool = True  # False for cells that come from a text file, and go back as they were


USUAL_CSV = Dialect()


def csv_bytes(table: pd.DataFrame, dialect: Dialect = USUAL_CSV) -> bytes:
    """The byte-order mark, written only where needed, tells Excel that the text is UTF-8."""
    if dialect.guarded:
        table = table.apply(_guarded_column).rename(columns=guarded)
    text: str = table.to_csv(index=False, sep=dialect.separator, decimal=dialect.decimal)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _guarded_column(column: "pd.Series[Any]") -> "pd.Series[Any]":
    texts = () if column.dtype.kind in "biuf" else column.dropna().astype(str).unique()
    return column.map(guarded) if any(re.match(FORMULA, text) for text in texts) else column


def guarded(cell: object) -> object:
    """A cell with the apostrophe that keeps a spreadsheet from running it."""
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and re.match(FORMULA, cell) else cell


def jsonable(value: Any) -> Any:
    """Nested values as strict JSON can hold them: a table is its rows, NaN is null, and infinity 'inf'."""
    if isinstance(value, pd.DataFrame):
        return jsonable(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic):
        finite = value.dtype.kind in "biuf" and np.isfinite(value).all()
        return value.tolist() if finite else jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {key: jsonable(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [x if type(x) is float and math.isfinite(x) else jsonable(x) for x in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return None if value is pd.NA else value
