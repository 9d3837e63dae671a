"""A shared file system may take a minute to show one machine what another has written."""

import shlex
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from spkver.jobs.step import Batch, Job

PATIENCE_SECONDS = 75  # NFS trusts what it has cached for up to 60


def shell_wait(paths: Iterable[Path]) -> list[str]:
    """Shell lines that wait until a node sees those of `paths` that are files here, at their present sizes."""
    calls = [f"await {shlex.quote(str(path))} {path.stat().st_size}" for path in paths if path.is_file()]
    has_size = '[ "$(wc -c 2>/dev/null <"$1")" -eq "$2" ] 2>/dev/null'
    pause = 'sleep 1; waited=$((waited + 1)); ls "${1%/*}" >/dev/null 2>&1'
    return [
        "waited=0",
        f"await() {{ until {has_size} || [ $waited -ge {PATIENCE_SECONDS} ]; do {pause}; done; }}",
        *calls,
    ]


def await_results(batch: Batch, jobs: Sequence[Job]) -> None:
    """Wait for the files of jobs that have ended. A job whose files never come counts as killed."""
    started = time.monotonic()
    while missing := [job for job in jobs if not _has_arrived(batch, job)]:
        if (waited := time.monotonic() - started) > PATIENCE_SECONDS:
            for job in missing:
                job.status.unlink(missing_ok=True)
            return
        time.sleep(0.1 + waited / 20)
        # Changing a folder makes NFS forget which files it had found missing there.
        (batch.folder / "refresh").touch()
        (batch.folder / "refresh").unlink()


def _has_arrived(batch: Batch, job: Job) -> bool:
    if (status := job.exit_status) != 0:
        return status is not None
    return all(batch.part_file(job.number, output).exists() for output in range(len(batch.step.outputs)))
