"""Which column of a trial or score list holds what, and how labels, sides and scores are spelled."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from spkver.arrays import Bools, Floats
from spkver.errors import InputError
from spkver.io.matching import SIDES
from spkver.io.spreadsheets import EMPTY_CELL, header_roles
from spkver.io.tables import Block, Table, Words, as_words, word_hashes

Layout: TypeAlias = dict[str, int]  # {role: column}

TARGET_LABELS = (b"target", b"tgt", b"1", b"true", b"yes", b"1.0")
NONTARGET_LABELS = (b"nontarget", b"imp", b"0", b"false", b"no", b"0.0", b"non-target", b"non_target", b"impostor")

# The orders of columns that need no header, the usual one of each width first.
_LABELLED_SCORES = (
    "model item score label",
    "model item label score",
    "label model item score",
    "score model item label",
    "model item side score label",
)
SCORE_ORDERS = ("model item score", "score model item", *_LABELLED_SCORES, "model item side score")
TRIAL_ORDERS = ("model item", "model item label", "label model item", *_LABELLED_SCORES, "model item side label")


def labels_of(words: Words) -> tuple[Bools, Bools]:
    """(is a target label, is any label). A list uses few spellings, so each is looked up once."""
    target, known = np.zeros(len(words), bool), np.zeros(len(words), bool)
    hashes = word_hashes(words)
    while not known.all():
        row = known.argmin()
        if words[row].lower() not in TARGET_LABELS + NONTARGET_LABELS:
            break
        known |= (same := hashes == hashes[row])
        if words[row].lower() in TARGET_LABELS:
            target |= same
    return target, known


def numbers_of(words: Words) -> Floats:
    """Raises ValueError for any other word. Commas are decimal marks unless points occur too, as in 1,234.5."""
    try:
        return words.astype(np.float64)
    except ValueError:
        words = np.strings.replace(words, "\u2212".encode(), b"-")
        has_points = (np.strings.find(words, b".") >= 0).any()
        return (words if has_points else np.strings.replace(words, b",", b".")).astype(np.float64)


def _are_numbers(words: Words) -> bool:
    try:
        numbers_of(words)
    except ValueError:
        return False
    return True


def _are_sides(words: Words) -> Bools:
    return np.isin(words, [spelled.encode() for side in SIDES for spelled in (side, side.upper())])


_FITS: dict[str, Callable[[Words], bool]] = {
    "label": lambda words: bool(labels_of(words)[1].all()),
    "side": lambda words: bool(_are_sides(words).all()),
    "score": _are_numbers,
}


def find_layout(table: Table, orders: tuple[str, ...]) -> Layout:
    """By the header, or else the one of `orders` that the values fit."""
    if table.has_header:
        return header_roles(table.first_fields)
    layouts = [{role: column for column, role in enumerate(order.split())} for order in orders]
    if not table.first_fields:
        return dict.fromkeys(layouts[0], 0)
    layouts = [layout for layout in layouts if len(layout) == table.width]
    first_row = [as_words([field]) for field in table.first_fields]
    fitting = [layout for layout in layouts if _fits(layout, first_row)]
    if not fitting and table.width == 3:
        return layouts[0]  # reading it names the faulty field
    if not fitting and orders == TRIAL_ORDERS and table.width > 3 and _FITS["label"](first_row[2]):
        return {"model": 0, "item": 1, "label": 2}
    if not fitting:
        expected = f"expected '{orders[len(orders[0].split()) < 3]}', or a header that names the columns"
        raise InputError(f"{table.first_place}: {expected}; found {table.width} field(s)")
    # Ids can be numbers, and even 0 and 1, so whole columns decide.
    for block in table.blocks() if len(fitting) > 1 else ():
        columns = [block.column(column) for column in range(table.width)]
        fitting = [layout for layout in fitting if _fits(layout, columns)] or fitting[:1]
        fitting = _likeliest(fitting, columns)
        if len(fitting) == 1:
            break
    if len(fitting) > 1 and fitting[0].get("label") != fitting[1].get("label"):
        header = " ".join(fitting[0])
        raise InputError(f"{table.path}: two columns could both be labels; add a header such as '{header}'")
    return fitting[0]


def _fits(layout: Layout, columns: list[Words]) -> bool:
    return all(_FITS[role](columns[column]) for role, column in layout.items() if role in _FITS)


def _likeliest(layouts: list[Layout], columns: list[Words]) -> list[Layout]:
    """Digits alone are likelier an id than a score or a label, if another column can have that role."""
    for role in ("score", "label"):
        likelier = [one for one in layouts if role in one and not np.strings.isdigit(columns[one[role]]).all()]
        layouts = likelier or layouts
    return layouts


def further_columns(table: Table, layout: Layout) -> Iterator[tuple[str, int]]:
    """(heading, column) of the columns that say something more about a trial."""
    taken = {column for role, column in layout.items() if role != "side"}
    numbered = [*layout, *(f"column{column + 1}" for column in range(len(layout), table.width))]
    for column, heading in enumerate(table.first_fields if table.has_header else numbered):
        if column not in taken and heading != EMPTY_CELL:
            yield heading, column


def item_words(block: Block, layout: Layout) -> Words:
    """The item ids. That of a segment with a side is SEGMENT:a or SEGMENT:b."""
    items = block.column(layout["item"])
    if "side" not in layout:
        return items
    sides = block.column(layout["side"])
    if not (known := _are_sides(sides)).all():
        raise InputError(f"{block.where(row := int(known.argmin()))}: the side is '{sides[row].decode()}', not a or b")
    return as_words(np.strings.add(items, np.where((sides == b"a") | (sides == b"A"), b":a", b":b")))


def block_labels(block: Block, layout: Layout) -> Bools:
    words = block.column(layout["label"])
    target, known = labels_of(words)
    if not known.all():
        row = int(known.argmin())
        raise InputError(
            f"{block.where(row)}: '{words[row].decode()}' is not a label; write target or nontarget, "
            "or add the header 'model item label' in the order of the columns"
        )
    return target


def block_scores(block: Block, layout: Layout) -> Floats:
    words = block.column(layout["score"])
    try:
        return numbers_of(words)
    except ValueError:
        rows = [row for row in range(len(words)) if not _are_numbers(words[row : row + 1])]
        row = rows[0] if rows else int(np.argmax(np.strings.find(words, b",") >= 0))
        raise InputError(f"{block.where(row)}: '{words[row].decode()}' is not a score such as -0.25") from None
