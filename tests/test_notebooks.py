from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"

# What each notebook's text says of its results.
CLAIMS = {
    "1-first-comparison": """
easier = means.loc["type2"] < means.loc["type4"]
assert easier.to_dict() == {"alcove": True, frozen: False, "sustain": True}""",
    "2-own-data": """
assert table["lambda_w"].corr(table["true_rate"], method="spearman") > 0.6
assert summary.to_dict()["simulated"] and result.fits[0].model == "alcove[vary=lambda_w]" """,
    "3-individual-differences": """
assert recovery.table.query("n == 24")["first"].mean() > 0.6""",
    "5-two-groups": """
assert (result.effects["p"] < 0.05).tolist() == [True, False]
assert "would explain that, and so would a difference in phi" in every.finding""",
    "4-own-model": """
assert result["prototype"].curves.query("condition in ('type2', 'type6')")["error_model"].min() > 0.45
assert result.fits[0].model == "alcove" """,
}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_what_it_says(path):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[path.stem]))
    NotebookClient(notebook).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in data for data in shown)
