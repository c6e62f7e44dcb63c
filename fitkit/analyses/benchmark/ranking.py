"""A benchmark as tidy tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.benchmark.record import BenchmarkRecord, Cell

TABLES = "benchmark", "benchmark_models", "benchmark_effects", "benchmark_parameters", "benchmark_points"
NUMBERS = "sse", "sse_se", "rmsd", "strength"


def excess(record: BenchmarkRecord, cell: Cell) -> float:
    """Its RMSD as a multiple of the lowest on that experiment."""
    lowest = record.column(cell.dataset)[0].rmsd
    return (cell.rmsd or 0) / lowest if lowest else np.inf if cell.rmsd else 1.0


def cell_table(record: BenchmarkRecord) -> pd.DataFrame:
    columns = ["model", "dataset", "verdict", *NUMBERS, "shown", "skipped"]
    table = pd.DataFrame([[getattr(cell, x) for x in columns] for cell in record.cells], columns=columns)
    table = table.rename(columns={"shown": "effect"}).assign(
        free_parameters=[x.free_parameters for x in record.cells]
    )
    return table.astype(dict.fromkeys(NUMBERS, float) | {"effect": "boolean"})


def standings(record: BenchmarkRecord) -> pd.DataFrame:
    """A row for each model: those with the most effects first, and then those with the closest fits."""
    rows = []
    for model in record.models:
        fitted = [cell for cell in record.row(model) if not cell.skipped]
        rows.append(
            {
                "model": model,
                "fitted": len(fitted),
                "tested": sum(x.effect is not None for x in fitted),
                "effects": sum(bool(x.shown) for x in fitted),
                "faint": sum(x.verdict == "faint" for x in fitted),
                "excess": np.median([excess(record, x) for x in fitted]) if fitted else np.nan,
                "rmsd": np.sqrt(np.mean([(x.rmsd or 0) ** 2 for x in fitted])) if fitted else np.nan,
                "fewest_parameters": min((x.free_parameters for x in fitted), default=0),
                "most_parameters": max((x.free_parameters for x in fitted), default=0),
            }
        )
    return pd.DataFrame(rows).sort_values(["effects", "excess"], ascending=[False, True], ignore_index=True)


def free_parameters(model: Mapping[Any, Any]) -> str:
    """For a row of `standings`. Some models have more for an experiment with more dimensions."""
    fewest, most = model["fewest_parameters"], model["most_parameters"]
    return f"{fewest}" if fewest == most else f"{fewest}–{most}"


def effect_table(record: BenchmarkRecord) -> pd.DataFrame:
    rows = [
        (cell.model, cell.dataset, own.claim, own.holds, people.size, own.size, own.se)
        for cell in record.cells
        for own, people in zip(cell.claims, record.experiments[cell.dataset].claims, strict=False)
    ]
    columns = "model", "dataset", "claim", "holds", "size", "size_model", "size_model_se"
    return pd.DataFrame(rows, columns=list(columns))


def parameter_table(record: BenchmarkRecord) -> pd.DataFrame:
    rows = [
        (x.model, x.dataset, name, name in x.free, y, name in x.at_bounds)
        for x in record.cells
        for name, y in x.params.items()
    ]
    return pd.DataFrame(rows, columns=["model", "dataset", "parameter", "free", "value", "untrusted"])


def point_table(record: BenchmarkRecord) -> pd.DataFrame:
    each = {
        (x.model, x.dataset): record.experiments[x.dataset].points.assign(predicted=x.predicted)
        for x in record.cells
        if not x.skipped
    }
    if not each:
        return pd.DataFrame()
    return pd.concat(each, names=["model", "dataset"]).reset_index(level=[0, 1]).reset_index(drop=True)


def benchmark_tables(record: BenchmarkRecord) -> dict[str, pd.DataFrame]:
    makers = cell_table, standings, effect_table, parameter_table, point_table
    return {name: table for name, make in zip(TABLES, makers, strict=True) if len(table := make(record))}
