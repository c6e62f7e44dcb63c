"""`alcove-sal` as a population, against its fit to each person in the checkout whose folder is named."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(checkout: str, *flags: str) -> float:
    environment = os.environ | {"PYTHONPATH": str(Path(checkout).resolve())}
    command = [sys.executable, "-m", "fitkit", "fit", "rehder2005-trials", "--model", "alcove-sal", *flags]
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run(
            [*command, "--jobs", "2"], cwd=folder, env=environment, check=True, capture_output=True
        )
        return time.perf_counter() - began


seconds = []
for route in (".", "--population"), (sys.argv[1], "--per-subject"):
    timed(*route, "--budget", "2", "--learners", "10")  # which compiles
    seconds.append(timed(*route))
    print(f"{route[1]}: {seconds[-1]:.0f} s", flush=True)
print(f"The population takes {seconds[0] / seconds[1]:.2f} of the time.")
