"""How long some work will take, from timing a small piece of each kind."""

import logging
import sys
import timeit
from collections.abc import Callable, Iterable
from typing import NamedTuple

from joblib import cpu_count

from fitkit.errors import FATAL

LONG = 20  # seconds, from which a fit says how long it will take
COMPILING = 2  # seconds at most for each further design, where the first had to be compiled


class Work(NamedTuple):
    piece: Callable[[], object]
    repeats: float  # how many such pieces the whole is worth
    designs: int = 0  # for which it has yet to be compiled


def announce_work(what: str, work: Iterable[Work], jobs: int | None) -> None:
    """Long work is announced even where messages are not shown, as in a script or a notebook."""
    try:
        seconds = _seconds_for(work, jobs)
    except FATAL:
        raise
    except Exception:  # a model that fails will say so when it is fitted
        seconds = 0
    if seconds < LONG:
        logging.getLogger("fitkit").info(what)
    else:
        print(f"{what}, in roughly {_in_words(seconds)}", file=sys.stderr)


def _seconds_for(work: Iterable[Work], jobs: int | None) -> float:
    seconds = 0.0
    for piece, repeats, designs in work:
        first, *later = timeit.repeat(piece, number=1, repeat=3)  # the first may compile
        seconds += min(later) * repeats + min(first, COMPILING) * designs
    return seconds / int(jobs or cpu_count())


def _in_words(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
