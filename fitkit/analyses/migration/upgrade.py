"""Brings the fields of a stored run up to today's, so that its record is whole.

What a run did not record is worked out from what it did, and a note in its methods says so.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.history import REVISION
from fitkit.analyses.migration import populations
from fitkit.analyses.migration.first_release import Fields
from fitkit.arrays import Array
from fitkit.errors import InputError
from fitkit.models.registry import BUILT_IN, MODELS
from fitkit.runs.record import table_from_columns

NO_RANGES = "The ranges that were searched were not recorded, so each one shown spans the estimates instead."


def upgraded(kind: str, fields: Fields, revision: int) -> Fields:
    if revision > REVISION:
        raise InputError(f"This {kind} run is from a newer fitkit. Upgrade fitkit to open it.")
    if kind in ("fit", "comparison"):  # a fit's file may be older than the run that uses it
        fields = fields | {"fits": list(map(upgraded_fit, fields["fits"]))}
    for (of_kind, before), upgrade in UPGRADES.items():
        if kind == of_kind and revision < before:
            fields = upgrade(fields)
    return fields


def upgraded_fit(fit: Fields) -> Fields:
    about = fit["about"]
    if about.get("built_in") is None:
        about = _about(fit["model"], about["citation"]) | {"summary": about["summary"]}
    return fit | {"about": about, "options": {"alike": True} | fit["options"]}


def _about(label: str, citation: str | None) -> Fields:
    """A model is taken as built in if it has such a one's name, and its citation where that is known."""
    model = MODELS.get(label.removeprefix(BUILT_IN).partition("[")[0])
    if model and citation in (None, model.citation):
        return {"summary": model.summary, "citation": model.citation, "built_in": True}
    return {"summary": "", "citation": citation or "", "built_in": False}


def _comparison(fields: Fields) -> Fields:
    """Without prices, the ranking was by plain SSE, and was kept as each fit's gap to the best."""
    if fields.get("standings"):
        return _with_missed_parts(fields)
    standings = [
        {"model": fit["model"], "sse": fit["sse"], "penalty": None, "expected_sse": None, "adequate": None}
        | {"low": gap["difference_low"], "high": gap["difference_high"], "verdict": gap["verdict"]}
        for fit, gap in zip(fields["fits"], fields["gaps"], strict=True)
    ]
    notes, sampling = [], fields["sampling"]
    if not isinstance(sampling, str):
        samples = "bootstrap samples of whole participants"
        if sampling["source"] == "model":
            samples = "groups simulated from the best model, so they are too narrow if people differ more"
        notes.append(
            "With parameters held fixed, 90% intervals on differences in SSE came from the standard error "
            f"over {sampling['samples']:,} {samples}."
        )
    return fields | {"standings": standings, "notes": notes}


def _with_missed_parts(fields: Fields) -> Fields:
    """Adequacy was judged on the total, and each condition's misfit was only reported."""
    if "misfit" not in fields["refits"]:  # as where sampling error was unknown
        return fields
    cells = table_from_columns(fields["refits"]["misfit"])
    beyond = cells[cells["beyond"]].drop_duplicates(["model", "part"])
    standings = [
        x | {"missed": list(beyond["part"][beyond["model"] == x["model"]])} for x in fields["standings"]
    ]
    note = "In this run, a good fit was judged on the total SSE alone, and each miss without any correction."
    return fields | {"standings": standings, "notes": [note]}


def _subjects(fields: Fields) -> Fields:
    table, trials, population = (table_from_columns(fields[x]) for x in ("table", "trials", "population"))
    trials = trials.assign(trial_number=trials["trial"], block_number=trials["block"])
    trials = trials.rename(columns=lambda name: re.sub("^view_", "block_share_", name))
    about = {label: _about(label, citation) for label, citation in fields["citations"].items()}
    has_baseline = "guessing" in about and "guessing" not in trials["model"].array
    baseline, notes = "guessing" if has_baseline else None, []
    if len(population):
        notes.append(
            "Estimates are posterior means under a population distribution fitted by empirical Bayes, which "
            "is in tables/subjects_population.csv; likelihoods are the maximum ones."
        )
    if fields.get("ranges") is None:
        notes.append(NO_RANGES)
    return fields | {
        "table": table.assign(loglik_doubt=0.0),
        "trials": trials,
        "more_tables": {"population": population} if len(population) else {},
        "about": about | fields.get("about", {}),
        "baseline": baseline,
        "categories": fields.get("categories") or _categories(table[table["model"] == baseline]),
        "ranges": _ranges_of_people(table, baseline) if fields.get("ranges") is None else fields["ranges"],
        "notes": notes,
    }


def _categories(guesses: pd.DataFrame) -> int | None:
    """Their number shows in the likelihood of guessing."""
    rows = guesses.dropna(subset="loglik")
    return round(np.exp(-rows["loglik_choices"].sum() / rows["answers"].sum())) if len(rows) else None


def _ranges_of_people(table: pd.DataFrame, baseline: str | None) -> Fields:
    """The free parameters are those whose estimates vary. A column `_ml` has them from before shrinking."""
    ranges = {}
    for model, rows in table[table["model"] != baseline].dropna(subset="loglik").groupby("model", sort=False):
        estimates = rows.filter(regex="^(?!.*_ml$|held_out_)").loc[:, "bic":"at_bound"].iloc[:, 1:-1]
        free = [str(name) for name in estimates if rows[name].nunique() > 1]
        ranges[str(model)] = {x: _spanning(rows.filter([x, f"{x}_ml"]).to_numpy(float)) for x in free}
    return ranges


def _spanning(values: Array) -> Fields:
    """A range that holds all the values, with a margin if they are equal."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = (abs(low) / 10 or 0.1) if low == high else 0
    return {"low": low - margin, "high": high + margin, "log": 0 < 30 * low < high}


def _recovery(fields: Fields) -> Fields:
    """The command shows which models were built in, and whether there was a budget."""
    command, values = fields["command"] or "", table_from_columns(fields["values"])
    asked = re.search(r"--models ['\"]?(.*?)['\"]?(?: -|$)", command)
    names = re.sub(r"\[.*?\]", "", asked[1]).lower().split(",") if asked else []
    known: dict[str, Any] = {
        "about": {x: _about(x, None if x.partition("[")[0] in names else "") for x in fields["models"]},
        "data": {"name": fields["source"], "warnings": []},
        "cut_short": bool(re.search(r" --budget \d", command)),
        "route": "group" if "cohort" in table_from_columns(fields["fits"]) else "per_subject",
    }
    if fields.get("ranges") is None:
        known |= {"ranges": {model: {} for model in fields["models"]}, "notes": [NO_RANGES]}
        for (model, name), rows in values.groupby(["true_model", "parameter"]) if len(values) else ():
            known["ranges"][model][name] = _spanning(rows[["true", "recovered"]].to_numpy())
    if fields.get("effects"):  # whose tests held the other parameters equal, and so were of any difference
        effects = table_from_columns(fields["effects"])
        fields = fields | {"effects": effects.assign(p_differ=effects["p"])}
    return fields | {name: x for name, x in known.items() if fields.get(name) in (None, {})}


# By the kind of run, and the revision that first needed no such upgrade. They apply in this order.
UPGRADES: dict[tuple[str, int], Callable[[Fields], Fields]] = {
    ("comparison", 2): _comparison,
    ("subjects", 2): _subjects,
    ("recovery", 2): _recovery,
    ("population", 2): populations.with_profiles,
    ("population", 3): populations.with_ends,
}
