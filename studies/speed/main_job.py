"""The main job, with and without its compilation and on one core. Needs Linux, for its measure of memory."""

import os
import resource
import subprocess
import sys
import tempfile
import time


def timed(*words: str) -> float:
    began, command = time.perf_counter(), [sys.executable, "-m", "fitkit", *words]
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True, capture_output=True)
    return time.perf_counter() - began


with tempfile.TemporaryDirectory() as folder:
    cold, warm, again, alone = (
        timed("compare", "rehder2005", "--jobs", jobs, "--out", f"{folder}/{out}")
        for jobs, out in (("2", "a"), ("2", "b"), ("2", "b"), ("1", "c"))
    )
    print(f"compiled: {warm:.0f} s\ncompiling adds: {cold - warm:.0f} s\nfrom saved fits: {again:.0f} s")
    print(f"one job: {alone:.0f} s, or {alone / warm:.2f} times as long\n--help: {timed('--help'):.2f} s")
print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")
