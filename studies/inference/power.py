"""Can 30 people on Matsuka and Corter's Table II tell gradient learners from stochastic ones?

All data here are simulated, from each model at its fit to rehder2005, with that study's viewing noise.
"""

import fitkit

MODELS = ["alcove", "alcove-ria", "alcove-sal"]

if __name__ == "__main__":
    fits = [fitkit.fit(model, "rehder2005", out="runs/rehder2005") for model in MODELS]
    result = fitkit.recover(
        "redundant",
        MODELS,
        n=30,
        cohorts=20,
        truth={fit.model: fit.params for fit in fits},
        set={"view_precision": fits[0].to_dict()["view_precision"]},
        learners=40,
        out="runs/power",
    )
    print(result, result.table.round(2), sep="\n\n")
    sse = result.tables["recovery_fits"].pivot(index=["true_model", "cohort"], columns="model", values="sse")
    for rival in MODELS[:2]:
        won = (sse["alcove-sal"] < sse[rival]).groupby("true_model").mean()
        own, other = won["alcove-sal"], won[rival]
        print(f"Against {rival} alone, alcove-sal wins {own:.0%} of its cohorts, {other:.0%} of the rival's")
