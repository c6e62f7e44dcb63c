"""Population fits against those of an earlier checkout, whose folder is named, on all the cores.

The first is ALCOVE with an effect, for 80 simulated people with 192 choices. Name `all` too for the others.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from studies.population import calibration

ROOT = Path(__file__).parents[2]
BY_AGE = "study.toml --model alcove-ria --effect lambda_w~age"
FITS = [
    "cohort.csv --model alcove --effect lambda_w~group",
    f"{BY_AGE} --targets error",
    BY_AGE,
    "rehder2005-trials --model alcove",
    "rehder2005-trials --model alcove-sal",
]


def timed(checkout: Path, *words: str) -> float:
    environment, began = os.environ | {"PYTHONPATH": str(checkout)}, time.perf_counter()
    subprocess.run([sys.executable, *words], cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


with tempfile.TemporaryDirectory() as folder:
    calibration.BLOCKS = 24
    calibration.cohort("one", 2000)[0].to_csv(Path(folder, "cohort.csv"), index=False)
    timed(ROOT, str(ROOT / "docs" / "example_lab.py"))
    timed(ROOT, "-m", "fitkit", "init", "raw")
    for i, fit in enumerate(FITS if sys.argv[2:] else FITS[:1]):
        seconds = []
        for j, checkout in enumerate([ROOT, Path(sys.argv[1]).resolve()]):
            command = "-m", "fitkit", "fit", *fit.split(), "--population"
            timed(checkout, *command, "--budget", "1", "--learners", "5", "--out", f"compiled{i}-{j}")
            seconds.append(timed(checkout, *command, "--out", f"run{i}-{j}"))
        print(
            f"{fit}: {seconds[0]:.0f} s against {seconds[1]:.0f}, or {seconds[0] / seconds[1]:.2f}",
            flush=True,
        )
