"""A paper's figures by stimulus, and its effect: reading them, and measuring learners in the same way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.analyses.group.observations import Observations
from fitkit.contract.learners import blank_outputs
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.subsets import subset
from fitkit.fitting.model_list import chosen_agent
from fitkit.measures.sampling.deviations import deviations_of
from fitkit.options import Options
from fitkit.simulation.trials import Simulator

DESIGN = """phase,blocks,item,copy,dim1,category,repeats
train,3,low,1,0,A,3
train,3,high,1,1,B,1
train,3,other,1,2,C,1
test,2,probe,1,3,,1
test,2,probe,2,4,,1
test,2,low,1,0,,1
"""
POOLED = '[pooled]\nby = "copy"\nresponses.1 = { A = "same", B = "rest", C = "rest" }\n'
POOLED += 'responses.2 = { B = "same", A = "rest", C = "rest" }\n'
CHOICES = "item,response,observed\nprobe,A,.5\nprobe,B,.3\nlow,A,.9\n"


def known_choices(learners, state, trials):
    """P(A) is (value + 1) / 10, P(B) is the trial's number / 100, and C has the rest."""
    p, attention = blank_outputs(learners, trials)
    p[:, 0], p[:, 1] = (trials.stimulus[:, 0] + 1) / 10, np.arange(1, len(p) + 1)[:, None] / 100
    p[:, 2], attention[:] = 1 - p[:, 0] - p[:, 1], 1
    return p, attention


KNOWN = fitkit.Model(
    "known", parameters=lambda design, settings: (), start=lambda learners: {}, advance=known_choices
)


def paper(figures, settings="", design=DESIGN):
    tables = {f"figures{i}.csv": x for i, x in enumerate([figures] if isinstance(figures, str) else figures)}
    for name, text in {"design.csv": design, **tables}.items():
        Path(name).write_text(text, "utf-8")
    Path("study.toml").write_text(
        f'stimuli.rescale = false\n[data]\nfiles = {[*tables]}\n[design]\nfile = "design.csv"\n{settings}',
        "utf-8",
    )
    return "study.toml"


def residuals(source):
    return fitkit.Objective(KNOWN, source, learners=400).residuals({})


@pytest.mark.parametrize(
    ("figures", "settings", "expected"),
    [
        ("item,response,observed\nprobe,A,0\nLOW,a,0\n", "", [0.45, 0.1]),
        ("item,response,observed\nprobe,B,0\n", "", [0.185]),
        ("item,response,observed\nprobe,same,0\n", POOLED, [(0.4 + 0.185) / 2]),
        ("item,response,observed\nlow,rest,0\n", POOLED, [0.9]),
        ("item,p_A,B\nprobe,0,0\nlow,0,\n", "", [0.45, 0.185, 0.1]),
        ("phase,item,response,observed\ntrain,low,B,0\n", "", [0.08]),
        ("block,item,response,observed\n2-3,low,B,0\n", "", [0.105]),
        ("trial,response,observed\n4,B,0\n11 to 15,B,0\n", "", [0.04, 0.13]),
        ("block,trial,response,observed\n1,2,B,0\n3,2,B,0\n", "", [0.02, 0.12]),
        ("block,trial,response,observed\n1,2,B,0\n3,12,B,0\n", "", [0.02, 0.12]),
        ("item,error\nlow,0\nhigh,0\n", "", [0.9, 0.92]),
        ("block,error\n1-3,0\n", "", [(3 * 0.9 + 0.92 + 0.38) / 5]),
        ("item,accuracy\nlow,.75\n", "", [0.9 - 0.25]),
        ("item,errors\nlow,4.5\n", "", [0.9 - 0.5]),
        ("trial,error\n1,0\n", "", [(3 * 0.9 + 0.99 + 0.31) / 5]),
        ("cue,share,response\nlow,0,A\n", '[columns]\nitem = "cue"\nobserved = "share"', [0.1]),
        (["block,error\n1,0\n", "item,A\nlow,0\n"], "", [(3 * 0.9 + 0.97 + 0.33) / 5, 0.1]),
    ],
)
def test_learners_are_measured_on_the_trials_that_a_figure_covers(figures, settings, expected):
    shuffled = 0.02 if figures[:11] == "trial,error" else 0.003
    assert residuals(paper(figures, settings)) == pytest.approx(expected, abs=shuffled)


@pytest.mark.parametrize("blocks", [(1, 2), (4, 5)])
def test_a_curve_may_count_its_blocks_afresh_in_each_phase(blocks):
    design = "phase,blocks,dim1,category\nfirst,3,0,A\nfirst,3,1,B\nshift,2,0,B\nshift,2,1,A\n"
    source = paper("phase,block,error\nshift,{},.8\nshift,{},.4\n".format(*blocks), design=design)
    assert fitkit.summarize(source).curves.dropna(subset="error")["block"].tolist() == [4, 5]


def test_init_drafts_a_study_from_a_design_and_its_figures(cli):
    typed = Path(paper(CHOICES))
    typed.write_text(typed.read_text("utf-8").replace("stimuli.rescale = false\n", ""), "utf-8")
    expected = residuals(typed)
    ran = cli("init design.csv figures0.csv --out drafted.toml")
    assert "This draft gives 3 figures by item." in ran.out
    assert (residuals("drafted.toml") == expected).all()


def test_items_without_names_go_by_their_values():
    Path("t.csv").write_text("stimulus,A\n1112,.8\n2222,.1\n")
    Path("study.toml").write_text('[data]\nfiles = "t.csv"\n[design]\nname = "five-four"')
    assert fitkit.summarize("study.toml").by_item["choices"]["item"].tolist() == ["1112", "2222"]


def test_errors_by_item_count_what_a_criterion_spared_as_correct():
    data = fitkit.load("medin1978")
    trials = fitkit.simulate("alcove", data, 400).query("feedback == 1")
    assert trials.groupby("subject").size().mean() < 100
    counted = (trials["response"] != trials["category"]).sum() / 400 / (9 * 16)
    measured = fitkit.Objective("alcove", data, targets="item_errors", learners=400).residuals({})
    people = fitkit.summarize(data).by_item["item_errors"]["value"]
    assert people[0] == 4.9 / 16
    assert (measured + people).mean() == pytest.approx(counted, rel=0.07)


def test_a_rare_item_is_measured_however_few_learners_are_asked_for():
    assert np.isfinite(fitkit.Objective("alcove", "gluck1988", learners=1)({}))


@pytest.mark.parametrize(
    ("figures", "settings", "message"),
    [
        (
            "item,response,observed\nprobes,A,.5\n",
            "",
            "row 2: There is no item 'probes'. Did you mean 'probe'",
        ),
        ("item,response,observed\nprobe,D,.5\n", "", "no response 'D'"),
        ("item,observed\nprobe,.5\n", "", "in a column response"),
        ("item,response,observd\nprobe,A,.5\n", "", "no column of figures"),
        ("item,A\nprobe,50\n", "", "A is '50', but must be a proportion"),
        ("item,A,B\nprobe,.7,.6\n", "", "sum to 1.3"),
        ("item,A\nprobe,.5\nProbe,.4\n", "", "rows 2, 3: the same figure twice"),
        ("item,A\nhigh,.5\n", "", "item is 'high', which the design does not show then"),
        ("phase,item,A\ntransfer,low,.5\n", "", "the design's phases are train, test"),
        ("block,item,A\n2-4,low,.5\n", "", "the design has 3 blocks there"),
        ("block,item,A\n02-Mar,low,.5\n", "", "a range such as 5-8"),
        ("phase,item,error\ntest,probe,.5\n", "", "no category, so no answer is an error"),
        ("item,errors\nhigh,4\n", "", "more than the times that the item is shown"),
        ("trial,item,error\n1,low,.5\n", "", "the design shuffles it"),
        ("block,error\n4,.5\n", "", "fewer blocks with feedback"),
        (CHOICES, '[pooled]\nresponses = { D = "x" }', "no category 'D'"),
        (CHOICES, '[pooled]\nby = "copy"\nresponses.1 = { C = "x" }', "copy is '2', but"),
    ],
)
def test_an_inconsistent_table_is_refused(figures, settings, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.load(paper(figures, settings))


@pytest.mark.parametrize(
    ("figures", "settings", "message"),
    [
        (
            "item,A,obsevations,alcove\nlow,.5,20,.4\n",
            "",
            "obsevations is not read. Did you mean observations",
        ),
        ("item,same\nprobe,.5\nlow,.5\n", POOLED, "row 3: the design has this item for only some values"),
        ("item,A,B,C\nlow,.5,.2,.1\n", "", "sum to 0.8, but a model's always sum to 1"),
    ],
)
def test_a_suspect_table_is_refused_until_it_is_accepted(figures, settings, message):
    with pytest.raises(FailedCheck, match=message) as refusal:
        fitkit.load(paper(figures, settings))
    assert fitkit.load("study.toml", accept=[refusal.value.check]).by_item


def sampling(source):
    observed = Observations.of(fitkit.load(source), Options())
    return deviations_of(observed.experiment, observed.people)


def test_sampling_error_is_multinomial_for_one_answer_each_and_unknown_without_n():
    table = "item,A,B,n,observations\nprobe,.4,.3,{0},50\nlow,.5,,{0},200\n"
    covariance = np.cov(sampling(paper(table.format(50))).values.T)
    assert np.diag(covariance) * 50 == pytest.approx([0.24, 0.21, 0.25 * (0.2 + 0.8 / 4)], rel=0.12)
    assert covariance[0, 1] < 0
    assert "add a column n" in sampling(paper(table.format("")))
    stated = sampling(paper("item,A,n,sd\nlow,.5,25,.1\n")).values
    assert stated.std() == pytest.approx(0.02, rel=0.1)


def test_approximate_sampling_error_is_near_that_of_real_people(participants):
    """People's errors on each item of Shepard's type 6, in blocks 3 to 6."""
    trials = pd.read_csv(participants / "nosofsky1994-trials.csv").query(
        "condition == 'type6' and 3 <= block <= 6"
    )
    item = trials[["dim1", "dim2", "dim3"]].astype(str).sum(axis=1).rename("item")
    each = (trials["response"] != trials["category"]).groupby([trials["subject"], item]).mean().unstack()
    design = trials[["dim1", "dim2", "dim3", "category"]].drop_duplicates().assign(blocks=6, repeats=2)
    figures = each.mean().rename("error").reset_index().assign(block="3-6", n=len(each))
    values = sampling(paper(figures.to_csv(index=False), design=design.to_csv(index=False))).values
    assert 1 / 1.5 < values.var(axis=0).sum() / (each.var().sum() / len(each)) < 1.5


def test_recovery_simulates_the_figures_that_the_paper_has():
    observed = Observations.of(fitkit.load(paper(CHOICES)), Options())
    agent, _ = chosen_agent(KNOWN, observed.experiment, Options(), viewing=False)
    figures = fitkit.summarize(Simulator(observed.experiment, Options(), None).run(agent, 500, "x")).by_item[
        "choices"
    ]
    assert figures["value"].to_numpy() == pytest.approx([0.45, 0.185, 0.1], abs=0.03)
    assert figures["value"].to_numpy() * 2000 % 1 == pytest.approx(0, abs=1e-6)  # they are counts of answers
    assert set(figures["n"]) == {500}


def test_a_condition_that_is_held_out_keeps_its_own_figures():
    data = fitkit.load("shin1992")
    whole, own = (
        fitkit.Objective("alcove", x, learners=4).residuals({}) for x in (data, subset(data, np.array([0])))
    )
    assert data.conditions[0] == "size3"
    assert own == pytest.approx(whole[:16])


def effect(claims, **means):
    lines = "".join(f"means.{name} = {{ {mean} }}\n" for name, mean in means.items())
    return f'[effect]\nname = "x"\nclaims = "{claims}"\n{lines}'


A, B = 'item = ["probe", "low"], response = "A"', 'response = "B"'


def test_one_function_gives_the_effect_in_people_and_in_learners():
    source = paper(CHOICES, effect("b < (a - b) * 2 > 0.9 − b", a=A, b=B))
    people = Observations.of(fitkit.load(source), Options()).people
    assert [x.claim for x in people.contrasts] == ["(a - b) * 2 > b", "(a - b) * 2 > 0.9 - b"]
    assert [x.size for x in people.contrasts] == pytest.approx([0.5, 0.2])
    learners = {"choices": residuals(source) + people.parts["choices"]}
    sizes = [x.size for x in people.effect.contrasts(learners)]
    assert sizes == pytest.approx([0.18 - 0.185, 0.18 - 0.715], abs=0.01)


def test_an_effect_that_the_people_lack_is_flagged():
    (warning,) = fitkit.summarize(paper(CHOICES, effect("b > a", a=A, b=B))).to_dict()["warnings"][-1:]
    assert "b > a fails, with 0.3 against 0.7" in warning


@pytest.mark.parametrize(
    ("claims", "mean", "message"),
    [
        ("a >= 1", A, "must compare means or numbers"),
        ("a >", A, "must compare means or numbers"),
        ("abs(a) > 1", A, "'abs.a.' is not understood"),
        ("aa > 1", A, "no mean 'aa'"),
        ("a > 1", 'itme = "low"', "a: There is no key 'itme'. Did you mean 'item'"),
        ("a > 1", 'item = ["low", "prob"]', "no figure with the item 'prob'"),
        ("a > 1", 'item = "probe"', "differ in their response"),
        ("a > 1", 'condition = "all"', "differ in their part"),
        ("a > 1", 'block = "1-3"', "no figure with the block '3'"),
    ],
)
def test_a_mistake_in_an_effect_is_named(claims, mean, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.summarize(paper([CHOICES, "block,error\n1,.5\n2,.3\n"], effect(claims, a=mean)))


@pytest.mark.parametrize("source", ["kruschke1996-inverse", "kruschke1993", "medin1982"])
def test_a_guesser_is_called_no_better_than_chance(source):
    idle = fitkit.fit("alcove", source, set={"c": 2, "phi": 0, "lambda_a": 0, "lambda_w": 0}, learners=1)
    assert f"their SSE is {idle.sse:.3g}, and guessing gives {idle.sse:.3g}" in idle.warnings[0]
