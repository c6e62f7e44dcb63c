"""Reads the folders of the first release, which kept no history.

Its fits have today's format. The rest of each kind's latest run is in that run's tables, and a few facts,
such as the command, are only in its page. A run whose page has gone opens without those.
"""

import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from bs4 import BeautifulSoup

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import ComparisonRecord, Gap, SamplingError
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.errors import InputError
from fitkit.fitting.about import AboutData
from fitkit.runs.cache import read_record
from fitkit.saving import unguarded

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


def saved_fits(folder: Path) -> Iterator[FitRecord | InputError]:
    """Those at the top of a folder, newest first, with the reason for any that cannot be read."""
    files = [x for x in folder.iterdir() if re.fullmatch(r".+-[0-9a-f]{12}\.json", x.name)]
    for path in sorted(files, key=lambda path: (path.stat().st_mtime, path.name), reverse=True):
        try:
            yield read_record(path, FitRecord)
        except InputError as error:
            yield error


def _comparison(folder: Path) -> ComparisonRecord:
    page, saved, fits = _Page(folder / "report.html"), list(saved_fits(folder)), []
    rows = _table(folder / "comparison.csv").to_dict("records")
    for row in rows:
        alike = [
            x for x in saved if isinstance(x, FitRecord) and (x.model, x.sse) == (row["model"], row["sse"])
        ]
        if not alike:
            missing = InputError(
                f"{folder} lacks the saved fit of {row['model']} that its comparison.csv ranks."
            )
            raise next((x for x in saved if isinstance(x, InputError)), missing)
        fits.append(max(alike, key=lambda fit: fit.hash[:12] in page.text))
    sampling: SamplingError | str = page.find(r"no noise floor, because (.*?)\. ") or "it was not saved"
    if len(floor := _table(folder / "tables" / "noise_floor.csv")):
        sampling = SamplingError(
            source="people" if fits[0].people.sample else "model",
            samples=int(page.find(r"standard error over ([\d,]+)").replace(",", "") or 1000),
            floor=dict(zip(floor["part"], floor["sse"], strict=True)),
        )
    failed = (
        re.match(r"(?:(?:Every evaluation|Scoring the best points) of )?(\S+) (?:failed: |keeps killing)", x)
        for x in page.warnings
    )
    return ComparisonRecord(
        fits=fits,
        gaps=[Gap.model_validate(row) for row in rows],
        sampling=sampling,
        failed={x[1]: x.string for x in failed if x},
        left_out={
            x[1]: x[2]
            for text in page.warnings
            if (x := re.match(r"(\S+) was left out: (.*)", text, re.DOTALL))
        },
        refits={name: table for name in REFITS if len(table := _table(folder / "tables" / f"{name}.csv"))},
        command=page.command,
    )


def _subjects(folder: Path) -> SubjectsRecord:
    page, table = _Page(folder / "subjects.html"), _table(folder / "subjects.csv")
    notes = dict(x.text.split(": ", 1) for x in page.html.select("ul.note li"))
    name = page.find(r"^Each person: (.*?) \1: fits to each") or folder.name
    return SubjectsRecord(
        data=AboutData(
            name=name,
            credit=notes.get("Data", ""),
            simulated=bool(page.html.select("p.simulated")),
            warnings=[x for x in page.warnings if not re.match(OF_FITTING, x)],
        ),
        table=table.assign(at_bound=table["at_bound"].where(table["loglik"].notna())),
        trials=_table(folder / "subjects_trials.csv").astype({"block": "Int64"}),
        population=_table(folder / "tables" / "subjects_population.csv"),
        warnings=[x for x in page.warnings if re.match(OF_FITTING, x)],
        citations={model: notes.get(model, "") for model in table["model"].unique()},
        ranges=None,
        seed=int(seed) if (seed := page.find(r"\(seed (\d+)\)")) else None,
        holdout_blocks=int(blocks) if (blocks := page.find(r"The last (\d+) of each")) else None,
        version=page.version,
        command=page.command,
    )


def _recovery(folder: Path) -> RecoveryRecord:
    page = _Page(folder / "recovery.html")
    tables = {
        x: _table(folder / "tables" / f"recovery_{x}.csv")
        for x in ("fits", "values", "parameters", "confusion")
    }
    facts = {x.text: y.text for x, y in zip(page.html.select("dt"), page.html.select("dd"), strict=True)}
    models, true_values = tables["confusion"].columns[2:].tolist(), facts.get("True values")
    return RecoveryRecord(
        source=page.find(r"Could the design of (.*?) tell these") or folder.name,
        models=models,
        fits=tables["fits"].dropna(subset="verdict"),
        values=tables["values"],
        parameters=tables["parameters"],
        at=true_values and ("sampled" if true_values.startswith("Drawn") else "fitted"),
        stated={x: dict(re.findall(r"(\S+) = ([^,]+)", facts.get(x, ""))) for x in models},
        parts=[part for part, title in PART_TITLES.items() if title in facts.get("Fitted to", "")],
        view_precision=float(precision) if (precision := page.find(r"Precision (\S+)\. ")) else None,
        ranges=None,
        version=page.version,
        command=page.command,
    )


# For each kind of run: the table that shows that there was one, and its reader.
KINDS: dict[str, tuple[str, Callable[[Path], ComparisonRecord | SubjectsRecord | RecoveryRecord]]] = {
    "comparison": ("comparison.csv", _comparison),
    "subjects": ("subjects.csv", _subjects),
    "recovery": ("tables/recovery_fits.csv", _recovery),
}


def read_first_release(folder: Path, kind: str) -> ComparisonRecord | SubjectsRecord | RecoveryRecord:
    table, read = KINDS[kind]
    try:
        return read(folder)
    except InputError:
        raise
    except (ValueError, LookupError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{folder / table}, or a table that goes with it, is damaged or missing ({cause})."
        ) from None
