"""Many models on two experiments, with everyone alike, as a table. The reports go to runs/benchmark."""

import logging

import pandas as pd

import fitkit

# With its default transfer function, gecle-csl is alcove-csl on these binary stimuli.
MODELS = [
    *("alcove", "alcove-1994", "alcove-rlr", "alcove-ria", "alcove-sal", "alcove-csl"),
    *("classit", "sustain", "rashnl", "rulex", "gecle", "gecle-csl[transfer=step]", "gcm"),
]

logging.getLogger("fitkit").setLevel(logging.ERROR)

columns = {}
for source, digits in (("nosofsky1994", 3), ("rehder2005", 2)):
    result = fitkit.compare(source, MODELS, alike=True, out=f"runs/benchmark/{source}")
    print(result, f"Noise floor: {result.noise_floor}", sep="\n", end="\n\n", flush=True)
    table = result.table.set_index("model")
    marks = table["verdict"].ne("worse").map({True: "**", False: ""})
    scores = table[["sse", "penalty"]].map(f"{{:.{digits}f}}".format).agg(" + ".join, axis=1)
    columns[f"`{source}`"] = marks + scores + marks + " (" + table["free_parameters"].astype(str) + ")"

rows = pd.DataFrame(columns).loc[table.index].fillna("").rename("`{}`".format).reset_index(names="Model")
for cells in [list(rows.columns), ["---"] * rows.shape[1], *rows.to_numpy().tolist()]:
    print("|", " | ".join(cells), "|")
