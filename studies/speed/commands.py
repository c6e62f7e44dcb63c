"""Every command on a small input and on one ten times as large, beside the time in its compiled code.

Each runs as a command on all cores, and then in Python on one core, where the compiled code is timed, and the
time that it announces is set beside the time that it takes. All the people are simulated. Name commands to
run only those.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numba.core.dispatcher import Dispatcher

import fitkit
from fitkit.runs import workers

Case = tuple[str, Callable[[], object]]  # a command's words, and the same in Python
EXPERIMENTS = [
    *("medin1978", "medin1982", "nosofsky1988", "nosofsky1989", "nosofsky1994", "kruschke1993"),
    *("kruschke1996-inverse", "levering2020", "shin1992", "gluck1988"),
]
announced: list[float] = []


def cases(size: int) -> Iterator[Case]:
    rng, design = np.random.default_rng(size), fitkit.design("redundant", blocks=12)
    for name, people in (("few", 10 * size), ("many", 40 * size)):
        fitkit.simulate("alcove-ria", design, people, seed=size).filter(regex="^(?!view_)").to_csv(
            f"{name}.csv", index=False
        )
    x, y = rng.random((2, 8 * size, 400))
    answers = {"category": x > y, "response": x - y > rng.normal(0, 0.2, x.shape)}
    columns = {"subject": np.indices(x.shape)[0], "dim1": x, "dim2": y, **answers}
    pd.DataFrame({name: x.ravel() for name, x in columns.items()}).to_csv("bounds.csv", index=False)
    rows = rng.integers(3, size=(100 * size, 8))
    pd.DataFrame(rows, columns=[*"abcdefgh"]).assign(kind=np.where(rows[:, 0], "x", "y")).to_csv(
        "rows.csv", index=False
    )
    model, some = "--model alcove --out out", EXPERIMENTS[:size]

    yield "summarize many.csv", partial(fitkit.summarize, "many.csv")
    yield f"predict many.csv {model}.csv", partial(fitkit.predict, "alcove", "many.csv")
    yield (
        f"simulate shepard -n {20 * size} {model}.csv",
        partial(fitkit.simulate, "alcove", "shepard", 20 * size),
    )
    yield "concepts rows.csv --predict kind --out out", partial(fitkit.concept_curves, "rows.csv", "kind")
    yield "strategies bounds.csv --out out", partial(fitkit.strategies, "bounds.csv")
    yield f"fit many.csv {model}", partial(fitkit.fit, "alcove", "many.csv", jobs=1)
    yield (
        f"fit few.csv --per-subject {model}",
        partial(fitkit.per_subject, "few.csv", ["alcove"], guessing=False, jobs=1),
    )
    yield f"fit few.csv --population {model}", partial(fitkit.population, "few.csv", ["alcove"], jobs=1)
    yield (
        f"recover few.csv --models alcove --cohorts {size} --out out",
        partial(fitkit.recover, "few.csv", ["alcove"], cohorts=size, jobs=1),
    )
    yield (
        f"benchmark --models alcove --datasets {','.join(some)} --out out",
        partial(fitkit.benchmark, ["alcove"], some, jobs=1),
    )


def as_a_command(words: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "fitkit", *words.replace(" out", f" {folder}/out").split()]
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began


def in_python(call: Callable[[], object]) -> tuple[float, float]:
    """The seconds in all, and in compiled code."""
    began = time.perf_counter()
    compiled[0] = 0
    call()
    return time.perf_counter() - began, compiled[0]


def timed(dispatcher: Dispatcher, *arguments: Any) -> Any:
    began = time.perf_counter()
    try:
        return untimed(dispatcher, *arguments)
    finally:
        compiled[0] += time.perf_counter() - began


def noted(what: str, seconds: float) -> None:
    announced.append(seconds)


if __name__ == "__main__":
    compiled, untimed = [0.0], Dispatcher.__call__
    Dispatcher.__call__, workers.say_how_long = timed, noted  # type: ignore[method-assign, assignment, attr-defined]
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print(f"{'':28}size  command  Python  compiled  announced")
        for size in (1, 10):
            for words, call in cases(size):
                name = " ".join(x for x in words.split() if x == words.split()[0] or x.startswith("--p"))
                if sys.argv[1:] and words.split()[0] not in sys.argv[1:]:
                    continue
                if size == 1 or name == "benchmark":
                    as_a_command(words + " --budget 20" * (name == "benchmark"))  # which compiles it
                announced.clear()
                command, (python, floor) = as_a_command(words), in_python(call)
                said = f"{announced[0] if name == 'recover' else sum(announced):9.1f}" if announced else ""
                print(f"{name:28}{size:4} {command:8.1f} {python:7.1f} {floor:9.1f}  {said}", flush=True)
