"""Users' compiled models."""

import pickle
import shlex
from pathlib import Path

import numpy as np
import pytest

import fitkit
import fitkit.testing
from fitkit import kernels
from fitkit.fitting.variants import find_variant
from fitkit.kernels import log, seen, uniform, where
from fitkit.runs.model_code import packed
from tests.test_docs import blocks

SOURCE = """
import numpy as np
import fitkit
import helper
from fitkit import kernels

def start(learners):
    return {"seen": np.zeros((1, learners.n))}

def respond(params, state, trial, p, attention):
    p[0] = helper.settle(state.seen[0])
    p[1] = 1 - p[0]

def learn(params, state, trial, label):
    state.seen[0] += params.rate

model = kernels.model("mine", [fitkit.Parameter("rate", 0.001, 1)], start, respond, learn, single=False)
"""
HELPER = "from fitkit.kernels import exp\nHALF = 0.5\ndef settle(x):\n    return HALF * exp(-x)\n"


@pytest.fixture
def files(trials):
    trials.to_csv("trials.csv", index=False)
    Path("mine.py").write_text(SOURCE)
    Path("helper.py").write_text(HELPER)


@pytest.mark.long
def test_the_manuals_example(cli):
    model, checks = blocks("fast-model.md", "python")
    Path("fast.py").write_text(model)
    Path("prototype.py").write_text(blocks("own-model.md", "python")[0])
    ran = cli("", *shlex.split(blocks("fast-model.md", "sh")[2])[1:])
    assert ran.status == 0, ran.err
    exec(compile(model + checks, "fast.py", "exec"), names := {"__name__": "__main__"})
    single = fitkit.Objective(names["model"], "rehder2005", learners=20, precision="single")({"c": 8})
    assert 0 < abs(single - names["fast"]({"c": 8})) < 1e-4


@pytest.mark.long
def test_an_edited_helper_is_compiled_and_fitted_again_in_workers(files):
    def sse(**options):
        return fitkit.fit("mine.py", "trials.csv", budget=12, learners=3, **options).sse

    first = sse(jobs=2, out="run")
    Path("helper.py").write_text(HELPER.replace("0.5", "0.1"))
    assert first != sse(jobs=2, out="run") == sse(jobs=1)


def test_a_constant_that_changes_after_compiling_is_noticed(trials):
    def respond(params, state, trial, p, attention):
        p[0] = where(uniform(trial, 0) < chance[0], 1.0, 0.0)
        p[1] = 1 - p[0]
        attention[0] = where(log(0 * p[0]) == -np.inf, 1.0, 0.0)
        attention[1] = where(log(p[0] - 2) != log(p[0] - 2), 1.0, 0.0)
        attention[2] = log(np.e**2 + 0 * p[0])

    chance = np.zeros(1)
    model = kernels.model("dice", [], lambda learners: {}, respond, lambda params, state, trial, label: None)
    for chance[0] in (0.2, 0.7):
        table = fitkit.predict(model, trials, learners=50)
        assert table.filter(regex="^p_").mean().min() == pytest.approx(
            min(chance[0], 1 - chance[0]), abs=0.02
        )
    np.testing.assert_allclose(table.filter(like="attention_").mean(), [0.25, 0.25, 0.5])


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("mine.py", "params.rate", "params.rat", "mine.py, line 15: there is no 'rat'"),
        ("mine.py", "params.rate", "1 if label == 0 else 0", "mine.py, line 15: .* Use where"),
        ("mine.py", "params.rate", "state.seen[label]", "mine.py, line 15: an index must be the same"),
        ("mine.py", "params.rate", "np.exp(params.rate)", "mine.py, line 15: 'exp' cannot take"),
        ("mine.py", "p[1] =", "p[2] =", "mine.py, line 12: index 2 is out of bounds"),
        ("mine.py", "1 - p[0]", "0.0", "must sum to 1"),
        ("mine.py", "(1, learners.n)", "learners.n", r"give it the shape \(1, n\)"),
        ("mine.py", "trial, label)", "trial)", r"mine.py, line 14: learn must take \(params, state"),
        ("helper.py", "exp(-x)", "x**2", r"helper.py, line 4: a kernel has no \*\*"),
        ("helper.py", "exp(-x)", "exp(-y)", "helper.py, line 4: the name 'y' is not defined"),
    ],
)
def test_a_mistake_gets_a_short_message_with_its_line(files, file, old, new, message):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(fitkit.InputError, match=message) as raised:
        model = find_variant("mine.py").model
        fitkit.predict(pickle.loads(packed(model, model)), "trials.csv")  # as a worker gets it
    assert len(str(raised.value)) < 250


@pytest.mark.long
def test_both_ways_of_writing_a_model_take_the_same_arguments_and_choose_the_same_looks(trials):
    def respond(params, state, trial, p, attention):
        for i in range(len(attention)):
            attention[i] = params.chance
        p[0] = where(seen(trial, 0, params.chance), 0.1 + 0.8 * trial.stimulus[0], 0.5)
        p[1] = 1 - p[0]

    def step(learners, state, trial):
        looks = learners.params["chance"] * np.ones_like(trial.stimulus)
        p = np.where(trial.seen(looks)[0], 0.1 + 0.8 * trial.stimulus[0], 0.5)
        return np.array([p, 1 - p]), looks

    first = "looker", lambda design, settings: [fitkit.Parameter("chance", 0, 1)], lambda learners: {}
    traits = {"chooses_looks": True, "attends": True, "contains": {}, "settings": {"kind": ("one", "two")}}
    fast = kernels.model(*first, respond, lambda params, state, trial, label: None, **traits)
    plain = fitkit.Model.from_step(*first, step, **traits)
    fitkit.testing.check_model(fast)
    assert fitkit.simulate(fast, trials).equals(fitkit.simulate(plain, trials))
    with pytest.raises(fitkit.InputError, match="chooses_looks=True"):
        fitkit.predict(kernels.model(*first, respond, lambda a, b, c, d: None, settings={"a": "b"}), trials)
    with pytest.raises(TypeError, match="Did you mean 'attends'"):
        fitkit.Model.from_step(*first, step, atends=False)
