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
    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return dict(jsonable(self.model_dump()))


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


Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
Numbers = Annotated[Array, BeforeValidator(lambda values: np.array(values, float))]
Packed = Annotated[Array, BeforeValidator(_unpacked), PlainSerializer(_packed)]  # quick, but not for the eye
Table = Annotated[pd.DataFrame, BeforeValidator(table_from_columns), PlainSerializer(_as_columns)]


class RunRecord(Record):
    """The record of a whole run, which holds all that its page shows."""

    command: str | None = None  # None if the run needs something that exists only in Python
    notes: list[str] = Field(default=[])  # further sentences about its methods
