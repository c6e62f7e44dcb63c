"""The main job from cold, compilation included, and then again. Needs Linux, for its measure of memory."""

import os
import resource
import subprocess
import sys
import tempfile
import time

with tempfile.TemporaryDirectory() as folder:
    command = [sys.executable, "-m", "fitkit", "compare", "rehder2005", "--jobs", "2", "--out", folder]
    for name in ("first run", "second run"):
        began = time.perf_counter()
        subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True)
        print(f"{name}: {time.perf_counter() - began:.0f} s")
print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")
