"""The tables of a benchmark for its page, the terminal and notebooks."""

from fitkit.analyses.benchmark.ranking import free_parameters, standings
from fitkit.analyses.benchmark.record import BenchmarkRecord
from fitkit.report.names import Names
from fitkit.report.tables import Table, table_of
from fitkit.report.wording import number

MARKS = {"shown": "+", "faint": "~", "absent": "x", "untested": "."}
GRID = "RMSD, and the effect: + shown, ~ too faint to count, x absent or . not tested"


def totals(record: BenchmarkRecord, names: Names) -> Table:
    models = standings(record).to_dict("records")
    rows = (
        {
            "Model": names[x["model"]].title,
            "Free parameters": free_parameters(x) if x["fitted"] else "",
            "Experiments": x["fitted"],
            "Effects shown": f"{x['effects']} of {x['tested']}",
            "Too faint": x["faint"],
            "RMSD": number(x["rmsd"]),
            "Times the lowest": number(x["excess"], 2) if len(models) > 1 else None,
        }
        for x in models
    )
    return table_of("benchmark_models", "Each model over its experiments", rows, spare=["Too faint"])


def grid(record: BenchmarkRecord) -> Table:
    """The page has the models down its side, and a link in every cell. Text is narrower this way round."""
    rows = {name: {"Experiment": name} for name in record.experiments}
    for model in standings(record)["model"]:
        for x in record.row(model):
            rows[x.dataset][model] = x.rmsd_text.replace("–", "-") + MARKS.get(x.verdict, "")
    return table_of("benchmark", GRID, rows.values())
