"""Jobs that run elsewhere, through a launcher with Kaldi's convention: CMD [options] JOB=1:N LOG command."""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from spkver.errors import InputError
from spkver.io.outputs import write_lines
from spkver.jobs.fingerprints import digest
from spkver.jobs.step import Batch, Job

PLAIN_PATH = re.compile(r"(?!.*JOB)[A-Za-z0-9_./+@-]+")


class Launcher(Protocol):
    def run(self, batch: Batch) -> None:
        """Run the batch's unfinished jobs, and return when they have ended or one has failed."""

    def cancel_all(self) -> None:
        """End whatever still runs for this experiment."""


def write_script(batch: Batch, job: Job, threads: int) -> None:
    """A script keeps the command's words away from the launcher, which would expand them and replace JOB in them."""
    lines = [
        f"echo {shlex.quote('# ' + job.command)} >&2",
        f"cd {shlex.quote(str(Path.cwd()))} || exit",
        f"export OMP_NUM_THREADS={threads}",
        shlex.join([sys.executable, "-P", "-m", "spkver", *job.words]),
        "status=$?",
        'echo "# ended with status $status after $SECONDS s on $HOSTNAME" >&2',
        f"echo $status >{shlex.quote(str(job.status))}",
        "exit $status",
    ]
    write_lines(batch.folder / f"{job.number}.sh", ["exit 0"] if job.exit_status == 0 else lines)


class KaldiLauncher:
    def __init__(self, command: str, experiment: Path) -> None:
        self._words, self._experiment = shlex.split(command), experiment
        threads = re.search(r"--num-threads[= ](\d+)", command)
        self._threads = int(threads[1]) if threads else 1

    def run(self, batch: Batch) -> None:
        for job in batch.jobs:
            write_script(batch, job, self._threads)
        with self._plain_folder(batch) as root:
            logs, scripts = (root / folder.relative_to(self._experiment) for folder in (batch.logs, batch.folder))
            words = [*self._words, f"JOB=1:{batch.count}", f"{logs}/{batch.name}.JOB.log", "bash", f"{scripts}/JOB.sh"]
            # In a group of its own, so that all its children can be ended with it.
            with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=sys.stderr, process_group=0) as launcher:
                try:
                    launcher.wait()
                finally:
                    with suppress(ProcessLookupError):
                        os.killpg(launcher.pid, signal.SIGTERM)
        if launcher.returncode and all(job.exit_status is None for job in batch.jobs):
            raise InputError(f"the launcher ended with status {launcher.returncode}: {shlex.join(words)}")

    @contextmanager
    def _plain_folder(self, batch: Batch) -> Iterator[Path]:
        """The experiment under a name that the launcher cannot misread: its own, or a link in the current folder."""
        if PLAIN_PATH.fullmatch(str(self._experiment)):
            yield self._experiment
            return
        link = Path(f".spkver-{digest(bytes(batch.folder))}")
        link.unlink(missing_ok=True)
        link.symlink_to(self._experiment)
        try:
            yield link
        finally:
            link.unlink()

    def cancel_all(self) -> None:
        """Kaldi's convention has no call for this: ending the launcher is all that can be done."""
