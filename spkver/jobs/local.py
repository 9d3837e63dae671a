"""Jobs on this machine. They are forked from the run, which has paid for the imports once."""

import multiprocessing
import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import TypeAlias

from spkver.errors import InputError, message_of
from spkver.jobs.step import Job
from spkver.signals import STOP_SIGNALS, run_stoppably

BAD_INPUT = 65  # the exit status, as in sysexits.h

RunStage: TypeAlias = Callable[[list[str]], int]  # takes the words after `spkver`, and gives the exit status


def fork(work: Callable[[], object]) -> BaseProcess:
    """Run `work` in a child, whose errors end as a message and a status."""

    def guarded() -> None:
        try:
            work()
        except (InputError, OSError) as error:
            with suppress(OSError):
                print(f"Error: {message_of(error)}", file=sys.stderr)
            sys.exit(BAD_INPUT if isinstance(error, InputError) else 1)

    process = multiprocessing.get_context("fork").Process(target=run_stoppably, args=(guarded,))
    # A new child forgets the signals that it has not yet handled, so they are blocked until it is ready for them.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    return process


def run_job(job: Job, threads: int, run_stage: RunStage) -> None:
    """The body of a forked job. Its log begins with the command, and ends with its status, time and memory."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    job.log.write_text(f"# {job.command}\n", encoding="utf-8")
    with job.log.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    started = time.monotonic()
    try:
        status = run_stage(job.words)
    except Exception:
        traceback.print_exc()
        status = 1
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    cost = f"after {time.monotonic() - started:.1f} s, in at most {megabytes} MB"
    print(f"# ended with status {status} {cost}", file=sys.stderr, flush=True)
    job.status.write_text(f"{status}\n")
    sys.exit(status)
