"""Jobs as Slurm arrays."""

import logging
import os
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from spkver.errors import InputError
from spkver.jobs.cluster import write_script
from spkver.jobs.fingerprints import digest
from spkver.jobs.step import Batch, Job

KILLED = (None, 137, 143)  # no exit status, or that of SIGKILL or SIGTERM
LONGEST_PAUSE_SECONDS = 30
QUEUE_ATTEMPTS = 5

log = logging.getLogger("spkver")


def _call(*words: str, stdin: str = "") -> str:
    try:
        return subprocess.run(words, input=stdin, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError:
        raise InputError(f"--cmd slurm needs {words[0]} on the PATH") from None
    except subprocess.CalledProcessError as error:
        raise InputError(f"`{shlex.join(words)}` failed: {error.stderr.strip()}") from None


@dataclass
class SlurmLauncher:
    experiment: Path
    mem: str
    time: str
    partition: str
    threads: int
    retries: int
    options: str

    @property
    def _prefix(self) -> str:
        """Jobs are found by name, which needs no file and so survives a killed run."""
        return f"spkver-{digest(bytes(self.experiment))[:8]}-"

    def run(self, batch: Batch) -> None:
        for attempt in range(self.retries + 1):
            jobs = batch.unfinished
            if not jobs or any(job.exit_status not in KILLED for job in jobs):
                return
            if attempt:
                log.warning("%s: Slurm ended %d job(s); retry %d of %d", batch.name, len(jobs), attempt, self.retries)
            self._wait(self._submit(batch, jobs), jobs)

    def _submit(self, batch: Batch, jobs: list[Job]) -> str:
        for job in jobs:
            job.status.unlink(missing_ok=True)
            write_script(batch, job, self.threads)
        resources = {"mem": self.mem, "time": self.time, "partition": self.partition, "cpus-per-task": self.threads}
        answer = _call(
            "sbatch",
            "--parsable",
            "--no-requeue",
            f"--job-name={self._prefix}{batch.name}",
            f"--array={','.join(str(job.number) for job in jobs)}",
            f"--output={str(batch.logs).replace('%', '%%')}/{batch.name}.%a.log",
            *(f"--{name}={value}" for name, value in resources.items() if value),
            *shlex.split(self.options),
            stdin=f'#!/bin/sh\nexec bash {shlex.quote(str(batch.folder))}/"$SLURM_ARRAY_TASK_ID".sh\n',
        )
        return answer.strip().partition(";")[0]

    def _wait(self, array: str, jobs: list[Job]) -> None:
        """Statuses are read often. The controller, which only tells of killed jobs, is asked ever more rarely."""
        started = asked = time.monotonic()
        while True:
            pause = min(2 + (time.monotonic() - started) / 10, LONGEST_PAUSE_SECONDS)
            time.sleep(pause / 20)
            statuses = [job.exit_status for job in jobs]
            if set(statuses) == {0} or any(status and status not in KILLED for status in statuses):
                return
            if time.monotonic() - asked > pause:
                asked = time.monotonic()
                if array not in self._queued():
                    return

    def _queued(self) -> set[str]:
        for attempts_left in reversed(range(QUEUE_ATTEMPTS)):
            try:
                lines = _call("squeue", "--noheader", f"--user={os.getuid()}", "--format=%F %j").splitlines()
                break
            except InputError as error:
                if not attempts_left or "PATH" in str(error):
                    raise
                time.sleep(2)
        return {line.split()[0] for line in lines if f" {self._prefix}" in line}

    def cancel_all(self) -> None:
        if arrays := self._queued():
            _call("scancel", "--quiet", *arrays)
