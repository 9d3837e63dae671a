"""Cutting training items into pieces, so that an SVM or a projection has more examples than items."""

from pathlib import Path

from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.lists import read_enroll
from spkver.keys import is_variant, item_of, piece_key

Cuts = dict[str, list[slice]]  # for each key, the frames of its pieces


def even_slices(length: int, count: int) -> list[slice]:
    count = max(1, min(count, length))
    return [slice(number * length // count, (number + 1) * length // count) for number in range(count)]


def cut_enrolled(length: int, sides: int, pieces: int) -> list[slice]:
    """A model's `pieces` are shared among its `sides` items."""
    return even_slices(length, -(-pieces // sides))


def enrolment_pieces(features: Archive, enroll: Path, pieces: int) -> Cuts:
    """An item that serves several models is cut as the one with the fewest items needs."""
    by_size = sorted(read_enroll(enroll).values(), key=len, reverse=True)
    sides = {item: len(items) for items in by_size for item in items}
    features.require(sides, enroll)
    return {item: cut_enrolled(features.shape(item)[0], count, pieces) for item, count in sides.items()}


def background_pieces(features: Archive, background: Path, piece_frames: int, max_pieces: int) -> Cuts:
    """The pieces of the listed items and of their variants. Of too many, an even spread is kept."""
    items = set(features.listed(background))
    keys = sorted(key for key in features.keys if item_of(key) in items)
    lengths = zip(keys, features.lengths(keys), strict=True)
    found = [
        (key, cut) for key, length in lengths if length for cut in even_slices(length, round(length / piece_frames))
    ]
    if not found:
        raise InputError(f"{features.name}: none of the items in {background} has any frames")
    pieces: Cuts = {}
    for stretch in even_slices(len(found), max_pieces):
        key, cut = found[stretch.start]
        pieces.setdefault(key, []).append(cut)
    return pieces


def named_cuts(key: str, length: int, pieces: list[slice]) -> dict[str, slice]:
    """The keys that an item gets vectors for. A variant is never tested, so its pieces replace it."""
    whole = slice(0, length)
    named = {piece_key(key, number): cut for number, cut in enumerate(pieces, 1) if cut != whole}
    return named if named and is_variant(key) else {key: whole, **named}
