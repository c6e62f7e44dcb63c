"""Record what a release offers and writes, so that the tests can hold every later release to it.

With that release's checkout installed by `pip install -e`, run `python tests/releases/record.py
tests/releases/COMMIT`. All the data are simulated. The runs are kept without their PDF and PNG figures, which
nothing reads.
"""

import inspect
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import typer

import fitkit
import fitkit.testing
from fitkit.cli.commands import app

MODEL = """
import numpy as np
import fitkit

def start(learners):
    return {"bias": np.full(learners.n, 0.5)}

def step(learners, state, trial):
    p = state["bias"].copy()
    state["bias"] += learners.params["rate"] * (trial.target[0] - p)
    return np.array([p, 1 - p]), np.ones_like(trial.stimulus)

def fail(learners, state, trial):
    raise ValueError("broken on purpose")

rate = [fitkit.Parameter("rate", 0.01, 0.9, log=True)]
bias = fitkit.Model.from_step("bias", rate, start, step, citation="A model made up for these tests")
broken = fitkit.Model.from_step("broken", rate, start, fail)
"""
DESIGN = "condition,dim1,dim2,category\n" + "".join(
    f"{name},{a},{b},{'AB'[a if name == 'one' else a ^ b]}\n"
    for name in ("one", "two")
    for a in (0, 1)
    for b in (0, 1)
)
STUDY = 'format = 1\n[design]\nfile = "design.csv"\nblocks = 6\n[criterion]\nwindow = 16\nevery = 4\n'
QUICK = "--budget 30 --learners 8 --jobs 1 --set view_lag=0 --set view_floor=0.01"
FEW_ROUNDS = "--population --targets error --budget 3 --learners 8 --jobs 1"
# The pilot's people, in two made-up groups.
GROUPS = """simulated = true
[data]
files = "groups.csv"
[fit]
effect = ["rate ~ age"]
"""
# Two continuous dimensions, parted by one of them or by a diagonal.
GRID = "condition,dim1,dim2,category\n" + "".join(
    f"{name},{x},{y},{'AB'[x > 2 if name == 'rule' else x > y]}\n"
    for name in ("rule", "diagonal")
    for x in range(6)
    for y in range(6)
)
RUNS = {
    "group": f"compare pilot.toml --models alcove,mine.py:bias,mine.py:broken {QUICK} "
    "--cv 2 --bootstrap 3 --profile --holdout two",
    "figures": "compare figures.toml --models alcove,alcove-ria --budget 30 --learners 8 --jobs 1",
    "subjects": f"compare pilot.toml --models alcove,alcove-ria,mine.py:bias {QUICK} "
    "--per-subject --holdout-blocks 1",
    "recovery": f"recover pilot.toml --models alcove,mine.py:bias {QUICK} "
    "-n 4,6 --cohorts 2 --truth alcove:c=3",
    "subject-recovery": f"recover design.toml --models alcove,mine.py:bias {QUICK} --per-subject -n 2",
    "fit": f"fit pilot.toml --model alcove {QUICK}",
    "population": f"compare groups.toml --models alcove,mine.py:bias {FEW_ROUNDS}",
    "population-recovery": f"recover groups.toml --models mine.py:bias {FEW_ROUNDS} --cohorts 2",
    "benchmark": "benchmark --models alcove,gcm,mine.py:bias --datasets medin1978,kruschke1993 "
    "--budget 30 --learners 8 --jobs 1",
    "strategies": "strategies bounds.toml",
}
OTHERS = {
    "pilot": "summarize pilot.toml",
    "curves": "summarize figures.toml",
    "models": "models",
    "datasets": "datasets",
    "concepts": "concepts design.csv --predict category --orders 2 --out scratch",
}


def interface():
    """Every public name with its arguments, and every flag, as a sorted list of lines."""
    lines = set()

    def add(name, thing):
        lines.add(name)
        if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
            arguments = inspect.signature(thing).parameters
            if name == "Dataset" or (inspect.isclass(thing) and any(x.startswith("_") for x in arguments)):
                return  # only fitkit can make one
            for place, x in enumerate(arguments.values()):
                if not x.name.startswith("_"):
                    lines.add(f"{name}({x.name}=)")
                    lines.update([f"{name}({x.name} at {place})"] * (x.kind is x.POSITIONAL_OR_KEYWORD))

    for name in fitkit.__all__:
        add(name, thing := getattr(fitkit, name))
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            for member in {*dir(thing), *getattr(thing, "__annotations__", ())}:
                if not member.startswith("_"):
                    add(f"{name}.{member}", getattr(thing, member, None))
    for name, thing in vars(fitkit.testing).items():
        if name == "CHECKS" or (name[0] != "_" and getattr(thing, "__module__", "") == "fitkit.testing"):
            add(f"testing.{name}", thing)
    for name, command in typer.main.get_command(app).commands.items():
        lines.update(f"fitkit {name} {x}" for flag in command.params for x in flag.opts + flag.secondary_opts)
    return sorted(lines)


def shown_in(docs, lines):
    """The public interface: the flags, and the lines whose every name stands in the user docs."""
    words = set(re.findall(r"[\w-]+", docs))
    return [
        x
        for x in lines
        if x.startswith("fitkit ")
        or set(re.findall(r"[\w-]+", re.sub(r"^[A-Z]\w+\.| at \d+", "", x))) <= words
    ]


def run(command, folder):
    words = [sys.executable, "-m", "fitkit", *command.split()]
    ran = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    assert ran.stdout, ran.stderr  # a run with a broken model fails, but still prints its results
    return ran.stdout


def record(into):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in {"mine.py": MODEL, "design.csv": DESIGN, "design.toml": STUDY}.items():
            (folder / name).write_text(text)
        run("simulate design.toml --model alcove-ria --set phi=1 -n 4 --out pilot.csv", folder)
        (folder / "grid.csv").write_text(GRID)
        (folder / "grid.toml").write_text('[design]\nfile = "grid.csv"\nblocks = 6\n')
        run("simulate grid.toml --model alcove --set phi=1.5 -n 3 --out bounds.csv", folder)
        run("init pilot.csv --out drafted.toml", folder)
        fitkit.summarize(folder / "pilot.toml").curves.to_csv(folder / "curves.csv", index=False)
        (folder / "figures.toml").write_text(
            'simulated = true\n[data]\nfiles = "curves.csv"\n[design]\nfile = "design.csv"\n'
        )
        pilot = pd.read_csv(folder / "pilot.csv")
        age = pilot.groupby("subject").ngroup().mod(2).map({0: "young", 1: "old"})
        pilot.assign(age=age).to_csv(folder / "groups.csv", index=False)
        (folder / "groups.toml").write_text(GROUPS)
        (printed := folder / "printed").mkdir()
        for name, command in RUNS.items():
            (printed / f"{name}.txt").write_text(run(f"{command} --out {name}", folder))
            (printed / f"{name}.json").write_text(run(f"{command} --out {name} --json", folder))
        for name, command in (OTHERS | {"drafted": "summarize drafted.toml"}).items():
            (printed / f"{name}.json").write_text(json.dumps(json.loads(run(f"{command} --json", folder))))
        for unwanted in [folder / "scratch", *folder.glob("*/figures"), *folder.glob("__pycache__")]:
            shutil.rmtree(unwanted)
        shutil.make_archive(str(into / "files"), "zip", folder)
    root = Path(fitkit.__file__).parents[1]
    pages = [
        x
        for x in (root / "README.md", *root.glob("docs/*.md"), *root.glob("*/*.ipynb"))
        if x.stem != "developing"
    ]
    docs = "\n".join(page.read_text("utf-8") for page in pages)
    (into / "interface.txt").write_text("\n".join(shown_in(docs, interface())) + "\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    record(Path(sys.argv[1]).resolve())
