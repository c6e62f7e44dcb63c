"""Tells the user how far work has come."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec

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
