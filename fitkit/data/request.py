"""What `load` was asked to read, and the rows and the study that this comes to."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import pandas as pd

from fitkit.data.catalogue import DESIGNS, FIGURES, TRIALS
from fitkit.data.failed_checks import Notes
from fitkit.data.published import published_trials
from fitkit.data.study import Data, Sample, Study
from fitkit.data.study_file import checked_study, read_study
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_frame, read_table
from fitkit.errors import InputError, unknown

STUDY_ATTRIBUTE = "fitkit_study"  # where a simulated DataFrame keeps its study
NEEDLESS_STUDY = "{} has no effect, because {} comes with a study file of its own."


class Sections(TypedDict, total=False):
    """The top level of `Study`, as arguments."""

    title: str
    credit: str
    simulated: bool
    data: Mapping[str, Any]
    columns: Mapping[str, Any]
    stimuli: Mapping[str, Any]
    responses: Mapping[str, Any]
    viewing: Mapping[str, Any]
    criterion: Mapping[str, Any] | None
    design: Mapping[str, Any] | None
    pooled: Mapping[str, Any]
    sample: Mapping[str, Any]
    effect: Mapping[str, Any] | None
    fit: Mapping[str, Any]


class Opened(NamedTuple):
    name: str
    table: Table | None  # None for a design without data
    study: Study
    folder: Path  # where the study's paths start


@dataclass(frozen=True, eq=False)
class Request:
    source: str | os.PathLike[str] | pd.DataFrame | None
    study_file: str | os.PathLike[str] | None = None
    sections: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.source, str | os.PathLike | pd.DataFrame | None):
            raise InputError(
                "A source must be a name, a path, a DataFrame or a Dataset, not a "
                f"{type(self.source).__name__}. Check the order of the arguments."
            )

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """A user's whole table does not go to other processes, or to a cluster."""
        return type(None), ()

    @property
    def origin(self) -> str | None:
        """What a command could give as its source to read the same, if anything."""
        is_whole = isinstance(self.source, str | os.PathLike) and not (self.study_file or self.sections)
        return os.fspath(self.source) if is_whole else None  # type: ignore[arg-type]

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """The DataFrames that stand in place of files, by the names that they have in the study."""
        return {
            _frame_name(section, key): value
            for section, settings in self.sections.items()
            for key, value in (settings.items() if isinstance(settings, Mapping) else ())
            if isinstance(value, pd.DataFrame)
        }

    def open(self, notes: Notes) -> Opened:
        source, study, folder = self.source, Study(), Path()
        if self.study_file:
            study, folder = read_study(Path(self.study_file)), Path(self.study_file).parent
        if isinstance(source, pd.DataFrame):
            study = study if self.study_file else Study.model_validate(source.attrs.get(STUDY_ATTRIBUTE, {}))
            study = self._amended(study, has_rows=True)
            return Opened(
                "data", read_frame(source, "The DataFrame", notes, study.data.decimal), study, folder
            )
        if source is None:
            return self._from_study("data", "The call", study, folder, notes)

        path = _path_of(source)
        if path.suffix.lower() != ".toml":
            study = self._amended(study, has_rows=True)
            table = read_table(study.data.model_copy(update={"files": (str(path),)}), Path(), notes)
            return Opened(path.stem, table, study, folder)
        if self.study_file:
            notes.append(NEEDLESS_STUDY.format(self.study_file, source))
        study = read_study(path)
        if isinstance(source, str) and source in TRIALS:  # which give their own design, sample and precision
            blank = {"data": Data(), "design": None, "sample": Sample(), "viewing": Study().viewing}
            table = read_frame(published_trials(source), source, notes)
            return Opened(source, table, self._amended(study.model_copy(update=blank), has_rows=True), folder)
        name = path.parent.resolve().name if path.stem == "study" else path.stem
        return self._from_study(name, str(path), study, path.parent, notes)

    def _from_study(self, name: str, where: str, study: Study, folder: Path, notes: Notes) -> Opened:
        study = self._amended(study)
        if not study.data.files and not study.design:
            raise InputError(f'{where} names no data. Add [data] files = "trials.csv".')
        return Opened(
            name, read_table(study.data, folder, notes) if study.data.files else None, study, folder
        )

    def _amended(self, study: Study, has_rows: bool = False) -> Study:
        """Each key that the sections give takes the place of the study's own."""
        if has_rows and isinstance(self.sections.get("data"), Mapping) and "files" in self.sections["data"]:
            raise InputError("load: give the table either as the source or as data.files, and not as both.")
        if not self.sections:
            return study
        fields = study.model_dump(exclude_unset=True)
        for section, settings in self.sections.items():
            if isinstance(settings, Mapping):
                given = {key: _as_in_a_file(section, key, value) for key, value in settings.items()}
                settings = {**(fields.get(section) or {}), **given}
            fields[section] = settings
        return checked_study(fields, "load")


def _frame_name(section: str, key: str) -> str:
    return f"The DataFrame of {section}.{key}"


def _as_in_a_file(section: str, key: str, value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _frame_name(section, key)
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if isinstance(value, Mapping):  # whose keys may be numbers, such as those of responses
        return {str(name): _as_in_a_file(section, key, x) for name, x in value.items()}
    if isinstance(value, list | tuple):
        if any(isinstance(x, pd.DataFrame) for x in value):
            raise InputError(f"load: {section}.{key} takes one DataFrame. Join several with pandas.concat.")
        return [_as_in_a_file(section, key, x) for x in value]
    return value.tolist() if hasattr(value, "tolist") else value  # from NumPy or pandas


def _path_of(source: str | os.PathLike[str]) -> Path:
    path = (FIGURES | DESIGNS | TRIALS).get(source, Path(source)) if isinstance(source, str) else Path(source)
    if (path / "study.toml").is_file():
        path /= "study.toml"
    if path.is_dir():
        raise InputError(f"{path} is a folder without a study.toml. `fitkit init {path}` will draft one.")
    if not path.exists():
        raise InputError(unknown("file or data set", str(source), [*FIGURES, *TRIALS, *DESIGNS]))
    return path
