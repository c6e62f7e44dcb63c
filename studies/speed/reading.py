"""Time and memory to read and measure large tables of made-up trials. Needs Linux."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

TRIALS_EACH = 250
# The high-water mark of a process's own memory, which unlike getrusage leaves out its parent's.
MEASURE = """
import re, sys, time
began = time.perf_counter()
import fitkit
fitkit.summarize(sys.argv[1]).to_dict()
print(time.perf_counter() - began, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def table(rows: int) -> pd.DataFrame:
    rng, (subject, trial) = np.random.default_rng(0), np.divmod(np.arange(rows), TRIALS_EACH)
    columns = {"subject": subject, "condition": subject % 4, "block": trial // 10, "trial": trial}
    columns |= {f"dim{i}": rng.integers(2, size=rows) for i in (1, 2, 3)}
    columns |= {"category": columns["dim1"], "response": rng.integers(2, size=rows)}
    times = {f"view_dim{i}": rng.exponential(400, rows).round(1) for i in (1, 2, 3)}
    return pd.DataFrame(columns | times | {"rt": rng.exponential(1, rows)})


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "trials.csv")
    for rows in (1_000, 250_000, 500_000, 1_000_000, 2_000_000):  # the first also compiles
        table(rows).to_csv(path, index=False)
        seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", MEASURE, path]).split())
        print(f"{rows:9,} trials  {seconds:5.1f} s with imports  {peak / 1024:5.0f} MB")
