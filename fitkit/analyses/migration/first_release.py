"""Reads the folders of the first release, which kept no history, into the fields that `upgrade` takes.

Its fits have files of their own. The rest of each kind's latest run is in that run's tables, and a few facts,
such as the command, are only in its page. A run whose page has gone opens without those.
"""

import logging
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from bs4 import BeautifulSoup

from fitkit.errors import InputError
from fitkit.runs.cache import read_fields
from fitkit.saving import unguarded

Fields = dict[str, Any]

TEXT = "model", "true_model", "parameter", "held_out", "subject", "condition", "at_bound", "flags"
REFITS = "held_out", "held_out_fits", "parameter_intervals", "profiles"
# How the warnings about single people's fits begin. The page lists those about the data along with them.
OF_FITTING = (
    r"(No responses|Few trials|No errors): |\S+: (failed|degenerate)|Fits failed|The budget|A criterion"
)
PART_TITLES = {
    "error": "error curves",
    "viewing": "viewing",
    "individuals": "individual",
    "transfer": "test choices",
}


def _table(path: Path) -> pd.DataFrame:
    """Empty if there is no such file."""
    if not path.exists():
        return pd.DataFrame()
    if not path.read_bytes().endswith(b"\n"):
        raise ValueError(f"{path.name} is cut short")
    table, typed = pd.read_csv(path), pd.read_csv(path, dtype=str, na_filter=False)
    # Python's own reading of a number is exact to the last digit, which finds the fit that has an SSE.
    exact = {
        x: typed[x].map(lambda cell: float(cell or "nan"))
        for x in table.select_dtypes(float)
        if x not in TEXT
    }
    text = {x: typed[x].map(unguarded) for x in TEXT if x in table}
    return table.assign(**{str(x): cells for x, cells in (exact | text).items()}).rename(columns=unguarded)


class _Page:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            logging.getLogger("fitkit").warning(
                f"{path} is missing, and with it the run's command and some notes."
            )
        self.html = BeautifulSoup(path.read_bytes() if path.exists() else "", "html.parser")
        self.text = " ".join(self.html.get_text(" ").split())
        self.command = next((x.text for x in self.html.select("pre")), None)
        self.warnings = [x.text for x in self.html.select("h2#warnings ~ ul:not(.note) li")]
        self.version = self.find(r"fitkit (\d+(?:\.\d+)+)") or "0.1.0"

    def find(self, pattern: str) -> str:
        return match[1] if (match := re.search(pattern, self.text)) else ""


def fit_files(folder: Path) -> list[Path]:
    """Those at the top of a folder, the newest first."""
    files = [x for x in folder.iterdir() if re.fullmatch(r".+-[0-9a-f]{12}\.json", x.name)]
    return sorted(files, key=lambda path: (path.stat().st_mtime, path.name), reverse=True)


def saved_fits(folder: Path) -> list[Fields]:
    return [read_fields(path) for path in fit_files(folder)]


def _fit_of(row: Mapping[Any, Any], folder: Path, page: _Page) -> Fields:
    """The saved fit that a row of the ranking is about."""
    alike, error = (
        [],
        InputError(f"{folder} lacks the saved fit of {row['model']} that its comparison.csv ranks."),
    )
    for path in fit_files(folder):
        try:
            fit = read_fields(path)
        except InputError as damage:
            error = damage
            continue
        if (fit["model"], fit["sse"]) == (row["model"], row["sse"]):
            alike.append(fit)
    if not alike:
        raise error
    return max(alike, key=lambda fit: fit["hash"][:12] in page.text)


def _comparison(folder: Path) -> Fields:
    page, rows = _Page(folder / "report.html"), _table(folder / "comparison.csv").to_dict("records")
    fits, floor = [_fit_of(row, folder, page) for row in rows], _table(folder / "tables" / "noise_floor.csv")
    sampling: Fields | str = page.find(r"no noise floor, because (.*?)\. ") or "it was not saved"
    if len(floor):
        sampling = {
            "source": "people" if fits[0]["people"]["sample"] else "model",
            "samples": int(page.find(r"standard error over ([\d,]+)").replace(",", "") or 1000),
            "floor": dict(zip(floor["part"], floor["sse"], strict=True)),
        }
    failure = r"(?:(?:Every evaluation|Scoring the best points) of )?(\S+) (?:failed: |keeps killing)"
    failed = filter(None, (re.match(failure, x) for x in page.warnings))
    left_out = filter(None, (re.match(r"(\S+) was left out: (.*)", x, re.DOTALL) for x in page.warnings))
    refits = {name: _table(folder / "tables" / f"{name}.csv") for name in REFITS}
    return {
        "fits": fits,
        "gaps": rows,
        "sampling": sampling,
        "failed": {x[1]: x.string for x in failed},
        "left_out": {x[1]: x[2] for x in left_out},
        "refits": {name: table for name, table in refits.items() if len(table)},
        "command": page.command,
    }


def _subjects(folder: Path) -> Fields:
    page, table = _Page(folder / "subjects.html"), _table(folder / "subjects.csv")
    notes = dict(x.text.split(": ", 1) for x in page.html.select("ul.note li"))
    title = page.find(r"^Each person: (.*?) \1: fits to each")
    return {
        "data": {
            "name": title or folder.name,
            "title": title or "",
            "credit": notes.get("Data", ""),
            "simulated": bool(page.html.select("p.simulated")),
            "warnings": [x for x in page.warnings if not re.match(OF_FITTING, x)],
        },
        "table": table.assign(at_bound=table["at_bound"].where(table["loglik"].notna())),
        "trials": _table(folder / "subjects_trials.csv").astype({"block": "Int64"}),
        "population": _table(folder / "tables" / "subjects_population.csv"),
        "warnings": [x for x in page.warnings if re.match(OF_FITTING, x)],
        "citations": {model: notes.get(model, "") for model in table["model"].unique()},
        "seed": page.find(r"\(seed (\d+)\)") or None,
        "holdout_blocks": page.find(r"The last (\d+) of each") or None,
        "version": page.version,
        "command": page.command,
    }


def _recovery(folder: Path) -> Fields:
    page = _Page(folder / "recovery.html")
    names = "fits", "values", "parameters", "confusion"
    tables = {x: _table(folder / "tables" / f"recovery_{x}.csv") for x in names}
    facts = {x.text: y.text for x, y in zip(page.html.select("dt"), page.html.select("dd"), strict=True)}
    models, true_values = tables["confusion"].columns[2:].tolist(), facts.get("True values")
    return {
        "source": page.find(r"Could the design of (.*?) tell these") or folder.name,
        "models": models,
        "fits": tables["fits"].dropna(subset="verdict"),
        "values": tables["values"],
        "parameters": tables["parameters"],
        "at": true_values and ("sampled" if true_values.startswith("Drawn") else "fitted"),
        "stated": {x: dict(re.findall(r"(\S+) = ([^,]+)", facts.get(x, ""))) for x in models},
        "parts": [part for part, title in PART_TITLES.items() if title in facts.get("Fitted to", "")],
        "view_precision": page.find(r"Precision (\S+)\. ") or None,
        "version": page.version,
        "command": page.command,
    }


class _Kind(NamedTuple):
    page: str
    table: str  # its main one
    sign: str  # a file that shows that there was such a run, and that no user would have
    read: Callable[[Path], Fields]


KINDS = {
    "comparison": _Kind("report", "comparison.csv", "tables/ranking.csv", _comparison),
    "subjects": _Kind("subjects", "subjects.csv", "tables/subjects_selection.csv", _subjects),
    "recovery": _Kind("recovery", "tables/recovery_fits.csv", "tables/recovery_models.csv", _recovery),
}


def kinds_in(folder: Path) -> list[str]:
    """The kinds of run that have left their tables, from the oldest to the newest."""
    found = {name: folder / x.table for name, x in KINDS.items() if (folder / x.sign).is_file()}
    return sorted((x for x in found if found[x].is_file()), key=lambda x: found[x].stat().st_mtime)


def has_later_report(folder: Path, page: str) -> bool:
    """Only later releases put references beside a page, and those always cite fitkit."""
    references = folder / f"{page}.bib"
    return references.is_file() and b"@misc{fitkit" in references.read_bytes()


def read(folder: Path, kind: str) -> Fields:
    page, table, _, reader = KINDS[kind]
    if has_later_report(folder, page):  # whose tables hold far less than its page shows
        raise InputError(
            f"{folder / 'history'} lacks the run that {page}.html is about. Repeat the command on that page, "
            "which will use the saved fits."
        )
    try:
        return reader(folder)
    except InputError:
        raise
    except (ValueError, LookupError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{folder / table}, or a table that goes with it, is damaged or missing ({cause})."
        ) from None
