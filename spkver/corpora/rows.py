"""Small tables that people type or export, whose rows need not be of one length."""

import csv
from collections.abc import Iterator
from pathlib import Path

from spkver.errors import InputError
from spkver.io.lists import read_lines


def read_cells(path: Path) -> Iterator[tuple[str, list[str]]]:
    """(file and line, its cells between semicolons, commas or tabs). A line with none of those is one cell."""
    for number, line in read_lines(path):
        delimiter = next((mark for mark in ";," if mark in line), "\t")
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
        except csv.Error as error:
            raise InputError(f"{path}:{number}: {error}") from None
        if any(cells) and not line.startswith("#"):
            yield f"{path}:{number}", cells


def read_words(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Likewise, for tables whose cells hold no spaces."""
    return ((where, [word.strip('"') for word in " ".join(cells).split()]) for where, cells in read_cells(path))
