import gc
import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from fitkit.cli import main
from tests.examples import made_up_trials


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def figures_only_where_tested(request, monkeypatch):
    """Drawing is most of a report's cost. `--all-figures` draws them in the other tests too."""
    if request.path.name in ("test_page.py", "test_words.py") and not request.node.get_closest_marker(
        "saves_figures"
    ):
        monkeypatch.setattr("fitkit.report.figure_files.FILE_KINDS", ())
    if request.path.parent.name != "report":
        monkeypatch.setattr("fitkit.report.figure_files.FILE_KINDS", ())
        if not (request.node.get_closest_marker("draws") or request.config.getoption("--all-figures")):
            request.getfixturevalue("without_figures")


@pytest.fixture(autouse=True)
def few_people_to_recognise(request, monkeypatch):
    """Simulating them is most of the cost of `strategies`."""
    if not request.node.get_closest_marker("long"):
        monkeypatch.setattr("fitkit.analyses.strategies.recognition.PEOPLE", 10)


def pytest_addoption(parser):
    parser.addoption("--all-figures", action="store_true", help="draw the figures of every report")


def pytest_configure():
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # so that a test starts workers only if it asks for them
    gc.set_threshold(100_000)  # or much of the time goes to searching the compiler's objects for garbage


# These folders and files draw whole reports, or compile many kernels.
SLOW = (
    "test_docs",
    "concepts/",
    "report/",
    "contract/test_kernels",
    "analyses/population/test_populations",
    "analyses/benchmark/",
)
# These sweep over every model, drive a browser, stop processes, or repeat whole examples and published
# results. `.ci/run` runs them after the rest.
LONG = (
    "test_notebooks",
    "report/test_in_browser",
    "runs/test_long_runs",
    "studies/",
    "analyses/benchmark/test_classic_results",
    "models/test_published",
    "models/test_rivals",
    "models/test_classics",
    "models/test_precision",
)


@pytest.hookimpl(tryfirst=True)  # before -m selects by them
def pytest_collection_modifyitems(items):
    for item in items:
        name = item.nodeid.removeprefix("tests/")
        if name.startswith(LONG):
            item.add_marker("long")
        if name.startswith(SLOW) or item.get_closest_marker("long"):
            item.add_marker("slow")


@pytest.fixture
def without_figures(monkeypatch):
    monkeypatch.setattr(
        "fitkit.report.output.draw_figures", lambda plots, *_: dict.fromkeys(plots, ({}, None))
    )


@pytest.fixture
def trials():
    return made_up_trials()


@pytest.fixture(scope="session")
def participants():
    """The folder of participant-level files, which are not part of the project."""
    folder = Path(os.environ.get("FITKIT_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not (folder / "rehder2005-trials.csv").exists():
        pytest.skip("needs the participant-level files; name their folder in FITKIT_TEST_DATA")
    return folder


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def run(command, *more):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([*command.split(), *map(str, more)])
        return Ran(stop.value.code or 0, *capsys.readouterr())

    return run
