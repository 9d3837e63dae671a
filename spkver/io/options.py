"""Kaldi-style option files: one --name=value on each line, and comments after #."""

import re
from pathlib import Path
from typing import NamedTuple

from spkver.errors import InputError
from spkver.io.lists import read_lines


class Setting(NamedTuple):
    name: str
    value: str | None
    where: str


def parse_setting(text: str, where: str) -> Setting:
    match = re.fullmatch(r"--([^\s=]+)(?:(?:\s*=\s*|\s+)(.*))?", text)
    if not match:
        raise InputError(f"{where}: expected --name=value, found '{text}'")
    name, value = match.groups()
    if value and len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    return Setting(name.replace("_", "-"), value, where)


def _without_comment(line: str) -> str:
    """A # begins a comment at the start of a word, unless it stands in a quoted value."""
    quoted = re.fullmatch(r"""(--[^\s=]+[\s=]+(["']).*?\2)(\s+#.*)?""", line)
    return quoted[1] if quoted else re.sub(r"(^|\s+)#.*", "", line)


def read_options(path: Path) -> list[Setting]:
    lines = ((number, _without_comment(line)) for number, line in read_lines(path))
    return [parse_setting(line, f"{path}:{number}") for number, line in lines if line]
