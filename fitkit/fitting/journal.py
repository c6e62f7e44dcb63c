"""Keeps each finished unit of work, so that a broken run carries on to the very same result."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from fitkit.fitting.store import Shelf
from fitkit.fitting.workers import Run, Runner, Unit, W


@contextmanager
def journal(work: W, key: str, run: Runner[W]) -> Iterator[Run[W]]:
    """A runner that skips what is done. Save the whole result within this block, which then tidies up.

    Units are known by their order, so `key` must cover all that they depend on. Results always come back
    as JSON would give them, whether or not they were read from a file.
    """
    place, numbers = Shelf.of(work, "unfinished", key).path, count()
    folder = place and place.with_suffix("")

    def resuming(units: Sequence[Unit[W]]) -> list[Any]:
        shelves = [Shelf(folder and folder / f"{next(numbers)}.json") for _ in units]
        results = [shelf.read() for shelf in shelves]

        def keep(i: int, result: Any) -> None:
            results[i] = shelves[i].keep(json.loads(json.dumps(result, default=lambda array: array.tolist())))

        run.each([unit if x is None else None for unit, x in zip(units, results, strict=True)], keep)
        return results

    yield resuming
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
