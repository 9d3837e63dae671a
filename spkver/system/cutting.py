"""Cutting training items into pieces, so that an SVM or a projection has more examples than items."""

from collections.abc import Mapping
from pathlib import Path

from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.lists import read_enroll
from spkver.keys import is_copy, item_of, piece_key

Cuts = dict[str, list[slice]]  # for each key, the frames of its pieces


def even_slices(length: int, count: int) -> list[slice]:
    count = max(1, min(count, length))
    return [slice(number * length // count, (number + 1) * length // count) for number in range(count)]


def cut_enrolled(lengths: Mapping[str, int], sides: int, pieces: int) -> Cuts:
    """Cut one of a model's `sides` items, which comes first in `lengths`, and its copies into pieces as long."""
    count, whole = -(-pieces // sides), max(next(iter(lengths.values())), 1)
    return {key: even_slices(length, round(count * length / whole) or 1) for key, length in lengths.items()}


def enrolment_pieces(features: Archive, enroll: Path, pieces: int) -> Cuts:
    """An item that serves several models is cut as the one with the fewest items needs."""
    by_size = sorted(read_enroll(enroll).values(), key=len, reverse=True)
    sides = {item: len(items) for items in by_size for item in items}
    features.require(sides, enroll)
    family = {item: [item] for item in sides}
    for key in features.keys:
        if is_copy(key) and item_of(key) in family:
            family[item_of(key)].append(key)
    cuts: Cuts = {}
    for item, keys in family.items():
        cuts |= cut_enrolled(dict(zip(keys, features.lengths(keys), strict=True)), sides[item], pieces)
    return cuts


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


def named_cuts(key: str, length: int, pieces: list[slice], is_variant: bool) -> dict[str, slice]:
    """The keys that an item gets vectors for. A variant is never tested, so its pieces replace it."""
    whole = slice(0, length)
    named = {piece_key(key, number): cut for number, cut in enumerate(pieces, 1) if cut != whole}
    return named if named and is_variant else {key: whole, **named}
