"""Runs units of work here or in other processes, with the same results, and shows their progress."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any, Protocol, TypeAlias, TypeVar

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from threadpoolctl import ThreadpoolController

from fitkit.data.study import Options
from fitkit.errors import FitError
from fitkit.fitting.portable import packed
from fitkit.fitting.space import Space


class Work(Protocol):
    """A model set against some data."""

    @property
    def space(self) -> Space: ...

    @property
    def options(self) -> Options: ...


W = TypeVar("W", bound=Work)
Result = TypeVar("Result")
Unit: TypeAlias = Callable[[W], Any]
Runner: TypeAlias = Callable[[Sequence[Unit[W]]], list[Any]]
FEW_UNITS = 3  # not worth starting processes for


def solve_each(
    solve: Callable[[W, Runner[W]], Result], problems: Sequence[W], units: Sequence[int]
) -> list[Result]:
    """Solve every problem, giving each a runner for its units, of which it has about so many."""
    jobs = min(problems[0].options.jobs or cpu_count(), sum(units)) if sum(units) > FEW_UNITS else 1
    with _progress(problems, units) as ticks:
        if jobs == 1:
            return [solve(x, partial(_run_here, x, tick)) for x, tick in zip(problems, ticks, strict=True)]
        pool = _pool(jobs)

        def solve_there(problem: W, tick: Callable[[], None]) -> Result:
            return solve(problem, partial(_run_there, pool, packed(problem, problem.space.model), tick))

        # Each thread only waits on one model's units. With few of them, fits finish and are saved in turn.
        with ThreadPoolExecutor(jobs + 1) as threads:
            futures = [threads.submit(solve_there, *pair) for pair in zip(problems, ticks, strict=True)]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException as error:
                threads.shutdown(wait=False, cancel_futures=True)
                pool.shutdown(kill_workers=True)
                _pool.cache_clear()
                if isinstance(error, BrokenProcessPool):
                    advice = "If memory ran out, lower --jobs or --learners. Finished fits are kept."
                    raise FitError(f"A worker process died. {advice}") from error
                raise
        return [future.result() for future in futures]


@lru_cache(maxsize=1)
def _pool(jobs: int) -> Any:
    """Kept between calls, and apart from loky's shared pool, which joblib expects to have made itself."""
    return ProcessPoolExecutor(jobs, timeout=60, env={"OPENBLAS_NUM_THREADS": "1"})


_unpack = lru_cache(maxsize=4)(pickle.loads)  # so that what a problem has worked out serves its next unit


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def _perform(unit: Unit[W], problem: W) -> Any:
    with _libraries().limit(limits=1):  # sums split between threads would vary with their number
        return unit(problem)


def _unpack_and_perform(unit: Unit[W], payload: bytes) -> Any:
    return _perform(unit, _unpack(payload))


def _run_here(problem: W, tick: Callable[[], None], units: Sequence[Unit[W]]) -> list[Any]:
    results = []
    for unit in units:
        results.append(_perform(unit, problem))
        tick()
    return results


def _run_there(pool: Any, payload: bytes, tick: Callable[[], None], units: Sequence[Unit[W]]) -> list[Any]:
    futures = [pool.submit(_unpack_and_perform, unit, payload) for unit in units]
    for future in as_completed(futures):
        future.result()
        tick()
    return [future.result() for future in futures]


@contextmanager
def _progress(problems: Sequence[W], units: Sequence[int]) -> Iterator[list[Callable[[], None]]]:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    seen = bool(problems) and (console.is_terminal or console.is_jupyter)
    with Progress(*columns, console=console, transient=True, disable=not seen, redirect_stdout=False) as bars:
        totals = Counter[str]()
        for problem, count in zip(problems, units, strict=True):
            totals[problem.space.label] += count
        tasks = {label: bars.add_task(label, total=total) for label, total in totals.items()}
        yield [partial(bars.advance, tasks[problem.space.label]) for problem in problems]
