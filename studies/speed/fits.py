"""How low the default search gets on nosofsky1994, over five seeds."""

import logging
import time

import fitkit

logging.getLogger("fitkit").setLevel(logging.ERROR)
RUNS = [
    *((model, "auto") for model in ("alcove", "alcove-1994", "alcove-sal", "alcove-csl")),
    ("alcove", "vfsa"),
]

for model, optimizer in RUNS:
    began = time.perf_counter()
    scores = [fitkit.fit(model, "nosofsky1994", optimizer=optimizer, seed=seed).sse for seed in range(1, 6)]
    each = (time.perf_counter() - began) / len(scores)
    print(
        f"{model:12} {optimizer:5} {'  '.join(f'{sse:.4f}' for sse in scores)}  {each:3.0f} s a fit",
        flush=True,
    )
