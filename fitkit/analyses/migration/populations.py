"""Populations that earlier releases fitted by other methods, and what must be said of them."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.migration.first_release import Fields
from fitkit.errors import in_words
from fitkit.fitting.verdict import ALPHA
from fitkit.report.wording import p_value
from fitkit.runs.record import table_from_columns

FROM_CURVATURE = (
    "These intervals come from curvature, and are far too narrow where parameters trade.",
    "Run the fit again before you quote an estimate or name a cause.",
)
OVERWRITTEN = (
    "In this run, an effect's interval and its p came from separate searches, and the more cautious replaced "
    "the other where they disagreed."
)


def with_profiles(fields: Fields) -> Fields:
    """Intervals came from curvature. Effects were on the z scale, and tested with the others held equal."""
    lacking = {
        "ranking": "starts_apart",
        "parameters": "z_sd_within",
        "combinations": "model parameter median low high",
        "joint_tests": "model predictor coefficients p p_uncorrected",
        "effects": "ratio ratio_low ratio_high p_uncorrected like",
    }
    tables = {}
    for name, columns in lacking.items():
        table = table_from_columns(fields.get(name, []))
        tables[name] = table.reindex(columns=list(dict.fromkeys([*table, *columns.split()])))
    steps = [f"{x} against the first group" if x else "one unit more" for x in tables["effects"]["level"]]
    tables["effects"] = tables["effects"].assign(contrast=steps, scale="probit")
    tables["joint_tests"] = tables["joint_tests"].assign(candidates="")
    findings = [
        f"With the other parameters held equal, a test of {x.parameter} "
        f"{'shows' if x.p < ALPHA else 'does not show'} that people differ with {x.predictor} "
        f"(p {p_value(x.p)})."
        for x in _of_first_model(tables["effects"]).itertuples()
    ]
    tests = f"Effects of {in_words(fields['formulas'])} had Wald or score tests, with the others held equal."
    said = {
        "earlier_findings": findings,
        "earlier_cautions": [FROM_CURVATURE],
        "notes": [tests] if findings else [],
    }
    return fields | tables | said | {"profiled": []}


def _of_first_model(table: pd.DataFrame) -> Any:
    return table[table["model"].isin(table["model"][:1])]


def with_ends(fields: Fields) -> Fields:
    """There was no test of errors or of adequacy, no size of an explanation, and no end that failed."""
    settled = table_from_columns(fields["ranking"]).set_index("model")["settled"]
    tables = {x: table_from_columns(fields[x]) for x in ("parameters", "combinations", "effects", "medians")}
    for table, end in product(tables.values(), ("low", "high")):
        was_sought = table["model"].isin(fields["profiled"])
        kinds = [table[end].notna(), was_sought & table["model"].map(settled).astype(bool), was_sought]
        table[f"{end}_end"] = np.select([x.to_numpy(bool) for x in kinds], ["closed", "open", "failed"], "")
    tests = table_from_columns(fields["joint_tests"])
    tables["joint_tests"] = tests.assign(p_errors=np.nan, p_model=tests["p_uncorrected"])
    causes = [
        (*x[:2], name)
        for x in tests[["model", "predictor", "candidates"]].to_numpy()
        for name in x[2].split(", ")
        if name
    ]
    numbers = dict.fromkeys(["gain", "estimate", "low", "high", "ratio", "ratio_low", "ratio_high"], np.nan)
    tables["explanations"] = pd.DataFrame(causes, columns=["model", "predictor", "parameter"]).assign(
        ruled_out=False, contrast="", scale="", **numbers
    )
    notes = [OVERWRITTEN] if fields["profiled"] and len(tables["effects"]) else []
    lacking = {"behaviour": pd.DataFrame(columns=["predictor"]), "adequacy": pd.DataFrame(columns=["model"])}
    findings = [
        f"A test of {in_words(x.candidates.split(', '), 'or')} alone shows a difference with {x.predictor}."
        for x in _of_first_model(tests).itertuples()
        if x.candidates and x.p < ALPHA
    ]
    more = {
        "earlier_findings": [*fields.get("earlier_findings", []), *findings],
        "trials": {},
        "shared": {x: [] for x in fields["about"]},
        "notes": [*fields.get("notes", []), *notes],
    }
    return fields | tables | lacking | more
