"""Text lists with an id at the start of each line."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn, TypeAlias

from spkver.errors import InputError, naming
from spkver.io.matching import SIDES, sided, split_side
from spkver.io.outputs import STANDARD_STREAM
from spkver.io.spreadsheets import EMPTY_CELL, find_delimiter, find_header, header_roles, plain_text

SAMPLE_BYTES = 1 << 14  # the form of a list is judged by this much of it

Complain: TypeAlias = Callable[[str], None]  # takes one problem; `validate` collects them where stages stop
Fields: TypeAlias = dict[str, tuple[int, list[str]]]  # {key: (line number, the fields after it)}


def refuse(problem: str) -> NoReturn:
    raise InputError(problem)


def decode(data: bytes, source: object, lines_before: Callable[[], int] = lambda: 0) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = lines_before() + data.count(b"\n", 0, error.start) + 1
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


def _read_plain(path: Path, several_fields: bool = True) -> str:
    """The text of a list, with white space between its fields also if a spreadsheet saved it."""
    text = decode(read_bytes(path), path).replace("\ufeff", "")
    with naming(path):
        delimiter = find_delimiter(text[:SAMPLE_BYTES])
        return plain_text(text, delimiter) if delimiter and (several_fields or text.lstrip()[0] == '"') else text


def _fields(
    text: str, path: Path, form: str, fewest: int, most: int | None, complain: Complain, comment: str | None = None
) -> Fields:
    table = {}
    for key, (number, rest) in keyed_lines(text, path, complain, comment).items():
        fields = rest.split()
        if len(fields) < fewest or (most is not None and len(fields) > most):
            complain(f"{path}:{number}: expected '{form}', found {len(fields) + 1} field(s)")
        else:
            table[key] = number, fields
    return {key: table[key] for key in sorted(table)}


def read_fields(
    path: Path, form: str, fewest: int, most: int | None, complain: Complain = refuse, comment: str | None = None
) -> Fields:
    """Sorted by key, so that the order of lines changes no result."""
    return _fields(_read_plain(path, most != 0), path, form, fewest, most, complain, comment)


def _tidy_words(text: str, width: int) -> list[str] | None:
    """The words, if every line has just `width` of them. One pattern checks that far faster than a loop."""
    line = rf"\S++(?:[ \t]++\S++){{{width - 1}}}[ \t]*+"
    return text.split() if re.fullmatch(rf"\s*+(?:{line}(?:[\r\n]\s*+|\Z))*+", text) else None


def read_ids(path: Path, complain: Complain = refuse, keep_order: bool = False) -> list[str]:
    text = _read_plain(path, several_fields=False)
    ids = _tidy_words(text, 1)
    if ids is None or len(set(ids)) < len(ids):
        table = _fields(text, path, "item", 0, 0, complain)
        ids = sorted(table, key=table.__getitem__)
    return (ids if keep_order else sorted(ids)) or refuse(f"{path}: the list is empty")


def read_pairs(path: Path, form: str, complain: Complain = refuse) -> dict[str, str]:
    """{key: the one field after it}, sorted by key."""
    text = _read_plain(path)
    if words := _tidy_words(text, 2):
        keys = words[::2]
        if len(table := dict(zip(keys, words[1::2], strict=True))) == len(keys):
            return table if keys == (ordered := sorted(keys)) else {key: table[key] for key in ordered}
    return {key: value for key, (_, (value,)) in _fields(text, path, form, 1, 1, complain).items()}


def read_utt2spk(path: Path, complain: Complain = refuse) -> dict[str, str]:
    return read_pairs(path, "item speaker", complain)


def read_enroll(path: Path, complain: Complain = refuse) -> dict[str, list[str]]:
    """{model: its enrolment items}, both sorted."""
    text = _read_plain(path)
    if find_header(text[:SAMPLE_BYTES].splitlines()) is None and (words := _tidy_words(text, 2)):
        models = {model: [item] for model, item in zip(words[::2], words[1::2], strict=True)}
        if 2 * len(models) == len(words):
            return {model: models[model] for model in sorted(models)}
    return {model: sorted(items) for model, (_, items) in _enrolments(text, path, complain).items()}


def read_enroll_lines(path: Path, complain: Complain = refuse) -> Fields:
    """Each model's first line and its items."""
    return _enrolments(_read_plain(path), path, complain)


def _enrolments(text: str, path: Path, complain: Complain) -> Fields:
    header = find_header(text[:SAMPLE_BYTES].splitlines())
    if header is None:
        models = _fields(text, path, "model item item ...", 1, None, complain)
    else:
        models = _enrolment_table([line for line in numbered_lines(text) if line[0] > header], path, complain)
    for model, (number, items) in models.items():
        if len(items) > 1 and len(set(items)) < len(items):
            complain(f"{path}:{number}: model '{model}' names '{Counter(items).most_common(1)[0][0]}' twice")
    return models or refuse(f"{path}: the list is empty")


def _enrolment_table(lines: list[tuple[int, str]], path: Path, complain: Complain) -> Fields:
    """Under a header, a model has a row for each of its items."""
    headings = lines[0][1].split()
    roles = header_roles(headings)
    columns = [roles[role] for role in ("model", "item", "side") if role in roles]
    models: Fields = {}
    for number, line in lines[1:]:
        fields = line.split()
        if not max(columns) < len(fields) <= len(headings) or EMPTY_CELL in (fields[column] for column in columns):
            complain(f"{path}:{number}: expected '{' '.join(headings)}', found '{line}'")
            continue
        model, item, *side = (fields[column] for column in columns)
        if side and side[0].lower() not in SIDES:
            complain(f"{path}:{number}: the side is '{side[0]}', not a or b")
        else:
            models.setdefault(model, (number, []))[1].append(
                sided(item, SIDES.index(side[0].lower())) if side else item
            )
    return {model: models[model] for model in sorted(models)}


def speakers_of(items: list[str], table: dict[str, str], utt2spk: Path) -> list[str]:
    """The speaker of each of `items`, by the `table` that was read from `utt2spk`.

    A side without a line of its own has its segment's speaker.
    """
    speakers = [table.get(item) or table.get(split_side(item)[0], "") for item in items]
    if not all(speakers):
        refuse(f"{utt2spk}: no speaker for {speakers.count('')} item(s), first '{items[speakers.index('')]}'")
    return speakers
