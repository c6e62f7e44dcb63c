"""How people differ at test, on made-up people whose answers follow simple rules."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.analyses.group.ranking import below_a_square

CUBE = list(product((0, 1), repeat=3))
RULES = {
    "first": lambda x, again: x[0],
    "second": lambda x, again: x[1],
    "key": lambda x, again: 0,
    "fickle": lambda x, again: x[again],
}


def people(rules=RULES, repeats=2, test=CUBE):
    rows = []
    for name, rule in rules.items():
        taught = [x for x in CUBE if x[0] == x[1]]
        rows += [
            (name, b + 1, *x, "AB"[x[0]], "AB"[x[0] ^ (b == 0 and x[2])], 1) for b in range(3) for x in taught
        ]
        rows += [(name, None, *x, "", "AB"[rule(x, again)], 0) for again in range(repeats) for x in test]
    columns = ["subject", "block", "dim1", "dim2", "dim3", "category", "response", "feedback"]
    return pd.DataFrame(rows, columns=columns).astype({"block": "Int64"})


def loaded(table):
    return fitkit.load(table, accept=["copied-session"])


def statistics_of(rule, **how):
    table = fitkit.summarize(loaded(people({"one": rule}, **how))).individuals
    return table.set_index("statistic")["p50"].filter(like="test_").tolist()


@pytest.mark.parametrize(
    ("name", "consistency_focus_and_following"),
    [
        ("first", [1, 1, 1, 0, 0]),
        ("second", [1, 1, 0, 1, 0]),
        ("key", [1, 0, 0, 0, 0]),
        ("fickle", [0.5, 0, 0.5, 0.5, 0]),
    ],
)
def test_each_rule_has_its_statistics(name, consistency_focus_and_following):
    assert statistics_of(RULES[name]) == pytest.approx(consistency_focus_and_following)


def test_patterns_are_the_usual_answers_to_untaught_stimuli_and_a_tie_is_divided():
    shares = fitkit.summarize(loaded(people())).patterns.set_index("pattern")["share"]
    assert len(shares) == 16 and shares.sum() == pytest.approx(1)
    assert shares[["AABB", "BBAA", "AAAA", "ABAB"]].tolist() == pytest.approx([17 / 64] * 3 + [1 / 64])


def test_without_repeats_following_is_a_correlation_and_a_pattern_is_a_dimension():
    rng = np.random.default_rng(0)
    tests = {name: rng.random((30, 3)).round(3) for name in "abcd"}
    rules = {name: lambda x, again, d=int(name == "d"): int(x[d] > 0.5) for name in tests}
    table = pd.concat([people({name: rules[name]}, 1, x) for name, x in tests.items()])
    summary = fitkit.summarize(loaded(table))
    assert summary.to_dict()["conditions"]["all"]["patterns"] == {"dim1": 0.75, "dim2": 0.25}
    own = [abs(np.corrcoef(x[:, 2], [rules[name](y, 0) for y in x])[0, 1]) for name, x in tests.items()]
    assert summary.individuals.set_index("statistic").loc["test_follows_dim3", "mean"] == pytest.approx(
        np.mean(own)
    )

    x = tests["a"]
    nearest = (np.square(x[:, None] - x).sum(axis=2) + 9 * np.eye(30)).argmin(axis=1)
    assert statistics_of(rules["a"], repeats=1, test=x)[0] == np.mean(
        (x[nearest, 0] > 0.5) == (x[:, 0] > 0.5)
    )
    fit = fitkit.fit("alcove", loaded(table), budget=5, learners=4, jobs=1)
    assert list(fit.to_dict()["weights"]) == ["error", "individuals", "patterns"]


def test_three_categories_follow_a_dimension_with_three_values():
    rows = [
        ("s", 1 + b, v, w, "ABC"[v], "ABC"[v if b else w], 1)
        for b in range(3)
        for v in range(3)
        for w in range(2)
    ]
    rows += [("s", None, v, w, "", "ABC"[v], 0) for v in range(3) for w in range(3)]
    table = pd.DataFrame(
        rows, columns=["subject", "block", "dim1", "dim2", "category", "response", "feedback"]
    )
    table = table.assign(dim1=table["dim1"].map(dict(enumerate("xyz"))))
    summary = fitkit.summarize(table)
    assert summary.individuals.set_index("statistic").loc["test_follows_dim1", "p50"] == pytest.approx(1)
    assert summary.to_dict()["conditions"]["all"]["patterns"] == {"ABC": 1}


def test_coupling_asks_whether_people_follow_at_test_what_they_looked_at():
    rules = {f"{name}{i}": RULES[name] for name in ("first", "second") for i in range(3)}
    table = people(rules)
    on_first = np.where(table["subject"].str.startswith("first"), 0.7, 0.1)

    def coupling(share):
        viewed = table.assign(view_dim1=share, view_dim2=0.8 - share, view_dim3=0.2)
        return fitkit.summarize(loaded(viewed)).coupling["coupling"][0]

    assert [coupling(on_first), coupling(0.8 - on_first)] == pytest.approx([0.5, -0.5])


def test_a_liking_for_one_key_weighs_on_every_answer():
    def answers(**habits):
        table = fitkit.simulate("alcove", "conflict", 200, set={"phi": 0, **habits})
        return (table["response"] == "B").groupby(table["subject"]).mean()

    assert answers(**{"key_bias.B": 3}).mean() == pytest.approx(0.75, abs=0.01)
    liking = answers(key_habit=0.5)
    assert np.log(liking / (1 - liking)).std() == pytest.approx(np.hypot(0.5 * 2**0.5, 0.21), abs=0.1)


def test_the_lower_end_between_nested_models_is_a_square():
    assert 4 - below_a_square(4, 2) == pytest.approx((2 - 0.5) ** 2)
    assert [gap - below_a_square(gap, 2) > 0 for gap in (0, 0.99, 1.01)] == [False, False, True]


@pytest.mark.slow
@pytest.mark.draws
def test_people_who_each_follow_one_dimension_need_a_mechanism():
    table = fitkit.simulate("alcove-ria", "conflict", 30, set={"evenness": 0.5})
    fixed = {"c": 4, "phi": 2, "lambda_a": 0.1, "key_bias.B": 1}
    result = fitkit.compare(table, "alcove,alcove-ria", set=fixed, budget=200, learners=30, jobs=1)
    assert result.table["verdict"].tolist() == ["best", "worse"] and result.to_dict()["mechanism_needed"]
    assert "key_habit" in result["alcove"].params and result.to_dict()["tables"]["patterns"]
    assert set(result.plot("patterns").numbers["at"]) >= {"AABB", "BBAA"}
