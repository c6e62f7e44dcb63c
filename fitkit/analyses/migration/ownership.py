"""Whether a file that no ledger knows was written by an earlier release, so that a rerun may replace it.

Each question is asked only of a name that fitkit itself would write.
"""

import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fitkit.analyses.migration.first_release import KINDS, has_later_report
from fitkit.errors import InputError
from fitkit.runs.cache import read_fields

# The second release stamped each page's files, under the name of its kind, and each figure's.
PAGES = {"comparison": "report"} | {x: x for x in ("subjects", "population", "recovery", "benchmark")}
TWINS = {".csv": ".tex", ".tex": ".csv", ".pdf": ".png", ".png": ".pdf"}


def in_earlier_report(folder: Path, name: str) -> bool:
    file = folder / name
    kind = next((x for x in PAGES if re.match(rf"{x}(_|$)", file.stem)), "comparison")
    stamp = folder / "drawn" / f"{file.stem if name.startswith('figures/') else kind}.json"
    with suppress(InputError, LookupError):
        stamped = read_fields(stamp)["files"].get(name)
        content = file.read_bytes()
        return stamped in (hashlib.sha256(x).hexdigest() for x in (content, content.replace(b"\r\n", b"\n")))
    return _is_unstamped_output(file, folder, kind)


def _is_unstamped_output(file: Path, folder: Path, kind: str) -> bool:
    """Without a stamp, there must have been a run of the kind, and the file must look like one of its own."""
    if kind not in KINDS or not (folder / KINDS[kind].sign).is_file():
        return False
    if file.suffix == ".bib":
        return has_later_report(folder, PAGES[kind])
    if file.suffix == ".html":
        return b"fitkit" in file.read_bytes()
    if file.parent == folder:  # a main table
        return b"model" in file.read_bytes().partition(b"\n")[0]
    if file.suffix == ".csv" and not file.with_suffix(".tex").exists():  # which its owner may have deleted
        return re.match(rb"(?i)\W*(\w*model|condition|part|subject|rank)\b", file.read_bytes()) is not None
    pair = {file, file.with_suffix(TWINS.get(file.suffix, file.suffix))}
    if len(pair) < 2 or not all(x.is_file() for x in pair):
        return False
    if file.parent.name == "tables":
        return file.with_suffix(".tex").read_bytes().startswith((rb"\begin{tabular}", rb"\begin{longtable}"))
    return all(b"Matplotlib" in x.read_bytes() for x in pair)


def in_earlier_simulation(folder: Path, name: str) -> bool:
    """A simulated table, or the study file beside it, is known by that study file and its learners' ids."""
    file = folder / name
    study = file.with_suffix(".toml")
    if not (study.is_file() and b'credit = "Simulated by fitkit' in study.read_bytes()):
        return False
    rows = file.read_bytes().splitlines()[1:]
    return file == study or all(re.match(rb"sim\d+[,\t]", row) for row in rows)


def in_earlier_concepts(folder: Path, name: str) -> bool:
    file, curves = folder / name, folder / "learning.csv"
    if not (curves.is_file() and curves.read_bytes().startswith(b"instances,error_attention,")):
        return False
    return (b"instances," if file.suffix == ".csv" else b"Matplotlib") in file.read_bytes()


def has_runs_of_others(folder: Path, signs: Collection[str]) -> bool:
    """Whether a folder that does not name its source has runs, of which none shows any of these signs.

    A sign is the digest of the data, or the source as a command gives it.
    """
    files = [*folder.glob("*.json"), *folder.glob("history/*.json"), *folder.glob("*.html")]
    return bool(files) and not any(sign.encode() in file.read_bytes() for file in files for sign in signs)
