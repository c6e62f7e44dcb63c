import importlib
import pickle
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fitkit
from fitkit import testing
from fitkit.fitting.variants import find_variant
from fitkit.runs.model_code import fingerprint, packed
from tests.examples import QUICK, toy

SOURCE = """
import numpy as np
import fitkit
from helper import settle

def start(learners):
    return {"right": np.zeros(learners.n)}

def step(learners, state, trial):
    skill = settle(state["right"])
    state["right"] = state["right"] + learners.params["rate"]
    first = np.where(trial.stimulus[0] == 1, skill, 1 - skill)
    return np.array([first, 1 - first]), np.ones_like(trial.stimulus)

model = fitkit.Model.from_step("mine", [fitkit.Parameter("rate", 0.001, 1, log=True)], start, step)
"""
HELPER = "import numpy as np\ndef settle(x):\n    return 1 - 0.5 * np.exp(-x)\n"
CACHED = """
from functools import lru_cache
import numpy as np

@lru_cache
def start():
    return 0.5

def settle(x):
    return 1 - start() * np.exp(-x)
"""


def importing_late(statement):
    return SOURCE.replace("from helper import settle\n", "").replace(
        "    skill =", f"    {statement}\n    skill ="
    )


# Each is a model's source, and its helper's.
LAYOUTS = {
    "at the top": (SOURCE, HELPER),
    "in a function": (importing_late("from helper import settle"), HELPER),
    "by name": (
        importing_late("import importlib; settle = importlib.import_module('helper').settle"),
        HELPER,
    ),
    "cached": (SOURCE, CACHED),
    "cached, in a function": (importing_late("import helper; settle = helper.settle"), CACHED),
}


@pytest.fixture
def files(trials):
    trials.to_csv("trials.csv", index=False)
    Path("mine.py").write_text(SOURCE)
    Path("helper.py").write_text(HELPER)


def test_a_step_model_keeps_the_contract():
    testing.check_model(toy())


def test_each_draw_is_new_and_repeatable(trials):
    def step(learners, state, trial):
        u, v = learners.uniform(), learners.uniform()
        return np.array([u, 1 - u]), np.array([v, 1 - v, 0 * v])

    model = fitkit.Model.from_step("dice", [], lambda learners: {}, step)
    testing.check_model(model)
    table = fitkit.predict(model, trials, learners=1)
    assert table["p_A"].nunique() == len(table)
    assert abs(table["p_A"].corr(table["attention_dim1"])) < 0.2
    np.testing.assert_allclose(fitkit.predict(model, trials, learners=400)["p_A"], 0.5, atol=0.06)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda learners, p: p.T, r"shapes \(categories, learners\)"),
        (lambda learners, p: p * 0.9, "must sum to 1, not 0.9"),
        (lambda learners, p: p + np.array([[-0.6], [0.6]]), "cannot be negative"),
    ],
)
def test_wrong_outputs_are_refused(trials, spoil, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.fit(toy(spoil=spoil), trials, **QUICK)


def test_answering_from_the_feedback_is_refused(trials):
    cheat = fitkit.Model.from_step(
        "cheat", [], lambda _: {}, lambda _, state, trial: (trial.target, trial.stimulus)
    )
    with pytest.raises(fitkit.InputError, match="depends on the same trial's feedback"):
        fitkit.fit(cheat, trials)


def test_a_state_without_a_learner_axis_is_refused(trials):
    model = fitkit.Model.from_step("flat", [], lambda learners: {"w": np.zeros((learners.n, 3))}, None)
    with pytest.raises(fitkit.InputError, match=r"state\['w'\]"):
        fitkit.fit(model, trials)


def advancing(change):
    def advance(learners, state, trials):
        in_double = replace(learners, exemplars=learners.exemplars.astype(float))
        p, attention = toy().advance(in_double, state, trials)
        first = change(p[:, 0], learners, state, trials)
        return np.stack([first, 1 - first], axis=1), attention

    return replace(toy(), advance=advance, single=True)


@pytest.mark.parametrize(
    ("check", "change"),
    [
        (testing.gives_shares, lambda p, *_: p + 1),
        (testing.repeats_exactly, lambda p, *_: p * np.random.default_rng().random()),
        (testing.leaves_its_inputs_alone, lambda p, learners, *_: learners.exemplars.fill(0) or p),
        (testing.answers_before_feedback, lambda p, _, state, trials: p * trials.label),
        (testing.keeps_learners_apart, lambda p, *_: p * p.mean(axis=1, keepdims=True)),
        (testing.runs_in_any_slices, lambda p, *_: p / len(p)),
        (
            testing.learns_nothing_without_feedback,
            lambda p, _, state, __: state.update(guess=state["guess"] / 2) or p,
        ),
        (testing.can_be_copied_between_learners, lambda p, learners, *_: p * np.linspace(0, 1, learners.n)),
        (testing.agrees_in_single_precision, lambda p, learners, *_: (learners.present[0] + 1e-9 > 1) * p),
    ],
)
def test_each_check_can_fail(check, change):
    with pytest.raises(AssertionError):
        check(advancing(change))


@pytest.mark.slow
def test_editing_a_model_or_its_helper_invalidates_its_fits(files, cli):
    command = "fit trials.csv --model mine.py:model --budget 12 --learners 3 --jobs 2 --out run --json"
    first = cli(command).json
    Path("mine.py").write_text(f"# a comment\n{SOURCE}")
    assert "from its saved fit" in cli(command).err
    Path("mine.py").write_text(SOURCE.replace("np.zeros", "np.ones"))
    second = cli(command).json
    Path("helper.py").write_text(HELPER.replace("0.5", "0.25"))
    third = cli(command).json
    assert len({first["sse"], second["sse"], third["sse"]}) == 3
    assert cli(command, "--jobs", 1, "--out", "other").json == third  # the workers had the new helper


def first_guess(model, trials):
    """It is the number in the helper, since the model has learned nothing yet."""
    return fitkit.predict(model, trials).filter(regex="^p_").iloc[0].min()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_model_runs_and_is_known_by_its_own_folders_code(layout, trials):
    def write(folder, start, form=str):
        Path(folder).mkdir(exist_ok=True)
        for name, text in zip(("mine.py", "helper.py"), LAYOUTS[layout], strict=True):
            Path(folder, name).write_bytes(form(text.replace("0.5", str(start))).encode())
        return find_variant(f"{folder}/mine.py").model

    def reworded(text):
        return "# A comment.\r\n" + text.replace("):\n", '):\n    """Words."""\n').replace("\n", "\r\n")

    one, other = write("one", 0.1), write("other", 0.2)
    prints, sent = [fingerprint(one), fingerprint(other)], [packed(x, x) for x in (one, other)]
    assert fingerprint(write("one", 0.1, reworded)) == prints[0]
    edited = write("one", 0.3)
    assert len({*prints, fingerprint(edited)}) == 3
    guesses = [first_guess(x, trials) for x in (one, other, edited, *map(pickle.loads, sent))]
    assert guesses == pytest.approx([0.1, 0.2, 0.3, 0.1, 0.2])
    assert "helper" not in sys.modules


def test_a_package_beside_a_model_is_its_own_too(trials):
    prints = set()
    for start in (0.1, 0.2):
        Path(f"{start}/tools").mkdir(parents=True)
        Path(f"{start}/mine.py").write_text(importing_late("from tools.outer import settle"))
        Path(f"{start}/tools/outer.py").write_text("def settle(x):\n from . import a\n return a.settle(x)")
        Path(f"{start}/tools/a.py").write_text(HELPER.replace("0.5", str(start)))
        prints.add(fingerprint(model := find_variant(f"{start}/mine.py").model))
        assert first_guess(pickle.loads(packed(model, model)), trials) == pytest.approx(start)
    assert len(prints) == 2


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_scripts_model_travels_with_the_helper_that_is_loaded(layout, trials, monkeypatch, request):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    request.addfinalizer(lambda: sys.modules.pop("helper"))
    source, helper = LAYOUTS[layout]
    Path("script.py").write_text(source)
    prints, sent = set(), []
    for start in (0.1, 0.2):
        Path("helper.py").write_text(helper.replace("0.5", str(start)))
        importlib.reload(importlib.import_module("helper"))
        prints.add(fingerprint(model := runpy.run_path("script.py")["model"]))
        sent.append(packed(model, model))
    assert len(prints) == 2
    assert [first_guess(pickle.loads(x), trials) for x in sent] == pytest.approx([0.1, 0.2])


def test_the_fingerprint_follows_closures_and_classes():
    def scaled(factor):
        class Rule:
            def apply(self, p):
                return p * factor

        return toy(spoil=lambda learners, p: Rule().apply(p))

    assert fingerprint(scaled(1)) == fingerprint(scaled(1)) != fingerprint(scaled(2))


def test_a_model_file_runs_only_when_a_flag_names_it(files, cli, monkeypatch):
    Path("mine.py").write_text(SOURCE + "\nopen('ran', 'w').close()")
    settings = 'models = "mine.py:model"\nbudget = 3\nlearners = 3\nset = { rate = 0.5 }'
    Path("study.toml").write_text(f'[data]\nfiles = "trials.csv"\n[fit]\n{settings}')
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for verb in ("compare", "compare --per-subject", "compare --population", "recover"):
        assert "give --models ../mine.py:model" in cli(f"{verb} ../study.toml").err
    assert cli("fit ../study.toml --model alcove").status == 0
    assert not Path("ran").exists()
    assert cli("compare ../study.toml --models ../mine.py:model --json").json["fits"][0]["model"] == "mine"
    assert Path("ran").exists()


@pytest.mark.long
def test_workers_run_no_file_of_the_working_folder():
    Path("signal.py").write_text("open('ran', 'w').close()")
    script = (
        "from fitkit.runs import pools\nwith pools.local(1) as pool: print(pool.submit(abs, -3).result())"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True, timeout=60) == "3\n"
    assert not Path("ran").exists()


def test_an_error_in_a_model_names_its_line(files, cli):
    Path("mine.py").write_text(SOURCE.replace('params["rate"]', 'params["rat"]'))
    ran = cli("fit trials.csv --model mine.py:model --budget 5 --jobs 1")
    assert ran.status == 1
    assert "mine.py, line 11: KeyError: 'rat'" in ran.err


@pytest.mark.slow
@pytest.mark.long
def test_a_model_in_main_runs_in_spawned_workers(files):
    """Each worker imports the script again under this start method, which the log of names shows."""
    Path("script.py").write_text(f"""
from joblib.externals.loky.backend.context import set_start_method
{SOURCE}
with open("names.log", "a") as log:
    print(__name__, file=log)
if __name__ == "__main__":
    set_start_method("spawn")
    fits = [fitkit.fit(model, "trials.csv", budget=12, learners=3, jobs=jobs).to_dict() for jobs in (2, 1)]
    print(fits[0] == fits[1])
""")
    ran = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert ran.stdout == "True\n", ran.stderr
    assert set(Path("names.log").read_text().split()) == {"__main__", "__mp_main__"}
