"""Other processes to run things in: on this machine, or on a Dask cluster.

Either way, a task whose worker dies is given to another, and no other task is disturbed.
"""

import atexit
import gc
import logging
import os
import signal
import time
import warnings
from asyncio import CancelledError
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import lru_cache, partial
from importlib import import_module
from itertools import cycle
from queue import SimpleQueue
from typing import Any, NamedTuple
from uuid import uuid4

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, process_executor

from fitkit.errors import InputError, quietly

TRIES = 3
IDLE = 60  # seconds after which a worker leaves, so that none long outlives a killed run
MOST_GROWTH = 10**9  # bytes, before a worker is renewed. Compiling and drawing alone pass loky's own limit
PATIENCE = 10  # seconds to wait for a scheduler
MOST_AT_ONCE = 256  # problems on a cluster, whose workers may come and go

# loky renews a process that has idled or grown, which loses nothing.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")


class Pool(NamedTuple):
    submit: Callable[..., Future[Any]]
    share: Callable[[bytes], object]  # an argument that many tasks will take
    at_once: int  # how many problems it takes to keep the workers busy
    death: type[Exception]  # what a task raises after killing worker upon worker


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process
    atexit.register(gc.freeze)  # or it would spend a second on collecting garbage as it leaves
    gc.set_threshold(100_000)  # and half a second while it imports libraries
    process_executor._MAX_MEMORY_LEAK_SIZE = MOST_GROWTH


class _Shared(NamedTuple):
    """An argument that is sent to a process only if it lacks it, which spares each task that time."""

    key: str
    value: bytes | None


class _Lacking(Exception):
    pass


@lru_cache(maxsize=4)
def _held(key: str) -> list[bytes]:
    return []


def _with_shared(function: Callable[..., Any], *arguments: Any) -> Any:
    def value_of(shared: _Shared) -> bytes:
        if shared.value is not None:
            _held(shared.key).append(shared.value)
        if not _held(shared.key):
            raise _Lacking
        return _held(shared.key)[0]

    return function(*(value_of(x) if isinstance(x, _Shared) else x for x in arguments))


class _Process:
    """A pool with one process, because the death of any process breaks its whole pool."""

    def __init__(self) -> None:
        self.pool = self._started()

    @staticmethod
    def _started() -> Any:
        return ProcessPoolExecutor(1, timeout=IDLE, env={"OPENBLAS_NUM_THREADS": "1"}, initializer=_prepare)

    def call(self, *task: Any, tries: int = TRIES) -> Any:
        try:
            future = self.pool.submit(*task)
            self.pool.submit(int)  # loky starts to watch a renewed process only at the next submission
            return future.result()
        except BrokenProcessPool:
            self.pool = self._started()
            if tries == 1:
                raise
        logging.getLogger("fitkit").warning("A worker died, so its unit of work is being done again.")
        return self.call(*task, tries=tries - 1)


@lru_cache(maxsize=1)
def _processes(jobs: int) -> list[_Process]:
    """The processes are kept between calls, so that they need not import and compile again."""
    return [_Process() for _ in range(jobs)]


@contextmanager
def _safe_path() -> Iterator[None]:
    """A new Python process would otherwise import a signal.py, say, that came with someone's data folder."""
    before = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop("PYTHONSAFEPATH", None)


def in_background(jobs: int, tasks: Iterable[Callable[[], object]]) -> None:
    """Deal out tasks that only get the processes ready. They may fail, and nobody will hear of it."""
    with _safe_path(), suppress(BrokenProcessPool):  # the first real task will renew it
        for process, task in zip(cycle(_processes(jobs)), tasks):
            process.pool.submit(task)


def preload(jobs: int, module: str) -> None:
    """Start the processes, and have them import a module while this one is still busy."""
    in_background(jobs, [partial(_load, module)] * jobs)


def _load(module: str) -> None:
    import_module(module)


@contextmanager
def local(jobs: int) -> Iterator[Pool]:
    with _safe_path():
        yield from _local(jobs)


def _local(jobs: int) -> Iterator[Pool]:
    idle, threads = SimpleQueue[_Process](), ThreadPoolExecutor(jobs)
    for process in (processes := _processes(jobs)):
        idle.put(process)

    def call(*task: Any) -> Any:
        process = idle.get()
        try:
            with suppress(_Lacking):
                keys = (_Shared(x.key, None) if isinstance(x, _Shared) else x for x in task)
                return process.call(_with_shared, *keys)
            return process.call(_with_shared, *task)
        finally:
            idle.put(process)

    def share(value: bytes) -> _Shared:
        return _Shared(uuid4().hex, value)

    try:  # With few problems at once, they finish and are reported in turn.
        yield Pool(lambda *task: threads.submit(call, *task), share, jobs + 1, BrokenProcessPool)
    except BaseException:
        threads.shutdown(wait=False, cancel_futures=True)
        _processes.cache_clear()
        time.sleep(0.2)  # loky prints a traceback if it is stopped before it has queued a submission
        for process in processes:
            process.pool.shutdown(kill_workers=True)
        raise
    threads.shutdown()


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Install fitkit with its extra `cluster`.") from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with quietly("distributed.client"), closing(client):  # or it logs tracebacks on losing its scheduler
        if not client.nthreads():
            logging.getLogger("fitkit").warning(f"The scheduler at {address} has no workers yet. Waiting.")
        submit = client.get_executor(pure=False).submit
        try:  # As a task's result, unlike scattered data, a shared value outlives the worker that held it.
            yield Pool(submit, lambda value: client.submit(bytes, value), MOST_AT_ONCE, KilledWorker)
        except (Exception, CancelledError):
            if client.status == "running":
                raise
            raise ConnectionError(f"The Dask scheduler at {address} was lost, but no finished work") from None
