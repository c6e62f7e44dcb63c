"""Tells the user how long work will take, and how far it has come."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec

from joblib import cpu_count
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


@contextmanager
def progress_bars(jobs: Sequence[tuple[str, int]]) -> Iterator[list[Callable[[], None]]]:
    """For each job's label and number of units, a function that advances that label's bar."""
    console, totals = Console(stderr=True), Counter[str]()
    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    seen = find_spec("ipywidgets") if console.is_jupyter else console.is_terminal  # rich needs them there
    for label, units in jobs:
        totals[label] += units
    with Progress(*columns, console=console, transient=True, disable=not seen, redirect_stdout=False) as bars:
        tasks = {label: bars.add_task(label, total=total) for label, total in totals.items()}
        yield [partial(bars.advance, tasks[label]) for label, _ in jobs]


def duration(work: float, jobs: int | None) -> str:
    """How long these seconds of processor time will take."""
    seconds = work / (jobs or cpu_count())
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
