"""What became of every file and row that a study reads."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.tables.table import Table

USES = "trained", "tested", "unanswered", "figures"


def account_of(data: Dataset, table: Table) -> pd.DataFrame:
    """For each file, the number of its rows that had each use, and that each setting left out."""
    use = _use_of_rows(data, len(table))
    counts = {
        name: np.bincount(table.file[use == i], minlength=len(table.files)) for i, name in enumerate(USES)
    }
    for reason, rows, _ in table.left_out:
        file = pd.Index(table.files).get_indexer(pd.Index(rows.files))[rows.file]
        counts[reason] = counts.get(reason, 0) + np.bincount(file, minlength=len(table.files))
    return pd.DataFrame(counts, index=pd.Index(table.files, name="file"))


def _use_of_rows(data: Dataset, rows: int) -> Array:
    """Each row's place in `USES`. Counts by block are of training."""
    use = np.full(rows, USES.index("trained" if data.behaviour else "figures"))
    if data.behaviour and data.labels is not None:
        own = np.where(data.sequences.block < 0, USES.index("tested"), USES.index("trained"))
        use[data.labels.index] = np.where(data.behaviour.answered, own, USES.index("unanswered"))
    return use


def accounted(data: Dataset) -> dict[str, Any] | None:
    """The account for JSON: in all, for each file, and the files that gave no rows to it."""
    if data.account is None:
        return None

    def of(counts: pd.Series) -> dict[str, Any]:
        left_out = {reason: n for reason, n in counts.drop(list(USES)).items() if n}
        return {"read": counts.sum(), **{use: counts[use] for use in USES}, "left_out": left_out}

    own = [str(file) for file in data.account.index]
    others = [x for x in dict.fromkeys(data.files) if x not in own and Path(x).is_file()]
    return of(data.account.sum()) | {
        "files": [{"file": file} | of(counts) for file, counts in data.account.iterrows()],
        "side_tables": [x for x in others if Path(x).suffix.lower() != ".toml"],
        "files_not_read": _neighbours(own, data.files) if len(own) > 1 else [],
    }


def _neighbours(files: list[str], known: tuple[str, ...]) -> list[str]:
    """The files of the same type, in the same folders, which a pattern may have missed."""
    kinds = sorted({(Path(file).parent, Path(file).suffix.lower()) for file in files})
    read = {Path(file).resolve() for file in known}
    beside = (x for folder, suffix in kinds for x in sorted(folder.iterdir()) if x.suffix.lower() == suffix)
    return [str(x) for x in beside if x.resolve() not in read]
