"""Jobs as Slurm arrays."""

import argparse
import logging
import os
import re
import shlex
import subprocess
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from spkver.errors import InputError
from spkver.jobs.cluster import write_script
from spkver.jobs.fingerprints import digest
from spkver.jobs.shared_files import await_results, shell_wait
from spkver.jobs.step import Batch, Job
from spkver.signals import stop_postponed

KILLED = (None, 137, 143)  # no exit status, or that of SIGKILL or SIGTERM
STOPPED_STATES = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
ENDED_STATES = STOPPED_STATES | {"COMPLETED", "FAILED"}
DEFAULT_MAX_ARRAY_SIZE = 1001
LONGEST_PAUSE_SECONDS = 30
OUTAGE_SECONDS = 600  # a controller that is being restarted does not end a run

log = logging.getLogger("spkver")


def _call(*words: str, stdin: str = "") -> str:
    # A user's own defaults for these commands would hide our jobs, or make sbatch wait for them.
    environment = {name: v for name, v in os.environ.items() if not re.match("SQUEUE_|SCANCEL_|SBATCH_WAIT$", name)}
    try:
        return subprocess.run(words, input=stdin, env=environment, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError:
        raise InputError(f"--cmd slurm needs {words[0]} on the PATH") from None
    except subprocess.CalledProcessError as error:
        raise InputError(f"`{shlex.join(words)}` failed: {error.stderr.strip()}") from None


def _on(clusters: str | None) -> list[str]:
    return [f"--clusters={clusters}"] if clusters else []


class Element(NamedTuple):
    """One job of an array, as squeue lists it."""

    cluster: str | None
    array: str
    array_index: str
    state: str


@dataclass
class SlurmLauncher:
    experiment: Path
    mem: str
    time: str
    partition: str
    threads: int
    retries: int
    options: list[str]
    max_jobs: int | None = field(default=None, init=False)

    @property
    def _prefix(self) -> str:
        """Jobs are found by name, which needs no file and so survives a killed run."""
        return f"spkver-{digest(bytes(self.experiment))[:8]}-"

    @cached_property
    def _clusters(self) -> str | None:
        """Those that sbatch may choose from, if not just the local one."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        default = os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS")
        parser.add_argument("-M", "--clusters", "--cluster", nargs="?", default=default)
        clusters: str | None = parser.parse_known_args(self.options)[0].clusters
        return clusters

    @cached_property
    def _array_size(self) -> int:
        """The most jobs in an array whose indices count from 1."""
        limits = []
        for cluster in (self._clusters or "").split(","):
            try:
                config = _call("scontrol", *_on(cluster), "show", "config")
            except InputError:  # sites may keep their settings private
                config = ""
            size = re.search(r"^MaxArraySize\s*=\s*(\d+)", config, re.MULTILINE)
            limits.append((int(size[1]) if size else DEFAULT_MAX_ARRAY_SIZE) - 1)
            limits += map(int, re.findall(r"max_array_tasks=(\d+)", config))
        return max(1, min(limits))

    def run(self, batch: Batch) -> None:
        for attempt in range(self.retries + 1):
            jobs = batch.unfinished
            if not jobs or any(job.exit_status not in KILLED for job in jobs):
                return
            if attempt:
                log.warning("%s: Slurm ended %d job(s); retry %d of %d", batch.name, len(jobs), attempt, self.retries)
            submitted: dict[tuple[str, str], Job] = {}
            for array_number, group in groupby(jobs, lambda job: (job.number - 1) // self._array_size):
                submitted |= self._submit(batch, list(group), array_number * self._array_size)
            stopped = self._wait(submitted)
            await_results(batch, [job for job in jobs if job.number not in stopped])
            for (array, index), job in submitted.items():
                if job.exit_status in KILLED:
                    _copy_to_log(batch.folder / f"{array}_{index}.out", job)

    def _submit(self, batch: Batch, jobs: list[Job], offset: int) -> dict[tuple[str, str], Job]:
        """Each job under its array's id and its index there, which is its number less `offset`."""
        for job in jobs:
            job.status.unlink(missing_ok=True)
            job.log.unlink(missing_ok=True)
            script = write_script(batch, job, self.threads)
        folder, logs = shlex.quote(str(batch.folder)), shlex.quote(str(batch.logs / batch.name))
        lines = [
            "#!/bin/sh",
            f"job=$((SLURM_ARRAY_TASK_ID + {offset}))",
            *shell_wait([script]),
            f'exec bash {folder}/"$job".sh >{logs}."$job".log 2>&1',
        ]
        # sbatch refuses --mem beside --mem-per-cpu or --mem-per-gpu.
        mem = "" if any(word.startswith("--mem-per-") for word in self.options) else self.mem
        resources = {"mem": mem, "time": self.time, "partition": self.partition, "cpus-per-task": self.threads}
        with stop_postponed():  # or the array could reach the queue after the run has looked there
            answer = _call(
                "sbatch",
                *(f"--{name}={value}" for name, value in resources.items() if value),
                *self.options,
                "--parsable",
                "--no-requeue",
                f"--job-name={self._prefix}{batch.name}",
                f"--array={','.join(str(job.number - offset) for job in jobs)}",
                f"--output={str(batch.folder).replace('%', '%%')}/%A_%a.out",
                stdin="\n".join([*lines, ""]),
            )
        array = answer.split()[-1].partition(";")[0]
        return {(array, str(job.number - offset)): job for job in jobs}

    def _wait(self, submitted: dict[tuple[str, str], Job]) -> Collection[int]:
        """Wait for the jobs to end, or one to fail. Gives the numbers of those from which no result is to come.

        Statuses are read often. The controller, which only tells of killed jobs, is asked ever more rarely.
        """
        started = asked = answered = time.monotonic()
        while True:
            pause = min(2 + (time.monotonic() - started) / 10, LONGEST_PAUSE_SECONDS)
            time.sleep(pause / 20)
            statuses = {job.number: job.exit_status for job in submitted.values()}
            if set(statuses.values()) == {0}:
                return ()
            if any(status and status not in KILLED for status in statuses.values()):
                return statuses.keys()
            if time.monotonic() - asked < pause:
                continue
            asked = time.monotonic()
            try:
                states = {
                    job.number: element.state
                    for element in self._listed()
                    if (job := submitted.get((element.array, element.array_index)))
                }
            except InputError:
                if asked - answered > OUTAGE_SECONDS:
                    raise
                continue
            answered = asked
            if ENDED_STATES.issuperset(states.values()):
                return {number for number, state in states.items() if state in STOPPED_STATES}

    def _listed(self) -> list[Element]:
        """This experiment's jobs, with those that ended in the last few minutes."""
        listing = _call(
            "squeue",
            "--all",
            "--array",
            "--states=all",
            f"--user={os.getuid()}",
            "--format=%F %K %T %j",
            *_on(self._clusters),
        )
        elements, cluster = [], None
        for words in map(str.split, listing.splitlines()):
            if words[:1] == ["CLUSTER:"]:
                cluster = words[1]
            elif len(words) == 4 and words[3].startswith(self._prefix):
                elements.append(Element(cluster, *words[:3]))
        return elements

    def cancel_all(self) -> None:
        active = [element for element in self._listed() if element.state not in ENDED_STATES]
        for cluster, elements in groupby(active, lambda element: element.cluster):
            _call("scancel", "--quiet", *_on(cluster), *{element.array for element in elements})


def _copy_to_log(slurm_output: Path, job: Job) -> None:
    """Slurm says there why it ended the job, as for lack of memory or time."""
    if slurm_output.is_file():
        with job.log.open("ab") as stream:
            stream.write(slurm_output.read_bytes())
