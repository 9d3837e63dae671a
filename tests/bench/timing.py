"""Timing shell commands."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support import ENVIRONMENT

# These two would hold OpenBLAS to older kernels. Kaldi's jobs get one thread each, as ours set for themselves.
NATIVE = {name: value for name, value in ENVIRONMENT.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
NATIVE["OPENBLAS_NUM_THREADS"] = "1"
NATIVE.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
LONG_SECONDS = 20

# A child's peak memory starts from its parent's, so a small process does the measuring.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(["bash", "-eo", "pipefail", "-c", sys.argv[1]]).pid, 0)
seconds = time.perf_counter() - started
print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=open(sys.argv[2], "w"))
sys.exit(bool(status))
"""


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process
    output: str

    def by_cpu(self):
        return self._replace(seconds=self.cpu_seconds)


def timed(command):
    with tempfile.NamedTemporaryFile() as figures:
        result = subprocess.run(
            [sys.executable, "-S", "-c", MEASURE, command, figures.name], env=NATIVE, capture_output=True, text=True
        )
        if result.returncode:
            sys.exit(f"{command}\n{result.stderr[-2000:]}")
        return Timing(*map(float, Path(figures.name).read_text().split()), result.stdout)


def fastest(command, repeats):
    runs = [timed(command)]
    while len(runs) < repeats and runs[0].seconds < LONG_SECONDS:
        runs.append(timed(command))
    return min(runs)
