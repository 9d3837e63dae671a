"""Lists as spreadsheets and data frames save them: with delimiters, quotes and a header."""

import csv
import io
import re
from itertools import pairwise

from spkver.errors import InputError

EMPTY_CELL = "?"
# For each role, the headings that mean it, the surest first. None has a digit, since utt1 and utt2 are likely ids.
HEADINGS = {
    "model": ("model(id|name)?", "enroll?(ment)?(id|name|file|path|utt)?", "(speaker|spk)(id|name)?"),
    "item": ("(test)?(item|test|segment|utt(erance)?)(id|name)?", "test(file|path)", "file(name)?|path"),
    "side": ("side",),
    "label": ("label|targettype|istarget", "key|answer|target|truth|same(speaker)?"),
    "score": ("scores?|llr",),
}


def find_delimiter(sample: str) -> str | None:
    """Ids may hold commas and semicolons, so one counts as the delimiter only if it leaves single words."""
    lines = [line[: csv.field_size_limit()] for line in sample.splitlines()[:20] if line.strip(',; \t"')]
    for delimiter in ";\t," if lines and "\0" not in sample else "":
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
        for row, below in pairwise(rows):
            if header_roles(row) and len(below) > 1 and (delimiter != "\t" or len(below) == len(row)):
                return delimiter
        # Without a header, tabs are white space like any other.
        if delimiter != "\t" and all(len(row) > 1 and all(len(c.split()) < 2 for c in row) for row in rows[:2]):
            return delimiter
    # R quotes every text between spaces. Quotes around only some ids are part of those.
    words = [word for line in lines[:-1] or lines if not line.startswith("#") for word in line.split()]
    texts = [word for word in words if not is_number(word) and word not in ("TRUE", "FALSE")]
    is_quoted = texts and all(re.fullmatch(r'"[^"]+"', word) for word in texts)
    return ("\t" if "\t" in lines[-1] else " ") if is_quoted else None


def plain_text(text: str, delimiter: str | None, width: int = 0) -> str:
    """The same lines with one space between their fields. A spreadsheet's short rows are filled up to `width`."""
    lines = io.StringIO(text.replace("\ufeff", ""), newline=None)
    if not delimiter:
        return "".join(" ".join(line.split()) + "\n" for line in lines)
    try:
        return "".join(_plain_line(row, width) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{error}; is a quote left open?") from None


def _plain_line(cells: list[str], width: int) -> str:
    """An empty cell before a filled one keeps its column, as the heading of pandas's index must."""
    words = ["_".join(cell.split()) for cell in cells]
    while words and not words[-1]:
        words.pop()
    return " ".join(word or EMPTY_CELL for word in words + [""] * (width - len(words) if words else 0)) + "\n"


def header_roles(fields: list[str]) -> dict[str, int]:
    """{role: its column} if the fields are a header that names a model and an item, else nothing."""
    headings = [re.sub(r"[\W_]", "", field.lower()) for field in fields]
    roles: dict[str, int] = {}
    for role, patterns in HEADINGS.items():
        for pattern in patterns:
            for column, heading in enumerate(headings):
                if re.fullmatch(pattern, heading):
                    roles.setdefault(role, column)
    return roles if "model" in roles and "item" in roles and not any(map(is_number, fields)) else {}


def find_header(lines: list[str]) -> int | None:
    """Which of these plain lines is the header. Only titles, comments and empty lines may stand above it."""
    for number, line in enumerate(lines):
        if header_roles(line.split()):
            return number
        if len(line.split()) > 1 and not line.startswith("#"):
            break
    return None


def is_number(word: bytes | str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
