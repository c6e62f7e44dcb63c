"""Writes the tables of `simulate` and `predict`, which go among the user's own files."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import tomlkit

from fitkit.analyses.migration.ownership import in_earlier_simulation
from fitkit.data.request import STUDY_ATTRIBUTE
from fitkit.errors import InputError
from fitkit.runs.folder import Folder
from fitkit.saving import USUAL_CSV, Dialect, csv_bytes


class TableFile:
    """Where a table will go. A name whose use could lose anything is refused before the table is made."""

    def __init__(self, path: Path, inputs: Collection[str], with_study: bool = False) -> None:
        if path.is_dir() or path.suffix.lower() not in (".csv", ".tsv", ".txt", ""):
            raise InputError(f"{path} cannot hold a table. Give --out a file name that ends in .csv or .tsv.")
        self.path = path
        self.study = path.with_suffix(".toml").name if with_study else None
        self.folder = Folder.around(path, inputs, in_earlier_simulation)
        self.folder.check(filter(None, (path.name, self.study)))

    def write(self, table: pd.DataFrame, dialect: Dialect = USUAL_CSV) -> None:
        if self.path.suffix.lower() == ".tsv":
            dialect = dialect._replace(separator="\t")
        files = {self.path.name: csv_bytes(table, dialect)}
        if self.study:
            study = table.attrs[STUDY_ATTRIBUTE]
            data = study["data"] | {"files": self.path.name}
            files[self.study] = tomlkit.dumps(study | {"data": data}).encode()
        self.folder.write(files)
