"""An experiment folder's memory: which steps finished, from which inputs and settings."""

import fcntl
import json
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from spkver.errors import InputError
from spkver.io.outputs import PARTIAL_PATTERN, write_lines
from spkver.io.specifiers import ReadSpec
from spkver.jobs.fingerprints import Fingerprints, digest, program_version
from spkver.jobs.step import Batch, Step

Record: TypeAlias = dict[str, Any]

FAILED_COMMANDS = "failed-commands"
LOCK_PATIENCE_SECONDS = 2  # a run that was just killed takes a moment to die


def read_records(folder: Path) -> dict[str, Record]:
    """{step name: record} for the finished steps of an experiment. A damaged record counts as none."""
    records = {}
    for path in sorted((folder / "log" / "steps").glob("*.json")):
        try:
            records[path.stem] = json.loads(path.read_bytes())
        except ValueError:
            continue
    return records


def _failed_in(jobs_folder: Path) -> set[str]:
    listed = jobs_folder / FAILED_COMMANDS
    return set(listed.read_text(encoding="utf-8").splitlines()) if listed.is_file() else set()


class Experiment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.logs = folder / "log"
        self._jobs = folder / "work" / "jobs"
        self._records = read_records(folder)
        self.fingerprints = Fingerprints()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when the run and its local jobs are gone, however they end."""
        self.logs.mkdir(parents=True, exist_ok=True)
        with (self.logs / "lock").open("a") as lock:
            deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise InputError(
                            f"{self.folder}: another run is still working here; wait for it, or use another folder"
                        ) from None
                    time.sleep(0.1)
            self._records = read_records(self.folder)
            for partial in self.folder.rglob(PARTIAL_PATTERN):
                partial.unlink(missing_ok=True)
            yield

    def _name(self, path: Path) -> str:
        """Paths inside the experiment are kept relative, so that it can be moved or copied."""
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)

    def _state(self, paths: Iterable[Path]) -> dict[str, str]:
        return {self._name(path): self.fingerprints.of_file(path) for path in paths}

    def _identity(self, step: Step, as_failed: Collection[str] = ()) -> Record:
        """All that decides a step's outputs."""
        contents = {spec: self.fingerprints.of_content(spec, as_failed) for spec in step.indirect}
        return {
            "version": program_version(),
            "stage": step.words[0],
            "settings": step.settings,
            "files": {
                name: [word.replace(str(self.folder), "EXP") for word in words]
                for name, words in step.file_words.items()
            },
            "inputs": self._state(step.inputs),
            "scripts": {self._name(spec.path): content for spec, content in contents.items() if spec.path},
            "pipes": [content for spec, content in contents.items() if not spec.path],
        }

    def commands_to_check(self, steps: Sequence[Step]) -> list[str]:
        """Those in the script files that the steps read but do not write."""
        written = {path for step in steps for path in step.files}
        scripts = {spec for step in steps for spec in step.indirect if spec.path and spec.path not in written}
        return sorted({command for spec in scripts for command in self.fingerprints.script(spec).commands})

    def is_current(self, step: Step) -> bool:
        if (record := self._records.get(step.name(self.folder))) is None:
            return False
        wanted = {**self._identity(step), "outputs": self._state(step.files)}
        return all(record.get(field) == value for field, value in wanted.items())

    def batch(self, step: Step, count: int, in_place: bool) -> Batch:
        """Forget the step's last result and make room for its jobs, keeping those that finished on the same input."""
        name = step.name(self.folder)
        self.forget(step)

        def folder_for(as_failed: Collection[str] = ()) -> Path:
            return self._jobs / name / digest(json.dumps([self._identity(step, as_failed), count, in_place]).encode())

        folder = folder_for()
        for other in list(folder.parent.glob("*")):
            if other == folder and not in_place:
                continue
            # A command that has been mended since spoils no finished job, unless jobs may skip what fails.
            is_mended = not (in_place or step.settings.get("skip_failed")) and other == folder_for(_failed_in(other))
            if is_mended and not folder.exists():
                other.rename(folder)
            else:
                shutil.rmtree(other, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        write_lines(folder / FAILED_COMMANDS, self.fingerprints.failed_commands)
        batch = Batch(step, name, folder, self.logs, count, in_place)
        for job in batch.unfinished:
            job.status.unlink(missing_ok=True)
        return batch

    def forget(self, step: Step) -> None:
        name = step.name(self.folder)
        (self.logs / "steps" / f"{name}.json").unlink(missing_ok=True)
        self._records.pop(name, None)

    def finish(self, batch: Batch, seconds: float) -> None:
        step = batch.step
        for path in step.files:
            self.fingerprints.forget(path)
        record = {"command": step.command, **self._identity(step), "outputs": self._state(step.files)}
        self._records[batch.name] = record | {"jobs": batch.count, "seconds": round(seconds, 2)}
        write_lines(self.logs / "steps" / f"{batch.name}.json", [json.dumps(self._records[batch.name], indent=1)])
        self.discard_jobs(step)

    def discard_jobs(self, step: Step) -> None:
        shutil.rmtree(self._jobs / step.name(self.folder), ignore_errors=True)

    def withdraw_results(self, stale: Sequence[Step]) -> None:
        """Delete the scores, tables and figures that rest on a stale step or a changed file, from any earlier run.

        A run that then fails or stops early leaves nothing stale to be reported. Files under work/ stay, because a step
        that is redone often gives the same bytes, which spares the steps after it.
        """
        stale_files = set(self._state(path for step in stale for path in step.files))
        for step in stale:
            stale_files.update(self._records.get(step.name(self.folder), {}).get("outputs", ()))
        remaining = dict(self._records)
        while affected := [name for name, record in remaining.items() if self._is_stale(record, stale_files)]:
            for name in affected:
                stale_files.update(remaining.pop(name)["outputs"])
        for name in stale_files:
            if not Path(name).is_absolute() and Path(name).parts[0] not in ("work", ".."):
                (self.folder / name).unlink(missing_ok=True)
                self.fingerprints.forget(self.folder / name)

    def _is_stale(self, record: Record, stale_files: set[str]) -> bool:
        inputs = record["inputs"]
        return (
            record["version"] != program_version()
            or not stale_files.isdisjoint(inputs)
            or self._state(self.folder / name for name in inputs) != inputs
            or any(
                self.fingerprints.of_content(ReadSpec(str(self.folder / name), is_scp=True)) != fingerprint
                for name, fingerprint in record["scripts"].items()
            )
        )
