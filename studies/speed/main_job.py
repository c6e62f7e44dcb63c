"""The main job: the first time, once it is compiled, and again from its saved fits.

Name the folder of another checkout, such as an earlier release's, to time that in the same run. The two take
turns, so that both meet any load.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

TURNS = 5  # whose median is given


def seconds(checkout: str, folder: str, out: str) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": folder, "PYTHONPATH": str(Path(checkout).resolve())}
    command = [sys.executable, "-m", "fitkit", "compare", "rehder2005", "--jobs", "2", "--out", out]
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


checkouts, rows = [".", *sys.argv[1:2]], []
with tempfile.TemporaryDirectory() as folder:
    for run, out in [("first", 0), *(("compiled", 1 + i) for i in range(TURNS)), ("from saved fits", 0)]:
        rows.append((run, *(seconds(x, folder, f"{i}-{out}") for i, x in enumerate(checkouts))))
        print(*rows[-1], file=sys.stderr, flush=True)

table = pd.DataFrame(rows, columns=["run", *checkouts]).groupby("run", sort=False).median()
if sys.argv[1:]:
    table["ratio"] = table["."] / table[sys.argv[1]]
print(table.round(3).to_string())
