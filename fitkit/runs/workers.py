"""Does jobs: each is looked up in the cache, or else worked out in units and saved.

Units run here or in other processes, with the same results. Each is saved as it ends, so that a broken run
carries on to exactly the result of an unbroken one.
"""

import pickle
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import count
from operator import call
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from fitkit.contract.model import Model
from fitkit.errors import FATAL, FitError, InputError
from fitkit.options import Options
from fitkit.runs import pools
from fitkit.runs.cache import Cache, R, digest, file_name
from fitkit.runs.model_code import packed
from fitkit.runs.own_code import all_code, code_behind
from fitkit.runs.progress import progress_bars
from fitkit.runs.timing import Work, say_how_long
from fitkit.saving import check_folder

P = TypeVar("P")
T = TypeVar("T")
FEW_UNITS = 3  # are not worth starting processes for


@dataclass(frozen=True, eq=False)
class Job(Generic[P]):
    problem: P  # what each of its units is given
    model: Model
    label: str
    key: str  # a digest of all that its result depends on, but for the code that works it out
    units: int  # roughly how many it has, for the progress bar
    folder: str = ""  # within the run folder
    after: Sequence["Job[P]"] = ()  # those of its companions whose results it needs
    design: str = ""  # where that differs between jobs, since a model is compiled for each

    @classmethod
    def of(cls, problem: Any, key: str, units: int, folder: str = "") -> "Job[Any]":
        """For a problem whose `space` names its model."""
        return cls(problem, problem.space.model, problem.space.label, key, units, folder)

    @property
    def urgency(self) -> tuple[int, bool]:
        """Jobs start in its order: never before those that they need, and otherwise the longest first."""
        return max((1 + job.urgency[0] for job in self.after), default=0), not self.model.costly

    @property
    def file(self) -> str:
        return f"{self.folder}/{file_name(self.label, self.key)}".lstrip("/")


class Dispatcher(Generic[P]):
    """Runs one job's units, in a pool or else here."""

    def __init__(self, job: Job[P], steps: Cache, tick: Callable[[], None], pool: pools.Pool | None) -> None:
        self.job, self.steps, self.tick, self.pool, self.numbers = job, steps, tick, pool, count()
        self.prefix = ""  # of its units' names
        self.earlier: Sequence[Any] = ()  # the results of the jobs that it comes `after`
        self.payload = pool and pool.share(packed(job.problem, job.model))

    @classmethod
    def here(cls, problem: Any) -> "Dispatcher[Any]":
        """For work within a unit, which is neither shared out nor saved."""
        return cls(Job.of(problem, "", 0), Cache(None), lambda: None, None)

    def all(self, units: Sequence[Callable[[P], R]], kind: type[R], saving_after: float = 0) -> list[R]:
        """Skip the units that a broken run finished, which are known by their order.

        Those that end within `saving_after` seconds are not saved, for results that are large and quick.
        """
        soon = time.monotonic() + saving_after
        names = [f"{self.prefix}{next(self.numbers)}.json" for _ in units]
        results = {i: saved for i, name in enumerate(names) if (saved := self.steps.find(name, kind))}
        for _ in results:
            self.tick()
        for i, result in self._run({i: unit for i, unit in enumerate(units) if i not in results}):
            results[i] = result if time.monotonic() < soon else self.steps.keep(names[i], result)
            self.tick()
        return [results[i] for i in range(len(units))]

    def side_by_side(self, parts: Sequence[Callable[["Dispatcher[P]"], T]]) -> list[T]:
        """Independent parts of the job, so that the workers can serve one while another thinks."""
        branches = [copy(self) for _ in parts]
        for branch in branches:
            branch.prefix, branch.numbers = f"{self.prefix}{next(self.numbers)}-", count()
        if not self.pool:
            return [part(branch) for part, branch in zip(parts, branches, strict=True)]
        with ThreadPoolExecutor(len(parts)) as threads:
            return list(threads.map(call, parts, branches))

    def last(self, unit: Callable[[P], T]) -> T:
        """A unit that needs no file of its own, because the job's result is saved straight after it."""
        ((_, result),) = self._run({0: unit})
        self.tick()
        return result

    def _run(self, units: dict[int, Callable[[P], T]]) -> Iterator[tuple[int, T]]:
        if not self.pool:
            yield from ((i, _perform(unit, self.job.problem)) for i, unit in units.items())
            return
        futures = {self.pool.submit(_receive, x, self.payload, all_code()): i for i, x in units.items()}
        finished, deaths = SimpleQueue[Any](), 0
        for future in futures:
            future.add_done_callback(finished.put)  # unlike as_completed, this hears of a cancellation
        for _ in futures:
            future = finished.get()
            if isinstance(future.exception(), self.pool.death):
                deaths += 1
            else:
                yield futures[future], future.result()
        if deaths:
            advice = "If memory ran out, lower --jobs or --learners"
            raise FitError(f"{self.job.label} keeps killing its worker process. {advice}.")


class Workers:
    """Where one run's work is done and kept."""

    def __init__(self, options: Options) -> None:
        self.cache = Cache(options.out)
        self.jobs = options.jobs or cpu_count()
        self.scheduler = options.scheduler
        self.started = 0  # processes on this machine, for the latest jobs
        if options.out:
            check_folder(options.out)

    def announce(self, what: str, work: Iterable[Work]) -> None:
        """Say how long it will take. Several pieces are timed in the workers, to share the compiling."""
        try:
            work = list(work)
            if self.started and len(work) > 1:
                with pools.local(self.started) as pool:
                    payloads = (packed(x, x.problem.space.model) for x in work)
                    timings = [pool.submit(_receive, Work.seconds, x, all_code()) for x in payloads]
                seconds = sum(x.result() for x in timings)
            else:
                seconds = sum(x.seconds() for x in work)
        except FATAL:
            raise
        except Exception:  # a model that fails will say so when it is fitted
            seconds = 0
        say_how_long(what, seconds / (self.started or self.jobs))

    def complete(
        self,
        jobs: Sequence[Job[P]],
        solve: Callable[[Job[P], Dispatcher[P]], R],
        kind: type[R],
        announce: Callable[[list[Job[P]], list[R]], None] = lambda due, saved: None,
        on_saving: Callable[[R], None] = lambda record: None,
        rehearsal: Callable[[P], object] | None = None,
    ) -> list[R | FitError]:
        """`announce` hears first what is due and what was saved. One failure does not stop the rest.

        The workers then share out any `rehearsal` of each model and design, so that not all compile it.
        """
        module = solve.func.__module__ if isinstance(solve, partial) else solve.__module__
        keyed = {job: replace(job, key=digest(job.key, code_behind(module))) for job in jobs}
        results = {job: Future[R | FitError]() for job in keyed.values()}
        saved = {job: record for job in results if (record := self.cache.find(job.file, kind))}
        for job, record in saved.items():
            results[job].set_result(record)
        due = [job for job in results if job not in saved]
        units = sum(job.units for job in due)
        processes = min(self.jobs, units) if units > FEW_UNITS and not self.scheduler else 1
        self.started = processes if processes > 1 else 0
        if self.started:
            pools.preload(self.started, module)
        announce(due, list(saved.values()))
        if self.started and rehearsal:
            each = {(job.label, job.design): job for job in due}.values()
            tasks = (partial(_receive, rehearsal, packed(x.problem, x.model), all_code()) for x in each)
            pools.in_background(self.started, tasks)

        def worked_out(job: Job[P], tick: Callable[[], None], pool: pools.Pool | None) -> R | FitError:
            folder = self.cache.folder
            steps = folder and folder / "unfinished" / file_name(job.label, job.key)[:-5]
            run = Dispatcher(job, Cache(steps), tick, pool)
            run.earlier = [results[keyed[other]].result() for other in job.after]
            try:
                record = self.cache.keep(job.file, solve(job, run))
            except FitError as error:  # which is not saved, since the machine may be at fault
                self.cache.used.discard(job.file)
                return error
            if steps:
                shutil.rmtree(steps, ignore_errors=True)
            on_saving(record)
            return record

        def finish(job: Job[P], tick: Callable[[], None], pool: pools.Pool | None) -> None:
            try:
                results[job].set_result(worked_out(job, tick, pool))
            finally:
                results[job].cancel()  # if it has no result, so that no job waits for one

        if due:
            self._each(finish, sorted(due, key=lambda job: job.urgency))
        return [results[keyed[job]].result() for job in jobs]

    def _each(self, finish: Callable[..., None], jobs: Sequence[Job[P]]) -> None:
        with progress_bars([(job.label, job.units) for job in jobs]) as ticks, ExitStack() as closed_last:
            closed_last.enter_context(_libraries().limit(limits=1))  # as in `_perform`, for what jobs do here
            work = list(zip(jobs, ticks, strict=True))
            if not (self.started or self.scheduler):
                for job, tick in work:
                    finish(job, tick, None)
                return
            with pools.cluster(self.scheduler) if self.scheduler else pools.local(self.started) as pool:
                threads = ThreadPoolExecutor(pool.at_once)  # each only waits for one job's units
                closed_last.callback(threads.shutdown, cancel_futures=True)
                futures = [threads.submit(finish, job, tick, pool) for job, tick in work]
                for future in as_completed(futures):  # so that the first error stops the rest at once
                    future.result()


_unpack = lru_cache(maxsize=4)(pickle.loads)  # so that what a problem has worked out serves its next unit


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def _perform(unit: Callable[[P], T], problem: P) -> T:
    with _libraries().limit(limits=1):  # sums split between threads would vary with their number
        return unit(problem)


def _receive(unit: Callable[[Any], T], payload: bytes, code: str) -> T:
    if code != all_code():
        raise InputError(
            "A worker has another version of fitkit. Install the same one everywhere, and restart."
        )
    return _perform(unit, _unpack(payload))
