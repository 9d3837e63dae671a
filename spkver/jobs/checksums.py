"""The step that runs the commands of script files on a cluster's nodes, to see whether their output has changed."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from spkver.io.lists import read_keyed
from spkver.io.outputs import write_lines
from spkver.jobs.step import Output, Step


def checksum_step(commands: Sequence[str], experiment: Path) -> Step:
    listed, checksums = (experiment / "work" / name for name in ("commands", "command-checksums"))
    write_lines(listed, (f"{number} {command}" for number, command in enumerate(commands)))
    output = Output([checksums], str(checksums), "", partial(_join, path=checksums))
    words = ["checksum-commands", str(listed), str(checksums)]
    return Step(0, "", words, {}, {}, [listed], [output], splits=True, heavy=True)


def read_checksums(step: Step) -> list[str]:
    """In the order of the commands."""
    return [checksum for _, checksum in read_keyed(step.files[0]).values()]


def _join(parts: Sequence[Path], path: Path) -> None:
    write_lines(path, (line for part in parts for line in part.read_text().splitlines()))
