"""The report of a search for designs, with each design's own files."""

from pathlib import Path

import pandas as pd
import tomlkit

from fitkit.analyses.designs import shown, words
from fitkit.analyses.designs.figures import FIGURES
from fitkit.analyses.designs.record import MOST, POWER, SUGGESTED, SuggestionRecord
from fitkit.report.names import names_of
from fitkit.report.output import Contents, Report
from fitkit.saving import csv_bytes

STUDIES = [Path(shown.study_file(i + 1)) for i in range(SUGGESTED)]


def _contents(record: SuggestionRecord) -> Contents:
    names, files, each = names_of(record.about), dict[str, bytes](), []
    for number, (design, path) in enumerate(zip(record.designs, STUDIES, strict=False), 1):
        table = path.with_suffix(".csv")
        study = record.study | {"design": {"file": table.name} | record.study["design"]}
        files[path.as_posix()] = tomlkit.dumps({"title": f"Suggested design {number}"} | study).encode()
        files[table.as_posix()] = csv_bytes(pd.DataFrame(design.design))
        parting = [words.of_parting(x, names) for x in design.contested[:1]]
        each.append((design, shown.recipe(record, number), path.as_posix(), parting))
    facts = {"each": each, "needed": shown.people(record, names), "most": MOST, "power": POWER}
    tables = {"designs": shown.directions(record)}
    return Contents(words.opening(record, names), names, facts, tables, files=files)


REPORT = Report(
    Path(__file__).with_name("templates") / "designs.html",
    _contents,
    FIGURES,
    "designs_",
    ["designs", *(f"design_{i + 1}" for i in range(SUGGESTED))],
    other_files=[x.with_suffix(kind).as_posix() for x in STUDIES for kind in (".toml", ".csv")],
)
