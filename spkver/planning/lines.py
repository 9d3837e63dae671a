"""A recipe's `step` lines as patterns. Asked for a file, they give the steps that make it, as make's rules do."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from spkver.errors import InputError
from spkver.jobs.step import Step

Values: TypeAlias = Mapping[str, str | tuple[str, ...]]  # a tuple stands for any number of words

BLANK = re.compile("\1(\\w+)\1")  # as recipes/lib/systems.sh marks them; no path holds that character


class Line(NamedTuple):
    phase: int
    label: str
    words: tuple[str, ...]  # what follows `spkver`

    def filled(self, values: Values) -> "Line | None":
        """None if one of the line's blanks has no value."""
        words: list[str] = []
        for word in (self.label, *self.words):
            texts, names = (parts := BLANK.split(word))[::2], parts[1::2]
            if not all(name in values for name in names):
                return None
            if names and isinstance(several := values[names[0]], tuple):
                words += [texts[0] + value + texts[1] for value in several]
            else:
                words.append(BLANK.sub(lambda blank: str(values[blank[1]]), word) if names else word)
        return Line(self.phase, words[0], tuple(words[1:]))


def read_lines(plan: bytes) -> list[Line]:
    """A plan holds, for each step, its number of words and then the words, all ended by zero bytes."""
    words, lines = iter(plan.decode().split("\0")[:-1]), []
    for phase, label, program, *command in ([next(words) for _ in range(int(count))] for count in words):
        if program != "spkver":
            raise InputError(
                f"`{program}` is no spkver stage; put it in a pipe, as in spkver copy 'ark:{program} ... |'"
            )
        lines.append(Line(int(phase), label, tuple(command)))
    return list(dict.fromkeys(lines))


def _outputs_by_argument(step: Step) -> dict[str, list[Path]]:
    files = {
        name: [path for output in step.outputs if output.word in words for path in output.files]
        for name, words in step.file_words.items()
    }
    return {name: own for name, own in files.items() if own}


class Steps:
    """The steps found so far, in order. Work that two systems or two points of a sweep share is listed once."""

    def __init__(self, experiment: Path) -> None:
        self.experiment = experiment
        self.labels: set[tuple[str, str]] = set()  # (stage, label), also of the steps that others stand in for
        self._writers: dict[Path, Step] = {}
        self._by_work: dict[str, Step] = {}
        self._moved: dict[str, str] = {}  # from an output that need not be written to the one that equals it

    def __contains__(self, path: Path) -> bool:
        return path in self._writers or str(path) in self._moved

    def path_in(self, word: str) -> str:
        """The experiment's file that a word names, after an option's name or ark:."""
        start = word.find(str(self.experiment))
        return word[start:] if start >= 0 else ""

    def add(self, line: Line, make_step: Callable[[Line], Step]) -> None:
        paths = map(self.path_in, line.words)
        words = [w.removesuffix(path) + self._moved.get(path, path) for w, path in zip(line.words, paths, strict=True)]
        step = make_step(line._replace(words=tuple(words)))
        self.labels.add((step.words[0], step.label))
        written, first = _outputs_by_argument(step), self._by_work.setdefault(self._work_of(step), step)
        if first.files == step.files:
            self._writers |= dict.fromkeys(step.files, first)
        elif written.keys() <= (same := _outputs_by_argument(first)).keys():
            for name, files in written.items():
                self._moved |= dict(zip(map(str, files), map(str, same[name]), strict=True))
        else:
            self._writers |= dict.fromkeys(step.files, step)

    def _work_of(self, step: Step) -> str:
        """The same for steps that differ only in where under work/ they write."""
        if not step.files[-1].is_relative_to(self.experiment / "work"):
            return step.command
        written = _outputs_by_argument(step)
        read = {name: words for name, words in step.file_words.items() if name not in written}
        return json.dumps([step.words[0], step.settings, read])

    def needed_for(self, goals: Sequence[Path]) -> list[Step]:
        needed: dict[Step, None] = {}

        def visit(path: Path) -> None:
            step = self._writers.get(Path(self._moved.get(str(path), path)))
            if step and step not in needed:
                for source in step.inputs:
                    visit(source)
                needed[step] = None

        for goal in goals:
            visit(goal)
        return list(needed)


class Patterns:
    def __init__(
        self,
        lines: Sequence[Line],
        steps: Steps,
        make_step: Callable[[Line], Step],
        values_for: Callable[[Path, Values], Values],
    ) -> None:
        """`values_for` fills the blanks for a file, from the values of the step that reads it."""
        self.lines, self._steps, self._make_step, self._values_for = lines, steps, cache(make_step), values_for

    def make(self, path: Path, asking: Values, edit: Callable[[Line], Line] | None = None) -> bool:
        """Add the step that writes `path`, as `edit` changes it, after those that it needs. False if there is none."""
        if path in self._steps:
            return True
        values, places = self._values_for(path, asking), {str(path), str(path.parent)}
        for pattern in self.lines:
            line = pattern.filled(values)
            is_named = line and not places.isdisjoint(map(self._steps.path_in, line.words))
            if line and is_named and path in self._make_step(line).files:
                self.add(edit(line) if edit else line, values)
                return True
        return False

    def add(self, line: Line, values: Values) -> list[Path]:
        """Returns the files that the line writes."""
        step = self._make_step(line)
        for source in step.inputs:
            if source.is_relative_to(self._steps.experiment):
                self.make(source, values)
        self._steps.add(line, self._make_step)
        return step.files
