"""No result depends on the units of numeric dimensions, and tables keep the user's own."""

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.data.catalogue import DESIGNS, FIGURES
from fitkit.data.failed_checks import FailedCheck
from tests.data.readings import learners
from tests.examples import ALCOVE, DIMENSIONS, study

BINARY = learners(people=3, blocks=4)
# dim1 has the values 2, 3, 5 and 6, and dim2 has 10, 20, 30 and 40.
TRIALS = BINARY.assign(
    dim1=2 + 3 * BINARY["dim1"] + BINARY["dim3"], dim2=10 + 20 * BINARY["dim2"] + 10 * BINARY["dim3"]
)
BY_HAND = TRIALS.assign(dim1=(TRIALS["dim1"] - 2) / 4, dim2=(TRIALS["dim2"] - 10) / 30)
DESIGN = TRIALS[[*DIMENSIONS, "category"]].drop_duplicates()
KEPT = "[stimuli]\nrescale = false"


def sse(source):
    return fitkit.fit("alcove", source, set=ALCOVE, learners=1, targets=["error"]).sse


def in_other_units(table, first, second, shift):
    return table.assign(dim1=table["dim1"] * first + shift, dim2=table["dim2"] * second - shift)


@pytest.mark.parametrize("units", [(300, 300, 0), (1, 1, 1000), (0.001, 7e4, 0.3)])
def test_a_fit_is_the_same_in_any_units(units):
    assert sse(in_other_units(TRIALS, *units)) == sse(TRIALS) == pytest.approx(sse(study(KEPT, BY_HAND)))


def test_every_route_gives_the_same_scale():
    design = in_other_units(DESIGN, 300, 0.01, 5)
    counts = pd.DataFrame({"subject": 1, "block": [1, 2], "n_trials": 8, "n_correct": [4, 7]})
    curves = pd.DataFrame({"block": [1, 2], "error": [0.4, 0.2]})
    loaded = [
        fitkit.design(design, 2),
        fitkit.load(study("", in_other_units(TRIALS, 300, 0.01, 5))),
        fitkit.load(study('[design]\nfile = "design.csv"\nblocks = 2', design=design)),
        *(fitkit.load(study('[design]\nfile = "design.csv"', x)) for x in (counts, curves)),
    ]
    for data in loaded:
        np.testing.assert_allclose(data.stimuli, BY_HAND[DIMENSIONS].drop_duplicates())
        np.testing.assert_allclose(data.typed_stimuli, design[DIMENSIONS])
    one, other = (fitkit.predict("alcove", x, set=ALCOVE) for x in (TRIALS, BY_HAND))
    np.testing.assert_allclose(one["p_A"], other["p_A"])
    assert one["dim2"].tolist() == TRIALS["dim2"].tolist()


def test_test_stimuli_follow_the_scale_of_training_and_keep_their_names():
    probe = pd.DataFrame({"subject": ["p1"], "dim1": 10, "dim2": 25, "dim3": 0, "response": "A"})
    table = pd.concat([TRIALS.drop(columns="trial"), probe])
    assert fitkit.load(table).stimuli[8].tolist() == [2, 0.5, 0]
    assert fitkit.summarize(table).transfer["stimulus"].tolist() == ["10/25/0"]


def test_the_scale_is_stated_and_enters_the_digest():
    data = fitkit.load(TRIALS)
    assert "2 to 6 on dim1 and 10 to 40 on dim2 became 0 to 1" in data.scale_note
    assert fitkit.summarize(data).to_dict()["dimension_kinds"]["dim2"]["range"] == [10, 40]
    others = in_other_units(TRIALS, 300, 300, 0), fitkit.load(study(KEPT, TRIALS))
    assert len({data.digest, *(fitkit.load(x).digest for x in others)}) == 3
    assert fitkit.load(BINARY).scale_note == fitkit.load(BY_HAND).scale_note == ""


def test_coordinates_can_be_kept_or_given_a_range():
    for data in (fitkit.load(study(KEPT, TRIALS)), fitkit.design(DESIGN, 2, rescale=False)):
        assert (data.stimuli.tolist(), data.scale_note) == (DESIGN[DIMENSIONS].to_numpy().tolist(), "")
    data = fitkit.load(study("[stimuli]\nranges = { dim1 = [0, 40], dim2 = [0, 40] }", TRIALS))
    np.testing.assert_allclose(data.stimuli, DESIGN[DIMENSIONS] / [40, 40, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ranges = { dim1 = [3, 3] }", "a lower value and then a higher one"),
        ("ranges = { dim1 = [0, inf] }", "finite"),
        ("ranges = { dim11 = [0, 1] }", "Did you mean 'dim1'"),
        ("ranges = { dim1 = [0, 1] }\nrescale = false", "either"),
    ],
)
def test_a_range_that_cannot_be_used_is_refused(text, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.load(study(f"[stimuli]\n{text}", TRIALS))


@pytest.mark.parametrize("text", ["", KEPT, "[stimuli]\nranges = { dim1 = [0, 40] }"])
def test_a_simulated_table_has_the_users_units_and_reads_back_on_the_same_scale(text):
    data = fitkit.load(study(text, TRIALS))
    table = fitkit.simulate("alcove", data, 1, set=ALCOVE, out="simulated.csv")
    assert set(table["dim2"]) == {10, 20, 30, 40}
    for source in (table, "simulated.toml"):
        assert sorted(fitkit.load(source).stimuli.tolist()) == sorted(data.stimuli.tolist())


def test_a_value_far_from_all_others_does_not_set_the_scale_unasked():
    table = TRIALS.assign(dim1=TRIALS["dim1"].mask(TRIALS.index == 3, -999))
    with pytest.raises(FailedCheck, match=r"dim1 is -999 .* runs from 2 to 6"):
        fitkit.load(table)
    assert fitkit.load(study('[stimuli]\nranges = { "dim1" = [2, 6] }', table)).scales["dim1"] == (2, 6)


def test_a_measurement_with_two_values_is_on_the_same_scale():
    table = TRIALS.assign(dim3=0.4 + TRIALS["dim3"] / 10)
    assert sse(table) == pytest.approx(sse(study('[stimuli]\nnumeric = "dim3"', table)))
    with pytest.raises(FailedCheck, match="dim3 has only two values, so it is read as nominal"):
        fitkit.load(study(KEPT, table))
    for kind, values in (("numeric", {0.4, 0.5}), ("nominal", {0, 1})):
        data = fitkit.load(study(f'{KEPT}\n{kind} = "dim3"', table))
        assert (set(data.stimuli[:, 2]), data.notes) == (values, ())


@pytest.mark.parametrize("name", [*FIGURES, *DESIGNS])
def test_bundled_sets_keep_their_published_coordinates(name):
    assert fitkit.load(name).scales == {}
