import numpy as np
import pandas as pd
import pytest

import fitkit
from tests.examples import ALCOVE, LINK


def learner(name, last_error, late_share):
    """Eight blocks of two trials: wrong once a block until a sudden insight, when viewing jumps too."""
    rows = []
    for block in range(1, 9):
        share = 0.5 if block <= last_error else late_share
        for value, category in enumerate("AB"):
            response = "B" if block <= last_error else category
            rows.append((name, block, value, block % 2, category, response, share, 1 - share))
    columns = ["subject", "block", "dim1", "dim2", "category", "response", "view_dim1", "view_dim2"]
    return pd.DataFrame(rows, columns=columns)


def test_backward_curves_shifts_and_reliability():
    people = pd.concat([learner(f"s{i}", 2 * i, 0.6 + 0.1 * i) for i in (1, 2, 3)] + [learner("never", 8, 1)])
    fit = fitkit.fit("alcove", people, set=ALCOVE | LINK, alike=True, learners=1)
    backward = fit.backward.set_index("offset")
    assert backward.loc[-1:2, "error"].tolist() == [0.5, 0.5, 0, 0]
    assert backward.loc[-1:2, "view_dim1"].tolist() == pytest.approx([0.5, 0.5, 0.8, 0.8])
    assert backward.loc[0, "n"] == 3
    assert fit.shifts["mean"][0] == pytest.approx(np.mean([0.2, 0.3, 0.4, 0]))
    assert fit.individuals.set_index("statistic").loc["mean_error", "reliability"] == pytest.approx(1)
