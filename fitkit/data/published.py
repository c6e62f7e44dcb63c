"""The trials of the bundled experiments, fetched from their authors' repository and converted.

They are under the GPL and hold single participants' data, so fitkit does not ship them.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.data.tables.files import read_bytes
from fitkit.data.tables.formats import read_r
from fitkit.errors import InputError

ORIGIN = (
    "https://raw.githubusercontent.com/ajwills72/sixproblems/3b850a8d7989ef6805dcfaf62e15449a1dd4a3ea/data/"
)
ORIGINALS = {
    "nosofsky1994-trials": (
        "nosof94tld.rda",
        "a323b65b041746a684271b5de8398012d89b056c8142a71c2a6d846818cc6639",
    ),
    "rehder2005-trials": (
        "rehder05tld.rda",
        "cf7a6cceecaa411d6dbf7597d909db39fa57c9d67fa69fa55180abbada1530dd",
    ),
}


def published_trials(name: str) -> pd.DataFrame:
    """A table with the conventional columns."""
    path = _original(*ORIGINALS[name])
    (original,) = read_r(read_bytes(path), path).values()
    return _rehder(original) if name.startswith("rehder") else _nosofsky(original)


def _original(file: str, sha256: str) -> Path:
    import pooch

    folder = os.environ.get("FITKIT_DATA")
    if folder:
        path = Path(folder) / file
        if not path.is_file() or pooch.file_hash(path) != sha256:
            problem = "is not the original" if path.exists() else "is missing"
            raise InputError(f"{path} {problem}. Save {ORIGIN}{file} there, or unset FITKIT_DATA.")
        return path
    cache = pooch.os_cache("fitkit")
    try:
        return Path(pooch.retrieve(ORIGIN + file, sha256, fname=file, path=cache))
    except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
        cause = (
            "what arrived has the wrong checksum" if isinstance(error, ValueError) else type(error).__name__
        )
        raise InputError(
            f"Could not download {ORIGIN}{file} ({cause}). Save that file as {cache / file}, "
            "or in a folder that FITKIT_DATA names."
        ) from None


def _table(subject: pd.Series, rows: pd.DataFrame, bits: pd.Series) -> pd.DataFrame:
    """The columns that say who saw what."""
    return pd.DataFrame(
        {
            "subject": subject.rank(method="dense").map("s{:03.0f}".format),
            "condition": "type" + rows["type"].astype(int).astype(str),
            "block": rows["block"].astype(int),
            **{f"dim{i + 1}": bits.str[i].astype(int) for i in range(3)},
        }
    )


def _nosofsky(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["resp"].notna()]  # the rest pad each problem out after the criterion
    bits = (rows["logstim"].astype(int) - 1).map("{:03b}".format)
    # That subj // 10 is the person is our inference: it gives 120 people with two problems each.
    table = _table(rows["subj"] // 10, rows, bits)
    return table.assign(category=rows["cat"].astype(int), response=rows["resp"].astype(int))


def _rehder(long: pd.DataFrame) -> pd.DataFrame:
    keys = ["s", "block", "trial"]
    rows = long[long["DV"] == "resp_key"].set_index(keys, drop=False).sort_index()
    looks = long[(long["DV"] == "eye_rt") & (long["period"] == "before")]
    dwell = looks.pivot(index=keys, columns="L_aoi", values="value").sort_index(axis=1).reindex(rows.index)
    key = rows["value"].astype(float)
    return (
        _table(rows["s"], rows, rows["logstim"].astype(str).str.zfill(3))
        .assign(category=rows["logcat"].astype(int), response=np.where(rows["respCB"] == 2, 1 - key, key))
        .assign(**{f"view_dim{i + 1}": dwell.iloc[:, i].astype(float) for i in range(3)})
        .reset_index(drop=True)
    )
