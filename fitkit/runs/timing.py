"""How long some work will take, from timing a small piece of each kind."""

import timeit
from collections.abc import Callable, Iterable
from typing import NamedTuple

from joblib import cpu_count

COMPILING = 2  # seconds at most for each further design, where the first had to be compiled


class Work(NamedTuple):
    piece: Callable[[], object]
    repeats: float  # how many such pieces the whole is worth
    designs: int = 0  # for which it has yet to be compiled


def time_for(work: Iterable[Work], jobs: int | None) -> str:
    seconds = 0.0
    for piece, repeats, designs in work:
        first, *later = timeit.repeat(piece, number=1, repeat=3)  # the first may compile
        seconds += min(later) * repeats + min(first, COMPILING) * designs
    seconds /= jobs or cpu_count()
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
