"""Running a plan: each step that is not up to date, as soon as the steps that write its inputs have finished."""

import logging
import multiprocessing.connection
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from spkver.errors import InputError
from spkver.jobs.checksums import checksum_step, read_checksums
from spkver.jobs.cluster import Launcher
from spkver.jobs.experiment import Experiment
from spkver.jobs.local import BAD_INPUT, RunStage, fork, run_job
from spkver.jobs.step import Batch, Job, Step
from spkver.signals import stop_postponed
from spkver.threads import thread_count

CLUSTER_BATCHES_AT_ONCE = 32
LOG_LINES_SHOWN = 10
SECONDS_TO_STOP = 5

log = logging.getLogger("spkver")


class Plan:
    """Steps in an order in which each comes after those whose outputs it reads."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        writers = {path: step for step in steps for path in step.files}
        self.prerequisites = {step: {writers[path] for path in step.inputs if path in writers} for step in steps}
        for index, step in enumerate(steps):
            # A pipe waits for the earlier steps whose files it mentions. Only its content says whether it has changed.
            for pipe in (spec.source for spec in step.indirect if not spec.path):
                self.prerequisites[step].update(earlier for earlier in steps[:index] if earlier.is_mentioned_in(pipe))

    def stale(self, experiment: Experiment, redo_from: int | None) -> list[Step]:
        """The steps that may have to run: those that are not up to date or are to be redone, and all after them."""
        found: dict[Step, None] = {}
        for step in self.steps:
            forced = redo_from is not None and step.stage >= redo_from
            if forced or not self.prerequisites[step].isdisjoint(found) or not experiment.is_current(step):
                found[step] = None
        return list(found)


class Task(NamedTuple):
    batch: Batch
    work: Callable[[int], object]  # takes its number of threads
    job: Job | None = None
    remote: bool = False
    joins: bool = False


@dataclass
class Runner:
    plan: Plan
    experiment: Experiment
    jobs: int
    launcher: Launcher | None
    run_stage: RunStage
    _queue: deque[Task] = field(default_factory=deque)
    _running: dict[BaseProcess, tuple[Task, int]] = field(default_factory=dict)
    _started: dict[Step, float] = field(default_factory=dict)

    def prepare(self) -> None:
        """Call this once the experiment is locked, before asking which steps are stale."""
        if not self.launcher:
            return
        self.launcher.cancel_all()  # what a killed run left in the queue
        if commands := self.experiment.commands_to_check(self.plan.steps):
            # A login node is no place to decode a corpus.
            step = checksum_step(commands, self.experiment.folder)
            self.experiment.discard_jobs(step)
            runner = Runner(Plan([step]), self.experiment, min(self.jobs, len(commands)), self.launcher, self.run_stage)
            list(runner.run([step], forced=[step]))
            self.experiment.forget(step)
            self.experiment.fingerprints.command_digests.update(zip(commands, read_checksums(step), strict=True))

    def run(self, steps: Sequence[Step], forced: Sequence[Step]) -> Iterator[tuple[Step, bool]]:
        """Yields each step as it is settled, and whether it had to run."""
        waiting, unsettled = list(steps), set(steps)
        try:
            while unsettled:
                for step in list(waiting):
                    if not self.plan.prerequisites[step].isdisjoint(unsettled):
                        continue
                    waiting.remove(step)
                    if step in forced or not self.experiment.is_current(step):
                        self._enqueue(step)
                    else:
                        unsettled.remove(step)
                        yield step, False
                self._start_tasks()
                for step in self._collect():
                    unsettled.remove(step)
                    yield step, True
        finally:
            if unsettled:
                with stop_postponed():
                    self._stop()

    def _enqueue(self, step: Step) -> None:
        joinable = all(output.join for output in step.outputs)
        launcher = self.launcher if step.heavy and joinable else None
        count = self.jobs if step.splits and joinable else 1
        batch = self.experiment.batch(step, count, in_place=count == 1 and not launcher)
        if not batch.unfinished:
            self._enqueue_join(batch)
        elif launcher:
            self._queue.append(Task(batch, lambda _: launcher.run(batch), remote=True))
        else:
            tasks = [Task(batch, partial(run_job, job, run_stage=self.run_stage), job) for job in batch.unfinished]
            self._queue.extend(tasks)

    def _enqueue_join(self, batch: Batch) -> None:
        self._queue.appendleft(Task(batch, lambda _: batch.join(), joins=True))

    def _start_tasks(self) -> None:
        """The cores are shared among the heavy jobs that are ready. Light ones end too soon to count for a share."""
        cores = thread_count()
        for task in list(self._queue):
            peers = [threads for other, threads in self._running.values() if other.remote == task.remote]
            if len(peers) >= (CLUSTER_BATCHES_AT_ONCE if task.remote else cores) or sum(peers) >= cores:
                continue
            if task.remote and not self._has_room(task.batch):
                continue
            heavy = [other for other in self._queue if other.job and other.batch.step.heavy]
            threads = max(1, (cores - sum(peers)) // len(heavy)) if task in heavy else 0
            self._queue.remove(task)
            self._started.setdefault(task.batch.step, time.monotonic())
            with stop_postponed():
                self._running[fork(partial(task.work, max(threads, 1)))] = task, threads

    def _has_room(self, batch: Batch) -> bool:
        """A launcher holds each batch to its limit on jobs, and here all batches together are held to it."""
        if not self.launcher or not (limit := self.launcher.max_jobs):
            return True
        batches = [batch, *(task.batch for task, _ in self._running.values() if task.remote)]
        return sum(min(one.count, limit) for one in batches) <= limit

    def _collect(self) -> Iterator[Step]:
        """Wait for a process to end, and yield the steps that are complete with it."""
        ended = (
            multiprocessing.connection.wait([process.sentinel for process in self._running]) if self._running else []
        )
        for process in [process for process in self._running if process.sentinel in ended]:
            process.join()
            task, _ = self._running.pop(process)
            batch = task.batch
            if process.exitcode or (task.remote and batch.unfinished):
                raise self._failure(task, process.exitcode)
            process.close()
            if any(other.batch is batch for other in [*self._queue, *(task for task, _ in self._running.values())]):
                continue
            if task.joins or batch.in_place:
                seconds = time.monotonic() - self._started[batch.step]
                self.experiment.finish(batch, seconds)
                _announce(batch, seconds)
                yield batch.step
            else:
                self._enqueue_join(batch)

    def _failure(self, task: Task, exit_code: int | None) -> InputError:
        batch = task.batch
        if task.joins:
            if exit_code == BAD_INPUT:  # a job's output is damaged
                self.experiment.discard_jobs(batch.step)
            return InputError(f"{batch.name}: the jobs' outputs could not be joined. Run the recipe again")
        job = task.job or max(batch.unfinished or batch.jobs, key=lambda job: job.exit_status is not None)
        if job.exit_status:
            how = f"failed with status {job.exit_status}"
        else:
            how = f"was killed by signal {-exit_code}" if exit_code and exit_code < 0 else "was killed or never started"
        end = "".join(f"  {line}\n" for line in _log_lines(job)[-LOG_LINES_SHOWN:])
        return InputError(
            f"job {job.number} of {batch.name} {how}. The end of {job.log}:\n{end}To run it alone:\n  {job.command}"
        )

    def _stop(self) -> None:
        for process in self._running:
            process.terminate()
        deadline = time.monotonic() + SECONDS_TO_STOP
        for process in self._running:
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
        if self.launcher:
            self.launcher.cancel_all()


def _log_lines(job: Job) -> list[str]:
    lines = job.log.read_text(errors="replace").splitlines() if job.log.exists() else []
    return [line for line in lines if not line.startswith("#")]


def _announce(batch: Batch, seconds: float) -> None:
    """One line for the step, and the first warnings from its logs."""
    logs = [_log_lines(job) for job in batch.jobs]
    warnings = [line for lines in logs for line in lines if ": warning: " in line]
    for line in warnings[:LOG_LINES_SHOWN]:
        log.info("%s", line)
    if len(warnings) > LOG_LINES_SHOWN:
        log.info("%d more warnings are in %s/%s.*.log", len(warnings) - LOG_LINES_SHOWN, batch.logs, batch.name)
    counts = logs[0][-1] if batch.count == 1 and logs[0] else f"{batch.step.words[0]}: {batch.count} jobs"
    log.info("%s (%.1f s) %s", batch.name, seconds, counts)
