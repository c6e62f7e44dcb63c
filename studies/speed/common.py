"""The trials of nosofsky1994 as plain arrays, for the versions that fitkit is timed against."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fitkit

LEARNERS, BLOCKS = 100, 16

conditions = fitkit.summarize("nosofsky1994").to_dict()["conditions"].values()
people = np.array([condition["error"] for condition in conditions])
stimuli = (np.arange(8)[:, None] >> np.array([2, 1, 0])) & 1
distances = np.abs(stimuli[:, None] - stimuli).astype(float)
labels = np.array([[f"{s:03b}" in c["structure"]["1"] for s in range(8)] for c in conditions], int)

random, n = np.random.default_rng(0), LEARNERS * len(labels)
runs = [np.arange(8), np.arange(8), *[np.arange(16) % 8] * (BLOCKS - 1)]
shown = np.hstack([random.permuted(np.tile(run, (n, 1)), axis=1) for run in runs]).T
taught = np.eye(2, dtype=bool)[labels.repeat(LEARNERS, axis=0)[np.arange(n), shown]]


def score(errors: list[NDArray[Any]] | NDArray[Any]) -> float:
    curves = np.reshape(errors, (BLOCKS, -1, len(labels), LEARNERS)).mean(axis=(1, 3)).T
    return float(((curves - people) ** 2).sum())


def processor_seconds(call: Callable[[], float]) -> float:
    """The mean time of a call, over long enough for any system's clock."""
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.05:
        call()
        calls += 1
    return spent / calls


def race(calls: dict[str, Callable[[], float]], turns: int = 21) -> None:
    """Print each one's SSE and time, against the last one's. They take turns, so that all meet any load."""
    scores = {name: call() for name, call in calls.items()}
    laps = [[processor_seconds(call) for call in calls.values()] for _ in range(turns)]
    times = np.median(laps, axis=0)
    for (name, sse), seconds in zip(scores.items(), times, strict=True):
        each = seconds / shown.size * 1e9
        print(f"{name:22} SSE {sse:.4f} {each:6.1f} ns a trial {seconds / times[-1]:6.2f} times")
