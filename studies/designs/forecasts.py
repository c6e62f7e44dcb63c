"""The power that `suggest` forecasts for its best design, beside what real refits find.

None of these pairs was used in making the forecast. All that is refitted is simulated. Work is kept in
runs/forecasts, and a broken run carries on. Name sources to run only their pairs.
"""

import logging
import sys

import fitkit
from fitkit.analyses.designs import fit

COHORTS = 12
PAIRS = [
    ("nosofsky1994", "alcove", "alcove[lambda_a=0]"),
    ("medin1982", "alcove", "gcm"),
    ("medin1978", "alcove", "prototype"),
    ("nosofsky1988", "gcm", "prototype"),
    ("rehder2005", "alcove-ria", "alcove-rlr"),
]

if __name__ == "__main__":
    logging.disable()
    fit.SUGGESTED = 1  # type: ignore[attr-defined]
    for source, *models in PAIRS:
        if source in (sys.argv[1:] or [source]):
            comparison = fitkit.compare(source, models, out=f"runs/forecasts/{source}")
            table = fitkit.suggest(comparison, models, cohorts=COHORTS).table
            print(source, table.to_string(), sep="\n", flush=True)
