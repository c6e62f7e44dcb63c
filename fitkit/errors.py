"""The errors that fitkit raises on purpose, and the wording that their messages share."""

import logging
import platform
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message says what, where, and the fix."""


class FitError(RuntimeError):
    """The input was sound, but the model gave no usable result."""


# These say nothing about the parameters that were being tried, so they stop a search and do not steer it.
FATAL = InputError, MemoryError, OSError


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message: 'a, b, c and 4 more'."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def in_words(words: Iterable[str], conjunction: str = "and") -> str:
    """Join all the words for a sentence: 'a, b and c'."""
    *rest, last = words
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def counted(n: int, one: str, many: str = "") -> str:
    """A number with its noun: '1 trial', '2,000 trials'."""
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is not known, with the likeliest meaning and the alternatives."""
    choices = list(known)
    guess = "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, choices, n=1))
    return f"There is no {kind} '{name}'.{guess} Choose from: {listed(choices, 30) or 'none'}."


@contextmanager
def quietly(logger: str = "fitkit") -> Iterator[None]:
    """Silence a logger, whose warnings would otherwise be repeated, as for every simulated data set."""
    log = logging.getLogger(logger)
    log.addFilter(silence := lambda record: False)
    try:
        yield
    finally:
        log.removeFilter(silence)


def successes(results: Iterable[T | FitError]) -> list[T]:
    """The results, or else the first failure among them."""
    kept = []
    for result in results:
        if isinstance(result, FitError):
            raise result
        kept.append(result)
    return kept


def shell_words(words: Iterable[str]) -> str:
    """A command as it can be pasted into this system's shell. Windows' shells take only double quotes."""
    if platform.system() != "Windows":
        return shlex.join(words)
    return " ".join(
        x if re.fullmatch(r"[\w./\\:=-]+", x) else '"{}"'.format(x.replace('"', '""')) for x in words
    )


def some(names: Sequence[str]) -> str:
    """Four at most, and otherwise three and a count."""
    return in_words(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} others"])
