"""Jobs that run elsewhere, through a launcher with Kaldi's convention: CMD [options] JOB=1:N LOG command."""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from spkver.errors import InputError
from spkver.io.outputs import write_lines
from spkver.jobs.fingerprints import digest
from spkver.jobs.shared_files import await_results, shell_wait
from spkver.jobs.step import Batch, Job
from spkver.signals import stop_postponed

PLAIN_PATH = re.compile(r"(?!.*JOB)[A-Za-z0-9_./+@-]+")


class Launcher(Protocol):
    max_jobs: int | None  # that may run at once, over all steps

    def run(self, batch: Batch) -> None:
        """Run the batch's unfinished jobs, and return when they have ended or one has failed."""

    def cancel_all(self) -> None:
        """End whatever still runs for this experiment."""


def write_script(batch: Batch, job: Job, threads: int) -> Path:
    """A script keeps the command's words away from the launcher, which would expand them and replace JOB in them."""
    lines = [
        f"echo {shlex.quote('# ' + job.command)} >&2",
        *shell_wait(path for path in batch.step.inputs if path.is_relative_to(batch.logs.parent)),
        f"cd {shlex.quote(str(Path.cwd()))} || exit",
        f"export OMP_NUM_THREADS={threads}",
        shlex.join([sys.executable, "-P", "-m", "spkver", *job.words]),
        "status=$?",
        'echo "# ended with status $status after $SECONDS s on $HOSTNAME" >&2',
        f"echo $status >{shlex.quote(str(job.status))}",
        "exit $status",
    ]
    script = batch.folder / f"{job.number}.sh"
    write_lines(script, ["exit 0"] if job.exit_status == 0 else lines)
    return script


def _number_after(option: str, command: str) -> int | None:
    values = re.findall(rf"{option}[=\s]+(\d+)", command)
    return int(values[-1]) or None if values else None


class KaldiLauncher:
    def __init__(self, command: str, experiment: Path) -> None:
        self._words, self._experiment = shlex.split(command), experiment
        self._threads = _number_after("--num-threads", command) or 1
        self.max_jobs = _number_after("--max-jobs-run", command)

    def run(self, batch: Batch) -> None:
        for job in batch.jobs:
            write_script(batch, job, self._threads)
        with self._plain_folder(batch) as root, ExitStack() as clean_up:
            logs, scripts = (root / folder.relative_to(self._experiment) for folder in (batch.logs, batch.folder))
            words = [*self._words, f"JOB=1:{batch.count}", f"{logs}/{batch.name}.JOB.log", "bash", f"{scripts}/JOB.sh"]
            with stop_postponed():
                # In a group of its own, so that all its children can be ended with it.
                launcher = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=sys.stderr, process_group=0)
                clean_up.callback(_end_group, launcher)
            launcher.wait()
        if not launcher.returncode:
            await_results(batch, batch.jobs)
        elif all(job.exit_status is None for job in batch.jobs):
            raise InputError(f"the launcher ended with status {launcher.returncode}: {shlex.join(words)}")

    @contextmanager
    def _plain_folder(self, batch: Batch) -> Iterator[Path]:
        """The experiment under a name that the launcher cannot misread: its own, or a link's.

        The link's whole path must be plain, since slurm.pl puts the current folder before a relative one, unquoted.
        """
        if PLAIN_PATH.fullmatch(str(self._experiment)):
            yield self._experiment
            return
        places = [Path.cwd(), *self._experiment.parents, *Path.cwd().parents, Path("~").expanduser()]
        usable = (place for place in places if PLAIN_PATH.fullmatch(str(place)) and os.access(place, os.W_OK))
        link = next(usable, Path()) / f".spkver-{digest(bytes(batch.folder))}"
        link.unlink(missing_ok=True)
        try:
            link.symlink_to(self._experiment)
            yield link
        finally:
            link.unlink(missing_ok=True)

    def cancel_all(self) -> None:
        """Kaldi's convention has no call for this: ending the launcher is all that can be done."""


def _end_group(leader: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader.pid, signal.SIGTERM)
    leader.wait()
