"""Where a comparison's winner misses the data, and what would change the winner."""

from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.tables import robustness
from fitkit.data.trials.roster import ONLY_CONDITION
from fitkit.errors import some
from fitkit.measures.parts import PARTS


def decimals(sse: float) -> int:
    """Enough for three significant digits."""
    return 2 + sum(sse < limit for limit in (10, 0.1, 0.01))


def upsets(comparison: ComparisonRecord) -> list[tuple[str, str]]:
    """Each other model that leads after some change of weights or conditions, with that change."""
    if (table := robustness(comparison)).empty:
        return []
    leaders = table[(table["rank"] == 1) & (table["model"] != comparison.standings[0].model)]
    return [(x["model"], x["change"]) for x in leaders.to_dict("records") if x["change"] != "as fitted"]


def changes_tried(comparison: ComparisonRecord) -> list[str]:
    if (cells := comparison.refits.get("misfit")) is None:
        return []
    ways = {"part": "any part's weight is doubled or halved", "condition": "any one condition is left out"}
    return [way for column, way in ways.items() if cells[column].nunique() > 1]


def missed_parts(comparison: ComparisonRecord) -> dict[str, str]:
    """The parts in which the best model is beyond sampling error, each in words with its conditions."""
    best, words = comparison.standings[0], {}
    named = comparison.fits[0].labels.conditions != [ONLY_CONDITION]
    for part in best.missed:
        cells = comparison.refits["misfit"]
        conditions = cells["condition"][
            cells["beyond"] & (cells["model"] == best.model) & (cells["part"] == part)
        ]
        where = f" of {some(list(conditions))}" if named and len(conditions) else ""
        words[part] = f"the {PARTS[part].title}{where}"
    return words
