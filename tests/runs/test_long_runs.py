"""Runs that are interrupted, lose workers or move to a cluster end just as undisturbed ones do."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import optuna
import psutil
import pytest

import fitkit
from fitkit import saving
from fitkit.runs import pools, workers
from tests.examples import toy

SMALL = {"budget": 60, "learners": 4, "jobs": 1}
JOBS = {
    "starts": lambda data, **more: fitkit.fit(toy(), data, **SMALL | more),
    "folds": lambda data, **more: fitkit.compare(data, [toy()], cv=2, profile=True, **SMALL | more),
    "people": lambda data, **more: fitkit.per_subject(data, [toy()], **SMALL | more),
    "cohorts": lambda data, **more: fitkit.recover(data, [toy()], cohorts=2, **SMALL | more),
}

# A model file. The first process to find the file `doom` takes it away, and is killed.
MORTAL = """
import os, signal, sys
from contextlib import suppress
import numpy as np, fitkit

def start(learners):
    with suppress(FileNotFoundError):
        if "pytest" not in sys.modules:  # so only in a worker, though the main process times the model
            os.remove("doom")
            os.kill(os.getpid(), signal.SIGKILL)
    return {"p": np.full(learners.n, 0.5)}

def step(learners, state, trial):
    p = np.where(trial.stimulus[0] == 0, state["p"], 1 - state["p"])
    state["p"] += learners.params["rate"] * ((trial.target[0] != trial.stimulus[0]) - state["p"])
    return np.array([p, 1 - p]), np.ones_like(trial.stimulus)

model = fitkit.Model.from_step("mortal", [fitkit.Parameter("rate", 0.01, 0.9)], start, step)
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def mortal():
    Path("mortal.py").write_text(MORTAL)
    return "mortal.py:model"


@pytest.fixture
def units(monkeypatch):
    """Counts the units of work that are done, and presses Ctrl-C after `allowed` of them."""

    def counting(unit, problem):
        if counting.done == counting.allowed:
            raise KeyboardInterrupt
        counting.done += 1
        return perform(unit, problem)

    perform, counting.done, counting.allowed = workers._perform, 0, None
    monkeypatch.setattr(workers, "_perform", counting)
    for result in (fitkit.Comparison, fitkit.SubjectFits, fitkit.Recovery):
        monkeypatch.setattr(result, "save", lambda self, folder: None)  # reports take long to draw
    return counting


@pytest.mark.parametrize("job", JOBS)
def test_an_interrupted_run_repeats_no_work(job, trials, units):
    whole = JOBS[job](trials).to_dict()
    total, units.done = units.done, 0
    for units.allowed in (total // 3, total - 2):
        with pytest.raises(KeyboardInterrupt):
            JOBS[job](trials, out="run")
    units.allowed = None
    assert JOBS[job](trials, out="run").to_dict() == whole
    assert units.done == total > 5
    assert not list(Path("run").glob("unfinished/*/*"))


def test_a_full_disk_costs_one_unit(trials, units, monkeypatch):
    def filling(descriptor):
        if units.done == 4:
            raise OSError(28, "No space left on device")

    whole = JOBS["starts"](trials).to_dict()
    total, units.done = units.done, 0
    with monkeypatch.context() as patch, pytest.raises(fitkit.InputError, match="Make room"):
        patch.setattr(saving.os, "fsync", filling)
        JOBS["starts"](trials, out="run")
    assert JOBS["starts"](trials, out="run").to_dict() == whole
    assert units.done == total + 1


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_command_carries_on_after_a_signal(sent, mortal, cli):
    command = f"fit nosofsky1994 --model {mortal} --learners 4 --budget 100 --json --jobs"
    # Started from a background job, as the tests may be, a process would ignore Ctrl-C.
    start = "import signal, fitkit.cli; signal.signal(2, signal.default_int_handler); fitkit.cli.main()"
    words = [sys.executable, "-c", start, *command.split(), "2", "--out", "broken"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        wait_until(lambda: list(Path("broken").glob("unfinished/*/*.json")))
        os.killpg(process.pid, sent)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode and not list(Path("broken").glob("*.json"))
    assert cli(command, 1, "--out", "broken").json == cli(command, 1, "--out", "whole").json


def test_a_dead_worker_costs_only_its_unit(mortal, trials, caplog):
    Path(mortal.partition(":")[0]).write_text(MORTAL.replace('"doom"', repr(str(Path("doom").resolve()))))
    alone = fitkit.fit(mortal, trials, **SMALL).to_dict()
    Path("doom").touch()
    assert fitkit.fit(mortal, trials, **SMALL | {"jobs": 2}).to_dict() == alone
    assert caplog.text.count("A worker died") == 1


def test_a_worker_that_has_lost_what_tasks_share_is_sent_it_again():
    with pools.local(1) as pool:
        shared = [pool.share(bytes(size)) for size in range(6)]  # more than a worker keeps
        assert [pool.submit(len, x).result() for x in shared * 2] == [*range(6)] * 2


def test_a_death_is_noticed_in_a_worker_that_was_renewed_after_idling(monkeypatch):
    monkeypatch.setattr(pools, "IDLE", 0.1)
    process, threads = pools._Process(), ThreadPoolExecutor(1)
    pool = process.pool
    first = process.call(os.getpid)
    wait_until(lambda: not psutil.pid_exists(first))
    time.sleep(0.2)  # for the pool's own thread to settle
    try:
        assert isinstance(threads.submit(process.call, os._exit, 1, tries=1).exception(20), BrokenExecutor)
    finally:
        pool.shutdown(kill_workers=True)


@pytest.fixture
def cluster():
    """A scheduler and two workers, each in an empty folder that holds none of the run's files."""

    def start(folder, module, *words):
        Path(folder).mkdir()
        command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1", "--no-dashboard"]
        process = stack.enter_context(subprocess.Popen([*command, *words], cwd=folder))
        stack.callback(process.kill)
        return process

    def address():
        with suppress(OSError, ValueError):
            return json.loads(Path("scheduler/address.json").read_text())["address"]

    with ExitStack() as stack:
        private = "--dashboard-address", "127.0.0.1:0"
        scheduler = start(
            "scheduler", "dask_scheduler", "--port", "0", "--scheduler-file", "address.json", *private
        )
        wait_until(address)
        flags = address(), "--no-nanny", "--nthreads", "1", *private
        yield address(), scheduler, [start(folder, "dask_worker", *flags) for folder in ("one", "other")]


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(cluster, mortal, trials, cli):
    address, _, (one, other) = cluster
    assert JOBS["people"](trials, scheduler=address).to_dict() == JOBS["people"](trials).to_dict()

    trials.to_csv("trials.csv", index=False)
    Path("one/doom").touch()
    command = f"compare trials.csv --models alcove,{mortal} --cv 2 --budget 40 --learners 4 --jobs 1 --out"
    assert cli(command, "there", "--scheduler", address).status == cli(command, "here").status == 0
    assert (one.poll(), other.poll()) == (-signal.SIGKILL, None)
    there, here = ({x.name: x.read_bytes() for x in Path(run).glob("*.json")} for run in ("there", "here"))
    assert there == here and len(here) == 2
    assert not list(Path("other").iterdir())


def test_a_search_is_exported_to_optuna_once(trials):
    fit = fitkit.fit("alcove", trials, **SMALL)
    for _ in range(2):
        name = fit.to_optuna("sqlite:///fits.db").study_name
    tried = optuna.load_study(study_name=name, storage="sqlite:///fits.db").trials
    assert len(tried) == fit.evaluations
    free = {name: fit.params[name] for name in fit.intervals}
    assert any(trial.params == pytest.approx(free, rel=1e-4) for trial in tried)
    screening = fitkit.Objective("alcove", trials, learners=tried[1].user_attrs["learners"])
    assert tried[1].value == pytest.approx(screening(tried[1].params), rel=1e-3)


def test_a_lost_scheduler_gets_one_message_and_costs_no_finished_work(cluster, mortal, cli):
    address, scheduler, _ = cluster
    command = f"fit nosofsky1994 --model {mortal} --learners 4 --budget 400 --jobs 1 --json --out"
    words = [sys.executable, "-m", "fitkit", *command.split(), "run", "--scheduler", address]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: list(Path("run").glob("unfinished/*/*.json")))
        scheduler.kill()
        lines = process.stderr.read().splitlines()
    assert (process.returncode, len(lines), "was lost" in lines[-1]) == (1, 2, True), lines
    assert list(Path("run").glob("unfinished/*/*.json"))
    assert cli(command, "run").json["evaluations"] == 400
