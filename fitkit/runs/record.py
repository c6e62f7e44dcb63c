"""What all records share: they cannot be changed, and they pass through strict JSON without loss."""

import base64
import io
import math
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from fitkit.arrays import Array
from fitkit.saving import jsonable


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, arbitrary_types_allowed=True, defer_build=True, populate_by_name=True
    )

    def as_json(self) -> dict[str, Any]:
        return dict(jsonable(self.model_dump(by_alias=True)))


def table_from_columns(saved: Any) -> Any:
    if not isinstance(saved, list):
        return saved
    return pd.DataFrame({name: pd.Series(values, dtype=kind) for name, kind, values in saved})


def _as_columns(table: pd.DataFrame) -> list[Any]:
    """Each column's name, type and values. The type of text is left to the version of pandas."""
    return [(name, str(x.dtype) if x.dtype.kind in "biuf" else None, x.tolist()) for name, x in table.items()]


def _unpacked(saved: Any) -> Any:
    return np.load(io.BytesIO(base64.b64decode(saved))) if isinstance(saved, str) else np.asarray(saved)


def _packed(values: Array) -> str:
    np.save(file := io.BytesIO(), values)
    return base64.b64encode(file.getvalue()).decode()


def _as_packed_columns(table: pd.DataFrame) -> dict[str, Any]:
    """Numbers in single precision, and text as each cell's place among the distinct ones."""
    packed = {}
    for name, values in table.items():
        codes, texts = (None, None) if values.dtype.kind == "f" else pd.factorize(values)
        cells = values.to_numpy(np.float32) if codes is None else codes.astype(np.int32)
        packed[str(name)] = _packed(cells), None if texts is None else texts.tolist()
    return packed


def _from_packed_columns(saved: Any) -> pd.DataFrame:
    if isinstance(saved, pd.DataFrame):
        saved = _as_packed_columns(saved)  # so that it is the same before it is saved and after
    return pd.DataFrame({
        name: _unpacked(cells) if texts is None else pd.Categorical.from_codes(_unpacked(cells), texts)
        for name, (cells, texts) in saved.items()
    })  # fmt: skip


Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
Numbers = Annotated[Array, BeforeValidator(lambda values: np.array(values, float))]
Packed = Annotated[Array, BeforeValidator(_unpacked), PlainSerializer(_packed)]  # quick, but not for the eye
Table = Annotated[pd.DataFrame, BeforeValidator(table_from_columns), PlainSerializer(_as_columns)]
PackedTable = Annotated[
    pd.DataFrame, BeforeValidator(_from_packed_columns), PlainSerializer(_as_packed_columns)
]


class RunRecord(Record):
    """The record of a whole run, which holds all that its page shows."""

    command: str | None = None  # None if the run needs something that exists only in Python
    notes: list[str] = Field(default=[])  # further sentences about its methods
