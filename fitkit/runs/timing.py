"""How long some work will take, from timing a small piece of each kind."""

import logging
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

LONG = 20  # seconds, from which a fit says how long it will take
COMPILING = 2  # seconds at most for each further design, where the first had to be compiled


class Work(NamedTuple):
    piece: Callable[[Any], object]  # which takes the problem
    problem: Any
    repeats: float  # how many such pieces the whole is worth
    designs: int = 0  # for which it has yet to be compiled

    def seconds(self) -> float:
        """On one core. The first try may have to compile."""
        first, *later = timeit.repeat(partial(self.piece, self.problem), number=1, repeat=3)
        return min(later) * self.repeats + min(first, COMPILING) * self.designs


def say_how_long(what: str, seconds: float) -> None:
    """Long work is announced even where messages are not shown, as in a script or a notebook."""
    if seconds < LONG:
        logging.getLogger("fitkit").info(what)
    else:
        print(f"{what}, in roughly {_in_words(seconds)}", file=sys.stderr)


def _in_words(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
