"""The public names are documented in numpydoc's form, their examples run, and their arguments are typed."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
import fitkit.kernels
import fitkit.testing
from tests import write_arguments

PUBLIC = {x: getattr(fitkit, x) for x in fitkit.__all__ if not x.endswith("Error")}
PUBLIC |= {x.__name__: x for x in (fitkit.Model.from_step, fitkit.kernels.model, fitkit.testing.check_model)}


def section(thing, heading):
    found = re.search(rf"(?ms)^{heading}\n-+\n(.*?)(?=^\w+\n-+$|\Z)", inspect.getdoc(thing))
    return found[1] if found else ""


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_says_what_goes_in_and_what_comes_back(name):
    thing = PUBLIC[name]
    assert ">>>" in section(thing, "Examples")
    if inspect.isclass(thing) and not section(thing, "Parameters"):
        assert section(thing, "Attributes")
        return
    lines = re.findall(r"(?m)^\**(\w[\w, ]*) : ", section(thing, "Parameters"))
    documented = [x for line in lines for x in line.split(", ")]
    assert sorted(documented) == sorted(inspect.signature(thing).parameters)
    if not inspect.isclass(thing):
        assert section(thing, "Returns") or name == "check_model"
        assert ":" not in str(inspect.signature(thing))


@pytest.mark.long
@pytest.mark.parametrize("name", PUBLIC)
def test_its_examples_run(name):
    names = {"fitkit": fitkit, "np": np, "pd": pd}
    examples = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), names, name, None, None)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried and not failed


def test_the_typed_arguments_are_those_of_the_options():
    assert write_arguments.FILE.read_text() == write_arguments.text(), "Run: python -m tests.write_arguments"


@pytest.mark.long
def test_mypy_catches_a_wrong_argument():
    pytest.importorskip("mypy")
    calls = [
        'fitkit.compare("x", budget=10, set={"c": 4}, bounds={"phi": (1, 2)}, vary="c", out="runs").table',
        'fitkit.load("x", criterion={"window": 8})',
        'fitkit.compare("x", budgit=10)',
        'fitkit.fit("alcove", "x", seed="one")',
        'fitkit.per_subject("x", cv=2)',
        'fitkit.load("x", criteria={})',
    ]
    Path("mine.py").write_text("\n".join(["import fitkit", *calls]))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", Path("mine.py").resolve()]
    said = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout
    assert re.findall(r"mine.py:(\d+): error", said) == ["4", "5", "6", "7"], said
