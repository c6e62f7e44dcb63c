"""A group's report and files hold no participant's id, whatever was said in reading the data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.data.failed_checks import CHECKS
from tests.data.readings import learners
from tests.examples import study, toy

pytestmark = pytest.mark.usefixtures("without_figures")


@pytest.fixture
def source():
    """Each person sets off another warning or check."""
    table = learners(people=8).assign(subject=lambda x: "Jane O'Doe (" + x["subject"] + ")")
    own = [rows for _, rows in table.assign(mail=table["subject"] + "@lab").groupby("subject")]
    own[0] = own[0].head(24)
    own[1] = own[1].assign(response=own[1]["response"].map({"A": "B", "B": "A"}))
    own[2] = own[2].assign(response="")
    own[3] = own[4].assign(subject=own[3]["subject"].iloc[0])
    own[5] = pd.concat([own[5][np.arange(48) % 5 > 0]]).assign(note="é")
    Path("data").mkdir()
    for rows in own:
        rows.to_csv(f"data/{rows['subject'].iloc[0]}.csv", index=False, encoding="cp1252")
    drop = "drop = { subject = [\"Jane O'Doe (p8)\", \"Jane O'Doe (p9)\"], mail = 'Jane@home' }"
    return study(f'[data]\nfiles = "data/*.csv"\naccept = {list(CHECKS)}\n{drop}')


@pytest.mark.parametrize(
    "verb",
    [
        lambda source, **given: fitkit.compare(source, toy(), cv=2, **given),
        lambda source, **given: fitkit.fit(toy(), source, **given),
        lambda source, **given: fitkit.benchmark(toy(), [source], **given),
        lambda source, **given: fitkit.recover(source, toy(), n=4, cohorts=1, **given),
    ],
    ids=["compare", "fit", "benchmark", "recover"],
)
def test_no_id_is_written(source, verb):
    warnings = fitkit.summarize(source).to_dict()["warnings"]
    assert sum("Jane" in x for x in warnings) >= 8
    verb(source, out="run", budget=8, learners=4)
    written = {str(x): x.read_bytes() for x in Path("run").rglob("*") if x.is_file()}
    assert [name for name, content in written.items() if b"Jane" in content or b"Doe" in content] == []
    assert any(b"gave no answer at all" in content for content in written.values())
