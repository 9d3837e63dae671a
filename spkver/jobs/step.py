"""One command of a recipe, with the files that it reads and writes."""

import re
import shlex
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from spkver.io.specifiers import ReadSpec


class Output(NamedTuple):
    files: list[Path]
    word: str  # as it stands in the command
    prefix: str  # what goes before a job's own file in the word's place
    join: Callable[[Sequence[Path]], object] | None  # makes the output from the jobs' files


@dataclass(eq=False)
class Step:
    stage: int
    label: str
    words: list[str]  # what follows `spkver`
    settings: dict[str, Any]  # every option, with its default if none is given
    file_words: dict[str, list[str]]  # the options and arguments that name files, as they were typed
    inputs: list[Path]
    outputs: list[Output]
    splits: bool  # it takes --part
    heavy: bool  # it reads audio or archives, and so belongs on a cluster's nodes
    indirect: list[ReadSpec] = field(default_factory=list)  # pipes and script files, which lead to further files

    def add_file(self, path: Path) -> None:
        if path.suffix == ".scp":
            self.add_archive(ReadSpec(str(path), is_scp=True))
        else:
            self.inputs.append(path.absolute())

    def add_archive(self, spec: ReadSpec) -> None:
        self.inputs += [path.absolute() for path in spec.files]
        if spec.is_scp or not spec.path:
            self.indirect.append(ReadSpec(str(spec.path.absolute()), is_scp=True) if spec.path else spec)

    @property
    def files(self) -> list[Path]:
        return [path for output in self.outputs for path in output.files]

    @property
    def command(self) -> str:
        return shlex.join(["spkver", *self.words])

    def is_mentioned_in(self, command: str) -> bool:
        return any(path.name in command or str(path.parent) in command for path in self.files)

    def name(self, experiment: Path) -> str:
        """For logs and records: the place of the last output, safe in a shell and in Kaldi's launchers."""
        last = self.outputs[-1]
        path = last.files[0] if last.join or last.files[0].parent == experiment else last.files[0].parent
        place = str(path.relative_to(experiment)).removeprefix("work/")
        name = re.sub(r"[^A-Za-z0-9_.+@-]|JOB", "_", place.replace("/", "."))
        return name if name == place.replace("/", ".") else f"{name}.{zlib.crc32(place.encode()):08x}"


class Job(NamedTuple):
    """One process. It leaves its exit status in the file `status`, and none if it is killed."""

    number: int
    words: list[str]
    log: Path
    status: Path

    @property
    def command(self) -> str:
        return shlex.join(["spkver", *self.words])

    @property
    def exit_status(self) -> int | None:
        text = self.status.read_text().strip() if self.status.exists() else ""
        return int(text) if text.isdigit() else None


@dataclass
class Batch:
    """A step's jobs. They write into a `folder` that is named for the step's inputs and settings.

    So a later run finds the jobs that finished, and a job that outlives its run can spoil nothing.
    """

    step: Step
    name: str
    folder: Path
    logs: Path
    count: int
    in_place: bool  # a single local job needs no join

    def part_file(self, number: int, output: int) -> Path:
        return self.folder / f"{number}.{output}.{self.step.outputs[output].files[0].name}"

    @property
    def jobs(self) -> list[Job]:
        return [
            Job(number, self._words(number), self.logs / f"{self.name}.{number}.log", self.folder / f"{number}.status")
            for number in range(1, self.count + 1)
        ]

    @property
    def unfinished(self) -> list[Job]:
        return [job for job in self.jobs if job.exit_status != 0]

    def _words(self, number: int) -> list[str]:
        words = self.step.words
        for index, output in enumerate([] if self.in_place else self.step.outputs):
            own = f"{output.prefix}{self.part_file(number, index)}"
            words = [w.removesuffix(output.word) + own if f"={w}".endswith(f"={output.word}") else w for w in words]
        return [words[0], f"--part={number}/{self.count}", *words[1:]] if self.count > 1 else words

    def join(self) -> None:
        for index, output in enumerate(self.step.outputs):
            assert output.join is not None
            output.join([self.part_file(number, index) for number in range(1, self.count + 1)])
