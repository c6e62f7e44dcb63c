"""The main job, with and without its compilation. Needs Linux, for its measure of memory.

Name the folder of another checkout, such as an earlier release's, to time that in the same run.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from operator import truediv
from pathlib import Path


def timed(*words: str, checkout: str = ".") -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": folder, "PYTHONPATH": str(Path(checkout).resolve())}
    began, command = time.perf_counter(), [sys.executable, "-m", "fitkit", *words]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


def compare(out: str, *, checkout: str = ".") -> float:
    return timed("compare", "rehder2005", "--jobs", "2", "--out", out, checkout=checkout)


with tempfile.TemporaryDirectory() as folder:
    cold, warm, again = compare("a"), compare("b"), compare("b")
    print(f"compiled: {warm:.1f} s\ncompiling adds: {cold - warm:.0f} s\nfrom saved fits: {again:.1f} s")
    shutil.rmtree(Path(folder, "b", "slopes"))
    print(f"prices and intervals add at most: {compare('b') - again:.1f} s\n--help: {timed('--help'):.2f} s")
    print(
        f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB", flush=True
    )
    for other in sys.argv[1:]:
        times = [compare(out, checkout=other) for out in "cdd"]
        print("{}: first {:.1f} s, compiled {:.1f} s, from saved fits {:.1f} s".format(other, *times))
        print("against that: {:.2f}, {:.2f} and {:.2f}".format(*map(truediv, (cold, warm, again), times)))
