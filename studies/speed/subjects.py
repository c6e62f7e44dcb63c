"""All 72 people of rehder2005-trials, fitted one by one on two cores. Needs Linux, to measure memory."""

import resource
import subprocess
import sys
import tempfile
import time

for model in sys.argv[1:] or ("alcove", "alcove-sal"):
    command = [sys.executable, "-m", "fitkit", "fit", "rehder2005-trials", "--per-subject", "--model", model]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [*command, "--budget", "20", "--out", folder], check=True, capture_output=True
        )  # compiles
        began = time.perf_counter()
        subprocess.run([*command, "--jobs", "2", "--out", folder], check=True, stdout=subprocess.DEVNULL)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{model}: {time.perf_counter() - began:.0f} s, largest process {peak:.0f} MB", flush=True)
