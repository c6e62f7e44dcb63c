"""Every model on both bundled data sets, with everyone alike, as a table. The reports go to runs/benchmark.

With --trials it adds held-out and per-person results on rehder2005-trials, which are fetched on first use.
"""

import argparse
import logging

import pandas as pd

import fitkit

# With its default transfer function, gecle-csl is alcove-csl on these binary stimuli.
MODELS = [
    *("alcove", "alcove-1994", "alcove-rlr", "alcove-ria", "alcove-sal", "alcove-csl"),
    *("classit", "sustain", "rashnl", "rulex", "gecle", "gecle-csl[transfer=step]", "gcm"),
]
# The others' particle filters would add hours on two cores.
PER_PERSON = ["alcove", "alcove-1994", "alcove-ria", "alcove-sal", "sustain", "rashnl", "gecle", "gcm"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", action="store_true")
with_trials = parser.parse_args().trials
logging.getLogger("fitkit").setLevel(logging.ERROR)

columns = {}
for source, digits in (("nosofsky1994", 3), ("rehder2005", 2)):
    result = fitkit.compare(source, MODELS, alike=True, out=f"runs/benchmark/{source}")
    print(result, f"Noise floor: {result.noise_floor}", sep="\n", end="\n\n", flush=True)
    table = result.table.set_index("model")
    marks = table["verdict"].ne("worse").map({True: "**", False: ""})
    scores = table[["sse", "penalty"]].map(f"{{:.{digits}f}}".format).agg(" + ".join, axis=1)
    columns[f"`{source}`"] = marks + scores + marks + " (" + table["free_parameters"].astype(str) + ")"

if with_trials:
    folds = fitkit.compare(
        "rehder2005-trials", MODELS, alike=True, cv=2, learners=36, out="runs/benchmark/held-out"
    )
    columns["Held out"] = folds.tables["held_out"].set_index("model")["sse"].map("{:.2f}".format)
    people = fitkit.per_subject("rehder2005-trials", PER_PERSON, alike=True, out="runs/benchmark/people")
    print(people, *people.warnings, sep="\n", end="\n\n")
    selection = people.selection.set_index("model")
    columns["Summed BIC"] = selection["bic"].map("{:,.0f}".format)
    columns["People best fitted"] = selection["best_by_bic"].map("{:.0f}".format)

rows = pd.DataFrame(columns).loc[table.index].fillna("").rename("`{}`".format).reset_index(names="Model")
for cells in [list(rows.columns), ["---"] * rows.shape[1], *rows.to_numpy().tolist()]:
    print("|", " | ".join(cells), "|")
