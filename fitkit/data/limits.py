"""How large an input may be. Each limit is far above real use, so passing one suggests a wrong column."""

from fitkit.errors import InputError

LIMITS = {
    "megabytes in a file": 1_000,
    "rows": 10_000_000,
    "dimensions": 100,
    "coordinates": 4_096,
    "stimuli in an embedding": 5_000,
    "categories": 100,
    "conditions": 1_000,
    "blocks": 2_000,
    "distinct stimuli": 2_000_000,
    "distinct stimuli for one learner": 10_000,
    "trials for one learner": 50_000,
    "learners times blocks": 10_000_000,
}


def check_limit(
    what: str, count: int, where: str, advice: str = "Check that this is the right column."
) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{where}: {count:,} {what}, and fitkit takes at most {LIMITS[what]:,}. {advice}")
