"""Whether each model's learners differ from one another as much as the people do."""

from collections.abc import Iterator

import pandas as pd

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import MATCHES, fit_table
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.errors import in_words, some
from fitkit.measures.statistics import kind_of
from fitkit.report.names import Names, short_list
from fitkit.report.wording import capital

MIXED = "mixed"  # too little in some places, and too much in others
AMOUNTS = {MATCHES: "people’s", MIXED: "the wrong pattern of"}
WHERE = {"errors": "in errors", "looking": "in looking", "test": "at test"}


def spread_table(fit: FitRecord) -> pd.DataFrame:
    """For each kind of measure: how many of its SDs the model misses, which way, and in which conditions."""
    rows, cells = [], fit_table("individuals", fit) if "individuals" in fit.parts else pd.DataFrame()
    tested = cells.dropna(subset="spread") if "spread" in cells else pd.DataFrame(columns=["statistic"])
    for kind, own in tested.groupby(tested["statistic"].map(kind_of)):
        misses = own[own["spread"] != MATCHES]
        verdict = MIXED if misses["spread"].nunique() > 1 else [*misses["spread"], MATCHES][0]
        rows.append((kind, verdict, len(own), len(misses), "; ".join(misses["condition"].unique())))
    return pd.DataFrame(rows, columns=["measure", "verdict", "tested", "missed", "conditions"])


def of_spread(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    """A sentence for each set of models that could be best, with the verdicts that they share."""
    fits, places = comparison.contenders, dict[str, dict[str, list[str]]]()
    is_all = len(fits) == len(comparison.fits)
    table = pd.concat(spread_table(fit).assign(model=fit.model) for fit in fits)
    for (kind, verdict), own in table.groupby(["measure", "verdict"]):
        who = short_list(own["model"], names) + (" give" if len(own) > 1 else " gives")
        if len(own) == len(fits):
            who = "It gives" if not fits[1:] else "Each gives" if is_all else "The others all give"
        conditions = sorted({y for x in own["conditions"] if x for y in x.split("; ")})
        is_local = 0 < len(conditions) < len(fits[0].labels.conditions)
        place = WHERE[str(kind)] + (f" ({some(conditions)})" if is_local else "")
        places.setdefault(who, {}).setdefault(AMOUNTS.get(str(verdict), str(verdict)), []).append(place)
    for who, amounts in places.items():
        clauses = [f"{x} spread {in_words(amounts[x])}" for x in sorted(amounts, key=AMOUNTS[MATCHES].__ne__)]
        yield f"{capital(who)} {(', but ' if AMOUNTS[MATCHES] in amounts else ', and ').join(clauses)}."
