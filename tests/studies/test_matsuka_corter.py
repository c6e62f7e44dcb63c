import runpy
from pathlib import Path

import pytest

from studies.matsuka_corter import claims, simulations

FAILING = {
    "1: gradient descent is gradual as such",
    "IV.C.1: a gradient learner attends to collinear dimensions alike",
}
BORDERLINE = "1: attention and accuracy change together in CSL"  # its r lies about our line of .3


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_claims_hold_or_fail_on_other_seeds_as_reported(seed):
    found = [
        *claims.sudden_shifts(simulations.sudden_shifts(seed), simulations.peoples_jumps()),
        *claims.individual_differences(simulations.individual_differences(seed)),
        *claims.six_types(simulations.six_types(seed)),
    ]
    assert len(found) == 19
    assert {claim.says for claim in found if not claim.holds} - {BORDERLINE} == FAILING


def test_the_command_gives_the_verdicts_of_its_readme(capsys, monkeypatch):
    def verdicts(text):
        return [row.split("|")[1::2] for row in text.splitlines() if row.endswith(("agrees |", "DIFFERS |"))]

    monkeypatch.setattr("sys.argv", ["study"])
    runpy.run_module("studies.matsuka_corter")
    printed = verdicts(capsys.readouterr().out)
    assert printed == verdicts(Path(claims.__file__).with_name("README.md").read_text("utf-8"))
    assert (len(printed), len(list(Path("runs/matsuka_corter").glob("*.pdf")))) == (20, 4)
