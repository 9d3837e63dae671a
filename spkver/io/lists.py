"""Text lists with an id at the start of each line."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn, TypeAlias

from spkver.errors import InputError
from spkver.io.outputs import STANDARD_STREAM

Complain: TypeAlias = Callable[[str], None]  # takes one problem; `validate` collects them where stages stop


def refuse(problem: str) -> NoReturn:
    raise InputError(problem)


def decode(data: bytes, source: object) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}:{line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{source}: holds zero bytes, as UTF-16 and binary files do; save the file as UTF-8")
    return text


def read_bytes(path: Path) -> bytes:
    return sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()


def numbered_lines(text: str, comment: str | None = None) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, stripped, with their numbers."""
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        # Files joined with `cat` carry their byte order marks in the middle.
        stripped = line.lstrip("\ufeff").strip()
        if stripped and not (comment and stripped.startswith(comment)):
            yield number, stripped


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    return numbered_lines(decode(read_bytes(path), path))


def keyed_lines(
    text: str, source: object, complain: Complain = refuse, comment: str | None = None
) -> dict[str, tuple[int, str]]:
    """{first word: (line number, rest of the line)}, in the file's order."""
    table: dict[str, tuple[int, str]] = {}
    for number, line in numbered_lines(text, comment):
        key, *rest = line.split(maxsplit=1)
        if key in table:
            complain(f"{source}:{number}: '{key}' is repeated from line {table[key][0]}")
        else:
            table[key] = number, "".join(rest)
    return table


def read_keyed(path: Path, complain: Complain = refuse, comment: str | None = None) -> dict[str, tuple[int, str]]:
    return keyed_lines(decode(read_bytes(path), path), path, complain, comment)


def read_fields(
    path: Path, form: str, fewest: int, most: int | None, complain: Complain = refuse, comment: str | None = None
) -> dict[str, tuple[int, list[str]]]:
    """{key: (line number, the fields after it)}, sorted by key so that the order of lines changes no result."""
    table = {}
    for key, (number, rest) in read_keyed(path, complain, comment).items():
        fields = rest.split()
        if len(fields) < fewest or (most is not None and len(fields) > most):
            complain(f"{path}:{number}: expected '{form}', found {len(fields) + 1} field(s)")
        else:
            table[key] = number, fields
    return dict(sorted(table.items()))


def read_ids(path: Path) -> list[str]:
    return list(read_fields(path, "item", 0, 0)) or refuse(f"{path}: the list is empty")


def read_enroll(path: Path) -> dict[str, list[str]]:
    """{model: its enrolment items}."""
    models = {}
    for model, (number, items) in read_fields(path, "model item item ...", 1, None).items():
        if len(set(items)) < len(items):
            refuse(f"{path}:{number}: model '{model}' names an item twice")
        models[model] = sorted(items)
    return models or refuse(f"{path}: the list is empty")


def read_utt2spk(path: Path) -> dict[str, str]:
    return {item: fields[0] for item, (_, fields) in read_fields(path, "item speaker", 1, 1).items()}


def speakers_of(items: list[str], table: dict[str, str], utt2spk: Path) -> list[str]:
    """The speaker of each of `items`, by the `table` that was read from `utt2spk`."""
    if missing := [item for item in items if item not in table]:
        refuse(f"{utt2spk}: no speaker for {len(missing)} item(s), first '{missing[0]}'")
    return [table[item] for item in items]
