"""Named tuples made from dicts, so that compiled code can write `state.w`."""

from collections import namedtuple
from collections.abc import Mapping
from functools import cache
from typing import Any

PREFIX = "Record of"


@cache
def _record_type(*names: str) -> Any:
    kind = namedtuple("Record", names)  # type: ignore[misc]
    kind.__qualname__ = " ".join([PREFIX, *names])
    return kind


def record(values: Mapping[str, Any]) -> Any:
    return _record_type(*values)._make(values.values())


def __getattr__(name: str) -> Any:
    """Machine code on disk names the types of its arguments, and pickle looks them up here."""
    if not name.startswith(PREFIX):
        raise AttributeError(name)
    return _record_type(*name.removeprefix(PREFIX).split())
