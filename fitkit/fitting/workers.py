"""Runs units of work here or in other processes, with the same results, and shows their progress."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, get_reusable_executor
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from threadpoolctl import threadpool_limits

from fitkit.errors import FitError
from fitkit.fitting.portable import packed
from fitkit.fitting.problem import Problem
from fitkit.fitting.starts import Plan, Runner, Unit

Result = TypeVar("Result")


def solve_each(
    solve: Callable[[Problem, Runner], Result], problems: Sequence[Problem], jobs: int | None
) -> list[Result]:
    """Solve every problem, giving each a runner for its units."""
    units = [Plan.of(problem).units + 1 for problem in problems]  # and one to score
    jobs = min(jobs or cpu_count(), sum(units)) if max(units, default=0) > 2 else 1
    with _progress(problems, units) as ticks:
        if jobs == 1:
            return [solve(x, partial(_run_here, x, tick)) for x, tick in zip(problems, ticks, strict=True)]
        payloads = [packed(problem, problem.space.model) for problem in problems]
        pool = get_reusable_executor(jobs, timeout=60, env={"OPENBLAS_NUM_THREADS": "1"})
        runners = [partial(_run_there, pool, *pair) for pair in zip(payloads, ticks, strict=True)]
        # Each thread only waits on one model's units. With few of them, fits finish and are saved in turn.
        with ThreadPoolExecutor(jobs) as threads:
            futures = [threads.submit(solve, *pair) for pair in zip(problems, runners, strict=True)]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException as error:
                threads.shutdown(wait=False, cancel_futures=True)
                pool.shutdown(kill_workers=True)
                if isinstance(error, BrokenProcessPool):
                    advice = "If memory ran out, lower --jobs or --learners. Finished fits are kept."
                    raise FitError(f"A worker process died. {advice}") from error
                raise
        return [future.result() for future in futures]


def _perform(unit: Unit, problem: Problem) -> Any:
    with threadpool_limits(1):  # sums split between threads would vary with their number
        return unit(problem)


def _unpack_and_perform(unit: Unit, payload: bytes) -> Any:
    return _perform(unit, pickle.loads(payload))


def _run_here(problem: Problem, tick: Callable[[], None], units: Sequence[Unit]) -> list[Any]:
    results = []
    for unit in units:
        results.append(_perform(unit, problem))
        tick()
    return results


def _run_there(pool: Any, payload: bytes, tick: Callable[[], None], units: Sequence[Unit]) -> list[Any]:
    futures = [pool.submit(_unpack_and_perform, unit, payload) for unit in units]
    for future in as_completed(futures):
        future.result()
        tick()
    return [future.result() for future in futures]


@contextmanager
def _progress(problems: Sequence[Problem], units: Sequence[int]) -> Iterator[list[Callable[[], None]]]:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    seen = bool(problems) and (console.is_terminal or console.is_jupyter)
    with Progress(*columns, console=console, transient=True, disable=not seen, redirect_stdout=False) as bars:
        tasks = [bars.add_task(x.space.label, total=total) for x, total in zip(problems, units, strict=True)]
        yield [partial(bars.advance, task) for task in tasks]
