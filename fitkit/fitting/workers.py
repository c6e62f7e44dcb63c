"""Runs units of work here or in other processes, with the same results, and shows their progress."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from joblib import cpu_count
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from threadpoolctl import ThreadpoolController

from fitkit.errors import FitError, InputError
from fitkit.fitting import pools
from fitkit.fitting.portable import own_source, packed
from fitkit.fitting.space import Space
from fitkit.options import Options


class Work(Protocol):
    """A model set against some data."""

    @property
    def space(self) -> Space: ...

    @property
    def options(self) -> Options: ...


W = TypeVar("W", bound=Work)
Result = TypeVar("Result")
Unit: TypeAlias = Callable[[W], Any]
Run: TypeAlias = Callable[[Sequence[Unit[W]]], list[Any]]
FEW_UNITS = 3  # not worth starting processes for


class Runner(Generic[W]):
    """Runs one problem's units, in a pool or else here."""

    def __init__(self, problem: W, tick: Callable[[], None], pool: pools.Pool | None = None) -> None:
        self.problem, self.tick, self.pool = problem, tick, pool
        self.payload = pool and pool.share(packed(problem, problem.space.model))

    def __call__(self, units: Sequence[Unit[W]]) -> list[Any]:
        results: list[Any] = [None] * len(units)
        self.each(units, results.__setitem__)
        return results

    def each(self, units: Sequence[Unit[W] | None], done: Callable[[int, Any], None]) -> None:
        """Hand on each result at once, with its unit's index. None stands for a unit that is done already."""
        due = {i: unit for i, unit in enumerate(units) if unit}
        for _ in range(len(units) - len(due)):
            self.tick()
        here = ((i, _perform(unit, self.problem)) for i, unit in due.items())
        for i, result in self._there(self.pool, due) if self.pool else here:
            done(i, result)
            self.tick()

    def _there(self, pool: pools.Pool, units: dict[int, Unit[W]]) -> Iterator[tuple[int, Any]]:
        futures = {pool.submit(_receive, x, self.payload, own_source()): i for i, x in units.items()}
        finished, deaths = SimpleQueue[Any](), 0
        for future in futures:
            future.add_done_callback(finished.put)  # unlike as_completed, this hears of a cancellation
        for _ in futures:
            future = finished.get()
            if isinstance(future.exception(), pool.death):
                deaths += 1
            else:
                yield futures[future], future.result()
        if deaths:
            advice = "If memory ran out, lower --jobs or --learners"
            raise FitError(f"{self.problem.space.label} keeps killing its worker process. {advice}.")


def solve_each(
    solve: Callable[[W, Runner[W]], Result], problems: Sequence[W], units: Sequence[int]
) -> list[Result]:
    """Solve every problem, giving each a runner for its units, of which it has about so many."""
    options = problems[0].options
    jobs = min(options.jobs or cpu_count(), sum(units)) if sum(units) > FEW_UNITS else 1
    with _progress(problems, units) as ticks, ExitStack() as threads_last:
        work = list(zip(problems, ticks, strict=True))
        if jobs == 1 and not options.scheduler:
            return [solve(problem, Runner(problem, tick)) for problem, tick in work]
        with pools.cluster(options.scheduler) if options.scheduler else pools.local(jobs) as pool:
            threads = ThreadPoolExecutor(pool.at_once)  # each of which only waits on one problem's units
            threads_last.callback(threads.shutdown, cancel_futures=True)
            futures = [
                threads.submit(lambda x, tick: solve(x, Runner(x, tick, pool)), *pair) for pair in work
            ]
            for future in as_completed(futures):
                future.result()
        return [future.result() for future in futures]


_unpack = lru_cache(maxsize=4)(pickle.loads)  # so that what a problem has worked out serves its next unit


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def _perform(unit: Unit[W], problem: W) -> Any:
    with _libraries().limit(limits=1):  # sums split between threads would vary with their number
        return unit(problem)


def _receive(unit: Unit[W], payload: bytes, source: str) -> Any:
    if source != own_source():
        raise InputError(
            "A worker has another version of fitkit. Install the same one everywhere, and restart."
        )
    return _perform(unit, _unpack(payload))


@contextmanager
def _progress(problems: Sequence[W], units: Sequence[int]) -> Iterator[list[Callable[[], None]]]:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    seen = find_spec("ipywidgets") if console.is_jupyter else console.is_terminal  # rich needs them there
    with Progress(*columns, console=console, transient=True, disable=not seen, redirect_stdout=False) as bars:
        totals = Counter[str]()
        for problem, count in zip(problems, units, strict=True):
            totals[problem.space.label] += count
        tasks = {label: bars.add_task(label, total=total) for label, total in totals.items()}
        yield [partial(bars.advance, tasks[problem.space.label]) for problem in problems]
